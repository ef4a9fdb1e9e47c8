#include "graphs.h"

#include "measure.h"

#include <stdint.h>
#include <string.h>

enum { WAVEFRONT_SIDE = 256 };

typedef struct counter {
    _Alignas(64) long runs;
} counter;

static graph made;
static counter *counters;
static long work_steps;

static void follow(node *to, int earlier) {
    if (earlier < 0)
        return;
    to->after[to->after_count++] = earlier;
    to->reads[to->read_count++] = earlier;
}

static void link_independent(node *to, int index) {
    (void)to, (void)index;
}

static void link_chain(node *to, int index) {
    follow(to, index - 1);
}

static void link_stencil(node *to, int index) {
    for (int x = index % WIDTH - 1; x <= index % WIDTH + 1; x++)
        if (x >= 0 && x < WIDTH)
            follow(to, (index / WIDTH - 1) * WIDTH + x);
}

static void link_wavefront(node *to, int index) {
    if (index % WAVEFRONT_SIDE)
        follow(to, index - 1);
    follow(to, index - WAVEFRONT_SIDE);
}

/* The butterflies of one 16-point transform after another. */
static void link_fft(node *to, int index) {
    follow(to, index - WIDTH);
    follow(to, (index ^ 1 << index / WIDTH % 4) - WIDTH);
}

/* One node fans out by twos to 16, which fan in to the first node of the next tree. */
static void link_tree(node *to, int index) {
    enum { FANNING_OUT = 2 * WIDTH - 1, PERIOD = 3 * WIDTH - 3 };
    const int place = index % PERIOD, root = index - place;
    if (place > 0 && place < FANNING_OUT) {
        follow(to, root + (place - 1) / 2);
    } else {
        /* Counted back from the next root, the nodes that fan in are a heap too. */
        const int back = (PERIOD - place) % PERIOD, next_root = index + back;
        follow(to, next_root - 2 * back - 2);
        follow(to, next_root - 2 * back - 1);
    }
}

static void link_all(node *to, int index) {
    follow(to, (index / WIDTH - 1) * WIDTH);
    to->after_count = to->read_count = to->after_count * WIDTH;
}

static void count_run(int index) {
    counters[index].runs++;
}

/* Never inlined, so that the peak is measured on the very code that the nodes run. Each call goes on with its
 * thread's last value, or else a processor would overlap short calls and pass the peak. */
__attribute__((noinline)) void spin(long steps) {
    static _Thread_local uint64_t carried = 3;
    uint64_t value = carried;
    for (long step = 0; step < steps; step++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
    carried = value;
}

static void check_and_spin(int index) {
    const node *const self = &made.nodes[index];
    for (int i = 0; i < self->after_count; i++)
        if (counters[nth(self->after, self->after_count, i)].runs != counters[index].runs + 1)
            give_up("a node ran before its predecessor");
    spin(work_steps);
    count_run(index);
}

graph *make_graph(const char *shape, int count) {
    static const struct {
        const char *name;
        void (*link)(node *to, int index);
    } shapes[] = {{"independent", link_independent},
                  {"chain", link_chain},
                  {"stencil16", link_stencil},
                  {"wavefront", link_wavefront},
                  {"fft16", link_fft},
                  {"tree16", link_tree},
                  {"all16", link_all}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        if (strcmp(shapes[i].name, shape) != 0)
            continue;
        counters = allocate((size_t)count * sizeof *counters);
        made = (graph){allocate((size_t)count * sizeof(node)),
                       count,
                       count_run,
                       (char *)counters,
                       sizeof *counters,
                       count};
        for (int index = 0; index < count; index++) {
            made.nodes[index].changes = index;
            shapes[i].link(&made.nodes[index], index);
        }
        return &made;
    }
    give_up("no such shape");
}

void set_work(long steps) {
    work_steps = steps;
    made.run = steps > 0 ? check_and_spin : count_run;
}

void check_graph(void) {
    for (int index = 0; index < made.count; index++)
        if (counters[index].runs == 0 || counters[index].runs != counters[0].runs)
            give_up("a node was left out or run twice");
}
