/* TIFF: sample types and layouts from bytes spelled out here, and stacks written by tifffile. */
#include "picture_checks.h"

#include "files/metadata.h"
#include "files/numbers.h"

#include <unistd.h>

enum {
    WIDTH = 256,
    HEIGHT = 257,
    BITS = 258,
    COMPRESSION = 259,
    PHOTOMETRIC = 262,
    OFFSETS = 273,
    ORIENTATION = 274,
    BANDS = 277,
    BYTE_COUNTS = 279,
    EXTRA = 338,
    FORMAT = 339
};

typedef struct tag {
    uint16_t number, count, values[2];
} tag;

typedef struct tiny_tiff {
    const char *data;
    size_t bytes;
    uint16_t width, height, bands, bits, format, photometric;
    tag other;
} tiny_tiff;

static void put_shorts(FILE *file, const uint16_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        fprintf(file, "%c%c", values[i] >> 8, values[i] & 255);
}

/* Big-endian, with one strip. libtiff takes the tags in any order. */
static void write_tiff(const tiny_tiff *tiff) {
    const tag tags[] = {{WIDTH, 1, {tiff->width}},
                        {HEIGHT, 1, {tiff->height}},
                        {BITS, 1, {tiff->bits}},
                        {PHOTOMETRIC, 1, {tiff->photometric}},
                        {OFFSETS, 1, {8}},
                        {BANDS, 1, {tiff->bands}},
                        {BYTE_COUNTS, 1, {(uint16_t)tiff->bytes}},
                        {FORMAT, 1, {tiff->format}},
                        tiff->other};
    const uint16_t count = sizeof tags / sizeof *tags - !tiff->other.number;
    FILE *const file = fopen("in.tif", "wb");
    put_shorts(file, (uint16_t[]){0x4d4d, 42, 0, (uint16_t)(8 + tiff->bytes)}, 4);
    fwrite(tiff->data, 1, tiff->bytes, file);
    put_shorts(file, &count, 1);
    for (size_t i = 0; i < count; i++)
        put_shorts(
            file, (uint16_t[]){tags[i].number, 3, 0, tags[i].count, tags[i].values[0], tags[i].values[1]}, 6);
    put_shorts(file, (uint16_t[]){0, 0}, 2);
    ck_assert_int_eq(fclose(file), 0);
}

#define GRAY(bytes, width, height, bits, format)                                                             \
    { BYTES(bytes), width, height, 1, bits, format, .photometric = 1 }

static const struct {
    tiny_tiff file;
    bool alpha;
    double values[6];
} types[] = {
    {GRAY("\x1b", 4, 1, 2, 1), false, {0, 1, 2, 3}},
    {GRAY("\x1f\x70\x23\x40", 3, 2, 4, 1), false, {1, 15, 7, 2, 3, 4}},
    {GRAY("\x12\x3f\xff\x00\x10\xab\xc0\x00\x80\x00", 3, 2, 12, 1),
     false,
     {0x123, 0xfff, 1, 0xabc, 0, 0x800}},
    {GRAY("\x80\x7f", 2, 1, 8, 2), false, {-128, 127}},
    {GRAY("\xfc\x18\x01\x2c", 2, 1, 16, 2), false, {-1000, 300}},
    {GRAY("\0\0\x3a\x98\xf0\0\0\0", 2, 1, 32, 1), false, {15000, 0xf0000000}},
    {GRAY("\xff\xff\xff\xfd\0\1\0\0", 2, 1, 32, 2), false, {-3, 65536}},
    {GRAY("\xff\xff\xff\xff\xff\xff\xff\xfe\0\0\1\0\0\0\0\0", 2, 1, 64, 2), false, {-2, 0x1p40}},
    {GRAY("\0\1\xfb\xff\x3e\0", 3, 1, 16, 3), false, {0x1p-24, -65504, 1.5}},
    {GRAY("\x3f\xc0\0\0\xc0\0\0\0", 2, 1, 32, 3), false, {1.5, -2}},
    /* Detail that a float could not hold beside the offset. */
    {GRAY("\x41\xd0\0\0\0\x20\0\0\x41\xd0\0\0\0\x50\0\0", 2, 1, 64, 3), false, {0x1p30 + 0.5, 0x1p30 + 1.25}},
    {GRAY("\xf0\0\0\1\xf0\0\0\4", 2, 1, 32, 1), false, {0xf0000001, 0xf0000004}},
    /* A band is alpha only if the file says so, and is then last in memory. */
    {{BYTES("abcdef"), 1, 1, 6, 8, 1, .photometric = 1}, false, {97, 98, 99, 100, 101, 102}},
    {{BYTES("abcd"), 1, 1, 4, 8, 1, 2, {EXTRA, 1, {0}}}, false, {97, 98, 99, 100}},
    {{BYTES("abcde"), 1, 1, 5, 8, 1, 2, {EXTRA, 2, {2, 0}}}, true, {97, 98, 99, 101, 100}},
};

