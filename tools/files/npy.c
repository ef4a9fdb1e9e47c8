#include "files/npy.h"

#include "files/bytes.h"
#include "files/npy_header.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static float half_to_float(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float magnitude = exponent == 31  ? INFINITY
                            : exponent == 0 ? (float)fraction * 0x1p-24F
                                            : (float)(1024 + fraction) * 0x1p-25F * (float)(1 << exponent);
    return bits >> 15 ? -magnitude : magnitude;
}

#define CONVERTER(name, type, convert)                                                                       \
    static void name(const void *items, float *floats, size_t count) {                                       \
        for (size_t i = 0; i < count; i++)                                                                   \
            floats[i] = convert(((const type *)items)[i]);                                                   \
    }
CONVERTER(from_uint8, uint8_t, (float))
CONVERTER(from_uint16, uint16_t, (float))
CONVERTER(from_int8, int8_t, (float))
CONVERTER(from_int16, int16_t, (float))
CONVERTER(from_int32, int32_t, (float))
CONVERTER(from_int64, int64_t, (float))
CONVERTER(from_uint32, uint32_t, (float))
CONVERTER(from_uint64, uint64_t, (float))
CONVERTER(from_half, uint16_t, half_to_float)
CONVERTER(from_double, double, (float))

typedef struct item_type {
    const char *code;
    size_t bytes;
    ceria_sample sample;
    void (*convert)(const void *items, float *floats, size_t count); /* NULL when items are samples */
} item_type;

static const item_type item_types[] = {
    [CERIA_U8] = {"u1", 1, CERIA_U8, NULL},   [CERIA_U16] = {"u2", 2, CERIA_U16, NULL},
    [CERIA_F32] = {"f4", 4, CERIA_F32, NULL}, {"f2", 2, CERIA_F32, from_half},
    {"f8", 8, CERIA_F32, from_double},        {"b1", 1, CERIA_F32, from_uint8},
    {"i1", 1, CERIA_F32, from_int8},          {"i2", 2, CERIA_F32, from_int16},
    {"i4", 4, CERIA_F32, from_int32},         {"i8", 8, CERIA_F32, from_int64},
    {"u4", 4, CERIA_F32, from_uint32},        {"u8", 8, CERIA_F32, from_uint64},
};

static const item_type *find_item_type(const char *code) {
    for (size_t i = 0; i < sizeof item_types / sizeof *item_types; i++)
        if (strcmp(code, item_types[i].code) == 0)
            return &item_types[i];
    return NULL;
}

static ceria_status describe_array(const npy_header *header, ceria_sample sample, picture *image,
                                   ceria_error *error) {
    const size_t axes = header->axes, channels = axes == 3 ? header->shape[2] : 1;
    if (axes < 1 || axes > 3)
        return ceria_set_error(error, CERIA_INVALID, "the array has %zu axes, and a picture has 1 to 3",
                               axes);
    if (channels < 1 || channels > CERIA_MAX_CHANNELS)
        return ceria_set_error(error, CERIA_INVALID,
                               "the last of three axes should hold 1 to 4 channels, and it holds %zu",
                               channels);
    const ceria_status status = describe_picture(image, header->shape[axes > 1],
                                                 axes > 1 ? header->shape[0] : 1, channels, sample, error);
    image->axes = axes;
    return status;
}

/* A transform would spread one such value far and wide. */
static ceria_status check_finite(const float *floats, size_t count, ceria_error *error) {
    int any_bad = 0;
    for (size_t i = 0; i < count; i++)
        any_bad |= !(fabsf(floats[i]) <= FLT_MAX);
    if (any_bad)
        return ceria_set_error(error, CERIA_INVALID,
                               "the array holds NaN, infinity or a value beyond float32");
    return CERIA_OK;
}

