/* Kernels that accumulate are fused with their neighbours, and their sums keep every bit. */
#include "scheduler/helpers.h"
#include "support/random.h"

#include <stdlib.h>

enum { MOST_STEPS = 10, BINS = 600, TOTALS = 2 * BINS };

#define AT(name, x, y, z) name[(z)*name##_plane_pitch + (y)*name##_pitch + (x)]
#define AFTER(i, count) ((i) + 1 < (count) ? (i) + 1 : (i))
#define NEIGHBOURS                                                                                           \
    (AT(in, x ? x - 1 : x, y ? y - 1 : y, AFTER(z, depth)) +                                                 \
     AT(in, AFTER(x, width), AFTER(y, height), z ? z - 1 : z))

#define SMOOTH_AND_SUM(id, halo)                                                                             \
    CERIA_KERNEL(id,                                                                                         \
                 (IN(float, in, VOLUME, halo), OUT(float, out, VOLUME, OWN_ELEMENT),                         \
                  ACCUMULATE(float, sums, add), PARAM(size_t, bins), GRAIN(24)),                             \
                 {                                                                                           \
                     AT(out, x, y, z) = 0.49F * NEIGHBOURS + 0.01F;                                          \
                     sums[(x + y + z) % bins] += AT(out, x, y, z);                                           \
                 })
SMOOTH_AND_SUM(smooth_volume, HALO(1));
SMOOTH_AND_SUM(smooth_line, HALO_X(1));

CERIA_KERNEL(sum_only,
             (IN(float, in, VOLUME, OWN_ELEMENT), ACCUMULATE(float, sums, add, OVERWRITES),
              PARAM(size_t, bins), GRAIN(40)),
             { sums[x % bins] += AT(in, x, y, z); });

CERIA_KERNEL(use_sum,
             (IN(float, in, VOLUME, OWN_ELEMENT), IN(float, sums), OUT(float, out, VOLUME, OWN_ELEMENT),
              GRAIN(16)),
             { AT(out, x, y, z) = AT(in, x, y, z) + 1 / (1 + sums[0]); });

static void draw_range(uint64_t *state, size_t range[3]) {
    static const size_t limits[][3] = {{9000, 1, 1}, {20, 500, 1}, {3, 2000, 1},
                                       {8, 30, 120}, {2, 3, 700},  {60, 9, 40}};
    const size_t *const most = limits[random_below(state, COUNT(limits))];
    for (size_t axis = 0; axis < 3; axis++)
        range[axis] = most[axis] - random_below(state, most[axis] / 2 + (most[axis] == 1));
}

/* Returns the cells of both volumes, and then the totals. */
static float *run_program(ceria_scheduler *s, uint64_t seed, bool records, size_t *count) {
    uint64_t state = seed;
    size_t range[3];
    draw_range(&state, range);
    const size_t cells = range[0] * range[1] * range[2], bytes = cells * sizeof(float);
    *count = 2 * cells + TOTALS;
    float *const values = malloc(*count * sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < *count; i++)
        values[i] = (float)random_fraction(&state);
    const ceria_view all = ceria_wrap(s, values, *count * sizeof *values);
    ck_assert(!records || ceria_record(s, NULL) == CERIA_OK);
    for (size_t step = 2 + random_below(&state, MOST_STEPS - 1); step-- > 0;) {
        const size_t bins = random_below(&state, 5) ? 1 : BINS, kind = random_below(&state, 6);
        const ceria_view in =
            ceria_volume(ceria_slice(all, step % 2 * bytes, bytes), range[0] * sizeof(float), range[1]);
        const ceria_view out =
            ceria_volume(ceria_slice(all, (1 - step % 2) * bytes, bytes), range[0] * sizeof(float), range[1]);
        const ceria_view sums = ceria_slice(all, 2 * bytes + random_below(&state, 2) * BINS * sizeof(float),
                                            bins * sizeof(float));
        ceria_job job = {range[1] > 1 ? &smooth_volume : &smooth_line, .in = {in}, .out = {out, sums},
                         .params = &bins};
        if (kind == 0)
            job = (ceria_job){&sum_only, .in = {in}, .out = {sums}, .params = &bins};
        else if (kind == 1)
            job = (ceria_job){&use_sum, .in = {in, sums}, .out = {out}};
        memcpy(job.range, range, sizeof range);
        ceria_spawn(s, &job);
    }
    ceria_graph *const graph = records ? ceria_end_recording(s, NULL) : NULL;
    if (records)
        ceria_replay(s, graph, NULL);
    ceria_free_graph(s, graph);
    ceria_free(s, all);
    finish(s);
    return values;
}

