/* The real ceria-wavelet: its results, its folder and its failures. */
#include "files/npy.h"
#include "tools/files/picture_checks.h"

#include <math.h>

#define PHOTOS "\"$SOURCE\"/examples/fft/pictures/"
#define CASES SOURCE_DIR "/tests/tasks/cases/data/dtcwt/"

static npy_array load_array(const char *path) {
    FILE *const file = fopen(path, "rb");
    ck_assert_msg(file, "%s is missing", path);
    npy_array array;
    ceria_error error;
    assert_ok(read_npy_array(file, &array, &error), error);
    fclose(file);
    return array;
}

static void save_array(const char *path, const npy_array *array) {
    FILE *const file = fopen(path, "wb");
    ceria_error error;
    assert_ok(write_npy_array(file, array, &error), error);
    ck_assert_int_eq(fclose(file), 0);
}

/* The reference's complex arrays are real, with a last axis of 2. */
static void assert_same_array(const char *path, const char *name, const char *part) {
    char reference[512];
    snprintf(reference, sizeof reference, CASES "%s.%s.npy", name, part);
    const npy_array got = load_array(path), want = load_array(reference);
    ck_assert_uint_eq(got.axes + got.is_complex, want.axes);
    ck_assert_int_eq(got.is_complex, strncmp(part, "hi", 2) == 0);
    ck_assert_mem_eq(got.shape, want.shape, got.axes * sizeof *got.shape);
    for (size_t i = 0; i < float_count(&got); i++)
        if (!(fabsf(got.values[i] - want.values[i]) <= 4.4e-6F))
            ck_abort_msg("%s: %g is not %g", path, got.values[i], want.values[i]);
    free(got.values);
    free(want.values);
}

static const struct {
    const char *name, *options;
} arrays[] = {
    {"1d_30", "--biort antonini --qshift qshift_c"},
    {"2d_30x44", "--biort antonini --qshift qshift_06 --levels 3"},
    {"3d_12x8x20", "--biort antonini --qshift qshift_c --ext-mode 8"},
};

START_TEST(the_folder_has_the_arrays_of_python_dtcwt) {
    const char *const name = arrays[_i].name;
    assert_shell("ceria-wavelet forward %s --picture bands.pgm - new/d <'" CASES
                 "%s.in.npy' && ceria-wavelet inverse new/d back.npy && "
                 "ceria-wavelet inverse --gains '" CASES "%s.gain.npy' new/d/ gained.npy",
                 arrays[_i].options, name, name);
    ck_assert_str_eq(assert_shell("ls -A new/d").out, "hi1.npy\nhi2.npy\nhi3.npy\nlo.npy\ntransform.txt\n");
    assert_same_array("new/d/lo.npy", name, "lo");
    assert_same_array("new/d/hi1.npy", name, "hi1");
    assert_same_array("new/d/hi3.npy", name, "hi3");
    assert_same_array("back.npy", name, "in");
    assert_same_array("gained.npy", name, "inv");
}

static const struct {
    size_t width, height, channels;
    unsigned maxval;
    const char *options;
} pictures[] = {{7, 5, 1, 255, ""},
                {31, 25, 3, 255, "--levels 6"},
                {2, 2, 1, 65535, "--biort near_sym_b --qshift qshift_d"},
                {9, 1, 3, 1023, "--levels 0"}};

START_TEST(a_picture_comes_back_at_its_own_size_and_depth) {
    const picture image =
        make_noise(pictures[_i].width, pictures[_i].height, pictures[_i].channels, pictures[_i].maxval);
    save("in.pnm", &image);
    free(image.samples);
    assert_shell(
        "ceria-wavelet forward %s --picture m.pgm in.pnm d && ceria-wavelet inverse d - | cmp - in.pnm",
        pictures[_i].options);
}

START_TEST(version_1_of_the_folder_stays_as_it_is_and_may_be_typed) {
    assert_shell("ceria-wavelet forward --levels 4 " PHOTOS
                 "chelsea.pgm d && touch d/hi9.npy && ceria-wavelet forward --levels 1 " PHOTOS
                 "chelsea.pgm d");
    ck_assert_str_eq(assert_shell("ls d; cat d/transform.txt").out,
                     "hi1.npy\nhi9.npy\nlo.npy\ntransform.txt\n"
                     "ceria-wavelet 1\nshape 300 451\nlevels 1\nbiort near_sym_a\nqshift qshift_a\next_mode "
                     "4\nchannels 1\nmaxval 255\n");
    write_file("d/transform.txt", BYTES("\xef\xbb\xbf# mine\r\nceria-wavelet 1\r\n\r\n levels\t1 # "
                                        "few\r\nqshift qshift_a\r\nbiort near_sym_a \r\nshape 300  451"));
    assert_shell("ceria-wavelet inverse d - | cmp - " PHOTOS "chelsea.pgm");
}

