/* Revokes a static schedule that has stalled, so that its remaining jobs run by their edges. */
#include "granularity.h"
#include "schedule.h"

enum { BUSY_SCHEDULE_STEP = CERIA__COARSE }; /* nanoseconds; a job counts as two steps */

/* Worklist 0 decides between rival revokers. */
static bool stop_worklists(ceria__schedule *schedule) {
    if (!ceria__begin_revoking(&schedule->all[0].cursor))
        return false;
    for (size_t i = 1; i < schedule->count; i++)
        atomic_store(&schedule->all[i].cursor.state, CERIA__REVOKING);
    if (ceria__heavy_fence())
        return true;
    for (size_t i = schedule->count; i-- > 0;)
        ceria__end_revoking(&schedule->all[i].cursor, false);
    return false;
}

bool ceria__revoke_schedule(ceria__schedule *schedule) {
    if (!stop_worklists(schedule))
        return false;
    ceria__job_list running = {0}, unstarted = {0};
    for (ceria__worklist *worklist = schedule->all; worklist < schedule->all + schedule->count; worklist++) {
        const uint64_t position = ceria__read_final(&worklist->cursor);
        size_t step = ceria__step_at(position);
        if (ceria__is_running_at(position))
            ceria__append_job(&running, worklist->steps[step++].job);
        for (; step < worklist->count; step++)
            if (worklist->steps[step].job)
                ceria__append_job(&unstarted, worklist->steps[step].job);
    }
    schedule->ops->resume_by_edges(schedule, running, unstarted);
    for (ceria__worklist *worklist = schedule->all; worklist < schedule->all + schedule->count; worklist++) {
        ceria__end_revoking(&worklist->cursor, true);
        ceria__queue_worklists(NULL, schedule, atomic_exchange(&worklist->parked, 0)); /* so that they end */
    }
    return true;
}

/* An idle worker that no worklist is missing cannot do better unless the jobs are long. */
static bool is_any_worklist_idle(const ceria__schedule *schedule) {
    for (size_t i = 0; i < schedule->count; i++)
        if (!atomic_load(&schedule->all[i].is_held))
            return true;
    return false;
}

bool ceria__revoke_worklist(ceria__reservation *reservation, uint64_t nanoseconds_per_step) {
    ceria__schedule *const schedule = reservation->data;
    ceria__scope *const scope = schedule->scope;
    if ((nanoseconds_per_step < BUSY_SCHEDULE_STEP && !is_any_worklist_idle(schedule)) ||
        !ceria__try_lock(&scope->order_lock))
        return false;
    const bool is_revoked = ceria__revoke_schedule(schedule);
    ceria__unlock(&scope->order_lock);
    return is_revoked;
}

void ceria__queue_worklists(ceria__worker *worker, ceria__schedule *schedule, uint64_t which) {
    ceria__job_list ready = {0};
    for (; which; which &= which - 1)
        ceria__append_job(&ready, &schedule->all[__builtin_ctzll(which)].job);
    if (ready.count)
        ceria__offer_jobs(&schedule->scope->scheduler->root, worker, &ready);
}
