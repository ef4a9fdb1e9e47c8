#include "ceria_graphs.h"

ceria_scheduler *scheduler;
static const graph *running;
static ceria_view data;
static ceria_handle *handles;
static ceria_graph *recorded;

void open_scheduler(const ceria_options *options) {
    ceria_error error;
    scheduler = ceria_open(options, &error);
    if (!scheduler)
        give_up(error.message);
}

void wait_for_all(void) {
    ceria_error error;
    if (ceria_wait_all(scheduler, &error) != CERIA_OK)
        give_up(error.message);
}

void start_ceria(int threads) {
    open_scheduler(&(ceria_options){.workers = (unsigned)threads});
}

void prepare_graph(const graph *tasks) {
    running = tasks;
    data = ceria_wrap(scheduler, tasks->data, (size_t)tasks->blocks * tasks->block_bytes);
    handles = allocate((size_t)tasks->count * sizeof *handles);
}

static ceria_status run_node(const ceria_call *call) {
    running->run(*(const int *)call->params);
    return CERIA_OK;
}

static const ceria_arg args[] = {
    {.role = CERIA_PARAM, .name = "index", .type = "int", .size = sizeof(int)},
    {.role = CERIA_OUTPUT, .name = "changes", .type = "char", .size = 1},
    {.role = CERIA_INPUT, .name = "first", .type = "char", .size = 1},
    {.role = CERIA_INPUT, .name = "second", .type = "char", .size = 1},
    {.role = CERIA_INPUT, .name = "third", .type = "char", .size = 1},
};

#define TAKING(count)                                                                                        \
    { .name = "node", .args = args, .arg_count = (count), .params_size = sizeof(int), .run = run_node }
static const ceria_task without_views = TAKING(1), reading[] = {TAKING(2), TAKING(3), TAKING(4), TAKING(5)};

static void spawn_with_edges(const graph *tasks) {
    ceria_handle after[WIDTH];
    int index = 0;
    ceria_job job = {.task = &without_views, .params = &index, .wait_for = after};
    for (; index < tasks->count; index++) {
        const node *const next = &tasks->nodes[index];
        for (int edge = 0; edge < next->after_count; edge++)
            after[edge] = handles[nth(next->after, next->after_count, edge)];
        job.wait_count = (unsigned)next->after_count;
        handles[index] = ceria_spawn(scheduler, &job);
    }
}

void run_with_edges(const graph *tasks) {
    spawn_with_edges(tasks);
    wait_for_all();
}

void record_graph(const graph *tasks) {
    ceria_error error;
    if (ceria_record(scheduler, &error) != CERIA_OK)
        give_up(error.message);
    spawn_with_edges(tasks);
    recorded = ceria_end_recording(scheduler, &error);
    if (!recorded)
        give_up(error.message);
}

void replay_graph(void) {
    ceria_replay(scheduler, recorded, NULL);
    wait_for_all();
}

static ceria_view block(const graph *tasks, int number) {
    return ceria_slice(data, (size_t)number * tasks->block_bytes, tasks->block_bytes);
}

void run_inferred(const graph *tasks) {
    int index = 0;
    ceria_job job = {.params = &index};
    for (; index < tasks->count; index++) {
        const node *const next = &tasks->nodes[index];
        job.task = &reading[next->read_count];
        job.out[0] = block(tasks, next->changes);
        for (int i = 0; i < MAX_EDGES; i++)
            job.in[i] = i < next->read_count ? block(tasks, next->reads[i]) : (ceria_view){0};
        ceria_spawn(scheduler, &job);
    }
    wait_for_all();
}