START_TEST(a_stripe_shows_in_the_panels_of_its_direction) {
    float values[16][16] = {{0}};
    for (size_t x = 0; x < 16; x++)
        values[8][x] = 1;
    save_array("in.npy", &(npy_array){2, {16, 16}, .values = values[0]});
    assert_shell("ceria-wavelet forward --levels 1 --picture m.pgm in.npy d");
    const picture mosaic = load("m.pgm");
    assert_form(&mosaic, 32, 42, 1, 255);
    for (size_t panel = 0; panel < 6; panel++) {
        const double shade = sample_at(&mosaic, (panel / 3 * 10 + 6) * 32 + panel % 3 * 10 + 6);
        ck_assert_msg(panel % 3 == 0 ? shade == 255 : shade < 2, "panel %zu has %g", panel, shade);
    }
    free(mosaic.samples);
}

static double gaussian(uint64_t *seed) {
    const double radius = sqrt(-2 * log(1 - random_fraction(seed)));
    return radius * cos(2 * M_PI * random_fraction(seed));
}

static double error_of(const char *path, const picture *clean) {
    const picture image = load(path);
    double sum = 0;
    for (size_t i = 0; i < sample_count(clean); i++)
        sum += (sample_at(&image, i) - sample_at(clean, i)) * (sample_at(&image, i) - sample_at(clean, i));
    free(image.samples);
    return 10 * log10(sum);
}

/* Saves noisy.pgm, and returns the clean picture. */
static picture save_noisy_camera(double sigma) {
    const picture clean = load(SOURCE_DIR "/examples/fft/pictures/camera.pgm"),
                  noisy = make_noise(512, 512, 1, 255);
    uint64_t seed = 25;
    for (size_t i = 0; i < sample_count(&clean); i++)
        ((uint8_t *)noisy.samples)[i] =
            (uint8_t)fmin(fmax(sample_at(&clean, i) + sigma * gaussian(&seed) + 0.5, 0), 255);
    save("noisy.pgm", &noisy);
    free(noisy.samples);
    return clean;
}

START_TEST(denoising_the_camera_at_sigma_25_gains_8_db) {
    const picture clean = save_noisy_camera(25);
    assert_shell("ceria-wavelet denoise --cpu 3 noisy.pgm a.pgm && ceria-wavelet denoise --sigma 25 "
                 "noisy.pgm b.pgm && "
                 "ceria-wavelet denoise --cpu 1 noisy.pgm - | cmp - a.pgm && ceria-wavelet denoise --sigma 0 "
                 "noisy.pgm - | cmp - noisy.pgm");
    ck_assert_double_ge(error_of("noisy.pgm", &clean) - error_of("a.pgm", &clean), 8);
    ck_assert_double_ge(error_of("noisy.pgm", &clean) - error_of("b.pgm", &clean), 8);
    free(clean.samples);
}

/* The low-pass does to the noise what JPEG does. */
START_TEST(noise_is_found_without_its_finest_part) {
    const picture clean = save_noisy_camera(20);
    assert_shell("ceria-fft --low-pass 0.35 noisy.pgm soft.pgm && ceria-wavelet denoise soft.pgm a.pgm && "
                 "ceria-wavelet denoise --sigma 20 soft.pgm b.pgm");
    const double before = error_of("soft.pgm", &clean), best = before - error_of("b.pgm", &clean);
    ck_assert_double_ge(best, 2);
    ck_assert_double_ge(before - error_of("a.pgm", &clean), 0.8 * best);
    free(clean.samples);
}

static const npy_array noise_shapes[] = {
    {1, .shape = {4001}}, {2, .shape = {61, 67}}, {3, .shape = {15, 17, 19}}, {2, .shape = {4001, 1}}};

