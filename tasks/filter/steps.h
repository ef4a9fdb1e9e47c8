/* All the jobs of a filter: an engine's, and those around them for alpha, stretching and NaN. */
#ifndef CERIA_FILTER_STEPS_H
#define CERIA_FILTER_STEPS_H

#include "engine.h"
#include "stretch.h"

typedef struct filter_steps {
    ceria_scheduler *scheduler;
    const ceria_device_info *device;
    const ceria_filter_options *options; /* checked and complete */
    const filter_engine *engine;

    /* Set by ceria__plan_steps. */
    void *passes; /* the engine's plan */
    size_t work_bytes;
    stretching stretch;
    ceria_view weighted, flags; /* the parts of the working memory for alpha.h and finite.h */
} filter_steps;

ceria_status ceria__plan_steps(filter_steps *steps, ceria_error *error);

/* The views are as an engine takes them. */
void ceria__spawn_steps(const filter_steps *steps, ceria_view in, ceria_view out, ceria_view work);

/* Accepts steps that are all zeros, or whose planning failed. */
void ceria__free_steps(const filter_steps *steps);

#endif
