/* ACCUMULATE, within one job and across many. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"
#include "support/random.h"

#include <ceria/library.h>
#include <math.h>
#include <stdlib.h>

enum { MOST = 1 << 18 };

static float numbers[MOST];

/* Of many sizes and both signs, so that the bits of a sum depend on its order. */
static void draw_numbers(uint64_t seed) {
    for (size_t i = 0; i < MOST; i++)
        numbers[i] = (float)(random_fraction(&seed) - 0.4) * (float)(1 << random_below(&seed, 12));
}

static void assert_near_sum(float sum, size_t first, size_t step, size_t end) {
    double exact = 0, size = 0;
    for (size_t i = first; i < end; i += step) {
        exact += numbers[i];
        size += fabsf(numbers[i]);
    }
    ck_assert_double_le(fabs(sum - exact), 1e-5 * size);
}

/* clang-format off */
CERIA_KERNEL(sum, (IN(float, values), ACCUMULATE(float, total, add, OVERWRITES)), {
    *total += values[(z * height + y) * width + x];
});
CERIA_KERNEL(deal, (IN(float, values), ACCUMULATE(float, piles, add), PARAM(size_t, count)), {
    piles[((z * height + y) * width + x) % count] += values[(z * height + y) * width + x];
});
CERIA_TASK(sum_part, (IN(float, values), ACCUMULATE(float, total, add), GRAIN(100)), {
    for (size_t x = call->begin[0]; x < call->end[0]; x++)
        *total += values[x];
    return CERIA_OK;
});
/* clang-format on */

START_TEST(floats_have_the_same_bits_for_any_workers_and_instruction_set) {
    static const size_t ranges[][3] = {{1},        {31},       {2049},        {MOST - 3},
                                       {700, 300}, {60001, 3}, {33, 21, 290}, {1, 5000}};
    static const char *const sets[] = {"avx512", "baseline", "avx2", "avx512"};
    static const unsigned workers[] = {1, 2, 3, 8};
    enum { PILES = 3001 };
    static float results[COUNT(workers)][2 + PILES];
    const size_t *const range = ranges[_i],
                        count = range[0] * (range[1] ? range[1] : 1) * (range[2] ? range[2] : 1);
    draw_numbers((uint64_t)_i);
    memset(results, 0, sizeof results);
    for (size_t i = 0; i < COUNT(workers); i++) {
        ck_assert_int_eq(ceria_limit_isa(sets[i], NULL), CERIA_OK);
        ceria_scheduler *const s = open_workers(workers[i]);
        const ceria_view in = ceria_wrap_const(s, numbers, sizeof numbers),
                         out = ceria_wrap(s, results[i], sizeof *results);
        results[i][0] = NAN;
        ceria_spawn(s, &(ceria_job){&sum, .in = {in}, .out = {ceria_slice(out, 0, 4)},
                                    .range = {range[0], range[1], range[2]}});
        ceria_spawn(s,
                    &(ceria_job){&sum_part, .in = {in}, .out = {ceria_slice(out, 4, 4)}, .range = {count}});
        ceria_spawn(s,
                    &(ceria_job){&deal, .in = {in}, .out = {ceria_slice(out, 8, PILES * sizeof(float))},
                                 .params = &(deal_params){PILES}, .range = {range[0], range[1], range[2]}});
        finish(s);
        ceria_close(s);
        ck_assert_mem_eq(results[i], results[0], sizeof *results);
    }
    assert_near_sum(results[0][0], 0, 1, count);
    assert_near_sum(results[0][1], 0, 1, count);
    for (size_t pile = 0; pile < PILES; pile += 100)
        assert_near_sum(results[0][2 + pile], pile, PILES, count);
}
END_TEST

/* clang-format off */
CERIA_HELPERS(ranking,
    typedef struct { float value; uint32_t index; } entry;
    static inline entry best(entry a, entry b) {
        return b.value > a.value || (b.value >= a.value && b.index < a.index) ? b : a;
    }
    static inline entry best_identity(void) { return (entry){-INFINITY, UINT32_MAX}; });

