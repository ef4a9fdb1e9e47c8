/* Ceria as a runtime under test. */
#include "ceria_alone.h"
#include "ceria_graphs.h"

typedef struct fibonacci_call {
    int n;
    long *result;
} fibonacci_call;

static long fibonacci(int n);

static ceria_status run_fibonacci(const ceria_call *call) {
    const fibonacci_call *const params = call->params;
    *params->result = fibonacci(params->n);
    return CERIA_OK;
}

static const ceria_task fibonacci_task = {
    .name = "fibonacci", .params_size = sizeof(fibonacci_call), .run = run_fibonacci};

static long fibonacci(int n) {
    if (n < 2)
        return n;
    long first = 0;
    const ceria_handle job = ceria_spawn(
        scheduler, &(ceria_job){.task = &fibonacci_task, .params = &(fibonacci_call){n - 1, &first}});
    const long second = fibonacci(n - 2);
    if (ceria_wait(scheduler, job, NULL) != CERIA_OK)
        give_up("a Fibonacci job failed");
    return first + second;
}

static void parallel_loop(size_t count, void (*body)(size_t, size_t, void *), void *data) {
    if (ceria_for(scheduler, count, body, data, NULL) != CERIA_OK)
        give_up("a parallel loop failed");
}

CERIA_KERNEL(stage, (OUT(float, values, OWN_ELEMENT), PARAM(float, number)),
             { values[y * values_pitch + x] = values[y * values_pitch + x] * 0.5F + number; });

static void pipeline(float *values) {
    static ceria_view matrix;
    const size_t row_bytes = PIPELINE_WIDTH * sizeof *values;
    if (!matrix.buffer)
        matrix = ceria_matrix(ceria_wrap(scheduler, values, PIPELINE_ROWS * row_bytes), row_bytes);
    for (int number = 1; number <= PIPELINE_STAGES; number++)
        ceria_spawn(scheduler, &(ceria_job){.task = &stage,
                                            .out = {matrix},
                                            .params = &(stage_params){(float)number},
                                            .range = {PIPELINE_WIDTH, PIPELINE_ROWS}});
    wait_for_all();
}

const runtime under_test = {
    .start = start_ceria,
    .prepare = prepare_graph,
    .run_with_edges = run_with_edges,
    .run_inferred = run_inferred,
    .record = record_graph,
    .replay = replay_graph,
    .fibonacci = fibonacci,
    .parallel_loop = parallel_loop,
    .pipeline = pipeline,
    .own_case = run_own_case,
};