START_TEST(fused_sums_have_the_bits_of_a_sequential_run) {
    ceria_machine caches = *ceria_get_machine();
    caches.l2_bytes = 2048;
    ceria_set_caches(&caches);
    ceria_scheduler *const fusing = open_workers(1 + (unsigned)_i);
    ceria_scheduler *const plain = open_with((ceria_options){.workers = 1, .no_fusion = true});
    const uint64_t programs = setting("CERIA_TEST_PROGRAMS", 40);
    for (uint64_t seed = (uint64_t)_i * programs; seed < (uint64_t)(_i + 1) * programs; seed++) {
        size_t count;
        float *const found = run_program(fusing, seed, true, &count);
        float *const expected = run_program(plain, seed, false, &count);
        ck_assert_msg(memcmp((void *)found, (void *)expected, count * sizeof *found) == 0, "seed %llu",
                      (unsigned long long)seed);
        free(found);
        free(expected);
    }
    ceria_close(fusing);
    ceria_close(plain);
}
END_TEST

typedef struct call_order {
    size_t count, last_of_first, first_of_second;
    bool fails;
} call_order;

CERIA_TASK(produce, (OUT(int, values, OWN_ELEMENT), PARAM(call_order *, order), GRAIN(100)), {
    for (size_t x = call->begin[0]; x < call->end[0]; x++)
        values[x] = 1;
    order->last_of_first = ++order->count;
    return order->fails && call->end[0] == call->range[0]
               ? ceria_set_error(call->error, CERIA_FAILED, "on purpose")
               : CERIA_OK;
});

CERIA_TASK(total_up,
           (IN(int, values, OWN_ELEMENT), ACCUMULATE(double, total, add), PARAM(call_order *, order),
            GRAIN(100)),
           {
               for (size_t x = call->begin[0]; x < call->end[0]; x++)
                   *total += values[x];
               order->first_of_second += order->first_of_second ? 0 : ++order->count;
               return CERIA_OK;
           });

START_TEST(a_sum_runs_behind_its_producer_and_is_dropped_if_that_fails) {
    enum { LENGTH = 100000 };
    ceria_scheduler *const s = open_workers(1);
    double total = 0;
    call_order order = {0}, *const params = &order;
    const ceria_view values = ceria_alloc(s, LENGTH * sizeof(int)),
                     result = ceria_wrap(s, &total, sizeof total);
    ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
    ceria_spawn(s, &(ceria_job){&produce, .out = {values}, .params = &params, .range = {LENGTH}});
    ceria_spawn(
        s, &(ceria_job){&total_up, .in = {values}, .out = {result}, .params = &params, .range = {LENGTH}});
    ceria_graph *const graph = ceria_end_recording(s, NULL);
    ceria_replay(s, graph, &(ceria_replay_options){.rounds = 2});
    finish(s);
    ck_assert(total == 2 * LENGTH);

    order = (call_order){.fails = true};
    ceria_replay(s, graph, NULL);
    ceria_error error;
    assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, "on purpose");
    ck_assert(order.first_of_second && order.first_of_second < order.last_of_first && total == 2 * LENGTH);
    ceria_close(s);
}
END_TEST

CERIA_KERNEL(step_and_count,
             (IN(int, in, OWN_ELEMENT), OUT(int, out, OWN_ELEMENT), ACCUMULATE(int, total, add)), {
                 out[x] = in[x] + 1;
                 *total += 1;
             });

/* Without fusion the second job runs too: only its total is poisoned. */
START_TEST(a_kernel_runs_although_one_that_shares_its_total_is_skipped) {
    enum { LENGTH = 100000 };
    ceria_scheduler *const s = open_workers(1);
    const ceria_view total = ceria_alloc(s, sizeof(int));
    ceria_view in[2], out[2];
    for (size_t i = 0; i < 2; i++) {
        in[i] = ceria_alloc(s, LENGTH * sizeof(int));
        out[i] = ceria_alloc(s, LENGTH * sizeof(int));
    }
    ceria_spawn(s, &(ceria_job){&poison, .out = {in[0]}});
    for (size_t i = 0; i < 2; i++)
        ceria_spawn(s,
                    &(ceria_job){&step_and_count, .in = {in[i]}, .out = {out[i], total}, .range = {LENGTH}});
    ceria_error error;
    const int *const values = ceria_acquire(s, out[1], &error);
    ck_assert_msg(values, "%s", error.message);
    ck_assert(values[0] == 1 && values[LENGTH - 1] == 1);
    ck_assert_ptr_null(ceria_acquire(s, total, &error));
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, fused_sums_have_the_bits_of_a_sequential_run, 0, 3);
    tcase_add_test(tests, a_sum_runs_behind_its_producer_and_is_dropped_if_that_fails);
    tcase_add_test(tests, a_kernel_runs_although_one_that_shares_its_total_is_skipped);
}
