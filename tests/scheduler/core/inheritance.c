/* What a body inherits from the thread that spawned it: the floating-point mode, and the signal mask. */
#include "scheduler/helpers.h"

#include <fenv.h>
#include <signal.h>
#include <stdlib.h>

enum { JOBS = 200 };
static const int DIRECTIONS[] = {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD};
static atomic_int wrong_modes, runs;

static volatile float one = 1, three = 3;

typedef struct expectation {
    int direction;
    float third;
} expectation;

static expectation round_to(int direction) {
    fesetround(direction);
    volatile float third = one / three;
    return (expectation){direction, third};
}

static void check_mode(const expectation *expected) {
    wrong_modes += fegetround() != expected->direction || one / three != expected->third;
    if (runs++ % 64 == 0)
        sleep_ms(0.2); /* so that other workers take some */
}

static ceria_status be_checked(const ceria_call *call, void *expected) {
    (void)call;
    check_mode(expected);
    return CERIA_OK;
}

static void check_part(size_t begin, size_t end, void *expected) {
    (void)begin, (void)end;
    check_mode(expected);
}

/* Each job is spawned in another mode than the one before. */
static ceria_status spawn_in_all_modes(const ceria_call *call, void *scheduler) {
    (void)call;
    expectation modes[COUNT(DIRECTIONS)];
    for (size_t i = 0; i < COUNT(modes); i++)
        modes[i] = round_to(DIRECTIONS[i]);
    for (size_t i = 0; i < JOBS; i++) {
        expectation *const mode = &modes[i % COUNT(modes)];
        fesetround(mode->direction);
        ceria_spawn(scheduler, &(ceria_job){ACT(be_checked, mode), .range = {i == 100 ? 50 : 1}});
    }
    fesetround(modes[0].direction);
    ceria_status status = ceria_for(scheduler, JOBS, check_part, &modes[0], NULL);
    status = status ? status : ceria_wait_all(scheduler, NULL);
    check_mode(&modes[0]);
    fesetround(FE_TONEAREST);
    return status;
}

START_TEST(a_body_runs_in_its_spawners_floating_point_mode) {
    static const char *const ways[] = {"", "edges", "order", "schedule"};
    setenv("CERIA_DISPATCH", ways[_i], 1);
    ceria_scheduler *const s = open_workers(3);
    unsetenv("CERIA_DISPATCH");
    ck_assert_int_eq(spawn_in_all_modes(NULL, s), CERIA_OK);
    ceria_spawn(s, &(ceria_job){ACT(spawn_in_all_modes, s)});
    finish(s);

    expectation mode;
    ceria_record(s, NULL);
    for (size_t i = 0; i < JOBS; i++)
        ceria_spawn(s, &(ceria_job){ACT(be_checked, &mode)});
    ceria_graph *const graph = ceria_end_recording(s, NULL);
    for (size_t i = 0; i < 2 * COUNT(DIRECTIONS); i++) {
        mode = round_to(DIRECTIONS[i % COUNT(DIRECTIONS)]);
        const ceria_handle replay = ceria_replay(s, graph, NULL);
        fesetround(FE_TONEAREST);
        ck_assert_int_eq(i % 2 ? watch(s, replay, NULL) : ceria_wait(s, replay, NULL), CERIA_OK);
    }
    ceria_close(s);
    ck_assert_int_eq(wrong_modes, 0);
    ck_assert_int_ge(runs / JOBS, 10);
}
END_TEST

static ceria_status note_signal_mask(const ceria_call *call, void *mask) {
    (void)call;
    pthread_sigmask(SIG_BLOCK, NULL, mask);
    return CERIA_OK;
}

/* A process that the body starts would inherit this mask. */
START_TEST(a_body_has_the_signal_mask_of_the_thread_that_opened_the_scheduler) {
    sigset_t blocked, before, in_body;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    ceria_scheduler *const s = open_workers((unsigned)_i);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    ck_assert_int_eq(watch(s, ceria_spawn(s, &(ceria_job){ACT(note_signal_mask, &in_body)}), NULL), CERIA_OK);
    for (int signal = 1; signal < 32; signal++)
        ck_assert_int_eq(sigismember(&in_body, signal), signal == SIGUSR1);
    ceria_close(s);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_body_runs_in_its_spawners_floating_point_mode, 0, 4);
    tcase_add_loop_test(tests, a_body_has_the_signal_mask_of_the_thread_that_opened_the_scheduler, 1, 3);
}
