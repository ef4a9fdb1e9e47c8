/* Finds the gravitational forces among unit masses on a circle, and their energy. A job for each pair of
 * blocks updates the forces on both, in any order, and all jobs add into one total. */
#include "arguments.h"

#include <ceria.h>
#include <math.h>
#include <stdio.h>

enum { BLOCK = 256, MAX_BLOCKS = 256 };

typedef struct vector {
    double x, y;
} vector;

/* Returns the pair's energy. */
static double attract(vector a, vector b, vector *on_a, vector *on_b) {
    const double x = b.x - a.x, y = b.y - a.y;
    const double nearness = 1 / sqrt(x * x + y * y), weight = nearness * nearness * nearness;
    *on_a = (vector){on_a->x + weight * x, on_a->y + weight * y};
    *on_b = (vector){on_b->x - weight * x, on_b->y - weight * y};
    return -nearness;
}

/* clang-format off */

CERIA_TASK(within, (IN(vector, a), OUT(vector, on_a, ANY_ORDER), ACCUMULATE(double, energy, add)), {
    for (size_t i = 0; i < BLOCK; i++)
        for (size_t j = i + 1; j < BLOCK; j++)
            *energy += attract(a[i], a[j], &on_a[i], &on_a[j]);
    return CERIA_OK;
});

CERIA_TASK(between, (IN(vector, a), IN(vector, b), OUT(vector, on_a, ANY_ORDER), OUT(vector, on_b, ANY_ORDER),
                     ACCUMULATE(double, energy, add)), {
    for (size_t i = 0; i < BLOCK; i++)
        for (size_t j = 0; j < BLOCK; j++)
            *energy += attract(a[i], b[j], &on_a[i], &on_b[j]);
    return CERIA_OK;
});

/* clang-format on */

static ceria_view block_of(ceria_view all, size_t block) {
    return ceria_slice(all, block * BLOCK * sizeof(vector), BLOCK * sizeof(vector));
}

int main(int argc, char **argv) {
    const size_t blocks = count_argument(argc, argv, 1, 32, MAX_BLOCKS, "n-body [BLOCKS]");
    const size_t count = blocks * BLOCK;
    static vector places[MAX_BLOCKS * BLOCK], forces[MAX_BLOCKS * BLOCK];
    for (size_t i = 0; i < count; i++) {
        const double angle = 2 * M_PI * (double)i / (double)count;
        places[i] = (vector){cos(angle), sin(angle)};
    }
    ceria_error error;
    ceria_scheduler *const s = ceria_open(NULL, &error);
    if (!s)
        errx(1, "%s", error.message);

    double energy = 0;
    const ceria_view at = ceria_wrap_const(s, places, sizeof places),
                     on = ceria_wrap(s, forces, sizeof forces);
    const ceria_view total = ceria_wrap(s, &energy, sizeof energy);
    for (size_t a = 0; a < blocks; a++) {
        ceria_spawn(s,
                    &(ceria_job){.task = &within, .in = {block_of(at, a)}, .out = {block_of(on, a), total}});
        for (size_t b = a + 1; b < blocks; b++)
            ceria_spawn(s, &(ceria_job){.task = &between,
                                        .in = {block_of(at, a), block_of(at, b)},
                                        .out = {block_of(on, a), block_of(on, b), total}});
    }
    if (ceria_wait_all(s, &error) != CERIA_OK)
        errx(1, "%s", error.message);
    ceria_close(s);

    double least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, hypot(forces[i].x, forces[i].y));
        most = fmax(most, hypot(forces[i].x, forces[i].y));
    }
    printf("energy %.2f, forces from %.2f to %.2f\n", energy, least, most);
}
