/* A thread runs jobs until its goal is reached: the condition that it is waiting for. */
#ifndef CERIA_GOAL_H
#define CERIA_GOAL_H

#include "scheduler.h"

/* What a thread works towards. */
typedef struct ceria__goal {
    enum {
        CERIA__UNTIL_STOPPED,      /* a worker thread's main loop */
        CERIA__UNTIL_IDLE,         /* the backup worker; `id` is the root's last spawn when it started */
        CERIA__UNTIL_ENDED,        /* until job `id` of `scope` has ended */
        CERIA__UNTIL_FEWER,        /* until at most `count` jobs of `scope` are pending */
        CERIA__WHILE_FINE_GRAINED, /* a spawner that runs its own fine-grained jobs */
    } kind;
    ceria__scope *scope; /* jobs nested less deeply are not taken: they could wait for this thread's stack */
    uint64_t id;
    const ceria__job *record; /* the record of job `id` */
    size_t count;
    uint64_t deadline; /* 0 for none */
} ceria__goal;

bool ceria__is_reached(const ceria__goal *goal);

static inline bool ceria__has_ended(const ceria__goal *goal) {
    return !ceria__is_pending_state(atomic_load(&goal->record->state), goal->id);
}

static inline ceria__goal ceria__goal_of_job(ceria__scope *scope, uint64_t id) {
    return (ceria__goal){
        .kind = CERIA__UNTIL_ENDED, .scope = scope, .id = id, .record = ceria__record_of(scope->pool, id)};
}

/* For a worker that is running a job: true if it should stop soon. A wait for the whole root cannot be over
 * yet. */
static inline bool ceria__should_leave(const ceria__goal *goal) {
    if (goal->kind == CERIA__UNTIL_STOPPED || goal->kind == CERIA__WHILE_FINE_GRAINED)
        return false;
    if (goal->kind == CERIA__UNTIL_FEWER && !goal->count)
        return goal->scope->depth && !ceria__pending_count(goal->scope);
    return (goal->record ? ceria__has_ended(goal) : ceria__is_reached(goal)) ||
           (goal->deadline && ceria__now() >= goal->deadline);
}

/* Asks for the scope's waiters to be woken when the goal is reached. */
void ceria__watch(const ceria__goal *goal);

#endif
