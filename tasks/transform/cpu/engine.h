/* The CPU's passes on plain memory, which saves wrapping it and lets a small pass run on the caller's thread.
 */
#ifndef CERIA_TRANSFORM_CPU_ENGINE_H
#define CERIA_TRANSFORM_CPU_ENGINE_H

#include "transform/axis.h"

/* Both take a plan of ceria__axis_on_cpu for a kind without factors. */
size_t ceria__axis_run_bytes(const void *plan);

/* Returns when the pass has ended. `memory` has ceria__axis_run_bytes, aligned to 64. */
ceria_status ceria__axis_run(const void *plan, const void *in, void *out, void *memory, ceria_error *error);

#endif
