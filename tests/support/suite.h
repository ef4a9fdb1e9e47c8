/* What every test program shares. Check forks each test, so schedulers are opened inside tests only. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <ceria.h>
#include <check.h>

/* Each test program defines this, and main() calls it. */
void add_tests(TCase *tests);

/* Adds a test that runs once for each entry of an array, whose index it sees as `_i`. */
#define add_table_test(tests, test, table)                                                                   \
    tcase_add_loop_test(tests, test, 0, sizeof(table) / sizeof *(table))

/* `call` returns a status and fills `error`, whose message is shown when it fails. */
#define assert_ok(call, error) ck_assert_msg((call) == CERIA_OK, "%s: %s", #call, (error).message)

#endif
