#include "groups.h"

#include <stdlib.h>
#include <string.h>

CERIA_EXPORT_KERNEL(step, "step", (OUT(uint32_t, v, OWN_ELEMENT)), { v[x] = 3 * v[x] + 1; });

ceria_scheduler *open_scheduler(ceria_options options) {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(&options, &error);
    if (!scheduler)
        errx(1, "%s", error.message);
    return scheduler;
}

void spawn_step(ceria_scheduler *scheduler, const ceria_task *task, ceria_view words, const char *device) {
    ceria_spawn(scheduler, &(ceria_job){.task = task,
                                        .out = {words},
                                        .range = {words.row_bytes / sizeof(uint32_t)},
                                        .device = device});
}

void wait_for_all(ceria_scheduler *scheduler) {
    ceria_error error;
    if (ceria_wait_all(scheduler, &error) != CERIA_OK)
        errx(1, "%s", error.message);
}

static void time_sizes(void (*time)(size_t kibibytes), char **sizes) {
    printf("\n%-10s %9s %12s %12s %12s %6s   (us a job; goal: 1.1 x best + 2 us)\n", "data", "KiB", "cpu",
           "device", "any", "ratio");
    for (size_t size = 1; !*sizes && size <= 1 << 20; size *= 16)
        time(size);
    for (; *sizes; sizes++) {
        const size_t size = strtoul(*sizes, NULL, 10);
        if (size == 0 || size > 1 << 22)
            errx(2, "'%s' is not a size from 1 to 4194304 KiB", *sizes);
        time(size);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*once)(void), (*for_size)(size_t kibibytes);
    } groups[] = {{"chain", time_chain, NULL},
                  {"copies", time_copies, NULL},
                  {"overlap", time_overlap, NULL},
                  {"any", NULL, time_any},
                  {"any-mock", NULL, time_any_with_mock},
                  {"split", time_split, NULL},
                  {"stream", time_stream, NULL},
                  {"volume", time_streamed_volume, NULL}};
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; argc > 1 && i < sizeof groups / sizeof *groups; i++)
        if (strcmp(argv[1], groups[i].name) == 0) {
            if (groups[i].once)
                groups[i].once();
            else
                time_sizes(groups[i].for_size, argv + 2);
            return 0;
        }
    errx(2, "there is no such group");
}
