/* Jobs for "any" device. The choices are tested on made-up times, and real runs only for their results. */
#include "devices/perf_model.h"
#include "kernels.h"

#include <math.h>
#include <stdlib.h>

enum { FIRST = CERIA__ON_DEVICE, SECOND, TARGETS, INDICES = 1000 };

/* Nanoseconds for a whole job. */
typedef struct world {
    double work[TARGETS];
    double move; /* the data, between any two places */
    double start_up;
    bool goes_home; /* after every job */
    bool splits;
    double latency; /* of a wait for a device */
    double ideal;
} world;

static double run_split(const world *w, ceria__task_model *record, const ceria__choice *choice) {
    double time = 0;
    for (unsigned target = 0; target < TARGETS; target++)
        if (choice->shares[target] > 0) {
            const double work = choice->shares[target] * w->work[target];
            ceria__learn_share(record, target, choice->shares[target] * INDICES, work, work);
            time = fmax(time, work);
        }
    ceria__learn(record, CERIA__SPLIT, INDICES, time);
    return time;
}

/* The mean time of a job, leaving out the first `warm_up`. */
static double simulate(const world *w, int warm_up, int jobs) {
    static ceria__perf_model all;
    ceria__task_model record = {0};
    bool is_built[TARGETS] = {true};
    double total = 0, now = 0;
    for (unsigned place = CERIA__ON_CPU; warm_up + jobs > 0; warm_up--) {
        ceria__estimate estimate = {.indices = INDICES, .target_count = TARGETS};
        for (unsigned target = 0; target < TARGETS; target++) {
            estimate.targets[target].is_possible = target != CERIA__SPLIT || w->splits;
            estimate.targets[target].takes_parts = true;
            estimate.targets[target].delay = target == place ? 0 : w->goes_home ? 2 * w->move : w->move;
            estimate.targets[target].start_up = target >= FIRST ? w->start_up : 0;
        }
        ceria__choice choice;
        ceria__choose(&all, &record, &estimate, &choice);
        const unsigned target = choice.target;
        double time = target == CERIA__SPLIT ? run_split(w, &record, &choice)
                                             : w->work[target] + (is_built[target] ? 0 : w->start_up);
        if (target != CERIA__SPLIT) {
            time += choice.is_timed && target >= FIRST ? w->latency : 0;
            const double end = now + estimate.targets[target].delay + time;
            if (choice.is_timed)
                ceria__learn(&record, target, INDICES,
                             ceria__end_streak(&record, target, INDICES, time, end));
            time += estimate.targets[target].delay;
            is_built[target] = true;
            place = w->goes_home ? CERIA__ON_CPU : target;
        }
        now += time;
        total += warm_up <= 0 ? time : 0;
    }
    return total / jobs;
}

static const world worlds[] = {
    {{1e4, 0, 5e4, 1e6}, .ideal = 1e4},
    {{1e5, 0, 1e5, 1e4}, .start_up = 1e6, .ideal = 1e4},
    {{1e5, 0, 2e4, 3e4}, .move = 1e6, .ideal = 2e4},                    /* no one job repays the move */
    {{1e5, 0, 2e4, 3e4}, .move = 1e5, .goes_home = true, .ideal = 1e5}, /* copies eat the gain */
    {{1e5, 0, 2e5, 1.5e5}, .move = 5e5, .ideal = 1e5},                  /* a trial must not strand the data */
    {{3e4, 0, 1e4, 1e5}, .move = 1e5, .latency = 6e4, .ideal = 1e4},
    {{1e9, 0, 2e7, 6e7}, .splits = true, .ideal = 1.5e7},
    {{3e7, 0, 3e7, 3e10}, .splits = true, .ideal = 1.5e7},
};

START_TEST(after_a_warm_up_jobs_take_the_best_target) {
    ck_assert_double_le(simulate(&worlds[_i], 1000, 10000), 1.05 * worlds[_i].ideal);
}
END_TEST

START_TEST(trials_soon_stop_when_the_data_keeps_going_home) {
    ck_assert_double_le(simulate(&(world){{7e7, 0, 5e6, 5e6}, .move = 9e7, .goes_home = true}, 10, 100),
                        1.01 * 7e7);
}
END_TEST

