// StarPU. The submitting thread is one more than its workers.
#include "runtime.h"

#include <cstdint>
#include <starpu.h>
#include <vector>

static const graph *running;
static starpu_codelet with_data, without_data;
static std::vector<starpu_data_handle_t> handles;

static void start(int threads) {
    starpu_conf settings;
    starpu_conf_init(&settings);
    settings.ncpus = threads;
    settings.nopencl = settings.ncuda = 0;
    if (starpu_init(&settings) != 0)
        give_up("StarPU did not start");
    starpu_codelet_init(&without_data);
    without_data.cpu_funcs[0] = [](void **, void *index) { running->run((int)(intptr_t)index); };
    with_data = without_data;
    with_data.nbuffers = STARPU_VARIABLE_NBUFFERS;
}

static void prepare(const graph *tasks) {
    running = tasks;
    handles.resize(tasks->blocks);
    for (size_t i = 0; i < handles.size(); i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM,
                                      (uintptr_t)(tasks->data + i * tasks->block_bytes), tasks->block_bytes);
}

static starpu_task *make_task(starpu_codelet *codelet, int index) {
    starpu_task *const task = starpu_task_create();
    task->cl = codelet;
    task->cl_arg = (void *)(intptr_t)index; // NOLINT(performance-no-int-to-ptr): it saves an allocation
    return task;
}

static void submit(starpu_task *task) {
    if (starpu_task_submit(task) != 0)
        give_up("StarPU refused a task");
}

static void run_with_edges(const graph *tasks) {
    static std::vector<starpu_task *> made(tasks->count);
    for (int i = 0; i < tasks->count; i++) {
        const node &next = tasks->nodes[i];
        starpu_task *after[WIDTH];
        for (int edge = 0; edge < next.after_count; edge++)
            after[edge] = made[nth(next.after, next.after_count, edge)];
        made[i] = make_task(&without_data, i);
        made[i]->destroy = 0; // later tasks refer to it
        starpu_task_declare_deps_array(made[i], next.after_count, after);
        submit(made[i]);
    }
    starpu_task_wait_for_all();
    for (starpu_task *task : made)
        starpu_task_destroy(task);
}

static void run_inferred(const graph *tasks) {
    for (int i = 0; i < tasks->count; i++) {
        const node &next = tasks->nodes[i];
        starpu_task *const task = make_task(&with_data, i);
        task->nbuffers = next.read_count + 1;
        for (int k = 0; k <= next.read_count; k++) {
            task->handles[k] = handles[k < next.read_count ? next.reads[k] : next.changes];
            task->modes[k] = k < next.read_count ? STARPU_R : STARPU_RW;
        }
        submit(task);
    }
    starpu_task_wait_for_all();
}

const runtime under_test = {
    .start = start,
    .prepare = prepare,
    .run_with_edges = run_with_edges,
    .run_inferred = run_inferred,
};
