/* Runs a plain C function as a job, so that a failure on one rank becomes known to all. Every rank must make
 * the same calls. */
#ifndef TOOLS_FFT_MPI_RANK_STEPS_H
#define TOOLS_FFT_MPI_RANK_STEPS_H

#include <ceria/ranks.h>

typedef ceria_status rank_step(void *context, ceria_error *error);

/* Runs it on every rank. `name` is that of its task, and must be a constant. */
ceria_status on_each_rank(ceria_scheduler *scheduler, const char *name, rank_step *step, void *context,
                          ceria_error *error);

/* Runs it on rank 0, and then copies that rank's `bytes` at `news` to all other ranks. */
ceria_status on_first_rank(ceria_scheduler *scheduler, const char *name, rank_step *step, void *context,
                           void *news, size_t bytes, ceria_error *error);

#endif