CERIA_KERNEL(extremes, (IN(float, values), ACCUMULATE(double, low, min, OVERWRITES), ACCUMULATE(float, high, max, OVERWRITES),
                        ACCUMULATE(int16_t, least, min, OVERWRITES), ACCUMULATE(int64_t, most, max, OVERWRITES)), {
    *low = values[x] < *low ? values[x] : *low;
    *high = values[x] > *high ? values[x] : *high;
    *least = (int16_t)values[x] < *least ? (int16_t)values[x] : *least;
    *most = (int64_t)values[x] > *most ? (int64_t)values[x] : *most;
});
CERIA_KERNEL(bits, (ACCUMULATE(uint32_t, product, multiply, OVERWRITES), ACCUMULATE(uint8_t, all, bit_and, OVERWRITES),
                    ACCUMULATE(uint64_t, any, bit_or, OVERWRITES), ACCUMULATE(uint32_t, odd, bit_xor, OVERWRITES)), {
    *product *= 2 * (uint32_t)x + 1;
    *all &= (uint8_t)(x | 0x90);
    *any |= x;
    *odd ^= (uint32_t)(x * x);
});
CERIA_KERNEL(find, (USES(ranking), IN(float, values), ACCUMULATE(entry, top, best, OVERWRITES),
                    ACCUMULATE(uint32_t, first, min, OVERWRITES)), {
    *top = best(*top, (entry){values[x], (uint32_t)x});
    *first = values[x] > 1000 && x < *first ? (uint32_t)x : *first;
});
/* clang-format on */

#define VIEW_OF(variable) ceria_wrap(s, &(variable), sizeof(variable))

START_TEST(each_operation_starts_from_its_identity) {
    const size_t count = (size_t[]){0, 5, 70001}[_i];
    draw_numbers(7);
    struct {
        double low;
        int64_t most;
        uint64_t any;
        entry top;
        float high;
        uint32_t product, odd, first;
        int16_t least;
        uint8_t all;
    } got = {3, 3, 3, {3, 3}, 3, 3, 3, 3, 3, 3},
      want = {INFINITY, INT64_MIN, 0, {-INFINITY, UINT32_MAX}, -INFINITY, 1, 0, UINT32_MAX, INT16_MAX, 0xff};
    for (uint32_t x = 0; x < count; x++) {
        want.low = fmin(want.low, numbers[x]);
        want.top = numbers[x] > want.high ? (entry){numbers[x], x} : want.top;
        want.high = fmaxf(want.high, numbers[x]);
        want.least = (int16_t)want.low;
        want.most = (int64_t)want.high;
        want.product *= 2 * x + 1;
        want.all &= x | 0x90;
        want.any |= x;
        want.odd ^= x * x;
        want.first = numbers[x] > 1000 && want.first == UINT32_MAX ? x : want.first;
    }
    ceria_scheduler *const s = open_workers(3);
    const ceria_view in = ceria_wrap_const(s, numbers, sizeof numbers);
    ceria_spawn(
        s, &(ceria_job){&extremes, .in = {in},
                        .out = {VIEW_OF(got.low), VIEW_OF(got.high), VIEW_OF(got.least), VIEW_OF(got.most)},
                        .range = {count}});
    ceria_spawn(
        s, &(ceria_job){&bits,
                        .out = {VIEW_OF(got.product), VIEW_OF(got.all), VIEW_OF(got.any), VIEW_OF(got.odd)},
                        .range = {count}});
    ceria_spawn(
        s, &(ceria_job){&find, .in = {in}, .out = {VIEW_OF(got.top), VIEW_OF(got.first)}, .range = {count}});
    finish(s);
    ceria_close(s);
    ck_assert(got.low == want.low && got.high == want.high && got.least == want.least &&
              got.most == want.most);
    ck_assert(got.product == want.product && got.all == want.all && got.any == want.any &&
              got.odd == want.odd);
    ck_assert(got.top.value == want.top.value && got.top.index == want.top.index && got.first == want.first);
}
END_TEST

/* clang-format off */
CERIA_KERNEL(count_pairs, (IN(float, values, OWN_ELEMENT), OUT(uint8_t, codes, OWN_ELEMENT, OVERWRITES),
                           ACCUMULATE(uint32_t, table, add)), {
    codes[x] = (uint8_t)(int)values[x];
    table[codes[x] / 16 * table_pitch + codes[x] % 16]++;
});
/* clang-format on */

static ceria_status count_at_once(void *job, ceria_error *error) {
    return ceria_try_spawn(ceria_scheduler_of(((const ceria_job *)job)->in[0]), job, NULL, error);
}

