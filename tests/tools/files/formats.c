/* Files of other programs, and round trips through every format. */
#include "picture_checks.h"

#include "files/metadata.h"
#include "files/reader.h"

#include <math.h>

enum { WIDTH = 24, HEIGHT = 16 };

static double expected_sample(const picture *image, size_t index) {
    const size_t pixel = index / image->shape.channels, channel = index % image->shape.channels;
    const size_t x = pixel % WIDTH, y = pixel / WIDTH;
    const size_t color = channel == 0 ? 10 * x : channel == 1 ? 15 * y : 200 - 4 * x - 3 * y;
    const size_t value = channel == color_count(image) ? 255 - 5 * x
                         : color_count(image) == 1     ? 6 * x + 7 * y
                                                       : color;
    return (double)(image->maxval == UINT16_MAX ? 256 * value + x + y : value);
}

static void assert_pattern(const char *path, size_t channels, unsigned maxval, double tolerance) {
    const picture image = load(path);
    assert_form(&image, WIDTH, HEIGHT, channels, maxval);
    double worst = 0;
    for (size_t i = 0; i < sample_count(&image); i++)
        worst = fmax(worst, fabs(sample_at(&image, i) - expected_sample(&image, i)));
    ck_assert_msg(worst <= tolerance, "%s is off by %g", path, worst);
    free(image.samples);
}

static const struct {
    const char *path;
    size_t channels;
    unsigned maxval;
    double loss; /* of the file itself, as Pillow or vips reads it */
} samples[] = {
    {PICTURES "gray.npy", 1, 255, 0},          {PICTURES "rgb16-fortran.npy", 3, 65535, 0},
#ifdef HAVE_LIBVIPS
    {PICTURES "gray.png", 1, 255, 0},          {PICTURES "gray-alpha.png", 2, 255, 0},
    {PICTURES "gray16.png", 1, 65535, 0},      {PICTURES "rgb16.png", 3, 65535, 0},
    {PICTURES "rgba.png", 4, 255, 0},          {PICTURES "interlaced.png", 3, 255, 0},
    {PICTURES "palette.png", 3, 255, 8},       {PICTURES "palette-alpha.png", 4, 255, 15},
    {PICTURES "bilevel.png", 1, 255, 127},     {PICTURES "gray.jpg", 1, 255, 0},
    {PICTURES "progressive.jpg", 3, 255, 2},   {PICTURES "cmyk.jpg", 3, 255, 0},
    {PICTURES "ROTATED.JPG", 3, 255, 2},       {PICTURES "rotated.png", 3, 255, 0},
    {PICTURES "rotated.webp", 3, 255, 0},      {PICTURES "plain.avif", 3, 255, 10},
#endif
#ifdef HAVE_LIBTIFF
    {PICTURES "lzw.tif", 3, 255, 0},           {PICTURES "gray16-big-endian.tif", 1, 65535, 0},
    {PICTURES "white-is-zero.tif", 1, 255, 0}, {PICTURES "tiles-planar.tif", 3, 255, 0},
    {PICTURES "premultiplied.tif", 4, 255, 1}, {PICTURES "palette.tif", 3, 255, 8},
    {PICTURES "cmyk.tif", 3, 255, 0},          {PICTURES "ycbcr.tif", 3, 255, 3},
    {PICTURES "jpeg.tif", 3, 255, 9},          {PICTURES "fax.tif", 1, 255, 127},
    {PICTURES "thumbnail.tif", 1, 255, 0},
#endif
};

START_TEST(a_file_reads_as_a_viewer_shows_it) {
    assert_pattern(samples[_i].path, samples[_i].channels, samples[_i].maxval, samples[_i].loss);
}

START_TEST(bands_of_rows_are_those_of_the_whole_page) {
    const picture whole = load(samples[_i].path);
    const size_t row_bytes = picture_row_bytes(&whole);
    char rows[sizeof(uint16_t[5][WIDTH][4])];
    ceria_error error;
    picture_reader *const reader = open_reader(samples[_i].path, &error);
    ck_assert_msg(reader, "%s", error.message);
    for (size_t skipped = 0; skipped < 3; skipped++) {
        assert_ok(next_page(reader, false, &(picture){0}, &error), error);
        for (size_t y = 0, count = 2 * skipped + 1; y + skipped + count <= HEIGHT; y += skipped + count) {
            assert_ok(skip_rows(reader, skipped, &error), error);
            assert_ok(read_rows(reader, rows, count, &error), error);
            ck_assert_mem_eq(rows, (char *)whole.samples + (y + skipped) * row_bytes, count * row_bytes);
        }
        assert_ok(rewind_reader(reader, &error), error);
    }
    close_reader(reader);
    free(whole.samples);
}

