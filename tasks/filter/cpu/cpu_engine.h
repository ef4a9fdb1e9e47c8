/* What the two ways of spawning the CPU passes share: cpu_engine.c on one rank, ranks.c on several. */
#ifndef CERIA_FILTER_CPU_ENGINE_H
#define CERIA_FILTER_CPU_ENGINE_H

#include "common/arguments.h"
#include "filter/engine.h"
#include "filter/work.h"
#include "plan.h"

enum { INBOXES = 3 }; /* for the rounds that are arriving, at work and leaving */

typedef struct cpu_filter {
    ceria_scheduler *scheduler;
    ceria_view tables;  /* starts with the cpu_plan */
    ceria_view spectra; /* one for each of the channels that go through the passes together */
    ceria_view planes;  /* empty unless the plan keeps them */
    size_t spectrum_bytes, colours, together;
    size_t batches, blocks;
    bool is_small; /* each pass is one call */

    /* On several ranks. */
    size_t rank_count, block_bytes, round_blocks;
    ceria_view inboxes[INBOXES]; /* the other ranks' rows of this rank's blocks */
} cpu_filter;

#define PASSES_ENTRY(isa, lanes) &ceria__filter_passes_##isa##_4,

static inline const cpu_passes *passes_for(const ceria_call *call) {
    static const cpu_passes *const passes[] = {INSTRUCTION_SETS(PASSES_ENTRY)};
    return passes[((const cpu_plan *)call->in[0].data)->isa.index];
}

#define PASS_TASK(id, NAME, GRAIN)                                                                           \
    {                                                                                                        \
        .name = (NAME), .args = id##_args, .arg_count = sizeof id##_args / sizeof *id##_args,                \
        .params_size = sizeof(pass_params), .run = run_##id, .grain = (GRAIN)                                \
    }

typedef struct pass_tasks {
    ceria_task usual, small; /* a small picture's whole range is within the second one's grain */
} pass_tasks;

static inline const ceria_task *task_for(const cpu_filter *filter, const pass_tasks *tasks) {
    return filter->is_small ? &tasks->small : &tasks->usual;
}

#define DEFINE_PASS(id, pass, NAME, ...)                                                                     \
    static ceria_status run_##id(const ceria_call *call) {                                                   \
        return passes_for(call)->pass(call);                                                                 \
    }                                                                                                        \
    static const ceria_arg id##_args[] = {                                                                   \
        BYTES(CERIA_INPUT, "plan", 0),                                                                       \
        __VA_ARGS__,                                                                                         \
        {.role = CERIA_PARAM, .name = "channel", .type = "size_t", .size = sizeof(size_t)}};                 \
    static const pass_tasks id##_tasks = {PASS_TASK(id, NAME, 1), PASS_TASK(id, NAME, SHARED_FROM_SAMPLES)}

/* Gives the job the plan as its first input. */
static inline void spawn_pass(const cpu_filter *filter, ceria_job job, size_t channel, size_t first_block) {
    const pass_params params = {channel, filter->together, first_block};
    job.in[0] = filter->tables;
    job.params = &params;
    job.device = "cpu";
    ceria_spawn(filter->scheduler, &job);
}

/* Completes a filter whose other members are set, and reserves its inboxes. */
void ceria__plan_rounds(cpu_filter *filter, size_t *work_bytes);

/* Passes 1 and 2, for the channels from `channel` on that the filter has spectra for. */
void ceria__spawn_shared_filter(const cpu_filter *filter, ceria_view in, size_t channel);

void ceria__spawn_shared_magnitudes(const cpu_filter *filter, ceria_view in, ceria_view magnitudes,
                                    size_t channel);

#endif
