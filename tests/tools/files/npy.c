/* The .npy reader and writer, against bytes spelled out by hand and a file of NumPy's. */
#include "files/npy.h"
#include "picture_checks.h"

#define HEADER(type, shape) "{'descr': '" type "', 'fortran_order': False, 'shape': " shape ", }\n"

static void write_array(int version, const char *header, const void *items, size_t bytes) {
    FILE *const file = fopen("in.npy", "wb");
    ck_assert_ptr_nonnull(file);
    const uint8_t length[4] = {(uint8_t)strlen(header)};
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    fwrite(length, 1, version == 1 ? 2 : 4, file);
    fputs(header, file);
    fwrite(items, 1, bytes, file);
    ck_assert_int_eq(fclose(file), 0);
}

static const struct {
    const char *header, *items;
    size_t bytes;
    ceria_sample sample;
    double first, second;
} pairs[] = {
    {HEADER("|u1", "(1, 2)"), BYTES("\1\xff"), CERIA_U8, 1, 255},
    {HEADER("<u2", "(1, 2)"), BYTES("\1\2\0\xff"), CERIA_U16, 513, 65280},
    {HEADER(">u2", "(1, 2)"), BYTES("\1\2\0\xff"), CERIA_U16, 258, 255},
    {HEADER("|b1", "(2,)"), BYTES("\1\0"), CERIA_F32, 1, 0},
    {HEADER("|i1", "(1, 2, 1)"), BYTES("\1\xff"), CERIA_F32, 1, -1},
    {HEADER("<i2", "(1L, 2L)"), BYTES("\0\1\xfe\xff"), CERIA_F32, 256, -2},
    {HEADER(">i4", "(2,)"), BYTES("\0\1\0\0\xff\xff\xff\xfd"), CERIA_F32, 65536, -3},
    {HEADER("<u4", "(2,)"), BYTES("\1\0\0\0\0\0\0\x80"), CERIA_F32, 1, 0x1p31},
    {HEADER("<i8", "(2,)"), BYTES("\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x80"), CERIA_F32, 1, -0x1p63},
    {HEADER("<u8", "(2,)"), BYTES("\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x80"), CERIA_F32, 1, 0x1p63},
    {HEADER("<f2", "(2,)"), BYTES("\1\0\xff\xfb"), CERIA_F32, 0x1p-24, -65504},
    {HEADER("<f4", "(2,)"), BYTES("\0\0\xc0\x3f\0\0\0\xc0"), CERIA_F32, 1.5, -2},
    {HEADER(">f8", "(2,)"), BYTES("\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"), CERIA_F32, 1.5, -2},
    {"{\"shape\":(1,2,),\"fortran_order\":True,\"descr\":\"u1\"}", BYTES("\3\4"), CERIA_U8, 3, 4},
};

START_TEST(every_real_type_is_read_in_every_version) {
    for (int version = 1; version <= 3; version++) {
        write_array(version, pairs[_i].header, pairs[_i].items, pairs[_i].bytes);
        const picture image = load("in.npy");
        assert_form(&image, 2, 1, 1, pairs[_i].sample == CERIA_U16 ? 65535 : 255);
        ck_assert_int_eq(image.shape.sample, pairs[_i].sample);
        ck_assert_double_eq(sample_at(&image, 0), pairs[_i].first);
        ck_assert_double_eq(sample_at(&image, 1), pairs[_i].second);
        free(image.samples);
    }
}

static const struct {
    int version;
    const char *header, *cause;
} bad_arrays[] = {
    {4, HEADER("|u1", "(1,)"), "version 4"},
    {1, HEADER("<c8", "(1,)"), "'c8'"},
    {1, HEADER("|O", "(1,)"), "'O'"},
    {1, "{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,), }", "plain number"},
    {1, "{'descr': '<f4', 'shape': (1,), }", "no 'fortran_order'"},
    {1, "{'descr': '<f4', 'fortran_order': False, 'shape': (1,)", "damaged"},
    {1, HEADER("|u1", "(-1,)"), "'shape' is not"},
    {1, HEADER("|u1", "()"), "0 axes"},
    {1, HEADER("|u1", "(1, 1, 1, 1, 1)"), "5 axes"},
    {1, HEADER("|u1", "(0, 1, 5)"), "stack is empty"},
    {1, HEADER("|u1", "(9999999999999999999, 9, 9)"), "too large"},
    {1, HEADER("|u1", "(0, 4)"), "empty"},
    {1, HEADER("|u1", "(3, 3)"), "cut off"},
    {1, HEADER("<f8", "(60000, 60000, 4)"), "cut off"},
    {1, HEADER("|u1", "(1000000000, 1000000000)"), "too large"},
    {1, HEADER("|u1", "(18446744073709551617,)"), "too large"},
    {1, HEADER("<f2", "(4,)"), "NaN"},
    {1, HEADER("<f4", "(2,)"), "NaN"},
    {1, HEADER("<f8", "(1,)"), "beyond float32"},
};

