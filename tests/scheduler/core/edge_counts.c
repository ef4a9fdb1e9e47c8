/* Jobs that follow many others, and so go through join nodes. */
#include "graphs/graph.h"
#include "scheduler/helpers.h"

enum { N = 1000 };

CERIA_TASK(sum_up, (IN(uint32_t, words), OUT(uint32_t, sum)), {
    *sum = 0;
    for (size_t i = 0; i < N; i++)
        *sum += words[i];
    return CERIA_OK;
});

static ceria_view word_of(ceria_view words, size_t index) {
    return ceria_slice(words, index * sizeof(uint32_t), sizeof(uint32_t));
}

static size_t edges_of(const ceria_graph *graph) {
    size_t edges = 0;
    for (size_t i = 0; i < graph->node_count + graph->scope.join_count; i++)
        edges += ceria__successor_count(ceria__node_at(graph, i));
    return edges;
}

/* Later jobs have higher priorities, so only their edges hold them back. */
static void spawn_wide_fans(ceria_scheduler *s, ceria_view words, ceria_view sums) {
    for (int phase = 0; phase < 3; phase++)
        for (size_t i = 0; i < N; i++) {
            ceria_job job = {&fill, .out = {word_of(words, i)}, .params = &(fill_params){phase + 1},
                             .range = {1}};
            if (phase == 1)
                job = (ceria_job){&sum_up, .in = {words}, .out = {word_of(sums, i)}};
            job.priority = 2 * phase + (i > N / 2);
            ceria_spawn(s, &job);
        }
}

START_TEST(wide_fans_keep_their_order_with_few_edges) {
    static uint32_t words[N], sums[N];
    ceria_error error;
    ceria_scheduler *const s = open_workers(2);
    const ceria_view word_view = ceria_wrap(s, words, sizeof words),
                     sum_view = ceria_wrap(s, sums, sizeof sums);
    if (_i)
        assert_ok(ceria_record(s, &error), error);
    spawn_wide_fans(s, word_view, sum_view);
    if (_i) {
        ceria_graph *const graph = ceria_end_recording(s, &error);
        ck_assert_uint_lt(edges_of(graph), 8ULL * N);
        ceria_replay(s, graph, NULL);
    }
    finish(s);
    for (size_t i = 0; i < N; i++)
        ck_assert(sums[i] == N && words[i] == 3);
    ceria_close(s);
}
END_TEST

enum { SIDE = 24, PASSES = 40 };

/* Mixes a line of `from` into a line of `to`, so that any wrong order changes the result. */
static void mix_line(const uint32_t *from, size_t from_step, uint32_t *to, size_t to_step, size_t turns) {
    uint32_t hash = 1;
    for (size_t i = 0; i < turns * SIDE; i++)
        hash = hash * 2654435761U + from[i % SIDE * from_step];
    for (size_t i = 0; i < SIDE; i++)
        to[i * to_step] = hash = hash * 31 + to[i * to_step];
}

CERIA_TASK(mix, (IN(uint32_t, column), OUT(uint32_t, row), PARAM(size_t, turns)), {
    mix_line(column, column_pitch, row, 1, turns);
    return CERIA_OK;
});

/* Each pass turns the columns of one matrix into the rows of the other. */
static void spawn_passes(ceria_scheduler *s, ceria_view both, size_t turns) {
    for (size_t pass = 0; pass < PASSES; pass++)
        for (size_t i = 0; i < SIDE; i++) {
            const ceria_view column = ceria_tile(both, i * sizeof(uint32_t), pass % 2 * SIDE,
                                                 sizeof(uint32_t), SIDE),
                             row = ceria_tile(both, 0, (pass + 1) % 2 * SIDE + i, SIDE * sizeof(uint32_t), 1);
            ceria_spawn(s, &(ceria_job){&mix, .in = {column}, .out = {row}, .params = &(mix_params){turns}});
        }
}

CERIA_TASK(mix_as_children, (OUT(uint32_t, words), PARAM(ceria_view, both), PARAM(size_t, turns)), {
    spawn_passes(call->scheduler, both, turns);
    return CERIA_OK;
});

/* Jobs of several lengths are dispatched in different ways: directly, as children, and in a graph. */
START_TEST(columns_and_rows_in_turn_give_the_sequential_result) {
    enum { ROUNDS = 6 };
    static uint32_t words[2][SIDE][SIDE], expected[2][SIDE][SIDE];
    const size_t way = (size_t)_i % 3, turns = (size_t[]){1, 12, 150}[_i / 3];
    ceria_scheduler *const s = open_workers(2 + (unsigned)_i % 2);
    const ceria_view both = ceria_matrix(ceria_wrap(s, words, sizeof words), sizeof words[0][0]);
    ceria_graph *graph = NULL;
    if (way == 2) {
        ceria_error error;
        assert_ok(ceria_record(s, &error), error);
        spawn_passes(s, both, turns);
        ck_assert_ptr_nonnull(graph = ceria_end_recording(s, &error));
        ck_assert_uint_lt(edges_of(graph), 12ULL * PASSES * SIDE);
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        if (graph)
            ceria_replay(s, graph, NULL);
        else if (way)
            ceria_spawn(s, &(ceria_job){&mix_as_children, .out = {both},
                                        .params = &(mix_as_children_params){both, turns}});
        else
            spawn_passes(s, both, turns);
    }
    finish(s);
    for (size_t pass = 0; pass < (size_t)ROUNDS * PASSES; pass++)
        for (size_t i = 0; i < SIDE; i++)
            mix_line((const uint32_t *)expected[pass % 2] + i, SIDE, expected[(pass + 1) % 2][i], 1, turns);
    ck_assert_mem_eq(words, expected, sizeof words);
    ceria_close(s);
}
END_TEST

/* While another failure is unreported, every job must look for poison in its views. */
START_TEST(poison_that_was_reported_is_not_searched_for_ever) {
    ceria_scheduler *const s = open_workers(1);
    const ceria_view words = ceria_alloc(s, N * sizeof(uint32_t));
    ceria_spawn(s, &(ceria_job){&poison, .out = {ceria_alloc(s, sizeof(uint32_t))}});
    ceria_handle last = ceria_spawn(s, &(ceria_job){&poison, .out = {words}});
    for (size_t i = 0; i < N; i++)
        last = ceria_spawn(s, &(ceria_job){&increase, .out = {word_of(words, i)},
                                           .params = &(increase_params){1}, .range = {1}});
    ck_assert_int_eq(ceria_wait(s, last, NULL), CERIA_SKIPPED);
    for (size_t i = 0; i < N / 10; i++)
        last = ceria_spawn(
            s, &(ceria_job){&increase, .out = {words}, .params = &(increase_params){1}, .range = {N}});
    ck_assert_int_eq(ceria_wait(s, last, NULL), CERIA_OK);
    ck_assert_uint_eq(s->root.failures.marks.count, 1);
    ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_FAILED);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, poison_that_was_reported_is_not_searched_for_ever);
    tcase_add_loop_test(tests, wide_fans_keep_their_order_with_few_edges, 0, 2);
    tcase_add_loop_test(tests, columns_and_rows_in_turn_give_the_sequential_result, 0, 9);
}
