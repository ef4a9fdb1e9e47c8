#include "job.h"

#include "scheduler/measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_QUEUED = 200, MAX_LINE = 200, PADDING_FLOATS = 1024 };

static gpu_job job;
static int queued;

/* Reads numbers with any one character between them, and returns how many there are. */
static size_t read_numbers(const char *text, size_t *numbers, size_t most) {
    size_t count = 0;
    for (char *end = NULL; count < most && *text >= '0' && *text <= '9'; text = end + (*end != '\0'))
        numbers[count++] = strtoul(text, &end, 10);
    return count;
}

static void count_values(void) {
    const size_t row = job.shape[job.rank - 1], batch = job.numbers[0];
    const size_t samples = batch * job.points, bins = samples / row * (row / 2 + 1);
    const size_t pyramid = (job.points << job.rank) + PADDING_FLOATS;
    const bool is_inverse = strcmp(job.detail, "inverse") == 0;
    const size_t counts[JOB_KINDS][2] = {
        [FILTER] = {job.points, job.points},
        [C2C] = {2 * samples, 2 * samples},
        [R2C] = {samples, 2 * bins},
        [C2R] = {2 * bins, samples},
        [CONVOLVE] = {job.points, job.points},
        [REDUCE] = {job.points * (strcmp(job.detail, "dot") == 0 ? 2 : 1), 8},
        [PERMUTE] = {samples, samples},
        [WAVELET] = {is_inverse ? pyramid : job.points, is_inverse ? job.points : pyramid}};
    job.is_double = strstr(job.detail, "double");
    job.in_count = counts[job.kind][0] << job.is_double;
    job.out_count = counts[job.kind][1] << job.is_double;
    job.is_of_bytes = job.kind == FILTER || job.kind == PERMUTE;
}

static void read_job(const char *kind, const char *shape, const char *detail) {
    static const char *const kinds[] = {"filter",   "c2c",    "r2c",     "c2r",
                                        "convolve", "reduce", "permute", "wavelet"};
    job = (gpu_job){.detail = detail, .points = 1};
    while (strcmp(kind, kinds[job.kind]) != 0)
        if (++job.kind == JOB_KINDS)
            give_up("a case is of no known kind");
    job.rank = read_numbers(shape, job.shape, MAX_AXES);
    for (size_t axis = 0; axis < job.rank; axis++)
        job.points *= job.shape[axis];
    if (job.rank == 0 || job.points == 0)
        give_up("a case has no shape");
    read_numbers(detail, job.numbers, MAX_AXES + 1);
    count_values();
}

/* The result's product with noise, as a share of its norm: of the order of 1, and another for any fault. */
static double summary(void) {
    static float samples[SAMPLES];
    sample_result(&job, samples);
    if (job.kind == REDUCE)
        return asinhf(samples[0]);
    double product = 0, squares = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        product += samples[i] * (NOISE(i) - 127.5) / 74;
        squares += (double)samples[i] * samples[i];
    }
    return product / sqrt(squares);
}

static void run_queue(void) {
    for (int i = 0; i < queued; i++)
        queue_run(&job);
    finish_runs();
}

int main(void) {
    char line[MAX_LINE], kind[MAX_LINE], shape[MAX_LINE], detail[MAX_LINE];
    while (fgets(line, sizeof line, stdin)) {
        if (line[0] == '#' || sscanf(line, "%199s %199s %199s", kind, shape, detail) != 3)
            continue;
        read_job(kind, shape, detail);
        make_data(&job);
        const double start = seconds_now();
        plan_job(&job);
        queued = 1;
        run_queue();
        const double first = seconds_now() - start, result = summary();

        /* Enough runs for each wait that its cost vanishes. */
        queued = (int)fmin(1 + 0.003 / median_seconds(run_queue, NULL), MAX_QUEUED);
        const double each = median_seconds(run_queue, NULL) / queued;
        printf("%s %s %s %.1f %.0f %.4f\n", kind, shape, detail, 1e6 * each, 1e3 * first, result);
        fflush(stdout);
        free_job();
    }
    return 0;
}
