/* A job makes each of 1,000 scattered blocks, and one job adds them all up; 20 times over. */
#include "race.h"

#include <string.h>

enum { BLOCKS = 1000, LENGTH = 2048, GAP = 48, ROUNDS = 20 };

static _Alignas(64) float blocks[BLOCKS][LENGTH + GAP], sums[LENGTH];

static __attribute__((noinline)) void make(float *block, int seed) {
    for (int i = 0; i < LENGTH; i++)
        block[i] = (float)((i + seed) % 7);
}

static __attribute__((noinline)) void add(float *restrict to, const float *block) {
    for (int i = 0; i < LENGTH; i++)
        to[i] += block[i];
}

/* Ceria { */
CERIA_TASK(make_block, (OUT(float, block), PARAM(int, seed)), { return make(block, seed), CERIA_OK; });
CERIA_TASK(add_blocks, (IN_LIST(float, list), OUT(float, to)), {
    for (size_t k = 0; k < list_count; k++)
        add(to, list[k].data);
    return CERIA_OK;
});

static void with_ceria(void) {
    ceria_view views[BLOCKS], all = wrap(blocks, sizeof blocks), to = wrap(sums, sizeof sums);
    for (int round = 0; round < ROUNDS; round++) {
        for (int k = 0; k < BLOCKS; k++) {
            views[k] = ceria_slice(all, k * sizeof *blocks, sizeof sums);
            ceria_spawn(s, &(ceria_job){&make_block, .out = {views[k]}, .params = &(int){round + k}});
        }
        ceria_spawn(s, &(ceria_job){&add_blocks, .in = {ceria_list(views, BLOCKS)}, .out = {to}});
    }
    wait_all();
}
/* } */

/* OpenMP { */
static void with_openmp(void) {
#pragma omp parallel
#pragma omp single
    for (int round = 0; round < ROUNDS; round++) {
        for (int k = 0; k < BLOCKS; k++) {
#pragma omp task depend(out : blocks[k][0])
            make(blocks[k], round + k);
        }
#pragma omp task depend(iterator(k = 0 : BLOCKS), in : blocks[k][0]) depend(inout : sums[0])
        for (int k = 0; k < BLOCKS; k++)
            add(sums, blocks[k]);
    }
}
/* } */

static void reset(void) {
    memset(sums, 0, sizeof sums);
}

static bool is_right(void) {
    for (int round = 0; round < ROUNDS; round++)
        for (int k = 0; k < BLOCKS; k++)
            for (int i = 0; i < LENGTH; i++)
                sums[i] -= (float)((i + round + k) % 7);
    for (int i = 0; i < LENGTH; i++)
        if (sums[i] != 0)
            return false;
    return true;
}

void race_gather(void) {
    run_race(&(race){"gather/1000-views", reset, with_ceria, with_openmp, is_right});
}
