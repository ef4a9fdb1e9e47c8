/* Moves samples between their interleaved form and planes, which each hold one channel or one part of it. */
#ifndef CERIA_TASKS_PLANES_H
#define CERIA_TASKS_PLANES_H

#include "shuffles.h"
#include "sizes.h"

/* All of it counts reals. */
typedef struct plane_shape {
    size_t planes;
    size_t parts; /* of one value */
    size_t width; /* from one interleaved sample to the next */
    size_t pitch; /* from one plane to the next */
} plane_shape;

typedef void plane_mover(const plane_shape *shape, size_t count, const void *from, void *to);
#define split_planes FOR_ISA(ceria__split_planes)
#define join_planes FOR_ISA(ceria__join_planes)
plane_mover split_planes, join_planes;

INLINE reals load_reals(const real *from) {
    return *(const unaligned_reals *)from;
}

INLINE void store_reals(reals values, real *to) {
    *(unaligned_reals *)to = values;
}

#endif
