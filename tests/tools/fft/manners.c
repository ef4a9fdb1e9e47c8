/* How the real ceria-fft treats its command line, its files and its failures. */
#include "config.h"
#include "support/shell.h"

#include <stdio.h>
#include <string.h>

/* The input is more than a pipe holds. */
static void make_files(void) {
    assert_shell("cp \"$SOURCE/examples/fft/pictures/chelsea.pgm\" in.pgm && printf old >old.pgm");
}

static void assert_files_untouched(void) {
    ck_assert_str_eq(assert_shell("ls -A; cat old.pgm").out, "in.pgm\nold.pgm\nold");
}

static const struct {
    const char *command;
    int status;
    const char *message;
} failures[] = {
    {"ceria-fft", 2, "needs two file names"},
    {"ceria-fft in.pgm old.pgm extra.pgm", 2, "got 3"},
    {"ceria-fft --emboss in.pgm old.pgm", 2, "--help"},
    {"ceria-fft --sharpen in.pgm old.pgm", 2, "--sharpen needs a size in pixels"},
    {"ceria-fft --sharpen 2, in.pgm old.pgm", 2, "not '2,'"},
    {"ceria-fft --blur 0 in.pgm old.pgm", 2, "--blur needs a size in pixels"},
    {"ceria-fft --flatten inf in.pgm old.pgm", 2, "not 'inf'"},
    {"ceria-fft --blur 2 --shape ideal in.pgm old.pgm", 2, "--shape goes only with"},
    {"ceria-fft --blur 2 --notch 0.1,0 in.pgm old.pgm", 2, "only one of"},
    {"ceria-fft --notch 0.1 in.pgm old.pgm", 2, "FX,FY"},
    {"ceria-fft --notch 12,0 in.pgm old.pgm", 2, "from -0.5 to 0.5"},
    {"ceria-fft --notch 0,0 in.pgm old.pgm", 2, "other than zero"},
    {"ceria-fft $(seq -f '--notch 0.1,0.%03g' 257) in.pgm old.pgm", 2, "at most 256"},
    {"ceria-fft --notch 0.1,0 --edges mirror in.pgm old.pgm", 2, "--notch always wraps"},
    {"ceria-fft --edges zero in.pgm old.pgm", 2, "only with --kernel"},
    {"ceria-fft --edges soft in.pgm old.pgm", 2, "mirror, wrap or zero"},
    {"ceria-fft --blur 2 --spectrum old.pgm in.pgm", 2, "need an OUTPUT"},
    {"ceria-fft --s in.pgm old.pgm", 2, "--help"},
    {"ceria-fft in.pgm old.pgm --cpu", 2, "--help"},
    {"ceria-fft --cpu 0 in.pgm old.pgm", 2, "--cpu needs a number"},
    {"ceria-fft --repeat -1 in.pgm old.pgm", 2, "--repeat needs a number"},
    {"ceria-fft --high-pass 0,1 in.pgm old.pgm", 2, "not '0,1'"},
    {"ceria-fft --high-pass nan in.pgm old.pgm", 2, "not 'nan'"},
    {"ceria-fft --low-pass 30 in.pgm old.pgm", 2, "cycles per pixel"},
    {"ceria-fft --band-pass 0.2 in.pgm old.pgm", 2, "C1,C2"},
    {"ceria-fft --band-pass 0.2,0.1 in.pgm old.pgm", 2, "C1 < C2"},
    {"ceria-fft --low-pass 0.2 --high-pass 0.1 in.pgm old.pgm", 2, "only one of"},
    {"ceria-fft --shape round in.pgm old.pgm", 2, "butterworth"},
    {"ceria-fft --classic --low-pass 0.1 in.pgm old.pgm", 2, "ideal high-pass"},
    {"ceria-fft --kernel in.pgm --low-pass 0.1 in.pgm old.pgm", 2, "only one of"},
    {"ceria-fft in.pgm out.gif", 2, "out.gif: unknown extension"},
    {"ceria-fft --spectrum old.pgm in.pgm old.pgm", 2, "both"},
    {"ceria-fft --spectrum ./old.pgm in.pgm old.pgm", 2, "both"},
    {"ceria-fft --spectrum - in.pgm /dev/fd/1", 2, "both"},
    {"ceria-fft --spectrum in.pgm - old.pgm <in.pgm", 2, "would replace the input"},

    {"ceria-fft --classic in.pgm old.pgm", 1, "not 451x300"},
    {"ceria-fft --device abacus in.pgm old.pgm", 1, "abacus"},
    {"OCL_ICD_VENDORS=$PWD ceria-fft --device opencl in.pgm old.pgm", 1, "opencl"},
    {"ceria-fft missing.pgm old.pgm", 1, "ceria-fft: missing.pgm: No such file"},
    {"ceria-fft --kernel missing.npy in.pgm old.pgm", 1, "missing.npy: No such file"},
    {"echo P2 2 1 9 0 0 | ceria-fft --kernel - in.pgm old.pgm", 1, "all black"},
    {"ceria-fft --kernel \"$SOURCE\"/tests/tools/files/pictures/rgb16-fortran.npy in.pgm old.pgm", 1,
     "a third of 3"},
    {"ceria-fft . old.pgm", 1, ".: Is a directory"},
    {"ceria-fft /dev/zero old.pgm", 1, "not a PNM"},
    {"ceria-fft - old.pgm <&-", 1, "standard input: Bad file descriptor"},
    {"head -c 5000 in.pgm | ceria-fft - old.pgm", 1, "standard input: the file is cut off"},
    {"echo P5 1000000000 1000000000 255 | ceria-fft - old.pgm", 1, "too large"},
    {"ceria-fft in.pgm missing/out.pgm", 1, "missing/out.pgm: No such file"},
    {"ceria-fft --spectrum missing/s.pgm in.pgm old.pgm", 1, "missing/s.pgm: No such file"},
    {"ceria-fft in.pgm .//", 1, "Is a directory"},
    {"ceria-fft --spectrum old.pgm in.pgm /dev/full", 1, "/dev/full: No space left"},
    {"echo P2 1 1 1 1 | ceria-fft - - >/dev/full", 1, "standard output: No space left"},
    {"ceria-fft --help >/dev/full", 1, "No space left"},
    {"ceria-fft in.pgm - >&-", 1, "standard output: Bad file descriptor"},
    {"{ ceria-fft in.pgm -; echo status $? >&2; } | true", 0, "Broken pipe\nstatus 1"},
    {"ulimit -f 8; ceria-fft in.pgm old.pgm", 1, "old.pgm: File too large"},
};

