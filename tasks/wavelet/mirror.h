/* How a line continues beyond its ends, for the CPU and for devices. */
#ifndef CERIA_WAVELET_MIRROR_H
#define CERIA_WAVELET_MIRROR_H

#include <ceria.h>

/* `length` samples are padded by copies of the end ones, `before` of them in front, and then mirrored. */
CERIA_HELPERS(
    mirror_source,

    typedef struct padded_line { int64_t length, before, padded; } padded_line;

    static inline int64_t mirrored(int64_t index, int64_t length) {
        while (index < 0 || index >= length)
            index = index < 0            ? -1 - index
                    : index < 2 * length ? 2 * length - 1 - index
                                         : index % (2 * length);
        return index;
    }

    static inline int64_t source_of(padded_line line, int64_t index) {
        const int64_t place = mirrored(index, line.padded) - line.before;
        return place < 0 ? 0 : place < line.length ? place : line.length - 1;
    });

#endif
