/* Times one program on the runtime that is linked in, and prints the median in milliseconds. The result of
 * every run is compared with that of a serial run. */
#include "scheduler/measure.h"
#include "work.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Compilers differ in where they fuse multiplications with additions, and forces may be added in any order.
 */
typedef enum comparison { EXACTLY, AS_FLOATS, AS_DOUBLES } comparison;

typedef struct trial {
    program which;
    void *result;
    size_t bytes;
    void (*reset)(void); /* NULL: clear the result */
    comparison compared;
} trial;

static trial current;
static void *expected;
static bool has_run;

static trial grid_trial(program which, size_t side, size_t steps) {
    make_grids(side, side * side * (which == STENCIL ? side : 1), steps);
    return (trial){which, grid.cells[0], grid.count * sizeof(float), reset_grids, AS_FLOATS};
}

static trial trial_named(const char *name) {
    static const struct {
        const char *name;
        trial trial;
    } fixed[] = {
        {"uts", {UTS, &tree_total, sizeof tree_total, NULL, EXACTLY}},
        {"queens", {QUEENS, &tree_total, sizeof tree_total, NULL, EXACTLY}},
        {"merge-sort", {SORT, keys, sizeof keys, reset_keys, EXACTLY}},
        {"mandelbrot", {MANDELBROT, picture, sizeof picture, NULL, EXACTLY}},
        {"edit-distance", {DISTANCE, tiles, sizeof tiles, reset_tiles, EXACTLY}},
        {"skew/scattered", {SKEW, items, sizeof items, NULL, EXACTLY}},
        {"skew/burst", {SKEW, items, sizeof items, NULL, EXACTLY}},
        {"n-body", {FORCES, forces, sizeof forces, reset_bodies, AS_DOUBLES}},
        {"gather", {GATHER, total, sizeof total, reset_parts, EXACTLY}},
        {"fft-in-job", {PEAKS, peaks, sizeof peaks, NULL, EXACTLY}},
        {"sparse-lu", {LU, matrix, sizeof matrix, reset_matrix, EXACTLY}},
    };
    has_burst = strcmp(name, "skew/burst") == 0;
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        if (strcmp(name, fixed[i].name) == 0)
            return fixed[i].trial;
    if (strcmp(name, "heat") == 0)
        return grid_trial(HEAT, 4096, 16);
    if (strcmp(name, "stencil3d/48") == 0)
        return grid_trial(STENCIL, 48 + 2, 200);
    if (strcmp(name, "stencil3d/192") == 0)
        return grid_trial(STENCIL, 192 + 2, 8);
    if (strcmp(name, "stencil3d/384") == 0)
        return grid_trial(STENCIL, 384 + 2, 16);
    give_up("there is no program of that name");
}

static bool is_right(void) {
    bool is_close = true;
    for (size_t i = 0; current.compared == AS_FLOATS && i < current.bytes / sizeof(float); i++)
        is_close &= fabsf(((const float *)current.result)[i] - ((const float *)expected)[i]) < 1e-5F;
    for (size_t i = 0; current.compared == AS_DOUBLES && i < current.bytes / sizeof(double); i++)
        is_close &= fabs(((const double *)current.result)[i] - ((const double *)expected)[i]) < 1e-7;
    return current.compared == EXACTLY ? memcmp(current.result, expected, current.bytes) == 0 : is_close;
}

static void check(void) {
    if (has_run && !is_right())
        give_up("the result is wrong");
}

static void check_and_reset(void) {
    check();
    if (current.reset)
        current.reset();
    else
        memset(current.result, 0, current.bytes);
}

static void run(void) {
    run_program(current.which);
    has_run = true;
}

int main(int argc, char **argv) {
    const unsigned long threads = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (!threads)
        give_up("give the name of a program in bench/programs/targets, and a number of threads");
    current = trial_named(argv[1]);
    if (current.which == PEAKS)
        make_signals();
    check_and_reset();
    run_serially(current.which);
    expected = memcpy(allocate(current.bytes), current.result, current.bytes);
    start_runtime((unsigned)threads);
    const double seconds = median_seconds(run, check_and_reset);
    check();
    printf("%.4g\n", 1e3 * seconds);
    return 0;
}
