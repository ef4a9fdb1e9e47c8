/* The types of number that files store. Conversions between them go through doubles, a row at a time. */
#ifndef TOOLS_FILES_NUMBERS_H
#define TOOLS_FILES_NUMBERS_H

#include "files/picture.h"

#include <math.h>

typedef struct number_type {
    stored_type stored;
    char code[3]; /* NumPy's: 'u', 'i' or 'f', and the size in bytes */
    size_t bytes;
    double least, most;
    void (*load)(const void *items, double *values, size_t count);
    void (*store)(const double *values, void *items, size_t count); /* integers are rounded and clamped */
} number_type;

const number_type *stored_number_type(const picture *image);
const number_type *sample_number_type(ceria_sample sample);

/* Returns NULL for a code that is not of a real number. */
const number_type *find_npy_type(const char *code);

static inline bool is_floating(const number_type *type) {
    return type->code[0] == 'f';
}

/* True if the type has more digits than a float. */
static inline bool exceeds_float(const number_type *type) {
    return type->bytes >= sizeof(float) && type->stored != STORED_F32;
}

/* The bytes of a row in the stored type. */
static inline size_t stored_row_bytes(const picture *image) {
    return image->shape.width * image->shape.channels * stored_number_type(image)->bytes;
}

/* Like describe_picture(), for a file with numbers of this type. */
ceria_status describe_stored(picture *image, size_t width, size_t height, size_t channels,
                             const number_type *type, ceria_error *error);

/* The value of opaque alpha: the maxval of pixels, 1 for floats, and otherwise the type's largest value. */
double full_scale(const picture *image);

#define EMPTY_RANGE ((value_range){INFINITY, -INFINITY})

static inline value_range join_ranges(value_range a, value_range b) {
    return (value_range){fmin(a.least, b.least), fmax(a.most, b.most)};
}

/* Makes `range` include `count` values that are `step` apart. */
value_range widen_range(value_range range, const double *values, size_t count, size_t step);

/* The middle of a range that is narrow for its distance from zero, and otherwise 0. */
double choose_offset(value_range range);

/* Refuses NaN and infinity, which a transform would spread over the whole result. */
ceria_status check_finite(const float *floats, size_t count, ceria_error *error);

/* The same for a result, in which they come from an overflow. */
ceria_status check_overflow(const float *floats, size_t count, ceria_error *error);

#endif
