/* What CERIA_CHECK=1 finds in kernels. The checks of footprints are with the tests of fusion. */
#include "scheduler/helpers.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* clang-format off */
CERIA_KERNEL(copy, (IN(int, a), OUT(int, b), PARAM(int, from), PARAM(int, to)), {
    b[(long)(y * b_pitch + x) + to] = a[(long)(y * a_pitch + x) + from] + 1;
});
CERIA_KERNEL(halve, (IN(int, a), OUT(int, b), PARAM(int, from), PARAM(int, to)), {
    b[(y >> from) * b_pitch + (x >> to)] = a[y * a_pitch + x];
});
CERIA_KERNEL(stray, (IN(int, a), OUT(int, b, OVERWRITES), PARAM(int, from), PARAM(int, to)), {
    b[x == (size_t)from ? (size_t)to : x] = 0;
});
CERIA_KERNEL(count, (IN(int, a), OUT(int, b, ATOMIC), PARAM(int, from), PARAM(int, to)), {
    ceria_atomic_add_i32(b, 1);
});
CERIA_KERNEL(bump, (IN(int, a), OUT(int, b, IN_PLACE, OWN_ELEMENT)), {
    b[(z * height + y) * b_pitch + x] = a[(z * height + y) * a_pitch + x] + 1;
});
CERIA_KERNEL(flatten, (IN(int, a), OUT(int, b, OWN_ELEMENT)), { b[y * b_pitch + x] += 1; });
/* clang-format on */

enum { WIDTH = 25, HEIGHT = 6, ALL = WIDTH * HEIGHT };

static const struct {
    const ceria_task *task;
    copy_params params;
    size_t range[3];
    bool has_tiles;
    const char *words;
} cases[] = {
    {&copy, {0, 0}, {WIDTH, HEIGHT}, false, NULL},
    {&copy, {0, 0}, {WIDTH - 2, HEIGHT}, true, NULL},
    {&copy, {1, 0}, {ALL}, false, "at byte 600 of \"a\""},
    {&copy, {-1, 0}, {ALL}, false, "at byte -4 of \"a\""},
    {&copy, {0, 1}, {ALL}, false, "at byte 600 of \"b\""},
    {&copy, {0, -1}, {ALL}, false, "at byte -4 of \"b\""},
    {&copy, {100000, 0}, {ALL}, false, "of \"a\""},
    {&copy, {0, 0}, {WIDTH, HEIGHT + 1}, false, "with a range of 25 x 7 x 1"},
    {&copy, {1, 0}, {WIDTH - 2, HEIGHT - 1}, true, "beside a tile"},
    {&copy, {0, 1}, {WIDTH - 2, HEIGHT - 1}, true, "at byte 92 of \"b\""},
    {&halve, {0, 1}, {WIDTH, HEIGHT}, false, "different x both wrote element 0 of row 0 of \"b\""},
    {&halve, {1, 0}, {WIDTH, HEIGHT}, false, "different y"},
    {&halve, {0, 0}, {WIDTH, HEIGHT, 2}, false, "different z"},
    {&stray, {77, 69}, {ALL}, false, "element 19 of row 2"},
    {&count, {0, 0}, {ALL}, false, NULL},
    {&bump, {0, 0}, {WIDTH, 2, 3}, false, NULL},
    {&flatten, {0, 0}, {WIDTH, 2, 3}, false, "different z"},
};

START_TEST(a_faulty_kernel_is_named_before_it_changes_anything) {
    setenv("CERIA_CHECK", "1", 1);
    ceria_scheduler *const s = open_workers(2);
    int a[ALL], b[ALL] = {0};
    for (int i = 0; i < ALL; i++)
        a[i] = i + 1;
    ceria_view views[] = {ceria_wrap(s, a, sizeof a), ceria_wrap(s, b, sizeof b)};
    for (size_t i = 0; i < 2; i++)
        views[i] = ceria_tile(ceria_matrix(views[i], sizeof(int[WIDTH])), 0, 0,
                              sizeof(int) * (WIDTH - 2 * cases[_i].has_tiles), HEIGHT);
    ceria_job job = {cases[_i].task, .in = {views[cases[_i].task == &bump]}, .out = {views[1]},
                     .params = &cases[_i].params};
    memcpy(job.range, cases[_i].range, sizeof job.range);
    for (size_t round = 0; round < 2; round++) { /* a caught fault leaves the thread able to catch the next */
        ceria_spawn(s, &job);
        ceria_error error;
        if (cases[_i].words) {
            assert_fails(ceria_wait_all(s, &error), error, CERIA_FAILED, cases[_i].words);
            ck_assert_ptr_nonnull(strstr(error.message, job.task->name));
            ck_assert_mem_eq(b, (int[ALL]){0}, sizeof b);
        }
        finish(s);
    }
    if (!cases[_i].words)
        ck_assert_int_eq(b[0], job.task == &count ? 2 * ALL : 2);
    ceria_close(s);
}
END_TEST

START_TEST(the_programs_handler_of_faults_is_put_back) {
    struct sigaction before, after;
    sigaction(SIGSEGV, NULL, &before);
    setenv("CERIA_CHECK", "1", 1);
    ceria_scheduler *const s = open_workers(1);
    ceria_spawn(s, &(ceria_job){&copy, .in = {ceria_alloc(s, 4)}, .out = {ceria_alloc(s, 4)},
                                .params = &(copy_params){0}, .range = {2}});
    ck_assert_int_eq(ceria_wait_all(s, NULL), CERIA_FAILED);
    sigaction(SIGSEGV, NULL, &after);
    ck_assert(before.sa_handler == after.sa_handler);
    ceria_close(s);
}
END_TEST

START_TEST(a_kernel_that_never_had_a_range_is_named) {
    setenv("CERIA_CHECK", _i ? "1" : "0", 1);
    ceria_scheduler *const s = open_workers(1);
    ceria_job job = {&copy, .in = {ceria_alloc(s, 4)}, .out = {ceria_alloc(s, 4)},
                     .params = &(copy_params){0}};
    ceria_spawn(s, &job);
    job.task = &halve;
    ceria_spawn(s, &job);
    job.range[0] = 1;
    ceria_spawn(s, &job);
    ceria_spawn(s, &(ceria_job){&bump, .in = {job.in[0]}, .out = {ceria_alloc(s, 0)}});
    finish(s);

    FILE *const log = tmpfile();
    const int saved = dup(STDERR_FILENO);
    ck_assert(log && saved >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0);
    ceria_close(s);
    dup2(saved, STDERR_FILENO);
    char text[500] = "";
    ck_assert(pread(fileno(log), text, sizeof text - 1, 0) >= 0);
    fclose(log);
    ck_assert_int_eq(strstr(text, "task \"copy\" had an empty range") != NULL, _i);
    ck_assert(!strstr(text, "halve") && !strstr(text, "bump"));
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_faulty_kernel_is_named_before_it_changes_anything, cases);
    tcase_add_test(tests, the_programs_handler_of_faults_is_put_back);
    tcase_add_loop_test(tests, a_kernel_that_never_had_a_range_is_named, 0, 2);
}