START_TEST(a_tile_accumulates_beside_an_output) {
    enum { PLAIN, CHECKED, IMMEDIATE, ON_DEVICE, STREAMED, ON_ANY, COUNT = 50000 };
    static uint8_t codes[COUNT];
    uint32_t table[18][20], expected[18][20];
    draw_numbers(3);
    memset(table, 1, sizeof table);
    memset(expected, 1, sizeof expected);
    setenv("CERIA_CHECK", _i == CHECKED ? "1" : "0", 1);
    mock.calls[MOCK_LAUNCH] = 0;
    ceria_scheduler *const s = open_with((ceria_options){.workers = 3,
                                                         .backends = mock_backends,
                                                         .device = _i == ON_ANY      ? "any"
                                                                   : _i >= ON_DEVICE ? "mock"
                                                                                     : NULL,
                                                         .device_memory = _i == STREAMED ? 40000 : 0});
    unsetenv("CERIA_CHECK");
    ceria_job job = {
        &count_pairs, .in = {ceria_wrap_const(s, numbers, COUNT * sizeof(float))},
        .out = {VIEW_OF(codes), ceria_tile(ceria_matrix(VIEW_OF(table), sizeof *table), 8, 1, 64, 16)},
        .range = {COUNT}};
    ceria_error error;
    for (size_t round = 0; round < 2; round++)
        if (_i == IMMEDIATE)
            assert_ok(ceria_run_immediately(s, CERIA_LARGE_JOBS, count_at_once, &job, &error), error);
        else
            ceria_spawn(s, &job);
    finish(s);
    ceria_close(s);
    for (size_t x = 0; x < COUNT; x++)
        expected[1 + (uint8_t)(int)numbers[x] / 16][2 + (uint8_t)(int)numbers[x] % 16] += 2;
    ck_assert_mem_eq(table, expected, sizeof table);
    ck_assert_int_eq(codes[COUNT - 1], (uint8_t)(int)numbers[COUNT - 1]);
    ck_assert(_i == STREAMED ? mock.calls[MOCK_LAUNCH] > 2
                             : mock.calls[MOCK_LAUNCH] == (_i == ON_DEVICE ? 2 : 0));
}
END_TEST

/* ---- Many jobs ---- */

/* Runs an action, and then adds to its first accumulator. */
CERIA_TASK(contribute,
           (OUT(uint32_t, own), ACCUMULATE(float, total, add), PARAM(float, amount),
            PARAM(act_params, first)),
           {
               *own = 1;
               *total += amount;
               return first.function(call, first.data);
           });

static ceria_handle spawn_contribution(ceria_scheduler *s, ceria_view own, ceria_view total, float amount,
                                       action *first, void *data) {
    return ceria_spawn(s, &(ceria_job){&contribute, .out = {own, total},
                                       .params = &(contribute_params){amount, {first, data}}});
}

static ceria_view word_of(ceria_view words, size_t index) {
    return ceria_slice(words, index * 4, 4);
}

START_TEST(jobs_run_while_an_earlier_one_is_stuck_and_add_in_their_order) {
    enum { JOBS = 300 };
    draw_numbers(5);
    ceria_scheduler *const s = open_workers(3);
    float total = 1, expected = 1;
    const ceria_view words = ceria_alloc(s, JOBS * sizeof(uint32_t)), view = VIEW_OF(total);
    barrier gate = {0};
    atomic_int count = 0;
    ceria_handle last = {0}, follower = {0};
    if (_i)
        ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
    for (size_t i = 0; i < JOBS; i++) {
        last = spawn_contribution(s, word_of(words, i), view, numbers[i], i ? count_up : stand_at_barrier,
                                  i ? (void *)&count : &gate);
        expected += numbers[i];
    }
    follower = ceria_spawn(s, &(ceria_job){&contribute, .out = {word_of(words, JOBS - 1), ceria_alloc(s, 4)},
                                           .params = &(contribute_params){0, {count_up, &count}}});
    if (_i)
        last = follower = ceria_replay(s, ceria_end_recording(s, NULL), NULL);
    await_count(&count, JOBS); /* even the job that follows another output */
    ck_assert_int_eq(ceria_wait_timeout(s, last, 0, NULL), CERIA_TIMEOUT);
    gate.is_open = 1;
    ck_assert_int_eq(ceria_wait(s, last, NULL), CERIA_OK);
    ck_assert_mem_eq(&total, &expected, sizeof total);
    ck_assert_int_eq(ceria_wait(s, follower, NULL), CERIA_OK);
    ceria_close(s);
}
END_TEST

CERIA_TASK(note_copy, (ACCUMULATE(double, bins, add), PARAM(atomic_int *, copies)), {
    *copies += bins[0] == 0;
    bins[0] += 1;
    return CERIA_OK;
});

