/* The front step as a job: from samples to bands or bins. */
#ifndef CERIA_SPEECH_FRONT_STEP_H
#define CERIA_SPEECH_FRONT_STEP_H

#include "common/plan.h"
#include "fft/device/fft_plan.h"
#include "row_steps.h"

struct ceria_speech {
    plan_base base;
    step_target target;
    speech_config config;
    ceria_view tables;
    const frame_plan *on_cpu; /* among the tables */
    device_fft on_device;     /* has no tables where the front step runs on the CPU */
};

/* Makes the tables of a plan that has its target and config. They must be freed even on failure. */
ceria_status ceria__plan_front(ceria_speech *plan, ceria_error *error);
void ceria__free_front(void *plan);

/* `extremes` needs room for every frame if the config has a floor, and otherwise for one. */
void ceria__spawn_front(const ceria_speech *plan, const clip_list *clips, ceria_view samples, ceria_view rows,
                        ceria_view extremes);

static inline size_t sample_bytes_of(const ceria_speech *plan) {
    return plan->config.front.is_short ? sizeof(int16_t) : sizeof(float);
}

/* Without a floor, the CPU does the back step in the same job. */
static inline bool has_back_job(const ceria_speech *plan) {
    const speech_back *const back = &plan->config.back;
    return back->has_floor || (plan->on_device.tables.buffer && (back->cepstra || back->rotates));
}

/* True if the front step's rows are not the start of the result's. */
static inline bool has_rows_apart(const ceria_speech *plan) {
    return has_back_job(plan) && (plan->config.back.cepstra || plan->config.back.rotates);
}

/* Of a row without its deltas. */
static inline size_t plain_width(const ceria_speech *plan) {
    return back_width(&plan->config.front, &plan->config.back);
}

static inline bool is_normalized(const ceria_speech *plan) {
    return plan->config.options.norm_means || plan->config.options.norm_vars;
}

#endif