START_TEST(a_bad_array_is_refused_with_the_cause) {
    write_array(bad_arrays[_i].version, bad_arrays[_i].header, BYTES("\0\0\0\0\0\0\xc0\x7f"));
    assert_refused("in.npy", bad_arrays[_i].cause);
}

START_TEST(the_writer_gives_the_bytes_that_numpy_does) {
    const picture image = load(PICTURES "gray.npy");
    save("out.npy", &image);
    assert_shell("cmp out.npy \"$SOURCE/tests/tools/files/pictures/gray.npy\"");
    free(image.samples);
}

static const char *const shapes[] = {"(6,)", "(1, 6)", "(2, 3, 1)", "(1, 2, 3)"};

START_TEST(an_array_keeps_its_axes) {
    char header[100];
    snprintf(header, sizeof header, HEADER("|u1", "%s"), shapes[_i]);
    write_array(1, header, BYTES("abcdef"));
    const picture image = load("in.npy");
    save("out.npy", &image);
    assert_shell("grep -qaF \"'shape': %s,\" out.npy", shapes[_i]);
    free(image.samples);
}

static ceria_status load_array(const char *path, npy_array *array, ceria_error *error) {
    FILE *const file = fopen(path, "rb");
    ck_assert_ptr_nonnull(file);
    const ceria_status status = read_npy_array(file, array, error);
    fclose(file);
    return status;
}

START_TEST(every_real_type_is_read_as_an_array_of_floats) {
    npy_array array;
    ceria_error error;
    write_array(1, pairs[_i].header, pairs[_i].items, pairs[_i].bytes);
    ck_assert_int_eq(load_array("in.npy", &array, &error), CERIA_OK);
    ck_assert_uint_eq(float_count(&array), 2);
    ck_assert_double_eq(array.values[0], pairs[_i].first);
    ck_assert_double_eq(array.values[1], pairs[_i].second);
    free(array.values);
}

START_TEST(complex128_in_fortran_order_is_written_as_complex64_in_c_order) {
    double items[2 * 3 * 2 * 5][2];
    for (int i = 0; i < 60; i++) {
        const int place = ((i % 2 * 3 + i / 2 % 3) * 2 + i / 6 % 2) * 5 + i / 12;
        items[i][0] = place;
        items[i][1] = -place;
    }
    write_array(1, "{'descr': '=c16', 'fortran_order': True, 'shape': (2, 3, 2, 5)}", items, sizeof items);
    npy_array array;
    ceria_error error;
    ck_assert_int_eq(load_array("in.npy", &array, &error), CERIA_OK);
    FILE *const file = fopen("out.npy", "wb");
    ck_assert_int_eq(write_npy_array(file, &array, &error), CERIA_OK);
    fclose(file);
    free(array.values);
    assert_shell("grep -qaF \"c8', 'fortran_order': False, 'shape': (2, 3, 2, 5)\" out.npy");
    ck_assert_int_eq(load_array("out.npy", &array, &error), CERIA_OK);
    for (size_t i = 0; i < 60; i++)
        ck_assert(array.values[2 * i] == (float)i && array.values[2 * i + 1] == -(float)i);
    free(array.values);
}

START_TEST(an_array_may_be_empty_but_not_huge) {
    npy_array array;
    ceria_error error;
    write_array(1, HEADER("<f4", "(0, 13)"), "", 0);
    ck_assert_int_eq(load_array("in.npy", &array, &error), CERIA_OK);
    ck_assert(array.axes == 2 && array.shape[1] == 13 && float_count(&array) == 0);
    free(array.values);
    write_array(1, HEADER("<f4", "(4294967296, 4294967296)"), "", 0);
    ck_assert_int_eq(load_array("in.npy", &array, &error), CERIA_INVALID);
    ck_assert_ptr_nonnull(strstr(error.message, "too large"));
    free(array.values);
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, every_real_type_is_read_in_every_version, pairs);
    add_table_test(tests, a_bad_array_is_refused_with_the_cause, bad_arrays);
    tcase_add_test(tests, the_writer_gives_the_bytes_that_numpy_does);
    add_table_test(tests, an_array_keeps_its_axes, shapes);
    add_table_test(tests, every_real_type_is_read_as_an_array_of_floats, pairs);
    tcase_add_test(tests, complex128_in_fortran_order_is_written_as_complex64_in_c_order);
    tcase_add_test(tests, an_array_may_be_empty_but_not_huge);
}
