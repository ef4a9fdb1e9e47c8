/* Bundles: many short jobs that were spawned in a row, and do nothing but add into the same accumulators.
 *
 * Edges would cost more than such jobs do. So the first job, the leader, takes the others out of the backlog,
 * and is ordered by the views of all. The workers share the bodies as they share a range. The last worker to
 * finish combines the results in the order of the jobs, and ends the jobs. */
#ifndef CERIA_BUNDLES_H
#define CERIA_BUNDLES_H

#include "features.h"

enum { CERIA__MOST_BUNDLED_BYTES = 256 }; /* of one accumulator */

/* The operations of a CERIA__BUNDLING_JOB. */
ceria__job_runner ceria__run_bundling_job;
void ceria__make_bundle(ceria__job *leader, ceria__job_list *backlog, bool has_pending);
const ceria__job *ceria__bundled_job(const ceria__job *leader, size_t number);
void ceria__free_bundle(ceria__job *leader);

#endif