START_TEST(every_type_is_read_in_its_own_units_and_written_again) {
    write_tiff(&types[_i].file);
    ceria_error error;
    picture page;
    picture_reader *const reader = open_reader("in.tif", &error);
    ck_assert_msg(reader, "%s", error.message);
    assert_ok(read_page(reader, false, &page, &error), error);
    ck_assert(page.shape.alpha == types[_i].alpha);
    for (size_t i = 0; i < sample_count(&page); i++)
        ck_assert_double_eq(sample_at(&page, i) + channel_offset(&page, 0), types[_i].values[i]);
    free(page.samples);
    close_reader(reader);

    copy_pages("in.tif", "out.tif");
    assert_shell("cmp -i 8 -n %zu in.tif out.tif", types[_i].file.bytes);
    const picture before = load("in.tif"), after = load("out.tif");
    ck_assert(after.stored == before.stored && after.maxval == before.maxval &&
              after.shape.alpha == before.shape.alpha);
    free(before.samples);
    free(after.samples);
}

/* The stored rows are "abc" and "def". */
static const char *const orientations[] = {"abcdef", "cbafed", "fedcba", "defabc",
                                           "adbecf", "daebfc", "fcebda", "cfbead"};

START_TEST(every_orientation_is_turned_upright) {
    write_tiff(&(tiny_tiff){BYTES("abcdef"), 3, 2, 1, 8, 1, 1, {ORIENTATION, 1, {(uint16_t)(_i + 1)}}});
    const picture image = load("in.tif");
    assert_form(&image, _i < 4 ? 3 : 2, _i < 4 ? 2 : 3, 1, 255);
    ck_assert_mem_eq(image.samples, orientations[_i], 6);
    free(image.samples);
}

static const struct {
    tiny_tiff file;
    const char *cause;
} bad_files[] = {
    {GRAY("abcdefgh", 1, 1, 64, 6), "64-bit complex samples"},
    {GRAY("abc", 1, 1, 24, 1), "24-bit unsigned samples"},
    {GRAY("\x7f\xc0\0\0", 1, 1, 32, 3), "NaN"},
    {GRAY("abcd", 60000, 60000, 8, 1), "cut off"},
    {{BYTES("ab"), 2, 1, 1, 8, 1, .photometric = 32803}, "raw file"},
    {{BYTES("ab"), 2, 1, 1, 8, 1, 1, {COMPRESSION, 1, {34712}}}, "compression 34712"},
    {{BYTES("abcd"), 9, 9, 1, 8, 1, 1, {COMPRESSION, 1, {8}}}, "cannot read this TIFF"},
};

START_TEST(what_cannot_be_read_is_refused_with_the_cause) {
    write_tiff(&bad_files[_i].file);
    assert_refused("in.tif", bad_files[_i].cause);
}

/* Each has 3 slices of 2 channels of 4x3, whose samples count up in hundreds. */
static const struct {
    const char *path, *calibration;
} stacks[] = {{PICTURES "imagej.tif", "spacing=2.5"},
              {PICTURES "imagej-one-directory.tif", "spacing=2.5"},
              {PICTURES "ome.tif", "PhysicalSizeX=\"0.25\""}};

START_TEST(a_microscope_stack_keeps_its_pages_and_calibration) {
    copy_pages(stacks[_i].path, "out.tif");
    for (size_t index = 0; index < 6; index++) {
        const picture page = load_page("out.tif", index, 6);
        assert_form(&page, 4, 3, 1, 65535);
        for (size_t i = 0; i < 12; i++)
            ck_assert_double_eq(sample_at(&page, i), (double)(100 * (12 * index + i)));
        free(page.samples);
    }
    assert_shell("grep -qaF '%s' out.tif", stacks[_i].calibration);
}

START_TEST(an_imagej_stack_is_written_as_imagej_reads_it) {
    copy_pages(PICTURES "imagej.tif", "out.tif");
    FILE *const file = fopen("out.tif", "rb");
    ck_assert_int_eq(fseek(file, 8, SEEK_SET), 0);
    for (int i = 0; i < 72; i++) { /* end to end, in the byte order of the labels */
        const int high = getc(file);
        ck_assert_int_eq(high * 256 + getc(file), 100L * i);
    }
    fclose(file);
    assert_shell("tr -d '\\0' <out.tif | grep -qa dapigfpdapi");
    ceria_error error;
    picture page;
    picture_reader *const reader = open_reader("out.tif", &error);
    assert_ok(next_page(reader, false, &page, &error), error);
    ck_assert(page.metadata->x_resolution == 4 && page.metadata->y_resolution == 2 &&
              page.metadata->unit == UNIT_NONE);
    close_reader(reader);
}

