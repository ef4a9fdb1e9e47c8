/* One level of a transform as a job, which the CPU and devices each run in their own way. */
#ifndef CERIA_WAVELET_LEVEL_H
#define CERIA_WAVELET_LEVEL_H

#include "mirror.h"
#include "wavelet_step.h"

/* With fewer than three axes, the first have one sample and one position. */
enum { PLANES, ROWS, COLUMNS, AXES };
enum { MAX_SUBBANDS = 28 };

/* Pitches count floats from one plane and from one row to the next. The subbands are packed, and the inverse
 * gives only the samples of `fine` that are not padding. */
CERIA_HELPERS(
    level_source, typedef struct level_shape {
        padded_line fine[3];
        int64_t positions[3], fine_pitch[2], low_pitch[2];
        float gains[28];
    } level_shape;);

static inline size_t subbands_in(size_t rank) {
    return rank == 1 ? 1 : rank == 2 ? 6 : MAX_SUBBANDS;
}

typedef struct wavelet_level {
    size_t rank, direction;
    level_shape shape;
    const wavelet_step *step;
    ceria_view fine, low, subbands;

    /* On the CPU, `low` may run into `fine`. The positions before this one along the first axis then go
     * first, or in the inverse last. */
    size_t split;

    ceria_view planes; /* on a device, what lies between the two passes of a 3-D level */
} wavelet_level;

/* A job's views are the finer array and then the other two, or the reverse. */
static inline void place_views(const wavelet_level *level, ceria_view *in, ceria_view *out) {
    ceria_view *const fine = level->direction == FORWARD ? in : out, *const coarse = fine == in ? out : in;
    fine[0] = level->fine;
    coarse[0] = level->low;
    coarse[1] = level->subbands;
}

void ceria__spawn_level_on_cpu(ceria_scheduler *scheduler, size_t workers, const wavelet_level *level);

/* A device takes each step as a table, which ceria__fill_step_table() makes. */
enum { STEP_TABLE_BYTES = sizeof(float[MAX_WINDOW / 2][4][4]) };
void ceria__fill_step_table(const wavelet_step *step, size_t direction, float *table);

/* The bytes of a level's `planes`. */
size_t ceria__planes_bytes(size_t rank, const level_shape *shape);
void ceria__spawn_level_on_device(ceria_scheduler *scheduler, const ceria_device_info *device,
                                  const wavelet_level *level, ceria_view table);

#endif
