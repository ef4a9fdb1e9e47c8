/* A thread runs jobs until its goal is reached: the condition that it is waiting for. */
#ifndef CERIA_GOAL_H
#define CERIA_GOAL_H

#include "scheduler.h"

/* What a thread works towards. */
typedef struct ceria__goal {
    enum {
        CERIA__UNTIL_STOPPED, /* a worker */
        CERIA__UNTIL_IDLE, /* the backup worker, which makes way for a calling thread or a spawner; it came at
                              spawn `id` */
        CERIA__UNTIL_ENDED,        /* job `id` of `scope` */
        CERIA__UNTIL_FEWER,        /* no more than `count` jobs of `scope` are pending */
        CERIA__WHILE_FINE_GRAINED, /* a spawner, which takes only the jobs that are known to be short */
    } kind;
    ceria__scope *scope; /* jobs of a lesser depth are left alone: they could be waiting for this stack */
    uint64_t id;
    const ceria__job *record; /* of that id */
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

/* For a worker that holds a job. A wait for all of the root cannot be over then. */
static inline bool ceria__should_leave(const ceria__goal *goal) {
    if (goal->kind == CERIA__UNTIL_STOPPED || goal->kind == CERIA__WHILE_FINE_GRAINED)
        return false;
    if (goal->kind == CERIA__UNTIL_FEWER && !goal->count)
        return goal->scope->depth && !ceria__pending_count(goal->scope);
    return (goal->record ? ceria__has_ended(goal) : ceria__is_reached(goal)) ||
           (goal->deadline && ceria__now() >= goal->deadline);
}

/* Asks that the gates of the goal's scope be woken once it is reached. */
void ceria__watch(const ceria__goal *goal);

#endif
