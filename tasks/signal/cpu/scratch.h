/* Cuts arrays from a block's scratch memory. */
#ifndef CERIA_SIGNAL_SCRATCH_H
#define CERIA_SIGNAL_SCRATCH_H

#include "common/vector.h"
#include "cpu_steps.h"

INLINE real *take_reals(char **scratch, size_t count) {
    real *const array = (real *)*scratch;
    *scratch += round_up(count * sizeof(real), SCRATCH_ALIGNMENT);
    return array;
}

#endif
