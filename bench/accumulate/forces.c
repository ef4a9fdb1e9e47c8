/* N-body forces. A job for each pair of blocks updates the forces on both, in any order. */
#include "race.h"

#include <math.h>
#include <string.h>

enum { BLOCKS = 16, EACH = 256 };

typedef struct vectors {
    double x[EACH], y[EACH], z[EACH];
} vectors;

enum { BYTES = sizeof(vectors) };

static vectors places[BLOCKS], forces[BLOCKS];

static __attribute__((noinline)) void pull(size_t a, size_t b, vectors *on_a, vectors *on_b) {
    const vectors *const first = &places[a], *const second = &places[b];
    for (size_t i = 0; i < EACH; i++)
        for (size_t j = a == b ? i + 1 : 0; j < EACH; j++) {
            const double x = second->x[j] - first->x[i], y = second->y[j] - first->y[i],
                         z = second->z[j] - first->z[i];
            const double square = x * x + y * y + z * z + 0.01, weight = 1 / (square * sqrt(square));
            on_a->x[i] += weight * x;
            on_a->y[i] += weight * y;
            on_a->z[i] += weight * z;
            on_b->x[j] -= weight * x;
            on_b->y[j] -= weight * y;
            on_b->z[j] -= weight * z;
        }
}

/* Ceria { */
CERIA_TASK(pair, (OUT_LIST(vectors, on, ANY_ORDER), PARAM(size_t, i), PARAM(size_t, j)),
           { return pull(i, j, on[0].data, on[on_count - 1].data), CERIA_OK; });

static void with_ceria(void) {
    const ceria_view all = wrap(forces, sizeof forces);
    for (size_t i = 0; i < BLOCKS; i++)
        for (size_t j = i; j < BLOCKS; j++) {
            const ceria_view on[] = {ceria_slice(all, i * BYTES, BYTES), ceria_slice(all, j * BYTES, BYTES)};
            ceria_spawn(
                s, &(ceria_job){&pair, .out = {ceria_list(on, 1 + (i < j))}, .params = &(pair_params){i, j}});
        }
    wait_all();
}
/* } */

/* OpenMP { */
static void with_openmp(void) {
#pragma omp parallel
#pragma omp single
    for (size_t i = 0; i < BLOCKS; i++)
        for (size_t j = i; j < BLOCKS; j++) {
#pragma omp task depend(mutexinoutset : forces[i], forces[j])
            pull(i, j, &forces[i], &forces[j]);
        }
}
/* } */

static void reset(void) {
    memset(forces, 0, sizeof forces);
}

static bool is_right(void) {
    static vectors expected[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        for (size_t j = i; j < BLOCKS; j++)
            pull(i, j, &expected[i], &expected[j]);
    for (size_t k = 0; k < BLOCKS; k++)
        for (size_t i = 0; i < EACH; i++)
            if (!(fabs(forces[k].x[i] - expected[k].x[i]) + fabs(forces[k].y[i] - expected[k].y[i]) +
                      fabs(forces[k].z[i] - expected[k].z[i]) <
                  1e-6))
                return false;
    return true;
}

void race_forces(void) {
    uint64_t seed = 0;
    for (vectors *block = places; block < places + BLOCKS; block++)
        for (size_t i = 0; i < EACH; i++) {
            block->x[i] = fraction_of(seed++);
            block->y[i] = fraction_of(seed++);
            block->z[i] = fraction_of(seed++);
        }
    run_race(&(race){"forces/4096-bodies", reset, with_ceria, with_openmp, is_right});
}
