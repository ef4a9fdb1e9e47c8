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

/* Compilers make shuffles of this loop. */
INLINE void move_triples(real *restrict samples, real *restrict first, real *restrict second,
                         real *restrict third, size_t count, bool joins) {
    for (size_t i = 0; i < count; i++, samples += 3) {
        *(joins ? samples : first + i) = *(joins ? first + i : samples);
        *(joins ? samples + 1 : second + i) = *(joins ? second + i : samples + 1);
        *(joins ? samples + 2 : third + i) = *(joins ? third + i : samples + 2);
    }
}

#define MOVER(joins, isa, bytes)                                                                             \
    ((joins) ? FOR_ISA_EXPANDED(ceria__join_planes, isa, bytes)                                              \
             : FOR_ISA_EXPANDED(ceria__split_planes, isa, bytes))
#if REAL_BYTES == 4
plane_mover FOR_ISA_EXPANDED(ceria__join_planes, ISA, 8), FOR_ISA_EXPANDED(ceria__split_planes, ISA, 8);
#endif
#if VECTOR_BYTES == 64
plane_mover FOR_ISA_EXPANDED(ceria__join_planes, avx2, REAL_BYTES),
    FOR_ISA_EXPANDED(ceria__split_planes, avx2, REAL_BYTES);
#endif

/* The last vector of samples and the last band of planes overlap those before them. */
INLINE void move_planes(plane_shape shape, size_t count, real *samples, real *planes, bool joins) {
    const void *const from = joins ? planes : samples;
    void *const to = joins ? samples : planes;
    if (shape.parts == 2 && REAL_BYTES == 4) { /* a pair of floats moves as a double */
        MOVER(joins, ISA, 8)
        (&(plane_shape){shape.planes, 1, shape.width / 2, shape.pitch / 2}, count, from, to);
    } else if (shape.parts == 2) {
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
#if VECTOR_BYTES == 64
    } else if (shape.planes >= SECTION) { /* AVX2 has narrower bands */
        MOVER(joins, avx2, REAL_BYTES)(&shape, count, from, to);
#endif
    } else if (REAL_BYTES == 4 && shape.planes == 3 && shape.width == 3) {
        move_triples(samples, planes, planes + shape.pitch, planes + 2 * shape.pitch, count, joins);
    } else if (shape.width == 1) {
        memcpy(to, from, count * sizeof(real));
    } else {
        for (size_t plane = 0; plane < shape.planes; plane++)
            move_values(samples + plane, shape.width, planes + plane * shape.pitch, 1, count, joins);
    }
}

void split_planes(const plane_shape *shape, size_t count, const void *samples, void *planes) {
    move_planes(*shape, count, (real *)samples, planes, false);
}

void join_planes(const plane_shape *shape, size_t count, const void *planes, void *samples) {
    move_planes(*shape, count, samples, (real *)planes, true);
}