START_TEST(large_accumulators_have_few_copies_at_once) {
    enum { BINS = 65536, JOBS = 60, WORKERS = 3 };
    ceria_scheduler *const s = open_workers(WORKERS);
    const ceria_view words = ceria_alloc(s, JOBS * sizeof(uint32_t)),
                     bins = ceria_alloc(s, BINS * sizeof(double));
    barrier gate = {0};
    atomic_int count = 0, copies = 0;
    for (size_t i = 0; i < JOBS; i++)
        spawn_contribution(s, word_of(words, i), bins, 1, i ? count_up : stand_at_barrier,
                           i ? (void *)&count : &gate);
    await_count(&count, WORKERS);
    sleep_ms(20);
    ck_assert_int_le(count, 4L * WORKERS);
    gate.is_open = 1;
    ck_assert_float_eq(*(const float *)ceria_acquire(s, bins, NULL), JOBS);
    const ceria_view others = ceria_alloc(s, BINS * sizeof(double));
    ceria_spawn(s, &(ceria_job){&note_copy, .out = {others}, .params = &(note_copy_params){&copies},
                                .range = {1 << 30}});
    ck_assert_double_eq(*(const double *)ceria_acquire(s, others, NULL), copies);
    ck_assert(copies >= 8 && copies <= 32);
    ceria_close(s);
}
END_TEST

START_TEST(a_failure_poisons_the_total_only_in_its_turn) {
    enum { FAILS, IS_CANCELLED, IS_SKIPPED };
    ceria_scheduler *const s = open_workers(3);
    const ceria_view words = ceria_alloc(s, 16), total = ceria_alloc(s, 4), copy = ceria_alloc(s, 4);
    const ceria_job read = {&add, .in = {total}, .out = {copy}, .params = &(add_params){0}, .range = {1}};
    barrier gate = {0}, hold = {0};
    atomic_int count = 0;
    spawn_contribution(s, word_of(words, 0), total, 1, stand_at_barrier, &gate);
    const ceria_handle before = ceria_spawn(s, &read);
    if (_i == IS_SKIPPED)
        ceria_spawn(s, &(ceria_job){&poison, .out = {word_of(words, 1)}});
    if (_i == IS_CANCELLED)
        spawn_contribution(s, word_of(words, 1), word_of(words, 3), 1, stand_at_barrier, &hold);
    const ceria_handle bad = spawn_contribution(s, word_of(words, 1), total, 1, fail_on_purpose, &count);
    ck_assert(_i != IS_CANCELLED || ceria_cancel(s, bad));
    hold.is_open = 1;
    const ceria_handle needy =
        spawn_contribution(s, word_of(words, 1), word_of(words, 3), 1, count_up, &count);
    barrier passed = {.is_open = 1};
    const ceria_handle later = spawn_contribution(s, word_of(words, 2), total, 1, stand_at_barrier, &passed);
    const ceria_handle after = ceria_spawn(s, &read);
    await_count(&passed.arrivals, 1);
    gate.is_open = 1;
    ceria_error error;
    ck_assert_int_ne(ceria_wait_all(s, NULL), CERIA_OK);
    assert_fails(ceria_wait(s, bad, &error), error,
                 ((ceria_status[]){CERIA_FAILED, CERIA_CANCELLED, CERIA_SKIPPED})[_i],
                 _i == FAILS ? "on purpose" : "contribute");
    ck_assert_int_eq(ceria_wait(s, before, NULL), CERIA_OK);
    ck_assert_int_eq(ceria_wait(s, needy, NULL), CERIA_SKIPPED);
    ck_assert_int_eq(ceria_wait(s, later, NULL), CERIA_OK);
    ck_assert_int_eq(ceria_wait(s, after, NULL), CERIA_SKIPPED);
    ceria_close(s);
}
END_TEST

static void note_follower(ceria_handle job, const ceria_error *outcome, void *counts) {
    (void)job, (void)outcome;
    ((atomic_int *)counts)[1] = ((atomic_int *)counts)[0];
}

START_TEST(a_callback_comes_before_the_jobs_that_follow_any_output) {
    ceria_scheduler *const s = open_workers(3);
    const ceria_view words = ceria_alloc(s, 12), total = ceria_alloc(s, 4);
    barrier gate = {0};
    atomic_int counts[2] = {0};
    spawn_contribution(s, word_of(words, 0), total, 1, stand_at_barrier, &gate);
    ceria_spawn(s, &(ceria_job){&contribute, .out = {word_of(words, 1), total},
                                .params = &(contribute_params){1, {count_up, counts}}, .done = note_follower,
                                .done_data = counts});
    spawn_contribution(s, word_of(words, 1), word_of(words, 2), 1, count_up, counts);
    await_count(counts, 1);
    sleep_ms(5);
    gate.is_open = 1;
    finish(s);
    ck_assert(counts[0] == 2 && counts[1] == 1);
    ceria_close(s);
}
END_TEST