/* At the right level of noise most of it goes, and at a tenth of that hardly any. */
START_TEST(noise_is_measured_in_any_dimension_and_unit) {
    npy_array noise = noise_shapes[_i];
    const size_t count = float_count(&noise);
    uint64_t seed = 1;
    noise.values = calloc(count, sizeof(float));
    for (size_t i = 0; i < count; i++)
        noise.values[i] = (float)(1e-9 * gaussian(&seed));
    save_array("in.npy", &noise);
    free(noise.values);
    static const char *const options[] = {"", "--sigma 1e-9", "--sigma 1e-10"};
    for (size_t run = 0; run < 3; run++) {
        assert_shell("ceria-wavelet denoise %s in.npy out.npy", options[run]);
        const npy_array left = load_array("out.npy");
        ck_assert_mem_eq(left.shape, noise.shape, sizeof left.shape);
        double energy = 0;
        for (size_t i = 0; i < count; i++)
            energy += 1e18 * left.values[i] * left.values[i] / (double)count;
        ck_assert_msg(run < 2 ? energy < 0.04 : energy > 0.9, "%s leaves %g", options[run], energy);
        free(left.values);
    }
}

enum { PERIOD = 4, EDGE = 48 }; /* of two levels, along the first axis */

static const npy_array banded_shapes[] = {{2, .shape = {260, 701}}, {3, .shape = {132, 9, 90}}};

/* These are shrunk in several bands, whose seams would break the period. */
START_TEST(a_signal_that_repeats_still_does_when_denoised) {
    npy_array signal = banded_shapes[_i];
    const size_t count = float_count(&signal), slice = count / signal.shape[0], period = PERIOD * slice;
    uint64_t seed = 1;
    signal.values = calloc(count, sizeof(float));
    for (size_t i = 0; i < count; i++)
        signal.values[i] = i < period ? (float)gaussian(&seed) : signal.values[i - period];
    save_array("in.npy", &signal);
    assert_shell("ceria-wavelet denoise --levels 2 --sigma 0.6 in.npy out.npy");
    const npy_array result = load_array("out.npy");
    const float *const inner = result.values + EDGE * slice;
    ck_assert(memcmp((const void *)inner, (const void *)(inner + period),
                     (count - slice * 2 * EDGE - period) * sizeof(float)) == 0);
    ck_assert(inner[0] != 0 && inner[0] != signal.values[0]);
    free(signal.values);
    free(result.values);
}
END_TEST

START_TEST(many_files_are_denoised_as_each_alone) {
    for (size_t i = 0; i < 3; i++) {
        const picture image = make_noise(20 + i / 2, 9, i == 1 ? 3 : 1, i == 2 ? 0 : 255);
        save((const char *[]){"a.pgm", "b.ppm", "c.npy"}[i], &image);
        free(image.samples);
    }
    assert_exit(shell("echo junk >bad.pgm; ceria-wavelet denoise --sigma 30 --output-dir out a.pgm bad.pgm "
                      "b.ppm c.npy"),
                1, "bad.pgm");
    assert_shell("for f in a.pgm b.ppm c.npy; do ceria-wavelet denoise --sigma 30 $f one-$f && cmp one-$f "
                 "out/$f && ! cmp -s $f out/$f || exit 1; done");
}

/* The folder was written by Ceria 0.1.0 from a 6x4 RGBA picture whose sample i is 37 i mod 256. */
START_TEST(a_folder_of_the_first_release_opens_whole) {
    assert_shell("ceria-wavelet inverse \"$SOURCE\"/tests/tools/wavelet/version_1 out.npy && "
                 "ceria-wavelet inverse \"$SOURCE\"/tests/tools/wavelet/version_1 out.ppm");
    const picture all = load("out.npy"), on_white = load("out.ppm");
    assert_form(&all, 6, 4, 4, 255);
    for (size_t i = 0; i < sample_count(&all); i++) {
        const double value = (double)(37 * i % 256), alpha = (double)(37 * (i | 3) % 256);
        ck_assert_double_eq_tol(sample_at(&all, i), value, 1e-3);
        if (i % 4 < 3)
            ck_assert_double_eq_tol(sample_at(&on_white, i / 4 * 3 + i % 4),
                                    255 + (value - 255) * alpha / 255, 0.51);
    }
    free(all.samples);
    free(on_white.samples);
}

static const struct {
    size_t margin; /* rows of 256 */
    double level;  /* of the margin, before clipping to 0..255 */
    double noise;  /* of the margin */
} margins[] = {{32, 0, 0}, {140, 0, 0}, {200, 90, 0}, {180, 285, 20}, {180, -20, 20}};

