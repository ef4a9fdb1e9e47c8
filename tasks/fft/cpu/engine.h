/* What a plan of ceria__axis_on_cpu is. */
#ifndef CERIA_TRANSFORM_CPU_ENGINE_H
#define CERIA_TRANSFORM_CPU_ENGINE_H

#include "plan.h"

typedef struct cpu_pass {
    ceria_scheduler *scheduler;
    const cpu_axis *plan; /* at the start of the tables */
    ceria_view tables, factors;
    bool is_shared;     /* among workers at all */
    bool runs_as_loop;  /* when it is run on plain memory */
    bool shares_a_line; /* a long line's steps are jobs; otherwise one index is a whole line */
    axis_shortcut shortcut;
} cpu_pass;

/* Runs a pass without factors on the calling thread. `memory` has room for its scratch and working memory. */
void ceria__axis_run_alone(const cpu_axis *plan, const void *in, void *out, void *memory,
                           struct prefetcher *ahead);

#endif
