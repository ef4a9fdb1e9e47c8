#include "files/numbers.h"

#include <float.h>
#include <string.h>

#define MAX_HALF 65504.0

/* The largest doubles that convert to 64-bit integers. */
#define MAX_I64 0x1.fffffffffffffp62
#define MAX_U64 0x1.fffffffffffffp63

static double clamp(double value, double least, double most) {
    const double raised = value > least ? value : least;
    return raised < most ? raised : most;
}

static double half_to_double(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double magnitude = exponent == 31  ? INFINITY
                             : exponent == 0 ? fraction * 0x1p-24
                                             : (1024 + fraction) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -magnitude : magnitude;
}

/* A fraction that rounds up to 2048 carries into the exponent by itself. */
static uint16_t double_to_half(double value) {
    const double magnitude = clamp(fabs(value), 0, MAX_HALF);
    const int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    return (uint16_t)((value < 0 ? 0x8000 : 0) + ((exponent + 14) << 10) +
                      lrint(ldexp(magnitude, 10 - exponent)));
}

#define CONVERSIONS(name, type, loaded, stored)                                                              \
    static void load_##name(const void *items, double *values, size_t count) {                               \
        for (size_t i = 0; i < count; i++) {                                                                 \
            const type item = ((const type *)items)[i];                                                      \
            values[i] = (double)(loaded);                                                                    \
        }                                                                                                    \
    }                                                                                                        \
    static void store_##name(const double *values, void *items, size_t count) {                              \
        for (size_t i = 0; i < count; i++) {                                                                 \
            const double value = values[i];                                                                  \
            ((type *)items)[i] = (type)(stored);                                                             \
        }                                                                                                    \
    }
#define INTEGER_CONVERSIONS(name, type, least, most)                                                         \
    CONVERSIONS(name, type, item, clamp(value + copysign(0.5, value), least, most))

INTEGER_CONVERSIONS(u8, uint8_t, 0, UINT8_MAX)
INTEGER_CONVERSIONS(u16, uint16_t, 0, UINT16_MAX)
INTEGER_CONVERSIONS(u32, uint32_t, 0, UINT32_MAX)
INTEGER_CONVERSIONS(u64, uint64_t, 0, MAX_U64)
INTEGER_CONVERSIONS(i8, int8_t, INT8_MIN, INT8_MAX)
INTEGER_CONVERSIONS(i16, int16_t, INT16_MIN, INT16_MAX)
INTEGER_CONVERSIONS(i32, int32_t, INT32_MIN, INT32_MAX)
INTEGER_CONVERSIONS(i64, int64_t, -0x1p63, MAX_I64)
CONVERSIONS(f16, uint16_t, half_to_double(item), double_to_half(value))
CONVERSIONS(f32, float, item, value)
CONVERSIONS(f64, double, item, value)

enum { WIDE_PIXELS = STORED_F64 + 1, BOOLEANS };

static const number_type types[] = {
    [STORED_PIXELS] = {STORED_PIXELS, "u1", 1, 0, UINT8_MAX, load_u8, store_u8},
    [WIDE_PIXELS] = {STORED_PIXELS, "u2", 2, 0, UINT16_MAX, load_u16, store_u16},
    [STORED_U32] = {STORED_U32, "u4", 4, 0, UINT32_MAX, load_u32, store_u32},
    [STORED_U64] = {STORED_U64, "u8", 8, 0, MAX_U64, load_u64, store_u64},
    [STORED_I8] = {STORED_I8, "i1", 1, INT8_MIN, INT8_MAX, load_i8, store_i8},
    [STORED_I16] = {STORED_I16, "i2", 2, INT16_MIN, INT16_MAX, load_i16, store_i16},
    [STORED_I32] = {STORED_I32, "i4", 4, INT32_MIN, INT32_MAX, load_i32, store_i32},
    [STORED_I64] = {STORED_I64, "i8", 8, -0x1p63, MAX_I64, load_i64, store_i64},
    [STORED_F16] = {STORED_F16, "f2", 2, -MAX_HALF, MAX_HALF, load_f16, store_f16},
    [STORED_F32] = {STORED_F32, "f4", 4, -FLT_MAX, FLT_MAX, load_f32, store_f32},
    [STORED_F64] = {STORED_F64, "f8", 8, -DBL_MAX, DBL_MAX, load_f64, store_f64},
    /* A filtered mask has fractions, so it is written as floats. */
    [BOOLEANS] = {STORED_F32, "b1", 1, 0, 1, load_u8, store_u8},
};

const number_type *stored_number_type(const picture *image) {
    return &types[image->stored == STORED_PIXELS && image->maxval > UINT8_MAX ? WIDE_PIXELS
                                                                              : (int)image->stored];
}

const number_type *sample_number_type(ceria_sample sample) {
    return &types[sample == CERIA_U8 ? STORED_PIXELS : sample == CERIA_U16 ? WIDE_PIXELS : STORED_F32];
}

const number_type *find_npy_type(const char *code) {
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(code, types[i].code) == 0)
            return &types[i];
    return NULL;
}

ceria_status describe_stored(picture *image, size_t width, size_t height, size_t channels,
                             const number_type *type, ceria_error *error) {
    const ceria_sample sample = type->stored != STORED_PIXELS ? CERIA_F32
                                : type->bytes == 1            ? CERIA_U8
                                                              : CERIA_U16;
    const ceria_status status = describe_picture(image, width, height, channels, sample, error);
    image->stored = type->stored;
    return status;
}

double full_scale(const picture *image) {
    const number_type *const type = stored_number_type(image);
    return image->stored == STORED_PIXELS ? image->maxval : is_floating(type) ? 1 : type->most;
}

value_range widen_range(value_range range, const double *values, size_t count, size_t step) {
    for (size_t i = 0; i < count; i++) {
        const double value = values[i * step];
        range.least = value < range.least ? value : range.least;
        range.most = value > range.most ? value : range.most;
    }
    return range;
}

double choose_offset(value_range range) {
    const double middle = range.least / 2 + range.most / 2;
    return fabs(middle) <= FLT_MAX && fabs(middle) > 8 * (range.most - range.least) ? middle : 0;
}

ceria_status check_finite(const float *floats, size_t count, ceria_error *error) {
    int any_bad = 0;
    for (size_t i = 0; i < count; i++)
        any_bad |= !(fabsf(floats[i]) <= FLT_MAX);
    if (any_bad)
        return ceria_set_error(error, CERIA_INVALID, "it holds NaN, infinity or a value beyond float32");
    return CERIA_OK;
}

ceria_status check_overflow(const float *floats, size_t count, ceria_error *error) {
    if (check_finite(floats, count, NULL) != CERIA_OK)
        return ceria_set_error(
            error, CERIA_INVALID,
            "the result has overflowed float32; scale the input down, or replace its huge values");
    return CERIA_OK;
}
