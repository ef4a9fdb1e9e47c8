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
CONVERTER(from_bool, uint8_t, (float))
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
    {"f8", 8, CERIA_F32, from_double},        {"b1", 1, CERIA_F32, from_bool},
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

/* A transform would spread one such value over the whole picture. */
static ceria_status check_finite(const float *floats, size_t count, ceria_error *error) {
    int any_bad = 0;
    for (size_t i = 0; i < count; i++)
        any_bad |= !(fabsf(floats[i]) <= FLT_MAX);
    if (any_bad)
        return ceria_set_error(error, CERIA_INVALID,
                               "the array holds NaN, infinity or a value beyond float32");
    return CERIA_OK;
}

static ceria_status read_items(FILE *stream, const item_type *type, bool is_swapped, picture *image,
                               ceria_error *error) {
    enum { PIECE = 1 << 15 }; /* stays in the cache from the read to the check */
    void *const staging = allocate_bytes(PIECE * type->bytes, error);
    ceria_status status = staging ? CERIA_OK : CERIA_NO_MEMORY;
    for (size_t done = 0, count = sample_count(image); status == CERIA_OK && done < count; done += PIECE) {
        const size_t length = count - done < PIECE ? count - done : PIECE;
        void *const samples = (char *)image->samples + done * ceria_sample_bytes(type->sample);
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

/* From [channel][x][y] to [y][x][channel], in squares that use whole cache lines of both. */
static inline __attribute__((always_inline)) void reverse_axes(ceria_picture shape, const char *from,
                                                               char *to, size_t bytes) {
    enum { SIDE = 16 };
    for (size_t top = 0; top < shape.height; top += SIDE)
        for (size_t left = 0; left < shape.width; left += SIDE)
            for (size_t channel = 0; channel < shape.channels; channel++)
                for (size_t y = top; y < top + SIDE && y < shape.height; y++)
                    for (size_t x = left; x < left + SIDE && x < shape.width; x++)
                        memcpy(to + ((y * shape.width + x) * shape.channels + channel) * bytes,
                               from + ((channel * shape.width + x) * shape.height + y) * bytes, bytes);
}

static ceria_status undo_fortran_order(picture *image, ceria_error *error) {
    char *const from = image->samples;
    const ceria_status status = allocate_samples(image, error);
    if (status == CERIA_OK && image->shape.sample == CERIA_U8)
        reverse_axes(image->shape, from, image->samples, 1);
    else if (status == CERIA_OK && image->shape.sample == CERIA_U16)
        reverse_axes(image->shape, from, image->samples, 2);
    else if (status == CERIA_OK)
        reverse_axes(image->shape, from, image->samples, 4);
    free(from);
    return status;
}

ceria_status read_npy(FILE *stream, picture *image, ceria_error *error) {
    *image = (picture){0};
    npy_header header;
    ceria_status status = read_npy_header(stream, &header, error);
    if (status != CERIA_OK)
        return status;
    const item_type *const type = find_item_type(header.type);
    if (!type)
        return ceria_set_error(error, CERIA_INVALID,
                               "the array's type is '%s', and a picture needs real numbers of up to 64 bits",
                               header.type);

    status = describe_array(&header, type->sample, image, error);
    if (status == CERIA_OK)
        status = expect_bytes(stream, sample_count(image) * type->bytes, error);
    if (status == CERIA_OK)
        status = allocate_samples(image, error);
    if (status == CERIA_OK)
        status = read_items(stream, type, header.is_swapped, image, error);
    if (status == CERIA_OK && header.is_fortran)
        status = undo_fortran_order(image, error);
    return status;
}

ceria_status write_npy(FILE *stream, const picture *image, ceria_error *error) {
    const ceria_picture *const shape = &image->shape;
    npy_header header = {
        .axes = image->axes           ? image->axes
                : shape->channels > 1 ? 3
                                      : 2,
        .shape = {image->axes == 1 ? shape->width : shape->height, shape->width, shape->channels}};
    snprintf(header.type, sizeof header.type, "%s", item_types[shape->sample].code);
    const ceria_status status = write_npy_header(stream, &header, error);
    return status == CERIA_OK ? write_bytes(stream, image->samples, picture_bytes(image), error) : status;
}
