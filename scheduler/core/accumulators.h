/* The private copies of a job's accumulators, on the CPU.
 *
 * Each chunk of the range has a copy, and the copies are combined in the order of their chunks. So the result
 * depends only on the job, whoever runs the chunks. If no operation rounds, each worker has one copy instead.
 */
#ifndef CERIA_ACCUMULATORS_H
#define CERIA_ACCUMULATORS_H

#include "range_state.h"

typedef struct ceria__private_copies {
    ceria__chunking layout;
    size_t count, stride; /* of copies; each holds all of the job's accumulators */
    bool is_per_worker;
    size_t huge_bytes; /* of the whole block, if it is on huge pages */
    char *first;
    size_t accumulator_count;
    struct ceria__accumulator {
        const ceria_operation *operation;
        size_t output, offset, row_elements, elements;
        bool overwrites;
    } accumulators[CERIA_MAX_OUTPUTS];

    /* Only those who open and close the copies use these, so the rest stays in the workers' caches. */
    char padding[CERIA__LINE];
    enum { CERIA__COPIES_CLOSED, CERIA__COPIES_OPEN, CERIA__COPIES_MERGED } stage;
    char *merged; /* the copy that the others were combined into, or NULL if no index has run */
} ceria__private_copies;

static inline bool ceria__is_accumulator(const ceria__job *job, size_t view) {
    return job->flags & CERIA__ACCUMULATES && ceria__span_arg(job, view)->flags & CERIA_ACCUMULATES;
}

/* The rest is only for jobs with CERIA__ACCUMULATES. */

/* The result keeps its bits if each call begins and ends, along this axis, at a multiple of this or at the
 * end of the range. */
size_t ceria__cut_multiple(const ceria__job *job, size_t axis);

/* Call this before the body's first call. It fails only for lack of memory. */
ceria_status ceria__open_copies(ceria__job *job, ceria_error *error);

/* ceria__call_body for such a job. Calls that share a chunk must come one after another, in the order of
 * their indices. */
ceria_status ceria__call_accumulating(ceria__worker *worker, ceria__job *job, const ceria_call *call);

/* After the last call: combines the copies into one, without touching the views. */
void ceria__merge_copies(const ceria__job *job);

/* Ends the use of the copies, if they are open. If the job `has_succeeded`, first combines them with its
 * views. A graph's node keeps small ones for its next round. */
void ceria__close_copies(const ceria__job *job, bool has_succeeded);

/* For a bundle, which keeps the copies itself. The first fills in their layout. The second combines some of
 * them with the job's views, one by one. */
void ceria__plan_copies(const ceria__job *job, ceria__private_copies *copies);
void ceria__add_copies(const ceria__job *job, const ceria__private_copies *copies, size_t first, size_t end);

/* Accepts NULL. */
void ceria__free_copies(ceria__private_copies *copies);

#endif
