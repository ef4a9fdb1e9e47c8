/* The transform of a sweep's unit from memory to memory, with the first and last stages reading and writing
 * it directly where they can. That saves two of about five trips through the slots. */
#ifndef CERIA_TRANSFORM_CPU_EDGES_H
#define CERIA_TRANSFORM_CPU_EDGES_H

#include "common/prefetch.h"
#include "fft/cpu/line/butterflies.h"
#include "ports.h"

/* Butterfly `j` of `count` takes values j, j + count, ..., or where the port is backwards, their negatives.
 */
INLINE memory_points rows_of(port side, real *zero, size_t j, size_t count) {
    const ptrdiff_t stride = (ptrdiff_t)(count * side.stride);
    if (!side.is_backwards)
        return (memory_points){zero + j * side.stride, zero + j * side.stride, stride};
    real *const rest = zero + (side.count / 2 - j) * side.stride;
    return (memory_points){j ? rest : zero, rest, -stride};
}

/* Returns whether it ran the first stage too. */
#define enter_lines FOR_ISA(ceria__enter_lines)
bool enter_lines(const line_sweep *lines, const line_set *from, point *groups, prefetcher *ahead);

/* Runs the remaining stages, and stores the bins unless `to` is NULL. */
#define finish_lines FOR_ISA(ceria__finish_lines)
void finish_lines(const line_sweep *lines, bool has_entered, point *groups, size_t count, const line_set *to,
                  prefetcher *ahead);

#endif
