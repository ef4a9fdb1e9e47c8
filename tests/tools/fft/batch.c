/* ceria-fft --output-dir. */
#include "support/shell.h"

#include <stdio.h>
#include <string.h>

/* More pictures than there are banks, of more shapes than there are plans, some of which come again. */
static void make_pictures(void) {
    assert_shell("mkdir in");
    for (int i = 0; i < 14; i++) {
        char name[32];
        snprintf(name, sizeof name, "in/%d é.%s", i, i % 4 == 1 ? "ppm" : "pgm");
        FILE *const file = fopen(name, "wb");
        const int side = 4 << i % 3, channels = i % 4 == 1 ? 3 : 1, maxval = i % 5 ? 255 : 200;
        fprintf(file, "P%d %d %d %d\n", channels == 3 ? 6 : 5, side, side, maxval);
        for (int sample = 0; sample < side * side * channels; sample++)
            fputc((sample * sample + i) % maxval, file);
        fclose(file);
    }
}

static const struct {
    const char *options, *format;
} ways[] = {{"--cpu 1", "pnm"},
            {"--cpu 3 --low-pass 0.2 --stretch", ".pgm"},
            {"--cpu 2 --classic", "ppm"},
            {"--cpu 2 --sharpen 1.5,2", "pnm"},
            {"--cpu 2 --notch 0.25,0 --notch 0.1,-0.2", "pnm"},
            {"--cpu 2 --kernel 'in/0 é.pgm'", "npy"}};

START_TEST(each_output_is_what_a_run_of_its_own_gives) {
    make_pictures();
    const char *const options = ways[_i].options, *const format = ways[_i].format;
    assert_shell("ceria-fft %s --output-dir new/out --format %s in/*", options, format);
    assert_shell("for f in in/*; do name=${f#in/}; name=${name%%.*}.%s; "
                 "ceria-fft %s \"$f\" \"$name\" && cmp \"$name\" \"new/out/$name\" || exit; done",
                 format + (*format == '.'), options);
    ck_assert_str_eq(assert_shell("ls -A new/out | wc -l").out, "14\n");
}
END_TEST

START_TEST(bad_files_are_reported_in_order_and_the_others_finished) {
    make_pictures();
    assert_shell(
        "head -c 20 'in/2 é.pgm' >cut.pgm && cp 'in/2 é.pgm' odd.xyz && echo P2 1 2 9 0 0 >thin.pgm && "
        "mkdir -p 'out/3 é.pgm' && printf old >out/cut.pgm");
    const shell_result result =
        shell("ceria-fft --classic --output-dir out/ gone.pgm cut.pgm in/* odd.xyz thin.pgm");
    ck_assert_int_eq(result.status, 1);
    const char *const lines[] = {"gone.pgm: No such",         "cut.pgm: the file is cut off",
                                 "out/3 é.pgm: Is a dir",     "odd.xyz: no output",
                                 "thin.pgm: --classic needs", "5 of 18 files failed"};
    const char *rest = result.err;
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        ck_assert_msg((rest = strstr(rest, lines[i])), "no \"%s\" in its place in %s", lines[i], result.err);
    ck_assert_str_eq(assert_shell("cat out/cut.pgm; ls -A out | wc -l").out, "old15\n");
}
END_TEST

