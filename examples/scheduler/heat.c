/* Lets heat spread over a square plate with one hot edge until it settles: a stencil with a halo. */
#include "arguments.h"

#include <ceria.h>
#include <math.h>
#include <stdio.h>

enum { STEPS_PER_ROUND = 16 };

/* clang-format off */

/* HALO(1) says that a row needs only its neighbours, so a strip may go through many steps while in cache. */
CERIA_KERNEL(spread, (IN(float, old, HALO(1)), OUT(float, next, OWN_ROWS)), {
    if (y == 0 || y == height - 1)
        return;
    const size_t cell = y * old_pitch + x + 1;
    next[y * next_pitch + x + 1] = (old[cell - 1] + old[cell + 1] + old[cell - old_pitch] + old[cell + old_pitch]) / 4;
});

CERIA_KERNEL(compare_rows,
    (IN(float, a, OWN_ROWS), IN(float, b, OWN_ROWS), OUT(int, unsettled, OWN_ELEMENT), GRAIN(16)), {
    int count = 0;
    for (size_t column = 0; column < height; column++)
        count += fabsf(a[y * a_pitch + column] - b[y * b_pitch + column]) > 1e-5F;
    unsettled[y * unsettled_pitch] = count;
});

/* clang-format on */

/* `side` counts the edges too, which keep their temperature: 100 at the top and 0 elsewhere. */
static ceria_view make_plate(ceria_scheduler *s, size_t side) {
    const ceria_view plate = ceria_alloc(s, side * side * sizeof(float));
    float *const top = ceria_acquire(s, plate, NULL);
    for (size_t x = 0; top && x < side; x++)
        top[x] = 100;
    return ceria_matrix(plate, side * sizeof(float));
}

static void spawn_round(ceria_scheduler *s, ceria_view a, ceria_view b, ceria_view unsettled) {
    const size_t side = a.rows;
    for (int step = 0; step < STEPS_PER_ROUND; step += 2) {
        ceria_spawn(s, &(ceria_job){.task = &spread, .in = {a}, .out = {b}, .range = {side - 2, side}});
        ceria_spawn(s, &(ceria_job){.task = &spread, .in = {b}, .out = {a}, .range = {side - 2, side}});
    }
    ceria_spawn(s, &(ceria_job){.task = &compare_rows, .in = {a, b}, .out = {unsettled}, .range = {1, side}});
}

static bool has_settled(ceria_scheduler *s, ceria_view unsettled) {
    ceria_error error;
    const int *const counts = ceria_acquire(s, unsettled, &error);
    if (!counts)
        errx(1, "%s", error.message);
    for (size_t y = 0; y < unsettled.row_bytes / sizeof *counts; y++)
        if (counts[y] > 0)
            return false;
    return true;
}

int main(int argc, char **argv) {
    const size_t side = 2 + count_argument(argc, argv, 1, 101, 10000, "heat [SIZE [DEVICE]]");
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.device = argc > 2 ? argv[2] : NULL}, &error);
    if (!s)
        errx(1, "%s", error.message);
    const ceria_view a = make_plate(s, side), b = make_plate(s, side);
    const ceria_view unsettled = ceria_alloc(s, side * sizeof(int));

    size_t rounds = 0;
    do {
        spawn_round(s, a, b, unsettled);
        rounds++;
    } while (!has_settled(s, unsettled));

    const float *const plate = ceria_acquire(s, a, &error);
    if (!plate)
        errx(1, "%s", error.message);
    printf("settled after %zu steps, centre %.4f\n", rounds * STEPS_PER_ROUND,
           plate[side / 2 * side + side / 2]);
    ceria_close(s);
}
