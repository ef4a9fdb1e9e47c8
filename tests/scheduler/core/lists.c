/* Arguments that take any number of views. */
#include "scheduler/helpers.h"
#include "scheduler/mock_device.h"

#include <ceria/library.h>
#include <stdlib.h>

static ceria_status want_words(const ceria_call *call) {
    for (size_t i = 0; i < call->in_count; i++)
        if (call->in[i].row_bytes > 4)
            return ceria_set_error(call->error, CERIA_INVALID, "input %zu is too long", i);
    return CERIA_OK;
}

/* Each view has another weight, so that their order matters. */
CERIA_TASK(weigh, (IN(uint32_t, start), OUT(uint32_t, sum), IN_LIST(uint32_t, parts), CHECK(want_words)), {
    *sum = *start;
    for (size_t i = 0; i < parts_count; i++)
        *sum += parts[i].row_bytes ? (uint32_t)(i + 1) * parts[i].data[0] : 0;
    return CERIA_OK;
});

CERIA_TASK(scatter, (IN(uint32_t, start), OUT_LIST(uint32_t, parts, OVERWRITES)), {
    for (size_t i = 0; i < parts_count; i++)
        parts[i].data[0] = *start + (uint32_t)i;
    return CERIA_OK;
});

CERIA_TASK(delegate, (OUT_LIST(uint32_t, parts)), {
    for (size_t i = 0; i < parts_count; i += 97)
        ceria_spawn(call->scheduler, &(ceria_job){&increase, .out = {ceria_output_view(call, i)},
                                                  .params = &(increase_params){5}, .range = {1}});
    return CERIA_OK;
});

static ceria_view word_of(ceria_view words, size_t index) {
    return ceria_slice(words, index * 4, 4);
}

static ceria_status spawn_at_once(void *job, ceria_error *error) {
    return ceria_try_spawn(ceria_scheduler_of(((const ceria_job *)job)->in[0]), job, NULL, error);
}

START_TEST(a_thousand_views_are_scattered_and_gathered) {
    enum { PLAIN, CHECKED, TRACED, WITH_DEVICE, REPLAYED, IMMEDIATE, VIEWS = 1000 };
    setenv("CERIA_CHECK", _i == CHECKED ? "1" : "0", 1);
    ceria_scheduler *const s = open_with((ceria_options){.workers = 3,
                                                         .backends = mock_backends,
                                                         .device = _i == WITH_DEVICE ? "mock" : NULL,
                                                         .dot = _i == TRACED ? "/dev/null" : NULL});
    unsetenv("CERIA_CHECK");
    uint32_t start = 7, other_start = 1000, sum = 0, expected = _i == REPLAYED ? other_start : start;
    const ceria_view first = ceria_wrap(s, &start, 4), result = ceria_wrap(s, &sum, 4);
    static ceria_view views[VIEWS + 1];
    for (size_t i = 0; i <= VIEWS; i++)
        views[i] = ceria_alloc(s, i < VIEWS ? 4 : 0);
    for (uint32_t i = 0, base = expected; i < VIEWS; i++)
        expected += (i + 1) * (base + i + (i % 97 ? 0 : 5) + (i % 3 ? 0 : 2));
    if (_i == REPLAYED)
        ck_assert_int_eq(ceria_record(s, NULL), CERIA_OK);
    ceria_spawn(s, &(ceria_job){&scatter, .in = {first}, .out = {ceria_list(views, VIEWS)}});
    ceria_spawn(s, &(ceria_job){&delegate, .out = {ceria_list(views, VIEWS)}});
    for (size_t i = 0; i < VIEWS; i += 3)
        ceria_spawn(
            s, &(ceria_job){&increase, .out = {views[i]}, .params = &(increase_params){2}, .range = {1}});
    ceria_job job = {&weigh, .in = {first, ceria_list(views, VIEWS + 1)}, .out = {result}};
    ceria_error error;
    if (_i == IMMEDIATE) {
        finish(s);
        assert_ok(ceria_run_immediately(s, CERIA_SMALL_JOBS, spawn_at_once, &job, &error), error);
    } else {
        ceria_spawn(s, &job);
    }
    if (_i == REPLAYED)
        ceria_replay(s, ceria_end_recording(s, NULL),
                     &(ceria_replay_options){.swaps = &(ceria_swap){first, ceria_wrap(s, &other_start, 4)},
                                             .swap_count = 1,
                                             .rounds = 3});
    for (size_t i = 0; i <= VIEWS; i++)
        ceria_free(s, views[i]);
    finish(s);
    ck_assert_uint_eq(sum, expected);
    ceria_close(s);
}
END_TEST