START_TEST(a_flat_or_clipped_area_does_not_hide_the_noise) {
    enum { SIDE = 256, BORDER = 20 };
    const picture noisy = make_noise(SIDE, SIDE, 1, 255);
    const size_t margin = margins[_i].margin * SIDE;
    uint64_t seed = 3;
    for (size_t i = 0; i < sample_count(&noisy); i++) {
        const double value =
            i < margin ? margins[_i].level + margins[_i].noise * gaussian(&seed) : 128 + 20 * gaussian(&seed);
        ((uint8_t *)noisy.samples)[i] = (uint8_t)fmin(fmax(value + 0.5, 0), 255);
    }
    save("in.pgm", &noisy);
    assert_shell("ceria-wavelet denoise in.pgm out.pgm");
    const picture result = load("out.pgm");
    const size_t first = margin + (size_t)BORDER * SIDE;
    double energy = 0;
    for (size_t i = first; i < sample_count(&result); i++)
        energy += pow(sample_at(&result, i) - 128, 2) / (double)(sample_count(&result) - first);
    ck_assert_double_le(sqrt(energy), 3);
    free(noisy.samples);
    free(result.samples);
}

START_TEST(the_edges_of_a_clean_drawing_are_not_taken_for_noise) {
    const picture drawing = make_noise(128, 128, 1, 255);
    for (size_t y = 0; y < 128; y++)
        for (size_t x = 0; x < 128; x++)
            ((uint8_t *)drawing.samples)[128 * y + x] =
                (uint8_t)fmin(255, 40 + 100 * fabs(hypot((double)x - 64, (double)y - 64) - 40));
    save("in.pgm", &drawing);
    assert_shell("ceria-wavelet denoise in.pgm - | cmp - in.pgm");
    free(drawing.samples);
}

START_TEST(every_page_is_denoised_and_transformed_as_it_is_alone) {
    for (size_t i = 0; i < 3; i++) {
        const picture image = make_noise(20 + i / 2, 18, 1, 255);
        ((uint8_t *)image.samples)[50] = (uint8_t)(100 * i);
        save((const char *[]){"a.pgm", "b.pgm", "c.pgm"}[i], &image);
        free(image.samples);
    }
    assert_shell(
        "cat a.pgm b.pgm c.pgm >all.pgm && for f in a b c; do ceria-wavelet denoise $f.pgm -; done >each &&"
        "ceria-wavelet denoise --output-dir out all.pgm && cmp each out/all.pgm &&"
        "ceria-wavelet denoise all.pgm all.pgm && cmp each all.pgm && cat a.pgm b.pgm >two.pgm &&"
        "ceria-wavelet forward two.pgm d && ceria-wavelet inverse d - | cmp - two.pgm &&"
        "grep -qaF '(2, 9, 10, 6)' d/hi1.npy");
    assert_exit(shell("ceria-wavelet forward all.pgm e"), 1, "pages differ");
}

/* The first channel is constant, and would not stay so in a volume. The second is noise, not alpha. */
START_TEST(a_last_axis_of_up_to_4_is_channels) {
    static float values[64][64][2];
    uint64_t seed = 1;
    for (size_t i = 0; i < (size_t)64 * 64; i++) {
        values[i / 64][i % 64][0] = 7;
        values[i / 64][i % 64][1] = (float)gaussian(&seed);
    }
    save_array("in.npy", &(npy_array){3, {64, 64, 2}, .values = values[0][0]});
    assert_shell("cat in.npy | ceria-wavelet denoise - out.npy");
    const npy_array result = load_array("out.npy");
    double energy = 0, worst = 0;
    for (size_t i = 0; i < float_count(&result); i += 2) {
        worst = fmax(worst, fabs(result.values[i] - 7.0));
        energy += result.values[i + 1] * result.values[i + 1] / (64 * 64);
    }
    ck_assert_msg(worst < 1e-4 && energy < 0.04, "off by %g, with %g of the noise", worst, energy);
    free(result.values);
}

static void save_doubles(size_t axes, const double values[256]) {
    FILE *const file = fopen("in.npy", "wb");
    const npy_header header = {"f8", .axes = axes, .shape = {axes == 1 ? 256 : 16, 16}};
    ck_assert_int_eq(write_npy_header(file, &header, NULL), CERIA_OK);
    fwrite(values, sizeof *values, 256, file);
    fclose(file);
}

