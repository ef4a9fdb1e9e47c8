/* The jobs that Ceria and cuFFT are both given, and how they are timed. Each program takes KIND WIDTHxHEIGHT
 * and prints the milliseconds of a run, those of planning with the first run, and a summary of the result to
 * compare. */
#ifndef BENCH_GPU_JOB_H
#define BENCH_GPU_JOB_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The ideal high-pass from bytes to bytes, and forward transforms of floats, out of place. */
typedef enum job_kind { FILTER, COMPLEX_FORWARD, REAL_FORWARD } job_kind;
#define CUTOFF 0.125

typedef struct gpu_job {
    job_kind kind;
    size_t width, height, in_bytes, out_bytes;
} gpu_job;

/* What each program provides. Data stays on the device from run to run. */
void start_device(const gpu_job *job, const void *input);
void plan_job(const gpu_job *job);
void queue_run(const gpu_job *job);
void finish_runs(void);
const void *fetch_result(const gpu_job *job);

#ifdef __cplusplus
}
#endif
#endif
