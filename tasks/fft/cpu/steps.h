/* The steps of plan.h for one instruction set and precision. Each takes units from `begin` up to `end`. */
#ifndef CERIA_TRANSFORM_CPU_STEPS_H
#define CERIA_TRANSFORM_CPU_STEPS_H

#include "common/prefetch.h"
#include "ports.h"

#define run_line_step FOR_ISA(ceria__run_line_step)
#define run_matrix_step FOR_ISA(ceria__run_matrix_step)
#define run_flat_step FOR_ISA(ceria__run_flat_step)
#define run_pointwise_step FOR_ISA(ceria__run_pointwise_step)
#define run_cosine_step FOR_ISA(ceria__run_cosine_step)
step_function run_cosine_step, run_line_step, run_matrix_step, run_flat_step, run_pointwise_step;

/* The lines of one unit of a sweep. */
typedef struct unit_lines {
    line_set in, out;
    size_t run, group; /* the first line is in this group along loops[0], at this index of the other loops */
} unit_lines;

#define find_lines FOR_ISA(ceria__find_lines)
void find_lines(const line_sweep *lines, const step_memory *memory, size_t unit, unit_lines *found);

/* The memory of a side's lines, `shift` times their own number further on. */
static inline region region_of(const port *side, const line_set *set, size_t shift) {
    const size_t lines = set->groups * LANES, values = side->count / side->width;
    const char *const first = (const char *)(set->start[0] + shift * lines * set->distance);
    if (side->is_fused) /* its stage fetches the rows itself */
        return (region){0};
    if (set->distance == side->width)
        return (region){first, lines * side->width * sizeof(real), side->stride * sizeof(real), values};
    if (set->distance && side->stride == side->width)
        return (region){first, side->count * sizeof(real), set->distance * sizeof(real), lines};
    return (region){0};
}

INLINE prefetcher *own_or_given(prefetcher *own, const step_memory *memory) {
    return own->now.runs || !memory->ahead ? own : memory->ahead;
}

typedef struct bin_pair {
    point low, high;
} bin_pair;

/* From bins k and n - k of n complex values that are pairs of reals, to twice those of the 2n reals. With the
 * conjugate untangler it goes the other way. */
INLINE bin_pair untangled(bin_pair bins, point untangler) {
    const point even = add(bins.low, conjugate(bins.high));
    const point odd = product(subtract(bins.low, conjugate(bins.high)), untangler);
    return (bin_pair){add(even, odd), {even.re - odd.re, odd.im - even.im}};
}

#endif
