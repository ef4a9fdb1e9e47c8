/* The working memory of plans. Only the plan layer uses this. */
#ifndef CERIA_TASKS_PLAN_WORK_H
#define CERIA_TASKS_PLAN_WORK_H

#include "plan.h"

/* Takes the memory in `cache` if it has `bytes` or more, and otherwise makes some. `cache` may be NULL.
 * Returns NULL on failure. */
plan_work *ceria__take_work(const plan_call *call, _Atomic(plan_work *) *cache, size_t bytes);

/* Puts it in `cache`, or frees it after the jobs that use it if `cache` is NULL. */
void ceria__return_work(ceria_scheduler *scheduler, _Atomic(plan_work *) *cache, plan_work *work);

/* Accepts NULL. */
void ceria__free_work(ceria_scheduler *scheduler, plan_work *work);

ceria_status ceria__no_work(size_t bytes, ceria_error *error);

#endif
