/* The PNM reader and writers, against bytes spelled out by hand. */
#include "picture_checks.h"

static const struct {
    const char *file;
    size_t bytes, width, height, channels;
    unsigned maxval, samples[18];
} sound_files[] = {
    /* Samples that look like spaces and a comment. */
    {BYTES("P5 4 1 255\n\r\n #"), 4, 1, 1, 255, {13, 10, 32, 35}},
    {BYTES("P2\n2# w\n1\n15# m\n0 15"), 2, 1, 1, 15, {0, 15}},
    {BYTES("P2\r\n2# w\r\n1\r\n15# m\r\n0 15"), 2, 1, 1, 15, {0, 15}},
    {BYTES("P2\r#\r2\t1\f\v015 007 # in the samples\r 8\r\n\x1a"), 2, 1, 1, 15, {7, 8}},
    {BYTES("P5 1 1 65535\n\1\2"), 1, 1, 1, 65535, {258}},
    {BYTES("P5 1 1 1023\n\3\xff"), 1, 1, 1, 1023, {1023}},
    {BYTES("P5 1 1 256\n\1\0"), 1, 1, 1, 256, {256}},
    {BYTES("P5 1 1 255# last\n\7"), 1, 1, 1, 255, {7}},
    /* A header that ends in CRLF, and one that ends in CR before a sample of 10. */
    {BYTES("P5\r\n2 1\r\n255\r\n\1\2"), 2, 1, 1, 255, {1, 2}},
    {BYTES("P5\r\n2 1\r\n255\r\n\n\2\r\n"), 2, 1, 1, 255, {10, 2}},
    {BYTES("P5\r\n1 1\r\n65535\r\n\1\2"), 1, 1, 1, 65535, {258}},
    {BYTES("P5\r2 1\r255\r\n\2"), 2, 1, 1, 255, {10, 2}},
    {BYTES("P5\n4 1\n255  \r\n\1\2\3\4"), 4, 1, 1, 255, {1, 2, 3, 4}},
    {BYTES("P5 4 1 255  \r\n\1"), 4, 1, 1, 255, {32, 13, 10, 1}},
    {BYTES("P1 3 2 101\n0 1 1"), 3, 2, 1, 255, {0, 255, 0, 255, 0, 0}},
    {BYTES("P4 9 2\n\x7f\x7f\xfe\x80"), 9, 2, 1, 255, {255, [8] = 255, [16] = 255}},
    {BYTES("P3 1 2 999 1 2 3 4 5 999\n"), 1, 2, 3, 999, {1, 2, 3, 4, 5, 999}},
    {BYTES("P6 2 1 255 abcdef"), 2, 1, 3, 255, {97, 98, 99, 100, 101, 102}},
};

START_TEST(a_sound_file_gives_its_samples) {
    write_file("in", sound_files[_i].file, sound_files[_i].bytes);
    const picture image = load("in");
    assert_form(&image, sound_files[_i].width, sound_files[_i].height, sound_files[_i].channels,
                sound_files[_i].maxval);
    for (size_t i = 0; i < sample_count(&image); i++)
        ck_assert_double_eq(sample_at(&image, i), sound_files[_i].samples[i]);
    free(image.samples);
}

static const struct {
    const char *file, *cause;
} bad_files[] = {
    {"", "empty"},
    {"hello", "not a PNM"},
    {"P7\nWIDTH 1", "P1 to P6"},
    {"P5 2", "cut off"},
    {"P5 2 2 255\nabc", "cut off"},
    {"P2 2 2 255\n100 200 30", "cut off"},
    {"P4 9 2\nabc", "cut off"},
    {"P6 60000 60000 65535\nabc", "cut off"},
    {"P5 1000000000 1000000000 255\nabc", "too large"},
    {"P5 4194304 4194304 255\nabc", "too large"},
    {"P5 18446744073709551617 1 255\na", "width is too large"},
    {"P5 0 4 255\n", "empty"},
    {"P5 -1 1 255\na", "'-' where a digit of the width"},
    {"P5 1 1 0\na", "maxval is 0"},
    {"P5 1 1 65536\naa", "maxval is 65536"},
    {"P2 1 1 255\n1.5", "'.' where a digit of a sample"},
    {"P1 1 1 2", "'2' where"},
    {"P2 1 1 15\n16", "16, above the maxval of 15"},
    {"P5 2 1 97\nab", "98, above the maxval of 97"},
    {"P5 1 1 1023\n\4\1", "1025, above the maxval"},
    {"P5 1 1 255\naP5 1 1 255\nb", "has 2 pages"},
    {"P5 1 1 255\naP5 2 2 255\nb", "page 2: the file is cut off"},
    {"P5 1 1 255\nabP5 1 1 255\nc", "more bytes than the header"},
    {"P2 1 1 15\n1 2", "more samples"},
    {"P5\r\n3 1\r\n255\r\n\r\n\r\nz", "copied as text"},
};

START_TEST(a_bad_file_is_refused_with_the_cause) {
    write_file("bad.pgm", bad_files[_i].file, strlen(bad_files[_i].file));
    assert_refused("bad.pgm", bad_files[_i].cause);
}

static const struct {
    const char *from;
    size_t from_bytes;
    const char *name, *file;
    size_t bytes;
} conversions[] = {
    {BYTES("P2 2 1 15 3 15"), "out.pgm", BYTES("P5\n2 1\n15\n\3\17")},
    {BYTES("P2 1 1 1023 258"), "out", BYTES("P5\n1 1\n1023\n\1\2")},
    {BYTES("P2 1 1 255 7"), "OUT.PPM", BYTES("P6\n1 1\n255\n\7\7\7")},
    {BYTES("P3 1 1 255 1 2 3"), "out.pnm", BYTES("P6\n1 1\n255\n\1\2\3")},
    {BYTES("P3 3 1 255 255 0 0 0 255 0 0 0 255"), "out.pgm", BYTES("P5\n3 1\n255\n\x4c\x96\x1d")},
    {BYTES("P2 9 1 15 0 7 8 15 15 15 15 15 0"), "out.pbm", BYTES("P4\n9 1\n\xc0\x80")},
};

START_TEST(the_extension_chooses_the_kind_written) {
    write_file("in", conversions[_i].from, conversions[_i].from_bytes);
    write_file("expected", conversions[_i].file, conversions[_i].bytes);
    const picture image = load("in");
    save(conversions[_i].name, &image);
    assert_shell("cmp expected %s", conversions[_i].name);
    free(image.samples);
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, a_sound_file_gives_its_samples, sound_files);
    add_table_test(tests, a_bad_file_is_refused_with_the_cause, bad_files);
    add_table_test(tests, the_extension_chooses_the_kind_written, conversions);
}
