// OpenMP, built once with GCC's runtime and once with LLVM's.
#include "runtime.h"

#include <omp.h>

static void run_inferred(const graph *tasks) {
    [[maybe_unused]] char *const data = tasks->data;
    [[maybe_unused]] const size_t pitch = tasks->block_bytes;
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < tasks->count; i++) {
        [[maybe_unused]] const node *const next = &tasks->nodes[i];
        // clang-format off
#pragma omp task firstprivate(i) depend(inout : data[next->changes * pitch]) \
    depend(iterator(j = 0 : next->read_count), in : data[nth(next->reads, next->read_count, j) * pitch])
        // clang-format on
        tasks->run(i);
    }
}

// What schedule(static) does, with the body that Ceria is given.
static void parallel_loop(size_t count, void (*body)(size_t, size_t, void *), void *data) {
#pragma omp parallel
    {
        const size_t part = omp_get_thread_num(), parts = omp_get_num_threads();
        body(count * part / parts, count * (part + 1) / parts, data);
    }
}

static void pipeline(float *values) {
    for (int stage = 1; stage <= PIPELINE_STAGES; stage++) {
#pragma omp parallel for simd schedule(static)
        for (size_t i = 0; i < (size_t)PIPELINE_WIDTH * PIPELINE_ROWS; i++)
            values[i] = values[i] * 0.5F + (float)stage;
    }
}

const runtime under_test = {
    .start = omp_set_num_threads,
    .run_inferred = run_inferred,
    .parallel_loop = parallel_loop,
    .pipeline = pipeline,
};
