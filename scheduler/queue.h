/* A queue of jobs that are ready to run, linked through the jobs, so that it never allocates or fills. */
#ifndef CERIA_QUEUE_H
#define CERIA_QUEUE_H

#include "job.h"

/* All zeros is an empty list. */
typedef struct ceria__job_list {
    ceria__job *first, *last;
    size_t count;
} ceria__job_list;

static inline void ceria__append_job(ceria__job_list *list, ceria__job *job) {
    if (list->count++)
        list->last->next = job;
    else
        list->first = job;
    list->last = job;
}

static inline void ceria__append_jobs(ceria__job_list *list, const ceria__job_list *more) {
    if (!more->count)
        return;
    ceria__append_job(list, more->first);
    list->last = more->last;
    list->count += more->count - 1;
}

static inline ceria__job *ceria__shift_job(ceria__job_list *list) {
    if (!list->count)
        return NULL;
    ceria__job *const job = list->first;
    list->first = job->next;
    list->count--;
    return job;
}

/* Moves up to `count` jobs from the front of a list to a new one. */
static inline ceria__job_list ceria__shift_jobs(ceria__job_list *list, size_t count) {
    ceria__job_list front = *list;
    if (count >= list->count) {
        list->count = 0;
        return front;
    }
    for (front.count = 0; front.count < count; front.count++)
        front.last = ceria__shift_job(list);
    return front;
}

enum { CERIA__LANES = 16 };

typedef struct ceria__queue {
    ceria__lock lock;
    atomic_uint filled; /* a bit for each lane with jobs, lowest priority first; written under the lock */
    ceria__job_list lanes[CERIA__LANES]; /* by priority modulo their number: the usual one is by the lock */
} ceria__queue;

static inline bool ceria__has_jobs(const ceria__queue *queue, int least_priority) {
    return ceria__peek(&queue->filled) >> (least_priority + CERIA_MAX_PRIORITY) != 0;
}

/* The jobs, at least one, have the same priority. */
static inline void ceria__push_jobs(ceria__queue *queue, const ceria__job_list *jobs) {
    const int priority = (int)jobs->first->priority;
    ceria__take_lock(&queue->lock);
    ceria__append_jobs(&queue->lanes[(unsigned)priority % CERIA__LANES], jobs);
    ceria__poke(&queue->filled, ceria__peek(&queue->filled) | 1U << (priority + CERIA_MAX_PRIORITY));
    ceria__unlock(&queue->lock);
}

/* Takes the older half of the highest lane, rounded up, but no more than `most`. */
static inline ceria__job_list ceria__pop_jobs(ceria__queue *queue, int least_priority, size_t most) {
    ceria__job_list jobs = {0};
    if (!ceria__has_jobs(queue, least_priority))
        return jobs;
    ceria__take_lock(&queue->lock);
    if (ceria__has_jobs(queue, least_priority)) {
        const unsigned filled = ceria__peek(&queue->filled), bit = 31 - (unsigned)__builtin_clz(filled);
        ceria__job_list *const lane = &queue->lanes[(bit - CERIA_MAX_PRIORITY) % CERIA__LANES];
        const size_t half = (lane->count + 1) / 2;
        jobs = ceria__shift_jobs(lane, half < most ? half : most);
        if (!lane->count)
            ceria__poke(&queue->filled, filled & ~(1U << bit));
    }
    ceria__unlock(&queue->lock);
    return jobs;
}

static inline ceria__job *ceria__pop_job(ceria__queue *queue, int least_priority) {
    return ceria__pop_jobs(queue, least_priority, 1).first;
}

#endif
