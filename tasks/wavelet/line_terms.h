/* What COLFILTER, COLDFILT and COLIFILT compute, for the CPU and for devices. Each is known by its `period`:
 * it makes that many samples, 1, 2 or 4, for every `hop` that it takes. */
#ifndef CERIA_WAVELET_LINE_TERMS_H
#define CERIA_WAVELET_LINE_TERMS_H

#include "mirror.h"

#include <ceria/wavelet.h>

/* A sample of block i is the sum, over k < count, of
 * h[first_tap + k * tap_step] * X(hop * i + last - k * step). */
CERIA_HELPERS(
    line_terms_source,

    typedef struct line_terms { int64_t is_hb, first_tap, tap_step, count, last, step; } line_terms;

    typedef struct line_axis { int64_t in_length, out_length, in_stride, out_stride; } line_axis;

    static inline int64_t hop_of(int64_t period) { return period == 1 ? 1 : 8 / period; }

    static inline line_terms terms_of(int64_t period, int64_t taps, int64_t swaps, int64_t sample) {
        const int64_t reach = sample / 2 + taps / 2 - 1, tree = sample % 2;
        const line_terms same = {0, 0, 1, taps, (taps - 1) / 2, 1};
        const line_terms halved = {tree ^ swaps, 0, 1, taps, taps + (tree ^ swaps), 2};
        const line_terms doubled = {tree, reach % 2, 2, taps / 2, reach - reach % 2 + (tree ^ swaps), 2};
        if (period == 1)
            return same;
        return period == 2 ? halved : doubled;
    }

    static inline int64_t filtered_length(int64_t length, int64_t period, int64_t taps) {
        return period == 1 ? length + 1 - taps % 2 : length / hop_of(period) * period;
    }

    /* Fills in the lengths and the strides that are left at 0. Axes past the rank have one sample. */
    static inline void find_axes(ceria_lines lines, int64_t period, line_axis *axes) {
        int64_t in_span = 1, out_span = 1;
        for (int i = 2; i >= 0; i--) {
            const int64_t length = (int64_t)lines.shape[i], is_present = length > 0;
            axes[i].in_length = is_present ? length : 1;
            axes[i].out_length = (uint64_t)i == lines.axis
                                     ? filtered_length(length, period, (int64_t)lines.taps)
                                     : axes[i].in_length;
            axes[i].in_stride = is_present && lines.in_stride[i] ? (int64_t)lines.in_stride[i] : in_span;
            axes[i].out_stride = is_present && lines.out_stride[i] ? (int64_t)lines.out_stride[i] : out_span;
            in_span = (int64_t)((uint64_t)axes[i].in_stride * (uint64_t)axes[i].in_length);
            out_span = (int64_t)((uint64_t)axes[i].out_stride * (uint64_t)axes[i].out_length);
        }
    });

/* Shares `begin` up to `end` of the `shares` into which the work is cut. */
typedef struct line_share {
    size_t begin, end, shares;
} line_share;

/* The arguments have been checked. */
ceria_status ceria__filter_lines_on_cpu(const ceria_call *call, int64_t period, line_share share);

#endif
