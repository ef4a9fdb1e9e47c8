/* The real ceria-fft on files of many pages, and on files that break off in the middle. */
#include "tools/fft/arrays.h"

#include <sys/resource.h>

/* More pages than the program has buffers, in runs of different sizes and types. */
static void make_pages(void) {
    for (size_t i = 0; i < 12; i++) {
        char name[16];
        snprintf(name, sizeof name, "page%02zu.pnm", i);
        const picture page =
            make_noise(i < 7 ? 32 : 16, i < 7 ? 32 : 16, i == 9 ? 3 : 1, i == 11 ? 65535 : 255);
        memset(page.samples, (int)i, 40);
        save(name, &page);
        free(page.samples);
    }
    assert_shell("cat page*.pnm >stack.pnm && echo P2 3 2 9 1 2 3 4 5 6 >k.pgm");
}

static const struct {
    const char *options, *command;
} ways[] = {
    {"--blur 2", "ceria-fft $OPTIONS stack.pnm out.pnm"},
    {"--stretch --cpu 3", "cat stack.pnm | ceria-fft $OPTIONS - - >out.pnm"},
    {"--kernel k.pgm", "cp stack.pnm out.pnm && ceria-fft $OPTIONS out.pnm out.pnm"},
    {"--notch 0.25,0.1", "ceria-fft $OPTIONS --repeat 2 stack.pnm out.pnm"},
    {"--classic",
     "ceria-fft $OPTIONS --output-dir dir page00.pnm stack.pnm page01.pnm && mv dir/stack.pnm out.pnm"},
#ifdef HAVE_LIBTIFF
    {"--sharpen 1", "ceria-fft --low-pass 1 stack.pnm stack.tif && ceria-fft $OPTIONS stack.tif stack.tif && "
                    "ceria-fft --low-pass 1 stack.tif out.pnm"},
#endif
#ifdef HAVE_OPENCL
    {"--device opencl --kernel k.pgm", "ceria-fft $OPTIONS stack.pnm out.pnm"},
#endif
};

START_TEST(each_page_is_what_a_run_of_its_own_gives) {
    make_pages();
    assert_shell("OPTIONS='%s'; %s && for f in page*; do ceria-fft $OPTIONS $f -; done | cmp - out.pnm",
                 ways[_i].options, ways[_i].command);
}

START_TEST(an_array_with_a_long_last_axis_is_a_stack) {
    enum { PAGES = 5, PIXELS = 4 * 6, COUNT = PAGES * PIXELS };
    double values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (double)(i - i % PIXELS) + (i % 2 ? 9 : -9);
    save_array("in.npy", "i2", "5, 4, 6", values, COUNT);
    assert_shell("ceria-fft --low-pass 0.1 --edges wrap in.npy out.npy && grep -aq '(5, 4, 6' out.npy");
    float result[COUNT];
    FILE *const file = fopen("out.npy", "rb");
    ck_assert(file && fseek(file, -(long)sizeof result, SEEK_END) == 0 &&
              fread(result, sizeof result, 1, file));
    fclose(file);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert_double_eq_tol(result[i], (double)(i - i % PIXELS), 1e-4);
}

static const struct {
    const char *command, *message;
} failures[] = {
    {"{ cat stack.pnm; echo P2 2 1 9 3 77; cat stack.pnm; } >bad.pnm; ceria-fft bad.pnm old.pnm",
     "ceria-fft: bad.pnm: "},
    {"head -c -5 stack.pnm | ceria-fft - old.pnm", "ceria-fft: standard input: "},
    {"ceria-fft stack.pnm /dev/full", "ceria-fft: /dev/full: No space left"},
    {"ceria-fft --spectrum s.pgm stack.pnm old.pnm", "page 8 is 16x16"},
    /* These are in bands, and the last sample is above the maxval. */
    {"{ echo P5 2000 2000 99; head -c 3999999 /dev/zero; printf x; } >bad.pnm; ceria-fft --blur 2 bad.pnm "
     "old.pnm",
     "ceria-fft: bad.pnm: a sample is 120"},
    {"{ echo P5 2000 2000 255; head -c 4000000 /dev/zero; } | ceria-fft --blur 2 - /dev/full",
     "ceria-fft: /dev/full: No space left"},
#ifdef HAVE_LIBVIPS
    {"ceria-fft stack.pnm out.png", "12 pages"},
#endif
};

START_TEST(a_failure_on_any_page_or_band_changes_no_file) {
    make_pages();
    assert_exit(shell("printf old >old.pnm; %s", failures[_i].command), 1, failures[_i].message);
    ck_assert_str_eq(assert_shell("rm -f page* stack.pnm k.pgm bad.pnm; ls -A; cat old.pnm").out,
                     "old.pnm\nold");
}

/* The good files have the bad one's size, so they could inherit its buffers. */
START_TEST(a_file_that_fails_in_a_late_band_does_not_harm_the_next) {
    assert_shell("{ echo P5 2000 1000 99; yes 0123456789 | head -c 1999999; } 2>/dev/null >most && "
                 "{ cat most; printf x; } >bad.pgm && { cat most; printf 0; } >0.pgm && "
                 "for i in 1 2 3 4 5 6 7; do ln 0.pgm $i.pgm; done; ceria-fft --blur 2 0.pgm alone");
    const shell_result result = shell("ceria-fft --cpu 2 --blur 2 --output-dir out bad.pgm ?.pgm");
    assert_exit(result, 1, "ceria-fft: bad.pgm: a sample is 120");
    assert_exit(result, 1, "1 of 9 files failed");
    assert_shell("test $(ls -A out | wc -l) = 8 && for f in out/*; do cmp alone $f || exit; done");
}

static long peak_kib_with(int pages) {
    assert_shell(
        "for i in $(seq %d); do echo page.pgm; done | xargs cat >in.pgm && ceria-fft --blur 2 in.pgm out.pgm",
        pages);
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    return usage.ru_maxrss;
}

START_TEST(memory_does_not_grow_with_the_pages) {
    assert_shell("cp \"$SOURCE/examples/fft/pictures/camera.pgm\" page.pgm");
    const long few = peak_kib_with(10);
    ck_assert_int_lt(peak_kib_with(100) - few, 90 * 256 / 4); /* a quarter of the added pages */
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, each_page_is_what_a_run_of_its_own_gives, ways);
    tcase_add_test(tests, an_array_with_a_long_last_axis_is_a_stack);
    add_table_test(tests, a_failure_on_any_page_or_band_changes_no_file, failures);
    tcase_add_test(tests, a_file_that_fails_in_a_late_band_does_not_harm_the_next);
    tcase_add_test(tests, memory_does_not_grow_with_the_pages);
}
