/* The routes of a cosine pass, for one instruction set and precision. */
#ifndef CERIA_COSINE_STEPS_H
#define CERIA_COSINE_STEPS_H

#include "common/shuffles.h"
#include "fft/cpu/steps.h"

#define run_cosines_in_lanes FOR_ISA(ceria__run_cosines_in_lanes)
#define run_cosines_of_squares FOR_ISA(ceria__run_cosines_of_squares)
void run_cosines_in_lanes(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end);
void run_cosines_of_squares(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end);

#define run_cosines_of_one_square FOR_ISA(ceria__run_cosines_of_one_square)
void run_cosines_of_one_square(const cpu_axis *plan, real *in, real *out);

/* Transforms a unit of a plan that `is_short` from memory to memory, or returns false if its lines do not lie
 * in a way that allows it. */
#define run_short_cosines FOR_ISA(ceria__run_short_cosines)
bool run_short_cosines(const cpu_axis *plan, const unit_lines *unit, prefetcher *ahead);

INLINE reals load_reals(const real *values) {
    return *(const unaligned_reals *)values;
}

INLINE void store_reals(reals vector, real *values) {
    *(unaligned_reals *)values = vector;
}

/* The arithmetic of plan.h's terms. This is one of a pair's two results, with its half of the weights. */
INLINE point paired(point own, point other, const real *weights) {
    return (point){own.re * weights[0] - own.im * weights[1] + other.re * weights[2] + other.im * weights[3],
                   own.im * weights[0] + own.re * weights[1] - other.im * weights[2] + other.re * weights[3]};
}

INLINE point single(point value, const real *weights) {
    return (point){value.re * weights[0] + value.im * weights[1],
                   value.re * weights[2] + value.im * weights[3]};
}

#endif