/* A signal, and then a picture. */
START_TEST(an_array_keeps_its_detail_on_a_large_offset) {
    double values[256], result[256];
    for (size_t i = 0; i < 256; i++)
        values[i] = 1e9 + (double)(i % 7);
    save_doubles(1 + (size_t)_i, values);
    assert_shell("ceria-wavelet denoise --sigma 0 in.npy out.npy && grep -qa f8 out.npy");
    FILE *const file = fopen("out.npy", "rb");
    ck_assert(fseek(file, -(long)sizeof result, SEEK_END) == 0 && fread(result, sizeof result, 1, file) == 1);
    fclose(file);
    for (size_t i = 0; i < 256; i++)
        ck_assert_double_eq_tol(result[i], values[i], 1e-4);
}

START_TEST(a_result_that_overflows_is_refused) {
    double values[256];
    for (size_t i = 0; i < 256; i++)
        values[i] = i % 64 < 32 ? 3e38 : -3e38;
    save_doubles(1 + (size_t)_i, values);
    assert_exit(shell("ceria-wavelet denoise in.npy out.npy"), 1, "overflowed");
    assert_exit(shell("ceria-wavelet forward in.npy folder"), 1, "overflowed");
}

/* The first value, and the rise to the last. */
static const double ramps[][2] = {{0, 3000}, {0, 0.5}, {1e9, 1}, {-100, 150}};

START_TEST(a_result_that_would_be_white_or_black_needs_stretch) {
    double values[256];
    for (size_t i = 0; i < 256; i++)
        values[i] = ramps[_i][0] + ramps[_i][1] * (double)i / 255;
    save_doubles(2, values);
    assert_exit(shell("ceria-wavelet denoise in.npy a.pgm"), 1, "--stretch");
    assert_exit(shell("ceria-wavelet forward in.npy d && ceria-wavelet inverse d a.pgm"), 1, "--stretch");
    assert_shell("ceria-wavelet denoise --sigma 0 --stretch in.npy a.pgm && ceria-wavelet inverse --stretch "
                 "d - | cmp - a.pgm");
    const picture result = load("a.pgm");
    for (size_t i = 0; i < 256; i++)
        ck_assert_double_eq(sample_at(&result, i), (double)i);
    free(result.samples);
    if (ramps[_i][0] == 0) /* as the first release wrote it */
        assert_exit(shell("sed -i '1s/2/1/; /pages/,$d' d/transform.txt; ceria-wavelet inverse d a.pgm"), 1,
                    "--stretch");
}

#ifdef HAVE_LIBTIFF
START_TEST(a_stack_keeps_its_type_and_calibration_through_a_folder) {
    copy_pages(PICTURES "imagej.tif", "copy.tif");
    assert_shell(
        "ceria-wavelet forward copy.tif d && ceria-wavelet inverse d back.tif && cmp back.tif copy.tif &&"
        "ceria-wavelet forward " PHOTOS "chelsea.pgm d && test ! -e d/metadata.txt");
    assert_exit(shell("echo mine >d/metadata.txt; ceria-wavelet forward copy.tif d"), 1,
                "not part of a transform");
}
#endif

#define EDIT(script) "cp -r d e && sed -i '" script "' e/transform.txt && ceria-wavelet inverse e old.pgm"

