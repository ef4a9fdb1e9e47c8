/* n writers of slices, n readers of the whole, and n writers again. */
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
        size_t edges = 0;
        for (size_t i = 0; i < graph->node_count; i++)
            edges += graph->blockers[i];
        ck_assert_uint_lt(edges, 100ULL * N);
        ceria_replay(s, graph, NULL);
    }
    finish(s);
    for (size_t i = 0; i < N; i++)
        ck_assert(sums[i] == N && words[i] == 3);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, wide_fans_keep_their_order_with_few_edges, 0, 2);
}