START_TEST(imagejs_lookup_table_is_kept_and_not_applied) {
    copy_pages(PICTURES "imagej-fire.tif", "out.tif");
    ceria_error error;
    picture_reader *const reader = open_reader("out.tif", &error);
    for (size_t index = 0; index < 2; index++) {
        picture page;
        assert_ok(read_page(reader, false, &page, &error), error);
        assert_form(&page, 4, 3, 1, 255);
        ck_assert_double_eq(sample_at(&page, 5), (double)(120 * index + 50));
        const uint8_t *const table = (const uint8_t *)page.metadata->parts[PART_COLOR_MAP].data;
        ck_assert(table && table[50] == 150 && table[COLOR_MAP_ENTRIES + 100] == 45);
        free(page.samples);
    }
    close_reader(reader);

    const picture indexed = load(PICTURES "imagej-indexed.tif");
    assert_form(&indexed, 4, 3, 3, 255);
    free(indexed.samples);
}

START_TEST(missing_pixels_are_refused) {
    assert_refused(PICTURES "no-data-float.tif", "no-data value of -3.4");
    assert_refused(PICTURES "no-data-integer.tif", "no-data value of -9999");
    const picture whole = load(PICTURES "no-data-unused.tif");
    ck_assert_double_eq(sample_at(&whole, 9), 100);
    free(whole.samples);
}

START_TEST(a_stack_that_lacks_pages_is_refused) {
    assert_shell("head -c -10 '" PICTURES "imagej-one-directory.tif' >a.tif; head -c -200 '" PICTURES
                 "imagej.tif' >b.tif;"
                 "LC_ALL=C sed s/images=6/images=7/ '" PICTURES "imagej.tif' >c.tif");
    assert_refused("a.tif", "has 6 pages, but is cut off");
    assert_refused("b.tif", "cannot read this TIFF");
    assert_refused("c.tif", "has 7 pages, but has only 6");
}

START_TEST(an_output_above_4_gb_is_big_tiff) {
    const picture page = make_noise(1000, 1000, 1, 65535);
    for (size_t pages = 1900; pages <= 2200; pages += 300) {
        output_file output;
        ceria_error error;
        assert_ok(open_output(&output, "out.tif", &error), error);
        picture_writer *const writer = open_writer(&output, find_output_format("out.tif"), pages, &error);
        assert_ok(begin_page(writer, &page, &error), error);
        char start[3];
        ck_assert_int_eq(pread(fileno(output.stream), start, 3, 0), 3);
        ck_assert_mem_eq(start, pages == 1900 ? "II*" : "II+", 3);
        ck_assert_int_eq(close_outputs(&output, 1, close_writer(writer, CERIA_OK, &error), &error),
                         CERIA_INVALID);
    }
    free(page.samples);
}

START_TEST(tiff_passes_through_pipes) {
    assert_shell("mkfifo pipe.tif; cat pipe.tif >piped & cat '" PICTURES
                 "imagej.tif' | ceria-wavelet denoise - pipe.tif;"
                 "wait; ceria-wavelet denoise '" PICTURES "imagej.tif' out.tif && cmp piped out.tif");
}

/* The file is cyan, which its profile calls a grey of L = 50. Little CMS makes that 119. */
START_TEST(cmyk_follows_its_profile) {
#ifdef HAVE_LCMS2
    const picture image = load(PICTURES "cmyk-profile.tif");
    ck_assert_double_eq_tol(sample_at(&image, 1), 119, 1.5);
    free(image.samples);
#else
    assert_refused(PICTURES "cmyk-profile.tif", "needs Little CMS");
#endif
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, every_type_is_read_in_its_own_units_and_written_again, types);
    add_table_test(tests, every_orientation_is_turned_upright, orientations);
    add_table_test(tests, what_cannot_be_read_is_refused_with_the_cause, bad_files);
    add_table_test(tests, a_microscope_stack_keeps_its_pages_and_calibration, stacks);
    tcase_add_test(tests, an_imagej_stack_is_written_as_imagej_reads_it);
    tcase_add_test(tests, a_stack_that_lacks_pages_is_refused);
    tcase_add_test(tests, imagejs_lookup_table_is_kept_and_not_applied);
    tcase_add_test(tests, missing_pixels_are_refused);
    tcase_add_test(tests, an_output_above_4_gb_is_big_tiff);
    tcase_add_test(tests, tiff_passes_through_pipes);
    tcase_add_test(tests, cmyk_follows_its_profile);
}