/* ---- Bundles ---- */

CERIA_TASK(add_number,
           (IN(float, number), ACCUMULATE(float, total, add), ACCUMULATE(uint8_t, counts, add),
            PARAM(size_t, index), PARAM(bool, fails)),
           {
               *total += *number;
               counts[index % 2 * counts_pitch + index % 3]++;
               return fails ? ceria_set_error(call->error, CERIA_FAILED, "number %zu is bad", index)
                            : CERIA_OK;
           });

static ceria_scheduler *open_bundling(ceria_options options, bool is_forced) {
    setenv("CERIA_DISPATCH", is_forced ? "schedule" : "", 1);
    ceria_scheduler *const s = open_with(options);
    unsetenv("CERIA_DISPATCH");
    return s;
}

START_TEST(many_short_jobs_add_in_their_order) {
    enum { JOBS = 6000 };
    draw_numbers(11);
    ceria_scheduler *const s = open_bundling(
        (ceria_options){.workers = 1 + _i % 3, .max_pending = 700, .dot = _i == 4 ? "/dev/null" : NULL},
        _i >= 3);
    float totals[2] = {0}, expected[2] = {0};
    uint8_t table[2][5] = {{0}};
    const ceria_view in = VIEW_OF(numbers), out = VIEW_OF(totals),
                     counts = ceria_tile(ceria_matrix(VIEW_OF(table), 5), 1, 0, 3, 2);
    for (size_t i = 0; i < JOBS; i++) {
        const size_t which = i % 1500 > 1400 && i % 3;
        if (i % 1000 == 999)
            ceria_spawn(
                s, &(ceria_job){&fill, .out = {word_of(in, i)}, .params = &(fill_params){0}, .range = {1}});
        else
            expected[which] += numbers[i];
        ceria_spawn(s, &(ceria_job){&add_number, .in = {word_of(in, i)}, .out = {word_of(out, which), counts},
                                    .params = &(add_number_params){i, false}});
    }
    finish(s);
    ceria_close(s);
    ck_assert_mem_eq(totals, expected, sizeof totals);
    for (size_t i = 0; i < sizeof table; i++)
        ck_assert_int_eq(table[i / 5][i % 5], i % 5 % 4 ? JOBS / 6 % 256 : 0);
}
END_TEST

/* The only worker is held up until the wait, so all the jobs are one bundle. */
START_TEST(a_failure_in_a_bundle_spares_the_other_jobs) {
    enum { FAILS, IS_CANCELLED, IS_SKIPPED, JOBS = 40, BAD = 17 };
    ceria_scheduler *const s = open_bundling((ceria_options){.workers = 1}, true);
    const ceria_view in = ceria_alloc(s, JOBS * sizeof(float)), total = ceria_alloc(s, 4),
                     counts = ceria_matrix(ceria_alloc(s, 6), 3);
    barrier line = {0};
    ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    if (_i == IS_SKIPPED)
        ceria_spawn(s, &(ceria_job){&poison, .out = {word_of(in, BAD)}});
    ceria_handle jobs[JOBS];
    for (size_t i = 0; i < JOBS; i++)
        jobs[i] = ceria_spawn(s, &(ceria_job){&add_number, .in = {word_of(in, i)}, .out = {total, counts},
                                              .params = &(add_number_params){i, _i == FAILS && i == BAD}});
    ck_assert(_i != IS_CANCELLED || ceria_cancel(s, jobs[BAD]));
    const ceria_handle reader = ceria_spawn(s, &(ceria_job){&add, .in = {total}, .out = {ceria_alloc(s, 4)},
                                                            .params = &(add_params){0}, .range = {1}});
    line.is_open = 1;
    ck_assert_int_ne(ceria_wait_all(s, NULL), CERIA_OK);
    ceria_error error;
    assert_fails(ceria_wait(s, jobs[BAD], &error), error,
                 ((ceria_status[]){CERIA_FAILED, CERIA_CANCELLED, CERIA_SKIPPED})[_i],
                 _i == FAILS ? "number 17 is bad" : "add_number");
    for (size_t i = 0; i < JOBS; i++)
        ck_assert(i == BAD || ceria_wait(s, jobs[i], NULL) == CERIA_OK);
    ck_assert_int_eq(ceria_wait(s, reader, NULL), CERIA_SKIPPED);
    ceria_close(s);
}
END_TEST

