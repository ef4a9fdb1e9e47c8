/* The part of each row that a tile reads, as it lies in scratch memory with its margins. */
#ifndef CERIA_WAVELET_ROW_SEGMENT_H
#define CERIA_WAVELET_ROW_SEGMENT_H

#include "common/sizes.h"
#include "common/vector.h"
#include "tiles.h"

#include <string.h>

/* The loops along a row work in whole blocks, and read but ignore up to this many floats beyond a segment. */
enum { SEGMENT_SLACK = 4 * LANES };

typedef struct row_segment {
    size_t first, floats; /* of the array's row */
    size_t place, origin; /* where in the segment those go, and where the tile's own samples start */
    size_t mirror_count;
    struct {
        uint16_t to, from;
    } mirrors[MAX_WINDOW + 8];
} row_segment;

/* Whole sections, so that vectors stay aligned to them. */
static inline size_t segment_margin(const wavelet_step *step) {
    return divide_up(step->margin, 4) * 4;
}

/* An odd number of cache lines, for a segment of `floats` and its margins. */
static inline size_t segment_pitch(const wavelet_step *step, size_t floats) {
    return (divide_up(floats + 2 * segment_margin(step) + SEGMENT_SLACK, 16) | 1) * 16;
}

/* For the samples `first` up to `end` of the padded line. */
static inline void make_segment(row_segment *result, padded_line line, size_t first, size_t end,
                                const wavelet_step *step) {
    const int64_t margin = (int64_t)segment_margin(step);
    const int64_t start = (int64_t)first - margin - line.before, stop = (int64_t)end + margin - line.before;
    const int64_t from = start > 0 ? start : 0, to = stop < line.length ? stop : line.length;
    result->first = (size_t)from;
    result->floats = (size_t)(to - from);
    result->place = (size_t)(from - start);
    result->origin = (size_t)margin;
    result->mirror_count = 0;
    for (int64_t x = start < from ? start : to; x < stop; x = x + 1 == from ? to : x + 1) {
        result->mirrors[result->mirror_count].to = (uint16_t)(x - start);
        result->mirrors[result->mirror_count++].from = (uint16_t)(source_of(line, x + line.before) - start);
    }
}

/* Fills in what lies beyond the array's ends, in `count` rows. */
INLINE void mirror_margins(const row_segment *part, float *rows, size_t count, size_t pitch) {
    for (size_t i = 0; i < part->mirror_count; i++) {
        const size_t to = part->mirrors[i].to, from = part->mirrors[i].from;
        UNROLL for (size_t row = 0; row < count; row++) {
            rows[row * pitch + to] = rows[row * pitch + from];
        }
    }
}

/* The rows that a loop fetches meanwhile, for the next position. */
typedef struct coming_rows {
    const float *rows[4];
} coming_rows;

#endif
