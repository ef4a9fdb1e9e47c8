/* What the checking mode (CERIA_CHECK) keeps for a scheduler. */
#ifndef CERIA_CHECK_H
#define CERIA_CHECK_H

#include "job.h"

enum { CERIA__MOST_CHECKED_VIEWS = 4096 }; /* of one job; the checks compare all pairs */

typedef struct ceria__checker {
    atomic_size_t detached_jobs; /* while there are any, other threads may be writing buffers */
    ceria__lock lock;            /* guards `kernels` */
    struct ceria__kernel_use *kernels;
} ceria__checker;

/* check_kernel.c */

/* Runs a kernel's job on guarded copies of its views, and changes nothing else. Fails if the kernel leaves a
 * view, or if two indices write one element. Does nothing for other tasks, unless they are CERIA_PURE. */
ceria_status ceria__try_kernel(const ceria__job *job, ceria_error *error);

/* check_ranges.c */

void ceria__note_kernel_range(ceria__checker *checker, const ceria_task *task, bool is_empty);

/* Names the kernels whose jobs all had an empty range, on standard error, and frees the notes. */
void ceria__report_kernel_ranges(ceria__checker *checker);

#endif
