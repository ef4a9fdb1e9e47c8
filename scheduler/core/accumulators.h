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
    char *first;
    size_t accumulator_count;
    struct ceria__accumulator {
        const ceria_operation *operation;
        size_t output, offset, element_bytes, elements;
    } accumulators[CERIA_MAX_OUTPUTS];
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

/* Frees the copies, if they are open. If the job `has_succeeded`, first combines them with its views. */
void ceria__close_copies(const ceria__job *job, bool has_succeeded);

#endif
