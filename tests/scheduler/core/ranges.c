/* How ranges are cut and shared, scratch memory, and the parallel loop. */
#include "scheduler/helpers.h"
#include "support/random.h"

#include <stdlib.h>

/* Each index notes the first index of its call. */
static ceria_status note_calls(const ceria_call *call, void *data) {
    const size_t *const range = call->range, *const begin = call->begin;
    size_t *const firsts = data;
    for (size_t z = begin[2]; z < call->end[2]; z++)
        for (size_t y = begin[1]; y < call->end[1]; y++)
            for (size_t x = begin[0]; x < call->end[0]; x++)
                firsts[(z * range[1] + y) * range[0] + x] +=
                    1 + (begin[2] * range[1] + begin[1]) * range[0] + begin[0];
    return CERIA_OK;
}

START_TEST(every_index_runs_once_in_the_same_calls_on_any_workers) {
    ceria_scheduler *const schedulers[] = {open_workers(1), open_workers(2), open_workers(7)};
    uint64_t state = 1;
    for (int round = 0; round < 60; round++) {
        ceria_task task = act;
        task.grain = random_below(&state, (size_t)1 << random_below(&state, 12));
        ceria_job job = {.task = &task};
        size_t total = 1;
        for (size_t i = 0, axis = random_below(&state, 3); i < 3; i++, axis = (axis + 1) % 3)
            total *= job.range[axis] =
                1 + random_below(&state, 1 + (40000 / total >> random_below(&state, 12)));
        size_t *const firsts = calloc(COUNT(schedulers) * total, sizeof *firsts);
        for (size_t i = 0; i < COUNT(schedulers); i++) {
            job.params = &(act_params){note_calls, firsts + i * total};
            ceria_spawn(schedulers[i], &job);
            finish(schedulers[i]);
            ck_assert(memcmp(firsts, firsts + i * total, total * sizeof *firsts) == 0);
        }
        bool is_right = firsts[0] == 1;
        for (size_t i = 1; i < total;
             i++) { /* a call is a run of indices, which begins at a multiple of the grain */
            const bool is_first = firsts[i] == i + 1;
            is_right &=
                is_first ? !task.grain || i % job.range[0] % task.grain == 0 : firsts[i] == firsts[i - 1];
        }
        ck_assert_msg(is_right, "%zu x %zu x %zu, grain %zu", job.range[0], job.range[1], job.range[2],
                      task.grain);
        free(firsts);
    }
    for (size_t i = 0; i < COUNT(schedulers); i++)
        ceria_close(schedulers[i]);
}
END_TEST

typedef struct stats {
    _Atomic uint64_t calls, indices;
} stats;

static ceria_status count_indices(const ceria_call *call, void *data) {
    stats *const counts = data;
    counts->calls++;
    counts->indices +=
        (call->end[0] - call->begin[0]) * (call->end[1] - call->begin[1]) * (call->end[2] - call->begin[2]);
    return CERIA_OK;
}

START_TEST(zeros_and_huge_numbers_in_a_range) {
    static const struct {
        size_t range[3], grain;
        uint64_t indices, fewest_calls, most_calls;
    } cases[] = {
        {{0}, 0, 0, 1, 1},
        {{0}, 8, 0, 0, 0},
        {{0, 5}, 0, 0, 0, 0},
        {{5, 0, 2}, 0, 0, 0, 0},
        {{5}, 8, 5, 1, 1},
        {{5, 3}, 0, 15, 15, 15},
        {{((size_t)1 << 32) + 5}, 0, 4294967301, 512, 2048},
        {{1 << 20, 1 << 20, 1 << 20}, 0, (uint64_t)1 << 60, 512, 2048},
    };
    ceria_scheduler *const s = open_workers(3);
    for (size_t i = 0; i < COUNT(cases); i++) {
        ceria_task task = act;
        task.grain = cases[i].grain;
        stats counts = {0};
        const size_t *const range = cases[i].range;
        ceria_spawn(s, &(ceria_job){.task = &task,
                                    .params = &(act_params){count_indices, &counts},
                                    .range = {range[0], range[1], range[2]}});
        finish(s);
        ck_assert_uint_eq(counts.indices, cases[i].indices);
        ck_assert(counts.calls >= cases[i].fewest_calls && counts.calls <= cases[i].most_calls);
    }
    ceria_close(s);
}
END_TEST

static void meet_all(size_t begin, size_t end, void *data) {
    *(atomic_int *)data += (int)(end - begin);
    await_count(data, 4);
}

static ceria_status meet_in_range(const ceria_call *call, void *data) {
    meet_all(call->begin[0], call->end[0], data);
    return CERIA_OK;
}

