/* The jobs that Ceria and its CUDA peers are both given, and how they are timed.
 *
 * Each program reads lines of the file `cases`, and answers each with the same three words, the microseconds
 * of a run, the milliseconds of planning with the first run, and a summary of the result to compare. */
#ifndef BENCH_GPU_JOB_H
#define BENCH_GPU_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum job_kind { FILTER, C2C, R2C, C2R, CONVOLVE, REDUCE, PERMUTE, WAVELET, JOB_KINDS } job_kind;

enum { MAX_AXES = 8, SAMPLES = 1 << 16 };
#define CUTOFF 0.125

/* Byte `i` of an input of bytes. An input of floats has this less 127.5. */
#define NOISE(i) ((uint32_t)((uint64_t)(i) * ((uint64_t)(i) + 40503) * 0x9E3779B97F4A7C15UL >> 56))

/* The place of sample `i` of a result with `count` values. */
#define SAMPLED(i, count) ((uint64_t)(i)*2654435761U % (count))

typedef struct gpu_job {
    job_kind kind;
    size_t rank, shape[MAX_AXES], points; /* slowest axis first */
    const char *detail;
    size_t numbers[MAX_AXES + 1]; /* the detail, where it is a list of numbers */
    bool is_of_bytes;             /* and not of floats */
    bool is_double; /* a transform takes each two floats as a double, and its summary means nothing */
    size_t in_count, out_count; /* bytes or floats */
} gpu_job;

/* What each program provides. The data stays on the device from run to run. */
void make_data(const gpu_job *job);
void plan_job(const gpu_job *job);
void queue_run(const gpu_job *job);
void finish_runs(void);
void sample_result(const gpu_job *job, float samples[SAMPLES]);
void free_job(void);

#ifdef __cplusplus
}
#endif
#endif