static const struct {
    const char *arguments;
    int status;
    const char *message;
} refusals[] = {
    {"--output-dir out a.pgm b/a.pgm", 2, "would both be written to out/a.pgm"},
    {"--output-dir out --format npy a.pgm a.ppm", 2, "would both be written to out/a.npy"},
    {"--output-dir b/.. a.pgm", 2, "would replace the input a.pgm"},
    {"--output-dir out", 2, "one INPUT or more"},
    {"--output-dir out -", 2, "standard input has no name"},
    {"--output-dir out --format gif a.pgm", 2, "cannot write 'gif'"},
    {"--output-dir out --spectrum s.pgm a.pgm", 2, "--spectrum"},
    {"--output-dir out --trace a.pgm a.ppm", 1, "an earlier report"},
    {"--output-dir b --trace b/../b/a.ppm a.ppm", 2, "b/a.ppm cannot hold a report"},
    {"--output-dir out --trace ./out a.ppm", 2, "cannot hold a report"},
    {"--trace ./s.pgm --spectrum s.pgm a.pgm out", 2, "s.pgm cannot hold a report"},
    {"--trace /dev/stdout a.pgm -", 2, "cannot hold a report"},
    {"--dot b/../out a.pgm out", 2, "cannot hold a report"},
    {"--spectrum ./a.pgm a.pgm out", 2, "would replace the input a.pgm"},
    {"--kernel b/a.pgm --output-dir b a.pgm", 2, "would replace the input b/a.pgm"},
    {"--output-dir out --time a.pgm", 2, "for one input"},
    {"--format npy a.pgm out", 2, "goes with --output-dir"},
    {"--output-dir a.pgm b/a.pgm", 1, "a.pgm: Not a directory"},
    {"--output-dir out --device abacus a.pgm", 1, "abacus"},
};

START_TEST(a_folder_that_is_yet_to_be_made_hides_no_input) {
    assert_shell("echo P2 1 1 9 7 >a.pgm");
    assert_exit(shell("ceria-fft --output-dir new/.. a.pgm"), 2, "would replace the input a.pgm");
    ck_assert_str_eq(assert_shell("cat a.pgm").out, "P2 1 1 9 7\n");
}
END_TEST

START_TEST(a_report_replaces_only_one_of_its_kind) {
    assert_shell("echo P2 1 1 9 7 >a.pgm && echo '{}' >notes.json && echo 'digraph mine {}' >mine.dot");
    assert_exit(shell("ceria-fft --trace notes.json a.pgm b.pgm"), 1, "an earlier report");
    assert_exit(shell("ceria-fft --dot mine.dot a.pgm b.pgm"), 1, "an earlier report");
    assert_exit(shell("CERIA_TRACE=a.pgm ceria-fft a.pgm b.pgm"), 1, "an earlier report");
    assert_exit(shell("mkdir out; ln -s out/a.pgm link; CERIA_DOT=link ceria-fft --output-dir out a.pgm"), 2,
                "cannot hold a report");
    assert_exit(shell("ceria-wavelet forward --trace out/hi3.npy a.pgm out"), 2, "cannot hold a report");
    assert_exit(shell("ceria-fft --trace new/a.pgm --output-dir ./new a.pgm"), 2, "cannot hold a report");
    assert_shell("ceria-fft --trace x/run --output-dir x a.pgm && ceria-wavelet forward --dot y/run a.pgm y "
                 "&& ls x/run y/run");
    assert_shell("for _ in 1 2; do ceria-fft --trace run.json --dot run.dot a.pgm b.pgm || exit; done");
}
END_TEST

START_TEST(a_wrong_batch_is_refused_before_any_work) {
    assert_shell("mkdir b && echo P2 1 1 9 7 | tee a.pgm a.ppm >b/a.pgm");
    assert_exit(shell("ceria-fft %s", refusals[_i].arguments), refusals[_i].status, refusals[_i].message);
    ck_assert_str_eq(assert_shell("ls -A; cat a.pgm").out, "a.pgm\na.ppm\nb\nP2 1 1 9 7\n");
}
END_TEST

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, each_output_is_what_a_run_of_its_own_gives, ways);
    tcase_add_test(tests, bad_files_are_reported_in_order_and_the_others_finished);
    add_table_test(tests, a_wrong_batch_is_refused_before_any_work, refusals);
    tcase_add_test(tests, a_folder_that_is_yet_to_be_made_hides_no_input);
    tcase_add_test(tests, a_report_replaces_only_one_of_its_kind);
}