static ceria_status read_items(FILE *stream, const item_type *type, bool is_swapped, void *all, size_t count,
                               ceria_error *error) {
    enum { PIECE = 1 << 15 }; /* stays in the cache from the read to the check */
    void *const staging = allocate_bytes(PIECE * type->bytes, error);
    ceria_status status = staging ? CERIA_OK : CERIA_NO_MEMORY;
    for (size_t done = 0; status == CERIA_OK && done < count; done += PIECE) {
        const size_t length = count - done < PIECE ? count - done : PIECE;
        void *const samples = (char *)all + done * ceria_sample_bytes(type->sample);
        void *const items = type->convert ? staging : samples;
        status = read_bytes(stream, items, length * type->bytes, error);
        if (status != CERIA_OK)
            break;
        if (is_swapped)
            swap_bytes(items, length, type->bytes);
        if (type->convert)
            type->convert(items, samples, length);
        if (type->sample == CERIA_F32)
            status = check_finite(samples, length, error);
    }
    free(staging);
    return status;
}

/* Turns [last][first] into [first][last], in squares that use whole cache lines. Steps are in items. */
static inline __attribute__((always_inline)) void transpose(const char *from, size_t from_step, char *to,
                                                            size_t to_step, size_t first, size_t last,
                                                            size_t bytes) {
    enum { SIDE = 16 };
    for (size_t top = 0; top < first; top += SIDE)
        for (size_t left = 0; left < last; left += SIDE)
            for (size_t y = top; y < top + SIDE && y < first; y++)
                for (size_t x = left; x < left + SIDE && x < last; x++)
                    memcpy(to + (y * to_step + x) * bytes, from + (x * from_step + y) * bytes, bytes);
}

/* Replaces `count` items by the same in C order. */
static ceria_status undo_fortran_order(const npy_header *header, void **items, size_t count, size_t bytes,
                                       ceria_error *error) {
    if (!header->is_fortran || header->axes < 2 || count == 0)
        return CERIA_OK;
    char *const result = allocate_bytes(count * bytes, error);
    if (!result)
        return CERIA_NO_MEMORY;
    const size_t first = header->shape[0], last = header->shape[header->axes - 1];
    for (size_t plane = 0; plane < count / first / last; plane++) {
        size_t place = 0;
        for (size_t axis = 1, rest = plane; axis + 1 < header->axes; rest /= header->shape[axis++])
            place = place * header->shape[axis] + rest % header->shape[axis];
        const char *const from = (const char *)*items + plane * first * bytes;
        char *const to = result + place * last * bytes;
        if (bytes == 1)
            transpose(from, count / last, to, count / first, first, last, 1);
        else if (bytes == 2)
            transpose(from, count / last, to, count / first, first, last, 2);
        else if (bytes == 4)
            transpose(from, count / last, to, count / first, first, last, 4);
        else
            transpose(from, count / last, to, count / first, first, last, 8);
    }
    free(*items);
    *items = result;
    return CERIA_OK;
}

/* ---- Pictures ---- */

ceria_status find_npy_rows(FILE *stream, npy_header *header, picture *image, size_t *row_bytes,
                           ceria_error *error) {
    *image = (picture){0};
    ceria_status status = read_npy_header(stream, header, error);
    if (status != CERIA_OK)
        return status;
    const item_type *const type = find_item_type(header->type);
    if (!type)
        return ceria_set_error(error, CERIA_INVALID,
                               "the array's type is '%s', and a picture needs real numbers of up to 64 bits",
                               header->type);
    status = describe_array(header, type->sample, image, error);
    *row_bytes = header->is_fortran ? 0 : image->shape.width * image->shape.channels * type->bytes;
    return status == CERIA_OK ? expect_bytes(stream, sample_count(image) * type->bytes, error) : status;
}

ceria_status read_npy_rows(FILE *stream, const npy_header *header, const picture *rows, ceria_error *error) {
    return read_items(stream, find_item_type(header->type), header->is_swapped, rows->samples,
                      sample_count(rows), error);
}

ceria_status read_npy(FILE *stream, picture *image, ceria_error *error) {
    npy_header header;
    size_t row_bytes;
    ceria_status status = find_npy_rows(stream, &header, image, &row_bytes, error);
    if (status == CERIA_OK)
        status = allocate_samples(image, error);
    if (status == CERIA_OK)
        status = read_npy_rows(stream, &header, image, error);
    if (status == CERIA_OK)
        status = undo_fortran_order(&header, &image->samples, sample_count(image),
                                    ceria_sample_bytes(image->shape.sample), error);
    return status;
}