START_TEST(the_longest_list_works_and_the_shortest) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view words = ceria_alloc(s, (CERIA_MAX_LIST + 2) * sizeof(uint32_t));
    const ceria_view start = word_of(words, CERIA_MAX_LIST), sum = word_of(words, CERIA_MAX_LIST + 1);
    static ceria_view views[CERIA_MAX_LIST];
    uint32_t expected = 0;
    for (uint32_t i = 0; i < CERIA_MAX_LIST; i++) {
        views[i] = word_of(words, CERIA_MAX_LIST - 1 - i);
        expected += (i + 1) * i;
    }
    ceria_spawn(s, &(ceria_job){&scatter, .in = {start}, .out = {ceria_list(views, CERIA_MAX_LIST)}});
    ceria_spawn(s, &(ceria_job){&weigh, .in = {start, ceria_list(views, CERIA_MAX_LIST)}, .out = {sum}});
    ceria_spawn(s, &(ceria_job){&delegate, .out = {ceria_list(NULL, 0)}});
    ceria_spawn(s, &(ceria_job){&weigh, .in = {sum, ceria_list(NULL, 0)}, .out = {start}});
    ck_assert_uint_eq(*(const uint32_t *)ceria_acquire(s, start, NULL), expected);
    ceria_close(s);
}
END_TEST

START_TEST(poison_in_any_view_skips_the_job) {
    ceria_scheduler *const s = open_workers(2);
    const ceria_view words = ceria_alloc(s, 200);
    ceria_view views[40];
    for (size_t i = 0; i < COUNT(views); i++)
        views[i] = word_of(words, i);
    ceria_spawn(s, &(ceria_job){&poison, .out = {views[39]}});
    const ceria_handle all = ceria_spawn(
        s, &(ceria_job){&weigh, .in = {views[0], ceria_list(views, 40)}, .out = {word_of(words, 40)}});
    const ceria_handle most = ceria_spawn(
        s, &(ceria_job){&weigh, .in = {views[0], ceria_list(views, 39)}, .out = {word_of(words, 41)}});
    ck_assert_int_eq(ceria_wait(s, all, NULL), CERIA_SKIPPED);
    ck_assert_int_eq(ceria_wait(s, most, NULL), CERIA_OK);
    ceria_close(s);
}
END_TEST

START_TEST(mistakes_are_named) {
    ceria_scheduler *const s = open_workers(1);
    const ceria_view words = ceria_alloc(s, 400), start = word_of(words, 98), sum = word_of(words, 99);
    ceria_view views[40], twice[40], missing[40], wide[40];
    for (size_t i = 0; i < COUNT(views); i++)
        views[i] = twice[i] = missing[i] = wide[i] = word_of(words, i);
    twice[31] = ceria_slice(words, 20, 8);
    missing[17] = (ceria_view){0};
    wide[12] = ceria_slice(words, 0, 8);
    const struct {
        ceria_job job;
        const char *words;
    } cases[] = {
        {{&weigh, .in = {start, views[0]}, .out = {sum}}, "\"parts\" must be a ceria_list"},
        {{&weigh, .in = {ceria_list(views, 1), ceria_list(views, 1)}, .out = {sum}},
         "\"start\" takes one view"},
        {{&weigh, .in = {start, ceria_list(NULL, 1)}, .out = {sum}}, "NULL"},
        {{&weigh, .in = {start, ceria_list(views, CERIA_MAX_LIST + 1)}, .out = {sum}}, "at most 65000"},
        {{&weigh, .in = {start, ceria_list(missing, 40)}, .out = {sum}},
         "\"parts\" has no buffer, in view 17 of the list"},
        {{&weigh, .in = {start, ceria_list(views, 40)}, .out = {views[33]}}, "\"sum\" overlaps \"parts\""},
        {{&weigh, .in = {start, ceria_list(wide, 40)}, .out = {sum}}, "input 13 is too long"},
        {{&scatter, .in = {start}, .out = {ceria_list(twice, 40)}}, "\"parts\" overlaps \"parts\""},
        {{&scatter, .in = {views[9]}, .out = {ceria_list(views, 40)}}, "\"parts\" overlaps \"start\""},
    };
    ceria_error error;
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_fails(ceria_try_spawn(s, &cases[i].job, NULL, &error), error, CERIA_INVALID, cases[i].words);
    ck_assert_ptr_null(ceria_acquire(s, ceria_list(views, 3), &error));
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_thousand_views_are_scattered_and_gathered, 0, 6);
    tcase_add_test(tests, the_longest_list_works_and_the_shortest);
    tcase_add_test(tests, poison_in_any_view_skips_the_job);
    tcase_add_test(tests, mistakes_are_named);
}
