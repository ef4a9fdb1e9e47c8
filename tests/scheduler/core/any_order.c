/* Outputs with ANY_ORDER. */
#include "scheduler/helpers.h"
#include "support/random.h"

/* Runs an action, and counts in its output. */
CERIA_TASK(visit, (IN(uint32_t, cue), OUT(uint32_t, count, ANY_ORDER), PARAM(act_params, first)), {
    ++*count;
    return first.function(call, first.data);
});
CERIA_TASK(hold, (OUT(uint32_t, cue), PARAM(barrier *, gate)), { return stand_at_barrier(call, gate); });

static ceria_view word_of(ceria_view words, size_t index) {
    return ceria_slice(words, index * 4, 4);
}

static ceria_handle spawn_visit(ceria_scheduler *s, ceria_view cue, ceria_view count, action *first,
                                void *data) {
    return ceria_spawn(
        s, &(ceria_job){&visit, .in = {cue}, .out = {count}, .params = &(visit_params){{first, data}}});
}

START_TEST(updates_overtake_each_other_but_no_other_user) {
    enum { SERIES = 20, LATE_CUE = 0, CUE, COUNTER, FIRST_COPY, SECOND_COPY };
    uint32_t words[5] = {0};
    ceria_scheduler *const s = open_workers(3);
    const ceria_view all = ceria_wrap(s, words, sizeof words), counter = word_of(all, COUNTER);
    barrier gate = {0};
    atomic_int count = 0;
    if (_i)
        ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
    ceria_spawn(s, &(ceria_job){&hold, .out = {word_of(all, LATE_CUE)}, .params = &(hold_params){&gate}});
    ceria_spawn(s, &(ceria_job){&fill, .out = {counter}, .params = &(fill_params){100}, .range = {1}});
    for (size_t series = 0; series < 3; series++) {
        for (size_t i = 0; i < SERIES; i++)
            spawn_visit(s, word_of(all, i % 7 ? CUE : LATE_CUE), counter, count_up, &count);
        if (series < 2)
            ceria_spawn(s, &(ceria_job){&add, .in = {counter}, .out = {word_of(all, FIRST_COPY + series)},
                                        .params = &(add_params){0}, .range = {1}});
    }
    if (_i)
        ceria_replay(s, ceria_end_recording(s, NULL), &(ceria_replay_options){.rounds = 50});
    await_count(&count, SERIES - 3);
    sleep_ms(5);
    ck_assert_int_eq(count, SERIES - 3);
    gate.is_open = 1;
    finish(s);
    ck_assert(words[FIRST_COPY] == 100 + SERIES && words[SECOND_COPY] == 100 + 2 * SERIES &&
              words[COUNTER] == 100 + 3 * SERIES);
    ceria_close(s);
}
END_TEST

typedef struct {
    atomic_int users;
    int visits;
} block;

CERIA_TASK(meet, (OUT_LIST(block, blocks, ANY_ORDER), ACCUMULATE(int, meetings, add)), { return CERIA_OK; });
CERIA_TASK(gather,
           (ACCUMULATE(int, meetings, add), OUT_LIST(block, blocks, ANY_ORDER), PARAM(unsigned, turns)), {
               int others = 0;
               for (size_t i = 0; i < blocks_count; i++)
                   others += blocks[i].data->users++;
               for (volatile unsigned turn = 0; turn < turns; turn++)
                   continue;
               for (size_t i = 0; i < blocks_count; i++) {
                   blocks[i].data->visits++;
                   blocks[i].data->users--;
               }
               ++*meetings;
               return others ? ceria_set_error(call->error, CERIA_FAILED, "two jobs had one block")
                             : CERIA_OK;
           });