START_TEST(sleeping_workers_all_join_a_range_or_a_loop) {
    ceria_scheduler *const s = open_workers(4);
    atomic_int in_range = 0, in_loop = 0;
    sleep_ms(10);
    ceria_spawn(s, &(ceria_job){ACT(meet_in_range, &in_range), .range = {4}});
    finish(s);
    sleep_ms(10);
    ceria_error error;
    assert_ok(ceria_for(s, 4, meet_all, &in_loop, &error), error);
    ck_assert_int_eq(in_range + in_loop, 8);
    ceria_close(s);
}
END_TEST

typedef struct meeting {
    atomic_int arrivals;
    int size;
} meeting;

static void meet_in_part(size_t begin, size_t end, void *data) {
    (void)begin, (void)end;
    meeting *const all = data;
    all->arrivals++;
    await_count(&all->arrivals, all->size);
}

/* No part returns until every worker is in one, or every index. The loop is first known to be short. */
START_TEST(a_loop_uses_all_workers_however_few_its_indices) {
    static const int counts[] = {2, 3, 7, 99, 100, 101, 257, 383, 8200};
    enum { WORKERS = 100 };
    ceria_scheduler *const s = open_workers(WORKERS);
    for (size_t i = 0; i < COUNT(counts); i++)
        for (int round = 0; round < 4; round++) {
            meeting all = {.size = round % 3 ? 0 : counts[i] < WORKERS ? counts[i] : WORKERS};
            ck_assert_int_eq(ceria_for(s, (size_t)counts[i], meet_in_part, &all, NULL), CERIA_OK);
        }
    ceria_close(s);
}
END_TEST

enum { SHARERS = 3, SHARED_PARTS = 8 * SHARERS };

typedef struct lockstep {
    atomic_int arrivals;
    unsigned runners[SHARED_PARTS];
} lockstep;

/* The workers move in step, so that none runs out of parts and takes another's. */
static ceria_status run_in_step(const ceria_call *call, void *data) {
    lockstep *const all = data;
    all->runners[call->begin[0]] = ceria_worker_index(call);
    await_count(&all->arrivals, (all->arrivals++ / SHARERS + 1) * SHARERS);
    return CERIA_OK;
}

/* Any worker may open the range, and workers join it in any order. */
START_TEST(the_parts_of_a_range_return_to_the_worker_that_had_them) {
    ceria_scheduler *const s = open_workers(SHARERS);
    for (int round = 0; round < 8; round++) {
        lockstep all = {0};
        const ceria_handle job =
            ceria_spawn(s, &(ceria_job){ACT(run_in_step, &all), .range = {SHARED_PARTS}});
        sleep_ms(round % 2);
        ck_assert_int_eq(ceria_wait(s, job, NULL), CERIA_OK);
        for (unsigned part = 0; part < SHARED_PARTS; part++)
            ck_assert_uint_eq(all.runners[part], part * SHARERS / SHARED_PARTS);
    }
    ceria_close(s);
}
END_TEST

static ceria_status use_scratch(const ceria_call *call, void *data) {
    const size_t bytes = 1 + call->begin[0] * 50000;
    const char mark = (char)(call->begin[0] + (data ? 100 : 0));
    char *const block = ceria_scratch(call, bytes);
    if (!block || (uintptr_t)block % 64)
        return CERIA_FAILED;
    memset(block, mark, bytes);
    if (data)
        ceria_spawn(call->scheduler, &(ceria_job){ACT(use_scratch, NULL), .range = {3}});
    const bool is_kept = ceria_wait_all(call->scheduler, NULL) == CERIA_OK && block[0] == mark &&
                         memcmp(block, block + 1, bytes - 1) == 0;
    return is_kept && !ceria_scratch(call, SIZE_MAX) && ceria_scratch(call, 0) ? CERIA_OK : CERIA_FAILED;
}

START_TEST(scratch_memory_is_for_one_call_alone) {
    ceria_scheduler *const s = open_workers((unsigned)_i);
    ceria_spawn(s, &(ceria_job){ACT(use_scratch, s), .range = {30}});
    finish(s);
    ck_assert_ptr_null(ceria_scratch(&(ceria_call){.scheduler = s}, 8));
    ceria_close(s);
}
END_TEST

CERIA_TASK(sum_blocks, (IN(float, values), OUT(float, sums), PARAM(size_t, count), GRAIN(4)), {
    for (size_t block = call->begin[0]; block < call->end[0]; block++)
        for (size_t i = block * 100; i < (block + 1) * 100 && i < count; i++)
            sums[call->begin[0]] += values[i];
    return count ? CERIA_OK : ceria_set_error(call->error, CERIA_INVALID, "nothing to sum");
});

