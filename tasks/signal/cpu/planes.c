#include "planes.h"

#include <string.h>

/* Moves LANES samples of BAND planes. */
INLINE void move_band(real *samples, size_t width, real *planes, size_t pitch, bool joins) {
    void *places[LANES];
    reals rows[BAND];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        places[i] = samples + i * width;
    }
    if (!joins)
        load_band((const void *const *)places, 0, rows);
    UNROLL for (size_t i = 0; i < BAND; i++) {
        if (joins)
            rows[i] = load_reals(planes + i * pitch);
        else
            store_reals(rows[i], planes + i * pitch);
    }
    if (joins)
        store_band(rows, places, 0);
}

INLINE void move_pair(real *samples, real *planes, size_t pitch, bool joins) {
    if (joins) {
        store_complex((point){load_reals(planes), load_reals(planes + pitch)}, samples);
        return;
    }
    const point both = load_complex(samples);
    store_reals(both.re, planes);
    store_reals(both.im, planes + pitch);
}

INLINE void move_values(real *samples, size_t width, real *plane, size_t parts, size_t count, bool joins) {
    for (size_t i = 0; i < count; i++)
        memcpy(joins ? samples + i * width : plane + i * parts,
               joins ? plane + i * parts : samples + i * width, parts * sizeof(real));
}

/* The last vector of samples and the last band of planes overlap those before them. */
INLINE void move_planes(plane_shape shape, size_t count, real *samples, real *planes, bool joins) {
    if (shape.parts == 2) {
        for (size_t plane = 0; plane < shape.planes; plane++)
            move_values(samples + 2 * plane, shape.width, planes + plane * shape.pitch, 2, count, joins);
    } else if (count >= LANES && shape.planes == 2 && shape.width == 2) {
        for (size_t i = 0; i < count; i += LANES) {
            const size_t at = smaller(i, count - LANES);
            move_pair(samples + 2 * at, planes + at, shape.pitch, joins);
        }
    } else if (count >= LANES && shape.planes >= BAND) {
        for (size_t i = 0; i < count; i += LANES) {
            for (size_t band = 0; band < shape.planes; band += BAND) {
                const size_t at = smaller(i, count - LANES), plane = smaller(band, shape.planes - BAND);
                move_band(samples + at * shape.width + plane, shape.width, planes + plane * shape.pitch + at,
                          shape.pitch, joins);
            }
        }
    } else {
        for (size_t plane = 0; plane < shape.planes; plane++)
            move_values(samples + plane, shape.width, planes + plane * shape.pitch, 1, count, joins);
    }
}

void split_planes(const plane_shape *shape, size_t count, const real *samples, real *planes) {
    move_planes(*shape, count, (real *)samples, planes, false);
}

void join_planes(const plane_shape *shape, size_t count, const real *planes, real *samples) {
    move_planes(*shape, count, samples, (real *)planes, true);
}
