/* Reductions of arrays that are spread over several ranks. */
#ifndef CERIA_REDUCE_DISTRIBUTED_REDUCTION_H
#define CERIA_REDUCE_DISTRIBUTED_REDUCTION_H

#include "cpu/folds.h"

/* False for one rank, and where nothing tells which bytes an index reads. */
bool ceria__is_distributed_reduction(const reducing *job, const ceria_view *in);

/* `whole` is the job that would do all of it on the CPU. */
ceria_status ceria__spawn_distributed_reduction(ceria_scheduler *scheduler, const ceria_reduction *reduction,
                                                const reducing *job, const ceria_job *whole,
                                                ceria_error *error);

#endif
