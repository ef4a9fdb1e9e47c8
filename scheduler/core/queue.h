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

enum { CERIA__PRIORITIES = 16 };

typedef struct ceria__queue {
    ceria__lock lock;
    atomic_uint filled; /* a bit for each list with jobs, lowest priority first; written under the lock */
    ceria__job_list by_priority[CERIA__PRIORITIES]; /* indexed by priority modulo their number, so that
                                                       priority 0 is next to the lock */
} ceria__queue;

static inline bool ceria__has_jobs(const ceria__queue *queue, int least_priority) {
    return ceria__load_relaxed(&queue->filled) >> (least_priority + CERIA_MAX_PRIORITY) != 0;
}

/* The list must not be empty, and its jobs must have the same priority. */
static inline void ceria__push_jobs(ceria__queue *queue, const ceria__job_list *jobs) {
    const int priority = (int)jobs->first->priority;
    ceria__take_lock(&queue->lock);
    ceria__append_jobs(&queue->by_priority[(unsigned)priority % CERIA__PRIORITIES], jobs);
    ceria__store_relaxed(&queue->filled,
                         ceria__load_relaxed(&queue->filled) | 1U << (priority + CERIA_MAX_PRIORITY));
    ceria__unlock(&queue->lock);
}

/* Takes the older half of the highest list, rounded up, but no more than `most`. */
static inline ceria__job_list ceria__pop_jobs(ceria__queue *queue, int least_priority, size_t most) {
    ceria__job_list jobs = {0};
    if (!ceria__has_jobs(queue, least_priority))
        return jobs;
    ceria__take_lock(&queue->lock);
    if (ceria__has_jobs(queue, least_priority)) {
        const unsigned filled = ceria__load_relaxed(&queue->filled),
                       bit = 31 - (unsigned)__builtin_clz(filled);
        ceria__job_list *const list = &queue->by_priority[(bit - CERIA_MAX_PRIORITY) % CERIA__PRIORITIES];
        const size_t half = (list->count + 1) / 2;
        jobs = ceria__shift_jobs(list, half < most ? half : most);
        if (list->count)
            ceria__prefetch_job(list->first);
        else
            ceria__store_relaxed(&queue->filled, filled & ~(1U << bit));
    }
    ceria__unlock(&queue->lock);
    return jobs;
}

static inline ceria__job *ceria__pop_job(ceria__queue *queue, int least_priority) {
    return ceria__pop_jobs(queue, least_priority, 1).first;
}

/* Takes the first job of a worker's queue only if it stands for a worklist. */
static inline ceria__job *ceria__pop_worklist(ceria__queue *queue) {
    ceria__job_list *const jobs = &queue->by_priority[0];
    ceria__take_lock(&queue->lock);
    ceria__job *const job =
        jobs->count && jobs->first->kind == CERIA__WORKLIST_JOB ? ceria__shift_job(jobs) : NULL;
    if (job && !jobs->count)
        ceria__store_relaxed(&queue->filled, 0);
    ceria__unlock(&queue->lock);
    return job;
}

#endif
