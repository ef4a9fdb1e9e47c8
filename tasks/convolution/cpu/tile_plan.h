/* Linear convolution on the CPU in one or two dimensions, by overlap-save. Each tile of the output comes from
 * a slightly larger window of the input, and goes from memory to memory while it is in the cache. */
#ifndef CERIA_TRANSFORM_TILE_PLAN_H
#define CERIA_TRANSFORM_TILE_PLAN_H

#include "common/isa.h"
#include "fft/cpu/line/plan.h"
#include "tiles.h"

typedef enum tile_method { BY_SUMS, BY_SPECTRA } tile_method;

/* The sums take this many vectors of output at once: rows of a picture, or runs of a signal. */
enum { SUMS_AT_ONCE = 8 };

/* A tile gives `hop` outputs, which lie in its window after `skip` places where the kernel wraps round. */
typedef struct tile_cut {
    size_t window, skip, hop, tiles;
} tile_cut;

typedef struct tile_plan {
    tile_problem problem;
    instruction_set isa;
    tile_method method;
    double cost; /* of all tiles, in the units of fft/cpu/planner.c */
    tile_cut cut[TILE_AXES];
    size_t scratch_bytes, factor_bytes;
    size_t window_bytes; /* scratch memory after that, for a window with mirrored or wrapped samples */

    /* For spectra, a window is a real matrix. Its upper half is the real part of a complex one, and its lower
     * half the imaginary part. A signal's matrix has rows of one vector. */
    fft_plan down, across;
    size_t groups, group_points; /* of columns that fill a vector */
    const void *twists;          /* one value a row */
    const void *twiddles; /* for a signal: one point a column, for each run of slots that fills a vector */
} tile_plan;

typedef struct tile_memory {
    const void *in;
    void *out, *scratch;
    void *factors;
} tile_memory;

/* Convolves the tiles from `begin` up to `end`, or with no `out`, makes the factors from the kernel in `in`.
 */
typedef void tile_function(const tile_plan *plan, const tile_memory *memory, size_t begin, size_t end);

#define DECLARE_TILES(isa, lanes)                                                                            \
    tile_function ceria__sum_tiles_##isa##_4, ceria__sum_tiles_##isa##_8, ceria__filter_tiles_##isa##_4,     \
        ceria__filter_tiles_##isa##_8;
INSTRUCTION_SETS(DECLARE_TILES)

/* Chooses the method and the windows. The cost is infinite if no tile can hold the kernel. */
void ceria__plan_tiles(tile_plan *plan, const tile_problem *problem);

table_filler ceria__tile_tabulate;

static inline bool is_signal(const tile_problem *problem) {
    return problem->axis[TILE_Y].taps == 1;
}

static inline size_t tiles_of(const tile_plan *plan) {
    return plan->cut[TILE_Y].tiles * plan->cut[TILE_X].tiles * plan->problem.batch;
}

#endif
