/* Cuts a long transform into passes of short ones, by Cooley and Tukey's method. A work-group holds several
 * neighbouring short lines, so each pass reads and writes memory in runs. */
#ifndef CERIA_FFT_DEVICE_AXIS_STEPS_H
#define CERIA_FFT_DEVICE_AXIS_STEPS_H

#include "fft/axis.h"
#include "line_plan.h"

enum { MAX_AXIS_STEPS = 3 };

/* The first step writes packed complex values to a working array, a middle step works there in place, and the
 * last reads them. Each step but the last multiplies its bin k by exp(-2 pi i k n / (length *
 * factor_stride)), or for an inverse by the conjugate. There, n is the index of the loop that has `factors`.
 *
 * For a real pass, the steps transform the complex lines of half the length. Those have packed bins. */
typedef struct axis_steps {
    size_t count; /* 0 if the pass is better left whole */
    axis_pass passes[MAX_AXIS_STEPS];
} axis_steps;

axis_steps ceria__cut_into_steps(const axis_pass *pass, const ceria_device_info *device);

/* What a pass needs of its work-groups. */
device_constraints ceria__axis_constraints(const axis_pass *pass, const ceria_device_info *device);

static inline bool is_halved(const axis_pass *pass) {
    return (pass->kind == AXIS_REAL_FORWARD || pass->kind == AXIS_REAL_INVERSE) && pass->length % 2 == 0;
}

/* No line is padded or cropped. */
static inline bool is_whole(const axis_pass *pass) {
    const size_t bins = pass->length / 2 + 1;
    return pass->in_count >= (pass->kind == AXIS_REAL_INVERSE ? bins : pass->length) &&
           pass->out_count == (pass->kind == AXIS_REAL_FORWARD ? bins : pass->length);
}

/* Given arrays that start at whole complex values. */
static inline bool has_aligned_lines(const axis_pass *pass) {
    size_t steps = 0;
    for (const axis_loop *loop = pass->loops; loop < pass->loops + AXIS_LOOPS; loop++)
        if (loop->count > 1)
            steps |= pass->kind == AXIS_REAL_FORWARD   ? loop->in
                     : pass->kind == AXIS_REAL_INVERSE ? loop->out
                                                       : 0;
    return steps % 2 == 0;
}

#endif