START_TEST(sums_made_call_by_call_are_the_same_bits_on_any_workers) {
    enum { BLOCKS = 5000, VALUES = 100 * BLOCKS - 7 };
    static float values[VALUES], sums[3][BLOCKS];
    uint64_t state = 3;
    double expected = 0, total = 0;
    for (size_t i = 0; i < VALUES; i++)
        expected += values[i] = (float)random_fraction(&state);
    for (unsigned i = 0; i < 3; i++) {
        ceria_scheduler *const s = open_workers(1 + 2 * i);
        sum_blocks_params params = {VALUES};
        const ceria_job job = {.task = &sum_blocks,
                               .in = {ceria_wrap_const(s, values, sizeof values)},
                               .out = {ceria_wrap(s, sums[i], sizeof *sums)},
                               .params = &params,
                               .range = {BLOCKS}};
        ceria_spawn(s, &job);
        params.count = 0;
        ceria_spawn(s, &job);
        ceria_error error;
        assert_fails(ceria_wait_all(s, &error), error, CERIA_INVALID, "task \"sum_blocks\": nothing to sum");
        ceria_close(s);
        ck_assert_mem_eq(sums[i], sums[0], sizeof *sums);
    }
    for (size_t i = 0; i < BLOCKS; i++)
        total += sums[0][i];
    ck_assert_double_eq_tol(total, expected, 1e-6 * expected);
}
END_TEST

static void note_parts(size_t begin, size_t end, void *data) {
    for (size_t i = begin; i < end; i++)
        ((size_t *)data)[i] += begin + 1;
}

START_TEST(a_loop_has_the_same_parts_every_time) {
    static const size_t counts[] = {0, 1, 2, 31, 33, 1000, 70001};
    enum { REPEATS = 20 }; /* a short loop is run in another way once it is known */
    ceria_scheduler *const alone = open_workers(1), *const s = open_workers(3);
    ceria_error error;
    for (size_t i = 0; i < COUNT(counts); i++) {
        const size_t count = counts[i];
        size_t *const once = calloc(2 * count + 1, sizeof *once), *const often = once + count;
        assert_ok(ceria_for(alone, count, note_parts, once, &error), error);
        for (int repeat = 0; repeat < REPEATS; repeat++)
            assert_ok(ceria_for(s, count, note_parts, often, &error), error);
        bool is_right = true;
        for (size_t at = 0; at < count; at++)
            is_right &=
                often[at] == REPEATS * once[at] && (once[at] == at + 1 || (at && once[at] == once[at - 1]));
        ck_assert_msg(is_right, "%zu indices", count);
        free(once);
    }
    assert_fails(ceria_for(s, 1, NULL, NULL, &error), error, CERIA_INVALID, "body");
    ceria_close(alone);
    ceria_close(s);
}
END_TEST

typedef struct nest {
    ceria_scheduler *scheduler;
    int depth;
    atomic_int *leaves;
} nest;

static void loop_again(size_t begin, size_t end, void *data) {
    const nest *const outer = data;
    for (size_t i = begin; i < end; i++) {
        if (outer->depth == 0)
            ++*outer->leaves;
        else
            ceria_for(outer->scheduler, 3, loop_again,
                      &(nest){outer->scheduler, outer->depth - 1, outer->leaves}, NULL);
    }
}

START_TEST(loops_nest_and_pass_a_job_that_is_stuck) {
    ceria_scheduler *const s = open_workers((unsigned)_i);
    barrier line = {0};
    ceria_spawn(s, &(ceria_job){ACT(stand_at_barrier, &line)});
    await_count(&line.arrivals, 1);
    atomic_int leaves = 0;
    loop_again(0, 1, &(nest){s, 7, &leaves});
    ck_assert_int_eq(leaves, 2187);
    line.is_open = 1;
    finish(s);
    ceria_close(s);
}
END_TEST

START_TEST(a_stream_of_loops_does_not_starve_a_job) {
    ceria_scheduler *const s = open_workers(1);
    atomic_int count = 0;
    ceria_spawn(s, &(ceria_job){ACT(count_up, &count)});
    for (size_t part = 0; atomic_load(&count) == 0; sleep_ms(0.02))
        ceria_for(s, 1, note_parts, &part, NULL);
    ceria_close(s);
    ck_assert_int_eq(count, 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_stream_of_loops_does_not_starve_a_job);
    tcase_add_test(tests, every_index_runs_once_in_the_same_calls_on_any_workers);
    tcase_add_test(tests, zeros_and_huge_numbers_in_a_range);
    tcase_add_test(tests, sleeping_workers_all_join_a_range_or_a_loop);
    tcase_add_test(tests, a_loop_uses_all_workers_however_few_its_indices);
    tcase_add_test(tests, the_parts_of_a_range_return_to_the_worker_that_had_them);
    tcase_add_loop_test(tests, scratch_memory_is_for_one_call_alone, 1, 4);
    tcase_add_test(tests, sums_made_call_by_call_are_the_same_bits_on_any_workers);
    tcase_add_test(tests, a_loop_has_the_same_parts_every_time);
    tcase_add_loop_test(tests, loops_nest_and_pass_a_job_that_is_stuck, 2, 5);
}
