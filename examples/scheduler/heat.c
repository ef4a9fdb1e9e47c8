/* Lets heat spread over a square plate with one hot edge until it settles. The steps of a stencil are
 * recorded once, and the scheduler replays them for as long as a callback says. */
#include "arguments.h"
#include "opening.h"

#include <math.h>
#include <stdio.h>

enum { MAX_SIZE = 4096, STEPS_PER_ROUND = 16 };

/* clang-format off */

/* HALO(1) says that a row needs only its neighbours, so Ceria can fuse the steps. */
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
    const ceria_view plate = ceria_alloc_spread(s, side, side * sizeof(float), 0);
    float *const top = ceria_acquire(s, plate, NULL);
    for (size_t x = 0; top && ceria_rank(s) == 0 && x < side; x++)
        top[x] = 100;
    return plate;
}

static ceria_graph *record_round(ceria_scheduler *s, ceria_view a, ceria_view b, ceria_view unsettled,
                                 ceria_error *error) {
    if (ceria_record(s, error) != CERIA_OK)
        return NULL;
    const size_t side = a.rows;
    for (int step = 0; step < STEPS_PER_ROUND; step += 2) {
        ceria_spawn(s, &(ceria_job){.task = &spread, .in = {a}, .out = {b}, .range = {side - 2, side}});
        ceria_spawn(s, &(ceria_job){.task = &spread, .in = {b}, .out = {a}, .range = {side - 2, side}});
    }
    ceria_spawn(s, &(ceria_job){.task = &compare_rows, .in = {a, b}, .out = {unsettled}, .range = {1, side}});
    return ceria_end_recording(s, error);
}

typedef struct progress {
    size_t side, steps;
    int unsettled[MAX_SIZE + 2]; /* cells in each row */
} progress;

static bool has_settled(size_t rounds, void *data) {
    progress *const now = data;
    now->steps = rounds * STEPS_PER_ROUND;
    for (size_t y = 0; y < now->side; y++)
        if (now->unsettled[y] > 0)
            return false;
    return true;
}

int main(int argc, char **argv) {
    const size_t side = 2 + count_argument(argc, argv, 1, 101, MAX_SIZE, "heat [SIZE [DEVICE]]");
    ceria_error error;
    ceria_scheduler *const s = open_scheduler(&(ceria_options){.device = argc > 2 ? argv[2] : NULL}, &error);
    if (!s)
        errx(1, "%s", error.message);

    progress now = {.side = side};
    const ceria_view a = make_plate(s, side), b = make_plate(s, side);
    ceria_graph *const graph =
        record_round(s, a, b, ceria_wrap(s, now.unsettled, side * sizeof(int)), &error);
    if (!graph)
        errx(1, "%s", error.message);
    ceria_replay(s, graph, &(ceria_replay_options){.until = has_settled, .until_data = &now});

    const ceria_view middle = ceria_tile(a, side / 2 * sizeof(float), side / 2, sizeof(float), 1);
    const float *const centre = ceria_acquire(s, middle, &error); /* waits for the last round */
    if (!centre)
        errx(1, "%s", error.message);
    if (ceria_own_rows(middle, 0).count)
        printf("settled after %zu steps, centre %.4f\n", now.steps, *centre);
    ceria_close(s);
}