START_TEST(a_file_cut_off_anywhere_is_refused) {
    for (int quarters = 1; quarters <= 3; quarters++) {
        ck_assert_int_eq(setenv("FILE", samples[_i].path, 1), 0);
        assert_shell("head -c $(($(wc -c <\"$FILE\") * %d / 4)) \"$FILE\" >cut", quarters);
        assert_refused("cut", strstr(samples[_i].path, ".npy") ? "cut off" : "cannot read");
    }
}

#ifdef HAVE_LIBTIFF
START_TEST(cielab_becomes_srgb) {
    const picture wide = load(_i ? PICTURES "lab-signed.tif" : PICTURES "lab.tif");
    picture narrow = wide;
    narrow.maxval = 255;
    assert_form(&wide, WIDTH, HEIGHT, 3, 65535);
    for (size_t i = 0; i < sample_count(&wide); i++)
        ck_assert_double_eq_tol(sample_at(&wide, i) / 257, expected_sample(&narrow, i), 0.5);
    free(wide.samples);
}
#endif

static const struct {
    const char *name;
    size_t channels;
    unsigned maxval;
} exact_forms[] = {
    {"a.pgm", 1, 1023},  {"a.ppm", 3, 65535}, {"a.npy", 4, 0},      {"a.npy", 2, 65535},
#ifdef HAVE_LIBVIPS
    {"a.png", 1, 255},   {"a.png", 2, 255},   {"a.png", 3, 255},    {"a.png", 4, 255},   {"a.png", 1, 65535},
    {"a.png", 2, 65535}, {"a.png", 4, 65535},
#endif
#ifdef HAVE_LIBTIFF
    {"a.tif", 1, 255},   {"a.tif", 2, 255},   {"a.tiff", 3, 65535}, {"a.TIF", 4, 255},   {"a.tif", 7, 0},
#endif
};

/* Noise; then black, which tempts a coder to drop channels and depth; and a picture of several pieces. */
START_TEST(a_picture_survives_a_format_that_has_its_form) {
    for (int round = 0; round < 3; round++) {
        const size_t width = round == 2 ? 401 : 13, height = round == 2 ? 333 : 7;
        const picture before = make_noise(width, height, exact_forms[_i].channels, exact_forms[_i].maxval);
        if (round == 1)
            memset(before.samples, 0, picture_bytes(&before));
        save(exact_forms[_i].name, &before);
        const picture after = load(exact_forms[_i].name);
        assert_form(&after, width, height, before.shape.channels, before.maxval);
        ck_assert(memcmp(before.samples, after.samples, picture_bytes(&before)) == 0);
        free(before.samples);
        free(after.samples);
    }
}

#ifdef HAVE_LIBVIPS

START_TEST(white_stays_white_in_a_format_without_maxval) {
    write_file("in", BYTES("P2 3 1 1023 0 341 1023"));
    const picture before = load("in");
    save("out.png", &before);
    const picture after = load("out.png");
    assert_form(&after, 3, 1, 1, 65535);
    ck_assert_mem_eq(after.samples, ((uint16_t[]){0, 21845, 65535}), picture_bytes(&after));
    free(before.samples);
    free(after.samples);
}

START_TEST(jpeg_gets_eight_bits) {
    const picture image = load(PICTURES "gray16.png");
    save("out.jpeg", &image);
    assert_pattern("out.jpeg", 1, 255, 6);
    free(image.samples);
}

static const char *const odd_names[] = {"a[1].png", "png:x.png", "@list.png", "100%d.png",
                                        "é ü.png",  "|x.png",    "*.png"};

START_TEST(a_file_name_is_only_a_name) {
    const picture image = load(PICTURES "gray.png");
    save(odd_names[_i], &image);
    ck_assert_int_eq(strcspn(assert_shell("ls -A").out, "\n"), strlen(odd_names[_i]));
    assert_pattern(odd_names[_i], 1, 255, 0);
    free(image.samples);
}

START_TEST(the_content_decides_the_format) {
    assert_shell("cp \"$SOURCE/tests/tools/files/pictures/rgba.png\" in.pgm");
    assert_pattern("in.pgm", 4, 255, 0);
    write_file("in.png", BYTES("GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"));
    assert_refused("in.png", "not a PNM, .npy, TIFF, PNG, JPEG, WebP or HEIF file");
}

START_TEST(a_colour_key_becomes_alpha) {
    const picture image = load(PICTURES "key.png");
    assert_form(&image, 2, 1, 4, 255);
    ck_assert(image.shape.alpha && sample_at(&image, 3) == 0 && sample_at(&image, 7) == 255);
    free(image.samples);
}

