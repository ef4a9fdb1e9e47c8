/* The working memory of plans. Only the plan layer uses this. */
#ifndef CERIA_TASKS_PLAN_WORK_H
#define CERIA_TASKS_PLAN_WORK_H

#include "plan.h"

/* Takes memory from `cache` if it has `bytes` or more, and otherwise makes some. `cache` may be NULL.
 * Returns NULL on failure. */
plan_work *ceria__take_work(const plan_call *call, _Atomic(plan_work *) *cache, size_t bytes);

/* Puts it in `cache`, or frees it after the jobs that use it if `cache` is NULL. */
void ceria__return_work(ceria_scheduler *scheduler, _Atomic(plan_work *) *cache, plan_work *work);

/* For a cache that will not be used again. */
void ceria__empty_work_cache(ceria_scheduler *scheduler, _Atomic(plan_work *) *cache);

ceria_status ceria__no_work(size_t bytes, ceria_error *error);

#endif
