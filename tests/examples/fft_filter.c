/* examples/fft, on a picture whose result is known in closed form and on a photograph. */
#include "support/shell.h"

#include <stdio.h>
#include <string.h>

static void assert_both_filters_agree(const char *input) {
    double classic = 0, tuned = 0;
    int difference = -1;
    const shell_result result = assert_shell("fft-filter %s out.pgm", input);
    ck_assert_int_eq(sscanf(result.out,
                            "six classic tasks: %lf ms tuned plan: %lf ms "
                            "largest difference between their pixels: %d",
                            &classic, &tuned, &difference),
                     3);
    ck_assert(classic > 0 && tuned > 0 && difference <= 1);
}

/* Stripes of 140 and 60 are a level of 100, which the high-pass removes, and a wave of 40, which it keeps. */
START_TEST(fine_stripes_keep_their_amplitude_and_lose_their_level) {
    assert_shell("{ printf 'P5\\n# a comment\\n64 64\\n255\\n'; yes '\214<' | tr -d '\\n' | head -c 4096; } "
                 "2>/dev/null >in.pgm");
    assert_both_filters_agree("in.pgm");
    assert_shell("{ printf 'P5\\n64 64\\n255\\n'; head -c 4096 /dev/zero | tr '\\0' '('; } | cmp - out.pgm");
}

START_TEST(both_filters_agree_on_a_photograph) {
    assert_both_filters_agree("\"$SOURCE/examples/fft/pictures/camera.pgm\"");
}

START_TEST(a_picture_that_the_classic_tasks_cannot_filter_is_refused) {
    assert_exit(shell("fft-filter \"$SOURCE/examples/fft/pictures/chelsea.pgm\" out.pgm"), 1, "power of two");
    assert_exit(shell("echo P5 4 4 255 short >in.pgm; fft-filter in.pgm out.pgm"), 1, "in.pgm: not a");
    assert_exit(shell("fft-filter missing.pgm out.pgm"), 1, "missing.pgm: No such file");
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_test(tests, fine_stripes_keep_their_amplitude_and_lose_their_level);
    tcase_add_test(tests, both_filters_agree_on_a_photograph);
    tcase_add_test(tests, a_picture_that_the_classic_tasks_cannot_filter_is_refused);
}