START_TEST(a_failure_says_why_and_changes_no_file) {
    assert_exit(shell("%s", failures[_i].command), failures[_i].status, failures[_i].message);
    assert_files_untouched();
}

START_TEST(an_interruption_changes_no_file) {
    const shell_result result = shell(
        "ceria-fft --device cpu --repeat 1000000 in.pgm old.pgm &\n"
        "until ls -l /proc/$!/fd 2>&1 | grep -qE 'deleted|[.]ceria-'; do sleep 0.01; done; kill $!; wait $!");
    ck_assert_int_eq(result.status, 128 + 15);
    assert_files_untouched();
}

/* Each must leave the usual result in out.pgm. */
static const char *const successes[] = {
    "ceria-fft in.pgm out.pgm <&- >&- 2>&-",
    "ceria-fft in.pgm /dev/stdout >out.pgm",
    "echo kept >log && ceria-fft in.pgm /dev/fd/3 3>>log && tail -n +2 log >out.pgm",
    "cp ./in.pgm ./-in && ceria-fft -- -in out.pgm",
    "OCL_ICD_VENDORS=$PWD ceria-fft in.pgm out.pgm",
    "mkfifo pipe; cat pipe >out.pgm & ceria-fft in.pgm pipe && wait && test -p pipe",
    "mkdir d && ln -s ../out.pgm d/link.pgm && ceria-fft in.pgm d/link.pgm && test -h d/link.pgm",
    "touch out.pgm && chmod 604 out.pgm && ceria-fft in.pgm out.pgm && test $(stat -c %a out.pgm) = 604",
    "umask 027 && ceria-fft in.pgm out.pgm && test $(stat -c %a out.pgm) = 640",
    "name=$(printf %0251d 0).pgm && ceria-fft in.pgm $name && mv $name out.pgm",
    "LD_DEBUG=files ceria-fft in.pgm out.pgm 2>log && grep -q libc log && ! grep -E 'vips|tiff|pocl' log",
};

START_TEST(the_result_reaches_any_kind_of_output) {
    assert_shell("ceria-fft in.pgm usual.pgm");
    assert_shell("%s", successes[_i]);
    assert_shell("cmp usual.pgm out.pgm");
}

START_TEST(time_prints_one_line) {
    const shell_result result =
        assert_exit(shell("ceria-fft --time --repeat 3 in.pgm out.pgm"), 0, "compute_ms=");
    double milliseconds = 0;
    int length = 0;
    ck_assert_int_eq(sscanf(result.err, "compute_ms=%lf\n%n", &milliseconds, &length), 1);
    ck_assert(milliseconds > 0 && result.err[length] == '\0' && result.out[0] == '\0');
}

/* script(1) lends a terminal. The input comes only once the line has appeared. */
START_TEST(a_terminal_gets_progress_but_no_picture) {
    assert_shell("script -qefc '{ until grep -q \"[r]eading (\" log; do sleep 0.05; done; cat in.pgm; } |"
                 " ceria-fft - out.pgm' log");
    const shell_result result = shell("script -qec 'ceria-fft in.pgm -' /dev/null");
    ck_assert(result.status == 1 && strstr(result.out, "this is a terminal"));
}

START_TEST(help_and_version_go_to_standard_output) {
    ck_assert_str_eq(assert_shell("ceria-fft --version").out, "ceria-fft (Ceria) " PACKAGE_VERSION "\n");
    assert_shell("ceria-fft --help | grep -o -e '--[a-z-]*' >names && test -s names && while read -r name; do"
                 " grep -q -e \"$name\" \"$SOURCE/docs/ceria-fft.md\" || echo $name is not in the manual >&2;"
                 " done <names");
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_checked_fixture(tests, make_files, NULL);
    add_table_test(tests, a_failure_says_why_and_changes_no_file, failures);
    tcase_add_test(tests, an_interruption_changes_no_file);
    add_table_test(tests, the_result_reaches_any_kind_of_output, successes);
    tcase_add_test(tests, time_prints_one_line);
    tcase_add_test(tests, a_terminal_gets_progress_but_no_picture);
    tcase_add_test(tests, help_and_version_go_to_standard_output);
}
