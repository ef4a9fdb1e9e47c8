/* What the two ways of spawning the CPU passes share: cpu.c's on one rank, and cpu_shares.c's on several. */
#ifndef CERIA_FILTER_CPU_ENGINE_H
#define CERIA_FILTER_CPU_ENGINE_H

#include "arguments.h"
#include "cpu_plan.h"

enum { INBOXES = 3 }; /* for the rounds that are arriving, at work and leaving */

typedef struct cpu_filter {
    ceria_scheduler *scheduler;
    ceria_view tables; /* starts with the cpu_plan */
    ceria_view spectrum;
    size_t strips, blocks;

    /* On several ranks. */
    size_t rank_count, block_bytes, round_blocks;
    ceria_view inboxes[INBOXES]; /* the other ranks' rows of this rank's blocks */
} cpu_filter;

const cpu_passes *ceria__passes_for(const ceria_call *call);

#define DEFINE_PASS(id, pass, NAME, ...)                                                                     \
    static ceria_status run_##id(const ceria_call *call) {                                                   \
        return ceria__passes_for(call)->pass(call);                                                          \
    }                                                                                                        \
    static const ceria_arg id##_args[] = {                                                                   \
        BYTES(CERIA_INPUT, "plan", 0),                                                                       \
        __VA_ARGS__,                                                                                         \
        {.role = CERIA_PARAM, .name = "channel", .type = "size_t", .size = sizeof(size_t)}};                 \
    static const ceria_task id##_task = {.name = (NAME),                                                     \
                                         .args = id##_args,                                                  \
                                         .arg_count = sizeof id##_args / sizeof *id##_args,                  \
                                         .params_size = sizeof(pass_params),                                 \
                                         .run = run_##id}

/* Gives the job the plan as its first input. */
void ceria__spawn_pass(const cpu_filter *filter, ceria_job job, pass_params params);

/* At least that many bytes. */
ceria_view ceria__alloc_to_exchange(ceria_scheduler *scheduler, size_t bytes);

/* Completes a filter whose other members are set. False without memory. */
bool ceria__plan_shares(cpu_filter *filter);

void ceria__spawn_shared_filter(const cpu_filter *filter, ceria_view in, ceria_view out, size_t channel);
void ceria__spawn_shared_magnitudes(const cpu_filter *filter, ceria_view in, ceria_view magnitudes,
                                    size_t channel);

#endif
