/* A plan, for the calls and the named tasks. */
#ifndef CERIA_RESHAPE_RESHAPER_H
#define CERIA_RESHAPE_RESHAPER_H

#include "box_jobs.h"
#include "common/plan.h"
#include "copy_steps.h"

struct ceria_reshaper {
    plan_base base;
    box_place place;
    step_list list;
    plan_port ports[PART_WORK];
    plan_call call;
};

plan_port ceria__port_of(const step_list *list, array_part part);

/* Fills in the rest of a plan that has its base and its steps. */
void ceria__finish_reshaper(ceria_reshaper *plan);

/* distributed_transpose.c, for several ranks. The views are just the bytes that the arrays span. */
bool ceria__is_distributed_transposition(const ceria_reshaper *plan, ceria_view source, ceria_view result);
ceria_status ceria__spawn_distributed_transposition(const ceria_reshaper *plan, ceria_view source,
                                                    ceria_view result, ceria_error *error);

#endif
