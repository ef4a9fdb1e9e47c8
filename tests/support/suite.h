/* What every test program shares. Check forks each test, so schedulers are opened inside tests only. */
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <ceria.h>
#include <check.h>

/* Each test program defines this, and main() calls it. */
void add_tests(TCase *tests);

/* `call` returns a status and fills `error`, whose message is shown when it fails. */
#define assert_ok(call, error) ck_assert_msg((call) == CERIA_OK, "%s: %s", #call, (error).message)

#endif
