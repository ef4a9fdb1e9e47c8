#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>

/* Only there to end a hang: sanitizers and device compilers are slow on a busy machine. */
enum { TIMEOUT_SECONDS = 300 };

int main(int argc, char **argv) {
    Suite *const suite = suite_create(argc > 0 ? argv[0] : "test");
    TCase *const tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *const runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    printf("%d passed, %d failed\n", run - failed, failed);
    return run > 0 && failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
