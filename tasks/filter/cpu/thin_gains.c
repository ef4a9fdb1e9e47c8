/* Plain loops, which the compiler vectorises for each instruction set. */
#include "thin_gains.h"

#include "common/sizes.h"
#include "common/vector.h"

#include <math.h>

enum { BINS_AT_ONCE = 256 };

static float *line_of(const ceria_call *call, size_t line) {
    return (float *)((char *)call->out->data + line * call->out->pitch);
}

static inline float low_pass(ceria_shape shape, float of_line, float of_bin) {
    const float sum = of_line + of_bin;
    return shape == CERIA_IDEAL      ? (float)(of_bin < of_line)
           : shape == CERIA_GAUSSIAN ? of_line * of_bin
                                     : 1 / (1 + sum * sum);
}

/* The gains of `count` bins of one line, from `first` on. `terms` has a row for each cutoff. */
static void compute_gains(thin_gain gain, const ceria_span *terms, size_t line, size_t first, size_t count,
                          float *restrict gains) {
    const float *const lower = terms->data;
    const float *const upper = lower + (terms->rows - 1) * terms->pitch / sizeof *lower;
    const float of_lower = lower[gain.bin_terms + line], of_upper = upper[gain.bin_terms + line];
    for (size_t i = 0; i < count; i++) {
        const float core =
            low_pass(gain.shape, of_upper, upper[first + i]) *
            (gain.form.has_two_cutoffs ? 1 - low_pass(gain.shape, of_lower, lower[first + i]) : 1);
        gains[i] = gain.form.base + gain.form.weight * core;
    }
    if (line == 0 && first == 0)
        gains[0] = gain.form.keeps_mean;
}

static void scale_bins(const ceria_call *call, thin_gain gain) {
    for (size_t y = 0; y < call->out->rows; y++) {
        for (size_t x = call->begin[0]; x < call->end[0]; x += BINS_AT_ONCE) {
            const size_t count = smaller(call->end[0] - x, BINS_AT_ONCE);
            float gains[BINS_AT_ONCE];
            compute_gains(gain, call->in, y, x, count, gains);
            float *const bins = line_of(call, y) + 2 * x;
            for (size_t i = 0; i < count; i++) {
                bins[2 * i] *= gains[i];
                bins[2 * i + 1] *= gains[i];
            }
        }
    }
}

/* Scales the DCT of one real line, given bins `first` to `first + count` of its Fourier transform. Times its
 * rotation, bin k has coefficient k as its real part, and minus coefficient n - k as its imaginary part. */
static void scale_line(const ceria_call *call, thin_gain gain, size_t line, size_t first, size_t count,
                       float *restrict bins) {
    const float *const rotations = (const float *)call->in[1].data + 2 * first;
    float low[BINS_AT_ONCE], high[BINS_AT_ONCE];
    compute_gains(gain, call->in, line, first, count, low);
    compute_gains(gain, call->in, line, call->range[0] + first, count, high);
    for (size_t i = 0; i < count; i++) {
        const float c = rotations[2 * i], s = rotations[2 * i + 1];
        const float re = (bins[2 * i] * c - bins[2 * i + 1] * s) * low[i];
        const float im = (bins[2 * i] * s + bins[2 * i + 1] * c) * high[i];
        bins[2 * i] = re * c + im * s;
        bins[2 * i + 1] = im * c - re * s;
    }
}

/* Turns lines y and n - y of the Fourier transform across the lines into those of the DCT, or back. The
 * formula is that of cosines.h, scaled so that it keeps lengths. */
static void rotate_lines(float *restrict a, float *restrict b, size_t count, const float *rotation,
                         bool is_back) {
    const float c = rotation[0] * (float)M_SQRT1_2, s = -rotation[1] * (float)M_SQRT1_2;
    /* Forwards, a becomes (c - i s) a + (c + i s) b, and b becomes (s + i c) a + (s - i c) b. The way back is
     * the conjugate transpose of that. */
    const float aa[2] = {c, is_back ? s : -s}, ab[2] = {is_back ? s : c, is_back ? -c : s};
    const float ba[2] = {is_back ? c : s, is_back ? -s : c}, bb[2] = {s, is_back ? c : -c};
    for (size_t i = 0; i < 2 * count; i += 2) {
        const float a_re = a[i], a_im = a[i + 1], b_re = b[i], b_im = b[i + 1];
        a[i] = aa[0] * a_re - aa[1] * a_im + ab[0] * b_re - ab[1] * b_im;
        a[i + 1] = aa[0] * a_im + aa[1] * a_re + ab[0] * b_im + ab[1] * b_re;
        b[i] = ba[0] * a_re - ba[1] * a_im + bb[0] * b_re - bb[1] * b_im;
        b[i + 1] = ba[0] * a_im + ba[1] * a_re + bb[0] * b_im + bb[1] * b_re;
    }
}

static void scale_coefficients(const ceria_call *call, thin_gain gain) {
    const float *const rotations = call->in[1].data;
    const size_t lines = call->out->rows;
    for (size_t x = call->begin[0]; x < call->end[0]; x += BINS_AT_ONCE) {
        const size_t count = smaller(call->end[0] - x, BINS_AT_ONCE);
        for (size_t y = 0; y <= lines / 2; y++) {
            float *const low = line_of(call, y) + 2 * x;
            float *const high = line_of(call, (lines - y) % lines) + 2 * x;
            const float *const rotation = rotations + 2 * (call->range[0] + y);
            if (low != high) { /* a line that is its own partner is a line of the DCT already */
                rotate_lines(low, high, count, rotation, false);
                scale_line(call, gain, lines - y, x, count, high);
            }
            scale_line(call, gain, y, x, count, low);
            if (low != high)
                rotate_lines(low, high, count, rotation, true);
        }
    }
}

void FOR_ISA(ceria__apply_thin_gain)(const ceria_call *call, thin_gain gain) {
    if (gain.is_mirrored)
        scale_coefficients(call, gain);
    else
        scale_bins(call, gain);
}
