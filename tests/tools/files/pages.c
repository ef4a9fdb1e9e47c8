/* What all formats share: pages, channels, alpha and range. */
#include "picture_checks.h"

#include "files/npy_header.h"
#include "files/range.h"

static const char *const stack_names[] = {
    "a.pgm",
    "a.npy",
#ifdef HAVE_LIBTIFF
    "a.tif",
#endif
};

START_TEST(every_page_survives_a_format_with_pages) {
    write_file("in", BYTES("P5\n5 1\n255\nabcdeP2 5 1 255 1 2 3 4 5\nP5 5 1 255\nvwxyz\n"));
    write_file("expected", BYTES("P5\n5 1\n255\nabcdeP5\n5 1\n255\n\1\2\3\4\5P5\n5 1\n255\nvwxyz"));
    copy_pages("in", stack_names[_i]);
    copy_pages(stack_names[_i], "back.pgm");
    assert_shell("cmp back.pgm expected");
}

static const struct {
    const char *input, *output, *cause;
} unwritable[] = {
    {"P2 1 1 9 1 P2 2 1 9 1 2", "out.npy", "page 2: it is 2x1x1"},
#ifdef HAVE_LIBVIPS
    {"P2 1 1 9 1 P2 1 1 9 1", "out.png", "has 2 pages"},
#endif
};

START_TEST(pages_that_cannot_be_written_are_an_error) {
    write_file("in", unwritable[_i].input, strlen(unwritable[_i].input));
    ceria_error error;
    ck_assert_int_eq(try_copying_pages("in", unwritable[_i].output, &error), CERIA_INVALID);
    ck_assert_msg(strstr(error.message, unwritable[_i].cause), "%s", error.message);
    ck_assert_str_eq(assert_shell("ls -A").out, "in\n");
}

static const struct {
    npy_header header;
    size_t pages, width, channels;
} arrays[] = {
    {{"u1", .axes = 3, .shape = {2, 3, 4}}, 1, 3, 4},    {{"u1", .axes = 3, .shape = {2, 3, 5}}, 2, 5, 1},
    {{"u1", .axes = 3, .shape = {1, 3, 5}}, 1, 5, 1},    {{"u1", .axes = 4, .shape = {2, 1, 3, 6}}, 2, 3, 6},
    {{"u1", .axes = 4, .shape = {1, 2, 3, 1}}, 1, 3, 1},
};

START_TEST(an_array_has_channels_or_pages_by_its_last_axis_and_never_alpha) {
    const npy_header *const header = &arrays[_i].header;
    FILE *const file = fopen("in.npy", "wb");
    ck_assert_int_eq(write_npy_header(file, header, NULL), CERIA_OK);
    for (size_t i = 0; i < header->shape[0] * header->shape[1] * header->shape[2] *
                               (header->axes == 4 ? header->shape[3] : 1);
         i++)
        putc((int)i, file);
    fclose(file);
    const picture last = load_page("in.npy", arrays[_i].pages - 1, arrays[_i].pages);
    ck_assert(last.shape.width == arrays[_i].width && last.shape.channels == arrays[_i].channels &&
              !last.shape.alpha);
    ck_assert_double_eq(sample_at(&last, 0), (double)((arrays[_i].pages - 1) * sample_count(&last)));
    free(last.samples);
    copy_pages("in.npy", "out.npy");
    assert_shell("cmp in.npy out.npy");
}

START_TEST(a_format_without_alpha_gets_the_picture_on_white) {
    picture image = {{3, 1, 2, true, CERIA_U8}, 255, .samples = (uint8_t[]){10, 255, 10, 0, 55, 51}};
    save("a.pgm", &image);
    image = (picture){
        {3, 1, 2, true, CERIA_F32}, 255, .samples = (float[]){10, 1, 10, 0, 55, 0.2F}, .stored = STORED_F32};
    save("b.pgm", &image);
    write_file("expected", BYTES("P5\n3 1\n255\n\x0a\xff\xd7"));
    assert_shell("cmp a.pgm expected && cmp b.pgm expected");
}

START_TEST(bands_that_are_not_colours_are_not_dropped) {
    picture image = make_noise(2, 2, 4, 255);
    image.shape.alpha = false;
    ceria_error error;
    ck_assert_int_eq(save_picture("a.ppm", &image, &error), CERIA_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, "4 bands"));
    free(image.samples);
}

START_TEST(overshoot_is_clamped) {
    save("a.pgm", &(picture){{3, 1, 1, false, CERIA_F32}, 100, .samples = (float[]){-7, 41.6F, 130}});
    write_file("expected", BYTES("P5\n3 1\n100\n\0\x2a\x64"));
    assert_shell("cmp a.pgm expected");
}

static const struct {
    stored_type type;
    unsigned maxval;
    value_range values;
    const char *output, *cause;
} ranges[] = {
    {STORED_I16, 255, {0, 3000}, "a.png", "be clipped"},
    {STORED_I16, 255, {-5, 30}, "a.pgm", "be clipped"},
    {STORED_F64, 255, {0, 1}, "a.pgm", "come out black"},
    {STORED_PIXELS, 65535, {90, 4095}, "a.jpg", "come out black"},
    {STORED_F32, 255, {0, 255}, "a.pgm", NULL},
    {STORED_F32, 255, {0, 0}, "a.pgm", NULL},
    {STORED_F32, 255, {0, 1}, "a.tif", NULL},
    {STORED_U32, 255, {0, 1e9}, "a.npy", NULL},
    {STORED_PIXELS, 65535, {0, 30000}, "a.jpg", NULL},
    {STORED_PIXELS, 65535, {0, 100}, "a.png", NULL},
};

START_TEST(a_range_that_the_output_would_spoil_is_refused) {
    const picture input = {.stored = ranges[_i].type, .maxval = ranges[_i].maxval};
    ceria_error error = {0};
    const ceria_status status =
        check_range(find_output_format(ranges[_i].output), &input, ranges[_i].values, &error);
    ck_assert_int_eq(status, ranges[_i].cause ? CERIA_INVALID : CERIA_OK);
    ck_assert(!ranges[_i].cause ||
              (strstr(error.message, ranges[_i].cause) && strstr(error.message, "--stretch")));
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, every_page_survives_a_format_with_pages, stack_names);
    add_table_test(tests, pages_that_cannot_be_written_are_an_error, unwritable);
    add_table_test(tests, an_array_has_channels_or_pages_by_its_last_axis_and_never_alpha, arrays);
    tcase_add_test(tests, a_format_without_alpha_gets_the_picture_on_white);
    tcase_add_test(tests, bands_that_are_not_colours_are_not_dropped);
    tcase_add_test(tests, overshoot_is_clamped);
    add_table_test(tests, a_range_that_the_output_would_spoil_is_refused, ranges);
}
