/* Plain loops, which the compiler vectorises for each instruction set. */
#include "thin_gains.h"

#include "common/sizes.h"
#include "common/vector.h"

enum { BINS_AT_ONCE = 256 };

INLINE float low_pass(ceria_shape shape, float of_line, float of_bin) {
    const float sum = of_line + of_bin;
    return shape == CERIA_IDEAL      ? (float)(of_bin < of_line)
           : shape == CERIA_GAUSSIAN ? of_line * of_bin
                                     : 1 / (1 + sum * sum);
}

INLINE void gains_of_shape(thin_gain gain, ceria_shape shape, const ceria_call *call, size_t line,
                           size_t first, size_t count, float *restrict gains) {
    const float *const lower = call->in->data;
    const float *const upper = lower + (call->in->rows - 1) * call->in->pitch / sizeof *lower;
    const float of_lower = lower[call->range[0] + line], of_upper = upper[call->range[0] + line];
    for (size_t i = 0; i < count; i++)
        gains[i] = low_pass(shape, of_upper, upper[first + i]);
    for (size_t i = 0; gain.form.has_two_cutoffs && i < count; i++)
        gains[i] *= 1 - low_pass(shape, of_lower, lower[first + i]);
}

/* The gains of `count` bins of one line, from `first` on. */
static void compute_gains(thin_gain gain, const ceria_call *call, size_t line, size_t first, size_t count,
                          float *restrict gains) {
    if (gain.shape == CERIA_IDEAL)
        gains_of_shape(gain, CERIA_IDEAL, call, line, first, count, gains);
    else if (gain.shape == CERIA_GAUSSIAN)
        gains_of_shape(gain, CERIA_GAUSSIAN, call, line, first, count, gains);
    else
        gains_of_shape(gain, CERIA_BUTTERWORTH, call, line, first, count, gains);
    for (size_t i = 0; i < count; i++)
        gains[i] = gain.form.base + gain.form.weight * gains[i];
    if (line == 0 && first == 0)
        gains[0] = gain.form.keeps_mean;
}

void FOR_ISA(ceria__apply_thin_gain)(const ceria_call *call, thin_gain gain) {
    for (size_t y = 0; y < call->out->rows; y++) {
        float *const line = (float *)((char *)call->out->data + y * call->out->pitch);
        for (size_t x = call->begin[0]; x < call->end[0]; x += BINS_AT_ONCE) {
            const size_t count = smaller(call->end[0] - x, BINS_AT_ONCE);
            float gains[BINS_AT_ONCE];
            compute_gains(gain, call, y, x, count, gains);
            for (size_t i = 0; gain.has_real_bins && i < count; i++)
                line[x + i] *= gains[i];
            for (size_t i = 0; !gain.has_real_bins && i < count; i++) {
                line[2 * (x + i)] *= gains[i];
                line[2 * (x + i) + 1] *= gains[i];
            }
        }
    }
}
