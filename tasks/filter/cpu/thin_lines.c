/* Plain loops, which the compiler vectorises for each instruction set. */
#include "thin_lines.h"

#include "common/vector.h"
#include "filter/samples.h"

#include <math.h>

INLINE void move_samples(line_move move, size_t begin, size_t end) {
    for (size_t x = begin; x < end; x++) {
        uint8_t *const pixel = move.samples + x * move.layout.along;
        if (move.stores) {
            const float value = move.values[x] + move.offset;
            put_sample(pixel, move.layout.channel, move.layout.sample, move.is_signed ? value : fabsf(value),
                       move.maxval);
        } else {
            move.values[x] = sample_at(pixel, move.layout.channel, move.layout.sample) - move.offset;
        }
    }
}

/* Lines take turns within a call, so a tall picture's rows are read from memory once. */
void FOR_ISA(ceria__move_thin_lines)(const ceria_call *call, const ceria_span *lines, line_move move) {
    const size_t begin = call->begin[0], end = call->end[0];
    for (size_t y = 0; y < lines->rows; y++, move.samples += move.layout.across) {
        move.values = (float *)((char *)lines->data + y * lines->pitch);
        /* Constants for a row of grey bytes, which the compiler then takes as whole vectors. */
        line_move bytes = move;
        bytes.layout = (channel_layout){.along = 1, .sample = CERIA_U8};
        if (move.layout.along == 1)
            move_samples(bytes, begin, end);
        else
            move_samples(move, begin, end);
    }
}