/* The many blocks are more than the scheduler keeps locks for. */
START_TEST(jobs_that_share_a_view_never_overlap) {
    enum { JOBS = 1500, MANY = 2000 };
    static block blocks[MANY];
    static int expected[MANY];
    const size_t count = _i ? MANY : 6;
    int meetings = 0;
    memset(blocks, 0, sizeof blocks);
    memset(expected, 0, sizeof expected);
    ceria_scheduler *const s = open_workers(6);
    const ceria_view all = ceria_wrap(s, blocks, sizeof blocks),
                     total = ceria_wrap(s, &meetings, sizeof meetings);
    uint64_t state = 1;
    for (size_t job = 0; job < JOBS; job++) {
        ceria_view views[3];
        const size_t first = random_below(&state, count), taken = 1 + random_below(&state, 3);
        for (size_t i = 0; i < taken; i++) {
            views[i] = ceria_slice(all, (first + 2 * i) % count * sizeof(block), sizeof(block));
            expected[(first + 2 * i) % count]++;
        }
        ceria_spawn(s, &(ceria_job){&gather, .out = {total, ceria_list(views, taken)},
                                    .params = &(gather_params){(unsigned)random_below(&state, 20000)},
                                    .priority = job % 100 == 0});
    }
    finish(s);
    for (size_t i = 0; i < count; i++)
        ck_assert_int_eq(blocks[i].visits, expected[i]);
    ck_assert_int_eq(meetings, JOBS);
    ceria_error error;
    assert_fails(ceria_try_spawn(s, &(ceria_job){&meet, .out = {ceria_list(&all, 1), total}}, NULL, &error),
                 error, CERIA_INVALID, "must be its last output");
    ceria_close(s);
}
END_TEST

START_TEST(a_failed_update_skips_those_that_have_not_run) {
    ceria_scheduler *const s = open_workers(3);
    const ceria_view all = ceria_alloc(s, 12), counter = word_of(all, 2);
    barrier gate = {0};
    atomic_int count = 0, failures = 0;
    ceria_spawn(s, &(ceria_job){&hold, .out = {word_of(all, 0)}, .params = &(hold_params){&gate}});
    const ceria_handle overtaken = spawn_visit(s, word_of(all, 0), counter, count_up, &count);
    const ceria_handle bad = spawn_visit(s, word_of(all, _i ? 0 : 1), counter, fail_on_purpose, &failures);
    const ceria_handle later = spawn_visit(s, word_of(all, 0), ceria_slice(all, 4, 8), count_up, &count);
    if (_i)
        ck_assert(ceria_cancel(s, bad));
    else
        ck_assert_int_eq(watch(s, bad, NULL), CERIA_FAILED);
    gate.is_open = 1;
    ck_assert_int_eq(ceria_wait(s, bad, NULL), _i ? CERIA_CANCELLED : CERIA_FAILED);
    ck_assert_int_eq(ceria_wait(s, later, NULL), CERIA_SKIPPED);
    ck_assert(_i || ceria_wait(s, overtaken, NULL) == CERIA_SKIPPED);
    ceria_close(s);
}
END_TEST

CERIA_TASK(contradict, (OUT(int, out, ANY_ORDER, OVERWRITES)), { return CERIA_OK; });
CERIA_TASK(misplace, (IN(int, in, ANY_ORDER)), { return CERIA_OK; });

START_TEST(the_flag_is_refused_where_it_has_no_meaning) {
    ceria_scheduler *const s = open_workers(1);
    const ceria_view view = ceria_alloc(s, 4);
    ceria_error error;
    assert_fails(ceria_try_spawn(s, &(ceria_job){&contradict, .out = {view}}, NULL, &error), error,
                 CERIA_INVALID, "ANY_ORDER");
    assert_fails(ceria_try_spawn(s, &(ceria_job){&misplace, .in = {view}}, NULL, &error), error,
                 CERIA_INVALID, "ANY_ORDER");
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, updates_overtake_each_other_but_no_other_user, 0, 2);
    tcase_add_loop_test(tests, jobs_that_share_a_view_never_overlap, 0, 2);
    tcase_add_loop_test(tests, a_failed_update_skips_those_that_have_not_run, 0, 2);
    tcase_add_test(tests, the_flag_is_refused_where_it_has_no_meaning);
}