START_TEST(a_short_run_does_not_pay_for_starting_a_device) {
    ck_assert_double_eq(simulate(&(world){{1e6, 0, 1e3, 1e3}, .start_up = 1e8}, 0, 90), 1e6);
}
END_TEST

START_TEST(a_slow_device_first_gets_a_small_share) {
    ck_assert_double_le(simulate(&(world){{1e9, 0, 1e11, 1e11}, .splits = true}, 0, 100), 1.5e9);
}
END_TEST

/* The stencil, but slow enough on the CPU to be split. */
static ceria_status run_slowly(const ceria_call *call) {
    sleep_ms(2e-4 * (double)((call->end[0] - call->begin[0]) * (call->end[1] - call->begin[1])));
    return stencil.run(call);
}

enum { WIDTH = 128, HEIGHT = 200, WORDS = WIDTH * HEIGHT, ROUNDS = 24 };

static atomic_int parts;

static ceria_status run_and_count_parts(const ceria_call *call) {
    parts += call->end[1] - call->begin[1] < HEIGHT;
    return stencil.run(call);
}

static const struct {
    mock_traits traits[2];
    int broken_call;
} device_sets[] = {
    {{{.is_lazy = true, .per_index = 60}, {.is_lazy = true, .per_index = 150}}, -1},
    {{{.is_lazy = true, .shares = true, .per_index = 60}, {.is_lazy = true, .shares = true, .per_index = 90}},
     -1},
    {{{.is_lazy = true, .per_index = 60}, {.is_lazy = true, .memory_bytes = 20000, .per_index = 90}}, -1},
    {{{0}}, MOCK_LAUNCH},
    {{{0}}, MOCK_ALLOCATE},
    {{{0}}, MOCK_UPLOAD},
    {{{0}}, MOCK_OPEN},
};

START_TEST(a_split_stencil_equals_a_sequential_run_even_if_devices_refuse) {
    memcpy(mock.traits, device_sets[_i].traits, sizeof mock.traits);
    mock.own_body = run_and_count_parts;
    if (device_sets[_i].broken_call >= 0)
        mock.fails[device_sets[_i].broken_call] = true;
    ceria_task special = stencil;
    special.name = "special";
    special.run = run_slowly;
    uint32_t *const words = random_words(WORDS, 1), *const expected[] = {random_words(WORDS, 1),
                                                                         random_words(WORDS, 2)};
    ceria_scheduler *const s =
        open_with((ceria_options){.workers = 2, .device = "any", .backends = mock_backends});
    const ceria_view views[] = {ceria_wrap(s, words, WORDS * sizeof *words),
                                ceria_alloc(s, WORDS * sizeof *words)};
    for (size_t round = 0; round < ROUNDS; round++) {
        spawn_kernel(s, &special, views[round % 2], views[1 - round % 2], WIDTH, HEIGHT, NULL);
        run_kernel(&stencil, expected[round % 2], expected[1 - round % 2], WIDTH, HEIGHT);
    }
    finish(s);
    assert_words_equal(words, expected[0], WORDS);
    ck_assert(device_sets[_i].broken_call < 0 ? parts > 0 && mock.indices[0] && mock.indices[1]
                                              : mock.calls[device_sets[_i].broken_call] > 0);
    ceria_close(s);
    free(words);
    free(expected[0]);
    free(expected[1]);
}
END_TEST

static void note_first_word(ceria_handle job, const ceria_error *outcome, void *data) {
    (void)job;
    uint32_t *const words = data;
    words[WORDS] = outcome->status == CERIA_OK ? words[0] : 0;
}