ceria_status write_npy_start(FILE *stream, const picture *image, ceria_error *error) {
    const ceria_picture *const shape = &image->shape;
    npy_header header = {
        .axes = image->axes           ? image->axes
                : shape->channels > 1 ? 3
                                      : 2,
        .shape = {image->axes == 1 ? shape->width : shape->height, shape->width, shape->channels}};
    snprintf(header.type, sizeof header.type, "%s", item_types[shape->sample].code);
    return write_npy_header(stream, &header, error);
}

ceria_status write_npy(FILE *stream, const picture *image, ceria_error *error) {
    const ceria_status status = write_npy_start(stream, image, error);
    return status == CERIA_OK ? write_bytes(stream, image->samples, picture_bytes(image), error) : status;
}

/* ---- Arrays ---- */

/* How the real numbers of a file, or the parts of its complex ones, become floats. */
static const item_type *find_part_type(const char *code) {
    static const item_type widened[] = {
        [CERIA_U8] = {"u1", 1, CERIA_F32, from_uint8}, [CERIA_U16] = {"u2", 2, CERIA_F32, from_uint16}};
    const item_type *const type = find_item_type(strcmp(code, "c8") == 0    ? "f4"
                                                 : strcmp(code, "c16") == 0 ? "f8"
                                                                            : code);
    return type && type->sample != CERIA_F32 ? &widened[type->sample] : type;
}

size_t float_count(const npy_array *array) {
    size_t count = array->is_complex ? 2 : 1;
    for (size_t axis = 0; axis < array->axes; axis++)
        count *= array->shape[axis];
    return count;
}

static bool is_too_large(const npy_array *array) {
    uint64_t room = MAX_ARRAY_ITEMS < SIZE_MAX / 16 ? MAX_ARRAY_ITEMS : SIZE_MAX / 16;
    for (size_t axis = 0; axis < array->axes; axis++)
        room /= array->shape[axis] ? array->shape[axis] : 1;
    return room == 0;
}

ceria_status read_npy_array(FILE *stream, npy_array *array, ceria_error *error) {
    *array = (npy_array){0};
    npy_header header;
    ceria_status status = read_npy_header(stream, &header, error);
    if (status != CERIA_OK)
        return status;
    const item_type *const type = find_part_type(header.type);
    if (!type)
        return ceria_set_error(
            error, CERIA_INVALID,
            "the array's type is '%s', and not a real or complex number in up to 64 bits a part",
            header.type);
    *array = (npy_array){.axes = header.axes, .is_complex = header.type[0] == 'c'};
    memcpy(array->shape, header.shape, sizeof header.shape);
    if (is_too_large(array))
        return ceria_set_error(error, CERIA_INVALID, "the array is too large: the limit is 2^40 values");

    const size_t count = float_count(array), parts = array->is_complex ? 2 : 1;
    void *values = NULL;
    status = expect_bytes(stream, count * type->bytes, error);
    if (status == CERIA_OK && !(values = allocate_bytes(count * sizeof(float), error)))
        status = CERIA_NO_MEMORY;
    if (status == CERIA_OK)
        status = read_items(stream, type, header.is_swapped, values, count, error);
    if (status == CERIA_OK)
        status = undo_fortran_order(&header, &values, count / parts, parts * sizeof(float), error);
    array->values = values;
    return status;
}

ceria_status write_npy_array(FILE *stream, const npy_array *array, ceria_error *error) {
    npy_header header = {.axes = array->axes};
    memcpy(header.type, array->is_complex ? "c8" : "f4", sizeof "f4");
    memcpy(header.shape, array->shape, sizeof header.shape);
    const ceria_status status = write_npy_header(stream, &header, error);
    const size_t bytes = float_count(array) * sizeof(float);
    return status == CERIA_OK && bytes ? write_bytes(stream, array->values, bytes, error) : status;
}
