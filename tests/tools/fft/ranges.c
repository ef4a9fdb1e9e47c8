/* The real ceria-fft on samples that are not 8-bit pixels: their units, their sign, and --stretch.
 * The input is a level plus a wave, which a mirrored ideal filter keeps or removes exactly. */
#include "files/reader.h"
#include "tools/fft/arrays.h"

#include <math.h>

enum { WIDTH = 16, HEIGHT = 6, PIXELS = WIDTH * HEIGHT };

/* 1, -1, -1, 1, ... along a row: 0.25 cycles per pixel, and the same in a mirror. */
static double wave(size_t index) {
    return (index + 1) % 4 < 2 ? 1 : -1;
}

static const struct {
    const char *type;
    double level, amplitude;
    const char *options, *output;
    double crest, trough, tolerance; /* of the result */
    stored_type stored;
} cases[] = {
    {"i2", -500, 300, "--high-pass 0.1", "out.npy", 300, -300, 1e-3, STORED_F32},
    {"i2", 100, 50, "--high-pass 0.1", "out.pgm", 50, 50, 0, STORED_PIXELS},
    {"i2", 2000, 1000, "--low-pass 1 --stretch", "out.pgm", 255, 85, 0, STORED_PIXELS},
    {"i2", -500, 300, "--low-pass 1 --stretch", "out.pgm", 255, 0, 0, STORED_PIXELS},
    {"f4", 0.25, 0.125, "--low-pass 1 --stretch", "out.pgm", 255, 85, 0, STORED_PIXELS},
    {"f4", 0.25, 0.125, "--high-pass 0.4 --stretch", "out.pgm", 0, 0, 0, STORED_PIXELS},
    {"f4", 128, 100, "--sharpen 8", "out.pgm", 255, 0, 0, STORED_PIXELS}, /* the overshoot is clamped */
    {"f8", 1e12, 3, "--high-pass 0.1", "out.npy", 3, -3, 1e-5, STORED_F32},
    {"f8", 1e12, 3, "--low-pass 1", "out.npy", 1e12 + 3, 1e12 - 3, 1e-3, STORED_F64},
    {"f8", 1e12, 3, "--low-pass 1 --stretch", "out.pgm", 255, 0, 0, STORED_PIXELS},
    {"f8", 1e12, 3, "--kernel difference.npy --edges wrap", "out.npy", 6, -6, 1e-5, STORED_F32},
#ifdef HAVE_LIBTIFF
    {"i2", -500, 300, "--high-pass 0.1", "out.tif", 300, -300, 0, STORED_I16},
    {"i2", -500, 300, "--high-pass 0.1 --stretch", "out.tif", 32767, -32767, 0, STORED_I16},
    {"i2", 0, 30000, "--sharpen 8", "out.tif", 32767, -32768, 0, STORED_I16},
    {"u4", 4e9, 7, "--low-pass 1", "out.tif", 4e9 + 7, 4e9 - 7, 0, STORED_U32},
    {"u4", 4e9, 7, "--high-pass 0.1", "out.tif", 7, 7, 0, STORED_U32},
    {"f4", 0.25, 0.125, "--high-pass 0.1", "out.tif", 0.125, -0.125, 1e-6, STORED_F32},
    {"f8", 1e12, 3, "--low-pass 1", "out.tif", 1e12 + 3, 1e12 - 3, 1e-3, STORED_F64},
    {"f8", 1e12, 3, "--notch 0.25,0", "out.tif", 1e12, 1e12, 1e-3, STORED_F64},
    {"f8", 1e12, 3, "--kernel twice.npy", "out.tif", 2e12 + 6, 2e12 - 6, 1e-3, STORED_F64},
    {"f8", 1e6, 3, "--kernel twice.npy --edges zero", "out.tif", 2e6 + 6, 2e6 - 6, 1, STORED_F64},
#endif
};

static void save_wave(const char *type, double level, double amplitude) {
    double values[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        values[i] = level + amplitude * wave(i);
    save_array("in.npy", type, "6, 16", values, PIXELS);
}

START_TEST(the_result_is_in_the_inputs_units) {
    save_wave(cases[_i].type, cases[_i].level, cases[_i].amplitude);
    save_array("difference.npy", "f4", "5,", (double[]){0, 0, 1, 0, -1}, 5);
    save_array("twice.npy", "f4", "1, 1", (double[]){2}, 1);
    assert_shell("ceria-fft %s in.npy %s", cases[_i].options, cases[_i].output);

    ceria_error error;
    picture result;
    picture_reader *const reader = open_reader(cases[_i].output, &error);
    ck_assert_msg(reader, "%s", error.message);
    assert_ok(read_page(reader, false, &result, &error), error);
    ck_assert(result.stored == cases[_i].stored && sample_count(&result) == PIXELS);
    for (size_t i = 0; i < PIXELS; i++) {
        const double value = sample_at(&result, i) + channel_offset(&result, 0);
        ck_assert_msg(fabs(value - (wave(i) > 0 ? cases[_i].crest : cases[_i].trough)) <= cases[_i].tolerance,
                      "sample %zu is %.15g", i, value);
    }
    free(result.samples);
    close_reader(reader);
}

static const struct {
    const char *type;
    double level, amplitude;
} misfits[] = {{"i2", 2000, 1000}, {"i2", 0, 50}, {"f4", 0.5, 0.5}, {"f8", 1e12, 3}};

START_TEST(values_that_pixels_cannot_show_are_refused) {
    save_wave(misfits[_i].type, misfits[_i].level, misfits[_i].amplitude);
    assert_exit(shell("ceria-fft --blur 2 in.npy out.pgm"), 1, "ceria-fft: in.npy: its values run from");
    assert_exit(shell("ceria-fft --blur 2 --output-dir . --format pgm in.npy"), 1, "--stretch");
    ck_assert_str_eq(assert_shell("ls -A").out, "in.npy\n");
}

START_TEST(a_result_that_overflows_is_refused) {
    save_wave("f4", 0, 3e38);
    assert_exit(shell("ceria-fft --sharpen 2 in.npy out.npy"), 1, "overflowed");
    ck_assert_str_eq(assert_shell("ls -A").out, "in.npy\n");
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    tcase_add_test(tests, a_result_that_overflows_is_refused);
    add_table_test(tests, the_result_is_in_the_inputs_units, cases);
    add_table_test(tests, values_that_pixels_cannot_show_are_refused, misfits);
}