/* ---- Children ---- */

CERIA_TASK(sum_halves, (IN(float, values), ACCUMULATE(float, total, add)), {
    const size_t bytes = call->in->row_bytes, half = bytes / 8 * 4;
    *total += bytes == 4 ? *values : 0;
    for (size_t i = 0; i < 2 && bytes > 4; i++)
        ceria_spawn(call->scheduler, &(ceria_job){.name = "sum_halves",
                                                  .in = {ceria_slice(ceria_input_view(call, 0), i * half,
                                                                     i ? bytes - half : half)},
                                                  .out = {ceria_output_view(call, 0)}});
    return CERIA_OK;
});

static float sum_pairwise(const float *values, size_t count) {
    return count == 1 ? *values
                      : sum_pairwise(values, count / 2) + sum_pairwise(values + count / 2, count - count / 2);
}

START_TEST(children_add_into_their_parents_copy) {
    enum { COUNT = 3001 };
    draw_numbers(9);
    ceria_scheduler *const s =
        open_with((ceria_options){.workers = 4, .tasks = (const ceria_task *const[]){&sum_halves, NULL}});
    float total = 0;
    const float expected = sum_pairwise(numbers, COUNT);
    ceria_spawn(s, &(ceria_job){&sum_halves, .in = {ceria_wrap_const(s, numbers, COUNT * sizeof(float))},
                                .out = {VIEW_OF(total)}});
    finish(s);
    ceria_close(s);
    ck_assert_mem_eq(&total, &expected, sizeof total);
}
END_TEST

/* ---- Mistakes ---- */

static ceria_status write_in_child(const ceria_call *call, void *view) {
    ceria_spawn(call->scheduler, &(ceria_job){&increase, .out = {*(ceria_view *)view},
                                              .params = &(increase_params){1}, .range = {1}});
    return CERIA_OK;
}

CERIA_KERNEL(misflagged, (ACCUMULATE(int, total, add, OWN_ELEMENT)), { *total += 1; });
CERIA_TASK(impatient, (ACCUMULATE(int, total, add), DETACHES), { return CERIA_OK; });

START_TEST(mistakes_are_named) {
    ceria_scheduler *const s = open_workers(2);
    ceria_view words = ceria_alloc(s, 16), total = word_of(words, 0);
    ceria_task bare = sum;
    bare.operations = NULL;
    const struct {
        ceria_job job;
        const char *words;
    } cases[] = {
        {{&misflagged, .out = {total}, .range = {1}}, "no flag but OVERWRITES"},
        {{&impatient, .out = {total}}, "DETACHES"},
        {{&bare, .in = {word_of(words, 1)}, .out = {total}, .range = {1}}, "operations"},
        {{&sum, .in = {words}, .out = {total}, .range = {1}}, "overlaps"},
        {{&sum, .in = {word_of(words, 3)}, .out = {ceria_slice(words, 0, 6)}, .range = {1}},
         "whole number of elements"},
        {{&contribute, .out = {word_of(words, 1), total},
          .params = &(contribute_params){1, {write_in_child, &total}}},
         "ceria_output_view"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        ceria_error error;
        ceria_spawn(s, &cases[i].job);
        assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, cases[i].words);
    }
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, floats_have_the_same_bits_for_any_workers_and_instruction_set, 0, 8);
    tcase_add_loop_test(tests, each_operation_starts_from_its_identity, 0, 3);
    tcase_add_loop_test(tests, a_tile_accumulates_beside_an_output, 0, 6);
    tcase_add_loop_test(tests, jobs_run_while_an_earlier_one_is_stuck_and_add_in_their_order, 0, 2);
    tcase_add_test(tests, large_accumulators_have_few_copies_at_once);
    tcase_add_loop_test(tests, a_failure_poisons_the_total_only_in_its_turn, 0, 3);
    tcase_add_test(tests, a_callback_comes_before_the_jobs_that_follow_any_output);
    tcase_add_loop_test(tests, many_short_jobs_add_in_their_order, 0, 6);
    tcase_add_loop_test(tests, a_failure_in_a_bundle_spares_the_other_jobs, 0, 3);
    tcase_add_test(tests, children_add_into_their_parents_copy);
    tcase_add_test(tests, mistakes_are_named);
}
