/* Moves samples between a thin picture and the lines of floats that it is transformed as. */
#ifndef CERIA_FILTER_CPU_THIN_LINES_H
#define CERIA_FILTER_CPU_THIN_LINES_H

#include "common/isa.h"

#include <ceria/filter.h>

/* One channel as lines: the bytes to the next sample of a line, and to the next line. */
typedef struct channel_layout {
    size_t along, across, channel;
    ceria_sample sample;
    size_t isa;
} channel_layout;

/* A line of the picture, and the floats that it is transformed as. */
typedef struct line_move {
    uint8_t *samples;
    float *values;
    channel_layout layout;
    float offset, maxval;
    bool stores, is_signed;
} line_move;

/* The call runs over the length. `lines` has a row for each line, and `move.samples` is the picture's start.
 */
typedef void thin_move_function(const ceria_call *call, const ceria_span *lines, line_move move);

#define DECLARE_THIN_MOVES(isa, lanes) thin_move_function ceria__move_thin_lines_##isa##_4;
INSTRUCTION_SETS(DECLARE_THIN_MOVES)

#endif