START_TEST(graphs_and_callbacks_see_the_results_wherever_jobs_ran) {
    mock.traits[0] = mock.traits[1] = (mock_traits){.is_lazy = true};
    mock.own_body = stencil.run;
    ceria_task special = stencil;
    special.name = "special";
    special.run = run_slowly;
    uint32_t *const words = random_words(WORDS + 1, 1), *const expected = random_words((size_t)2 * WORDS, 1);
    ceria_scheduler *const s =
        open_with((ceria_options){.workers = 2, .device = "any", .backends = mock_backends});
    const ceria_view a = ceria_wrap(s, words, WORDS * sizeof *words),
                     b = ceria_alloc(s, WORDS * sizeof *words);
    ceria_record(s, NULL);
    spawn_kernel(s, &special, a, b, WIDTH, HEIGHT, NULL);
    spawn_kernel(s, &special, b, a, WIDTH, HEIGHT, NULL);
    ceria_replay(s, ceria_end_recording(s, NULL), &(ceria_replay_options){.rounds = ROUNDS});
    spawn_kernel(s, &special, a, b, WIDTH, HEIGHT, NULL);
    ceria_spawn(s, &(ceria_job){.task = &special,
                                .in = {b},
                                .out = {a},
                                .params = &SALT,
                                .range = {WIDTH, HEIGHT},
                                .done = note_first_word,
                                .done_data = words});
    finish(s);
    for (int round = 0; round <= ROUNDS; round++) {
        run_kernel(&stencil, expected, expected + WORDS, WIDTH, HEIGHT);
        run_kernel(&stencil, expected + WORDS, expected, WIDTH, HEIGHT);
    }
    assert_words_equal(words, expected, WORDS);
    ck_assert(words[WORDS] == expected[0] && mock.calls[MOCK_LAUNCH] > 0);
    ceria_close(s);
    free(words);
    free(expected);
}
END_TEST

static ceria_status run_until_cancelled(const ceria_call *call) {
    for (parts++; !ceria_is_cancelled(call);)
        sleep_ms(1);
    return CERIA_CANCELLED;
}

START_TEST(a_body_that_is_being_timed_sees_its_cancellation) {
    ceria_task endless = mix;
    endless.run = run_until_cancelled;
    ceria_scheduler *const s = open_with((ceria_options){.workers = 2, .device = "any"});
    const ceria_view view = ceria_alloc(s, WORDS * sizeof(uint32_t));
    const ceria_handle job = spawn_kernel(s, &endless, view, view, WIDTH, _i ? HEIGHT : 1, NULL);
    await_count(&parts, 1);
    ceria_cancel(s, job);
    ceria_error error;
    assert_fails(ceria_wait(s, job, &error), error, CERIA_CANCELLED, "task \"mix\": cancelled");
    ceria_close(s);
}
END_TEST

static bool takes_nothing(const ceria_task *task) {
    (void)task;
    return false;
}

START_TEST(a_task_with_no_body_for_its_device_goes_elsewhere) {
    ceria_backend picky = mock_backend;
    picky.name = "picky";
    picky.can_run = takes_nothing;
    mock.own_body = fill.run;
    ceria_task device_only = fill;
    device_only.run = NULL;
    ceria_backend other = mock_backend;
    other.bodies = (const ceria_own_body[]){{fill.name, &mock}, {NULL, NULL}};
    ceria_scheduler *const s = open_with((ceria_options){
        .device = "picky", .backends = (const ceria_backend *[]){&picky, _i ? &other : NULL, NULL}});
    uint32_t word = 0;
    ceria_job job = {
        .task = &fill, .out = {ceria_wrap(s, &word, sizeof word)}, .params = &(fill_params){1}, .range = {1}};
    ceria_spawn(s, &job);
    finish(s);
    ck_assert(word == 1 && mock.calls[MOCK_LAUNCH] == 0);
    job.task = &device_only;
    job.params = &(fill_params){2};
    ceria_spawn(s, &job);
    ceria_error error;
    if (_i)
        ck_assert(ceria_wait_all(s, &error) == CERIA_OK && word == 2);
    else
        assert_fails(ceria_wait_all(s, &error), error, CERIA_NOT_FOUND, "no device has a body");
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, after_a_warm_up_jobs_take_the_best_target, worlds);
    tcase_add_test(tests, trials_soon_stop_when_the_data_keeps_going_home);
    tcase_add_test(tests, a_short_run_does_not_pay_for_starting_a_device);
    tcase_add_test(tests, a_slow_device_first_gets_a_small_share);
    add_table_test(tests, a_split_stencil_equals_a_sequential_run_even_if_devices_refuse, device_sets);
    tcase_add_test(tests, graphs_and_callbacks_see_the_results_wherever_jobs_ran);
    tcase_add_loop_test(tests, a_body_that_is_being_timed_sees_its_cancellation, 0, 2);
    tcase_add_loop_test(tests, a_task_with_no_body_for_its_device_goes_elsewhere, 0, 2);
}