static const struct {
    const char *command;
    int status;
    const char *message;
} failures[] = {
    {"ceria-wavelet", 2, "forward, inverse or denoise"},
    {"ceria-wavelet forward in.pgm", 2, "needs two names"},
    {"ceria-wavelet forward in.pgm -", 2, "must be a folder"},
    {"ceria-wavelet forward --levels 49 in.pgm x", 2, "from 0 to 48"},
    {"ceria-wavelet forward --biort haar in.pgm x", 2, "near_sym_b"},
    {"ceria-wavelet forward --sigma 3 in.pgm x", 2, "--sigma does not go with forward"},
    {"ceria-wavelet denoise --sigma nan in.pgm old.pgm", 2, "not 'nan'"},
    {"ceria-wavelet forward --picture in.pgm in.pgm x", 2, "would replace the input"},
    {"ceria-wavelet forward d/lo.npy d/", 2, "would replace the input"},
    {"cp -r d e && cp d/lo.npy e/hi3.npy && ceria-wavelet forward --levels 1 e/hi3.npy e", 2,
     "would replace"},
    {"ceria-wavelet inverse d ./d/hi2.npy", 2, "would replace the input"},
    {"ceria-wavelet forward --picture d/hi1.npy in.pgm d", 1, "two outputs"},
    {"ceria-wavelet inverse d out.gif", 2, "unknown extension"},
    {"ceria-wavelet forward odd.npy x", 1, "odd.npy: axis 0 has 5 samples"},
    {"ceria-wavelet forward d/hi1.npy x", 1, "complex"},
    {"ceria-wavelet forward in.pgm old.pgm", 1, "old.pgm: Not a directory"},
    {"ceria-wavelet forward --picture none/m.pgm in.pgm x", 1, "none/m.pgm"},
    {"ulimit -f 1; ceria-wavelet forward --picture old.pgm " PHOTOS "chelsea.pgm x", 1, "too large"},
    {"ceria-wavelet denoise odd.npy old.pgm", 1, "1-D result is not a picture"},
    {"ceria-wavelet inverse . old.pgm", 1, "transform.txt: No such file"},
    {"ceria-wavelet inverse --gains odd.npy d old.pgm", 1, "6 subbands by 3 levels"},
    {EDIT("1s/1/3/"), 1, "version 3"},
    {EDIT("1d"), 1, "does not start with"},
    {EDIT("/biort/d"), 1, "no 'biort'"},
    {EDIT("/levels/p"), 1, "repeated"},
    {EDIT("s/levels 3/levels 4/"), 1, "lo.npy: the array's shape"},
    {EDIT("s/shape.*/shape 9 -1/"), 1, "'shape' needs"},
    {EDIT("s/shape.*/shape 999999999 999999999/"), 1, "2^40"},
    {EDIT("s/qshift_a/qshift_z/"), 1, "not a q-shift set"},
    {"cp -r d e && rm e/hi2.npy && ceria-wavelet inverse e old.pgm", 1, "hi2.npy"},
};

START_TEST(a_failure_names_its_cause_and_leaves_nothing) {
    const picture image = make_noise(16, 16, 1, 255);
    save("in.pgm", &image);
    free(image.samples);
    save_array("odd.npy", &(npy_array){1, {5}, .values = (float[5]){0}});
    assert_shell("ceria-wavelet forward in.pgm d && printf old >old.pgm");
    assert_exit(shell("%s", failures[_i].command), failures[_i].status, failures[_i].message);
    ck_assert_str_eq(assert_shell("rm -rf e; ls -A; cat old.pgm").out, "d\nin.pgm\nodd.npy\nold.pgm\nold");
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, the_folder_has_the_arrays_of_python_dtcwt, arrays);
    add_table_test(tests, a_picture_comes_back_at_its_own_size_and_depth, pictures);
    tcase_add_test(tests, version_1_of_the_folder_stays_as_it_is_and_may_be_typed);
    tcase_add_test(tests, a_stripe_shows_in_the_panels_of_its_direction);
    tcase_add_test(tests, denoising_the_camera_at_sigma_25_gains_8_db);
    tcase_add_test(tests, noise_is_found_without_its_finest_part);
    add_table_test(tests, noise_is_measured_in_any_dimension_and_unit, noise_shapes);
    add_table_test(tests, a_signal_that_repeats_still_does_when_denoised, banded_shapes);
    tcase_add_test(tests, many_files_are_denoised_as_each_alone);
    tcase_add_test(tests, a_folder_of_the_first_release_opens_whole);
    add_table_test(tests, a_flat_or_clipped_area_does_not_hide_the_noise, margins);
    tcase_add_test(tests, the_edges_of_a_clean_drawing_are_not_taken_for_noise);
    tcase_add_test(tests, every_page_is_denoised_and_transformed_as_it_is_alone);
    tcase_add_test(tests, a_last_axis_of_up_to_4_is_channels);
    tcase_add_loop_test(tests, an_array_keeps_its_detail_on_a_large_offset, 0, 2);
    tcase_add_loop_test(tests, a_result_that_overflows_is_refused, 0, 2);
    add_table_test(tests, a_result_that_would_be_white_or_black_needs_stretch, ramps);
#ifdef HAVE_LIBTIFF
    tcase_add_test(tests, a_stack_keeps_its_type_and_calibration_through_a_folder);
#endif
    add_table_test(tests, a_failure_names_its_cause_and_leaves_nothing, failures);
}
