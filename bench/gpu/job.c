#include "job.h"

#include "scheduler/measure.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIDE = 1 << 15, MAX_QUEUED = 200 };

static gpu_job job;
static int queued = 1;

static void read_job(int argc, char **argv) {
    static const char *const kinds[] = {
        [FILTER] = "filter", [COMPLEX_FORWARD] = "c2c", [REAL_FORWARD] = "r2c"};
    if (argc != 3)
        give_up("give filter, c2c or r2c, and WIDTHxHEIGHT");
    while (strcmp(argv[1], kinds[job.kind]) != 0)
        if (job.kind++ == REAL_FORWARD)
            give_up("the kinds are filter, c2c and r2c");
    char *end = NULL;
    job.width = strtoul(argv[2], &end, 10);
    job.height = *end == 'x' ? strtoul(end + 1, &end, 10) : 0;
    const size_t pixels = job.width * job.height;
    if (*end || job.width > MAX_SIDE || job.height > MAX_SIDE || pixels == 0 || pixels % 4)
        give_up("the size is WIDTHxHEIGHT, at most 32768 a side, with a multiple of 4 pixels");
    const size_t bins = job.kind == REAL_FORWARD ? (job.width / 2 + 1) * job.height : pixels;
    job.in_bytes =
        job.kind == FILTER ? pixels : pixels * sizeof(float) * (job.kind == COMPLEX_FORWARD ? 2 : 1);
    job.out_bytes = job.kind == FILTER ? pixels : bins * sizeof(float[2]);
}

static uint8_t next_noise(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint8_t)(*state >> 56);
}

static void *make_input(void) {
    void *const input = allocate(job.in_bytes);
    uint64_t state = 1;
    for (size_t i = 0; i < (job.kind == FILTER ? job.in_bytes : job.in_bytes / sizeof(float)); i++)
        if (job.kind == FILTER)
            ((uint8_t *)input)[i] = next_noise(&state);
        else
            ((float *)input)[i] = (float)next_noise(&state) - 127.5F;
    return input;
}

/* The result's product with noise, as a share of its norm: of the order of 1, and another for any fault. */
static double summary_of(const void *result) {
    double product = 0, squares = 0;
    uint64_t state = 2;
    for (size_t i = 0; i < (job.kind == FILTER ? job.out_bytes : job.out_bytes / sizeof(float)); i++) {
        const double value =
            job.kind == FILTER ? (double)((const uint8_t *)result)[i] : ((const float *)result)[i];
        product += value * (next_noise(&state) - 127.5) / 74;
        squares += value * value;
    }
    return product / sqrt(squares);
}

static void run_queue(void) {
    for (int i = 0; i < queued; i++)
        queue_run(&job);
    finish_runs();
}

int main(int argc, char **argv) {
    read_job(argc, argv);
    start_device(&job, make_input());
    const double start = seconds_now();
    plan_job(&job);
    run_queue();
    const double first = seconds_now() - start;

    /* Enough runs for each wait that its cost vanishes. */
    queued = (int)fmin(1 + 0.02 / median_seconds(run_queue, NULL), MAX_QUEUED);
    const double each = median_seconds(run_queue, NULL) / queued;
    printf("%.5g %.5g %.6f\n", 1e3 * each, 1e3 * first, summary_of(fetch_result(&job)));
    return 0;
}
