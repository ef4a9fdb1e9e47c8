/* Arithmetic and moves on vectors with a frame in each lane. */
#ifndef CERIA_SPEECH_LANE_MATH_H
#define CERIA_SPEECH_LANE_MATH_H

#include "common/lane_limits.h"
#include "common/shuffles.h"
#include "common/sizes.h"
#include "speech/speech_steps.h"

INLINE reals square_roots(reals values) {
#ifdef X86_INTRINSIC
    return X86_INTRINSIC(sqrt_ps)(values);
#else
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
        values[lane] = sqrtf(values[lane]);
    }
    return values;
#endif
}

enum { LOGS_AT_ONCE = 4 };

/* Splits off the power of two that leaves 1 + f within a factor of the root of 2 from 1. The polynomial is
 * within 3e-7 of log2(1 + f). Several values take each step together, since a step waits for the last. */
INLINE void logarithms(reals *values, size_t count, speech_log log) {
    enum { ROOT_OF_HALF = 0x3f3504f3, FRACTION_BITS = 23, TERMS = 7 };
    static const float terms[TERMS] = {0.170636039F, -0.272701164F, 0.297263307F, -0.358961519F,
                                       0.480464962F, -0.721375879F, 1.44269973F};
    integers moved[LOGS_AT_ONCE];
    reals f[LOGS_AT_ONCE], sum[LOGS_AT_ONCE];
    UNROLL for (size_t i = 0; i < count; i++) {
        moved[i] = (integers)greater(values[i], broadcast(log.least)) - ROOT_OF_HALF;
        f[i] = in_register((reals)((moved[i] & ((1 << FRACTION_BITS) - 1)) + ROOT_OF_HALF) - 1);
        sum[i] = broadcast(terms[0]);
    }
    UNROLL for (size_t term = 1; term < TERMS; term++) {
        UNROLL for (size_t i = 0; i < count; i++) {
            sum[i] = in_register(sum[i] * f[i] + terms[term]);
        }
    }
    UNROLL for (size_t i = 0; i < count; i++) {
        const reals exponent = __builtin_convertvector(moved[i] >> FRACTION_BITS, reals);
        const reals offset_or_nan = values[i] * 0 + log.offset;
        values[i] = (sum[i] * f[i] + exponent) * log.scale + offset_or_nan;
    }
}

/* Lanes beyond the last frame repeat it, so they may use its row too. */
INLINE void aim_lanes(const float *first, size_t pitch, size_t frames, const float *rows[LANES]) {
    for (size_t lane = 0; lane < LANES; lane++)
        rows[lane] = first + smaller(lane, frames - 1) * pitch;
}

INLINE void load_tile(const float *const rows[LANES], size_t at, reals tile[LANES]) {
    const void *places[LANES];
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
        places[lane] = rows[lane] + at;
    }
    load_transposed(places, tile);
}

INLINE reals load_column(const float *const rows[LANES], size_t at) {
    reals column = {0};
    for (size_t lane = 0; lane < LANES; lane++)
        column[lane] = rows[lane][at];
    return column;
}

#endif