/* Each has three frames, of the greys 10, 110 and 210. */
START_TEST(frames_are_pages_or_are_refused) {
    for (size_t i = 0; i < 2; i++) {
        copy_pages(i ? PICTURES "pages.avif" : PICTURES "animated.webp", "out.pgm");
        for (size_t page = 0; page < 3; page++) {
            const picture frame = load_page("out.pgm", page, 3);
            ck_assert_double_eq_tol(sample_at(&frame, 47), 10 + 100 * (double)page, 1.5);
            free(frame.samples);
        }
    }
    assert_refused(PICTURES "animated.png", "animated PNG with 3 frames");
}

START_TEST(a_jpeg_is_refused_only_if_pixels_are_lost) {
    assert_shell("f='" PICTURES
                 "gray.jpg'; { head -c 20 \"$f\"; printf abc; tail -c +21 \"$f\"; } >stray.jpg;"
                 "{ head -c -30 \"$f\"; printf '\\377\\331'; } >short.jpg");
    assert_pattern("stray.jpg", 1, 255, 0);
    assert_refused("short.jpg", "premature end");
}

static const char *const metadata_outputs[] = {
    "a.jpg",
    "a.png",
    "a.webp",
#ifdef HAVE_LIBTIFF
    "a.tif",
#endif
};

START_TEST(the_profile_resolution_and_copyright_are_kept) {
    enum { PROFILE_BYTES = 588 };
    copy_pages(PICTURES "metadata.jpg", metadata_outputs[_i]);
    assert_shell("grep -qa -e '(c) Example <&> (2020)' -e zTXtCopyright %s", metadata_outputs[_i]);
    ceria_error error;
    picture page;
    picture_reader *const reader = open_reader(metadata_outputs[_i], &error);
    assert_ok(next_page(reader, false, &page, &error), error);
    const picture_metadata *const metadata = page.metadata;
    ck_assert_str_eq(metadata->parts[PART_COPYRIGHT].data, "(c) Example <&> (2020)");
    ck_assert_str_eq(metadata->parts[PART_ARTIST].data, "Example");
    ck_assert_uint_eq(profile_for(metadata, 3).bytes, PROFILE_BYTES);
    ck_assert_double_eq_tol(metadata->x_resolution * 25.4 / millimeters_in(metadata->unit), 300, 0.02);
    ck_assert_double_eq_tol(metadata->y_resolution * 25.4 / millimeters_in(metadata->unit), 150, 0.02);
    close_reader(reader);
}

START_TEST(a_failed_write_is_reported) {
    assert_exit(shell("ln -s /dev/full full.png; ceria-wavelet denoise '" PICTURES "gray.png' full.png"), 1,
                "No space left");
}

START_TEST(a_header_that_claims_a_huge_picture_is_refused) {
    assert_refused(PICTURES "huge.png", "1000000000x1000000000 is too large");
    assert_refused(PICTURES "huge.jpg", "cannot read this JPEG"); /* 65000x65000 */
}

#else

START_TEST(other_formats_say_what_they_need) {
    assert_refused(PICTURES "gray.png", "PNG needs libvips");
}

#endif

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, a_file_reads_as_a_viewer_shows_it, samples);
    add_table_test(tests, bands_of_rows_are_those_of_the_whole_page, samples);
    add_table_test(tests, a_file_cut_off_anywhere_is_refused, samples);
    add_table_test(tests, a_picture_survives_a_format_that_has_its_form, exact_forms);
#ifdef HAVE_LIBTIFF
    tcase_add_loop_test(tests, cielab_becomes_srgb, 0, 2);
#endif
#ifdef HAVE_LIBVIPS
    tcase_add_test(tests, white_stays_white_in_a_format_without_maxval);
    tcase_add_test(tests, jpeg_gets_eight_bits);
    add_table_test(tests, a_file_name_is_only_a_name, odd_names);
    tcase_add_test(tests, the_content_decides_the_format);
    tcase_add_test(tests, a_colour_key_becomes_alpha);
    tcase_add_test(tests, frames_are_pages_or_are_refused);
    tcase_add_test(tests, a_jpeg_is_refused_only_if_pixels_are_lost);
    add_table_test(tests, the_profile_resolution_and_copyright_are_kept, metadata_outputs);
    tcase_add_test(tests, a_failed_write_is_reported);
    tcase_add_test(tests, a_header_that_claims_a_huge_picture_is_refused);
#else
    tcase_add_test(tests, other_formats_say_what_they_need);
#endif
}
