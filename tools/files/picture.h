/* A picture in memory, between its file and the library. */
#ifndef TOOLS_FILES_PICTURE_H
#define TOOLS_FILES_PICTURE_H

#include <ceria/filter.h>

#define MAX_PIXELS ((uint64_t)1 << 32)

enum { MAX_BANDS = UINT16_MAX };

/* How a file stores a sample. STORED_PIXELS is a whole number from 0 (black) to the picture's maxval (white),
 * which is CERIA_U8 or CERIA_U16 in memory. All other types are CERIA_F32 in memory, in their own units. */
typedef enum stored_type {
    STORED_PIXELS,
    STORED_U32,
    STORED_U64,
    STORED_I8,
    STORED_I16,
    STORED_I32,
    STORED_I64,
    STORED_F16,
    STORED_F32,
    STORED_F64
} stored_type;

/* The colour profile, resolution and so on, which a reader hands to a writer. */
typedef struct picture_metadata picture_metadata;

/* One page of a file. To describe a result, copy the input's description and change what differs. */
typedef struct picture {
    ceria_picture shape; /* up to MAX_BANDS channels. Alpha is last, and is not premultiplied. */
    unsigned maxval;     /* white. It is 255 unless the type is STORED_PIXELS. */
    size_t axes;         /* of the .npy array that it came from, or 0 */
    void *samples;       /* packed rows, for free() */
    stored_type stored;

    /* A float has too few digits for small detail on a large offset, so a reader subtracts such offsets from
     * doubles and wide integers. A sample then stands for `sample + offset_gain * offsets[channel]`. A linear
     * filter multiplies `offset_gain` by its own gain at frequency zero. */
    const double *offsets; /* NULL if there are none. The reader owns them. */
    double offset_gain;

    const picture_metadata *metadata; /* may be NULL. The reader owns it. */
} picture;

typedef struct value_range {
    double least, most;
} value_range;

/* Describes a picture that has no alpha and no samples yet, or refuses its size. */
ceria_status describe_picture(picture *image, size_t width, size_t height, size_t channels,
                              ceria_sample sample, ceria_error *error);

/* Gives a described picture its samples, which are not cleared. */
ceria_status allocate_samples(picture *image, ceria_error *error);

static inline size_t sample_count(const picture *image) {
    return image->shape.width * image->shape.height * image->shape.channels;
}

static inline size_t picture_row_bytes(const picture *image) {
    return image->shape.width * image->shape.channels * ceria_sample_bytes(image->shape.sample);
}

static inline size_t picture_bytes(const picture *image) {
    return image->shape.height * picture_row_bytes(image);
}

/* The channels other than alpha. */
static inline size_t color_count(const picture *image) {
    return image->shape.channels - image->shape.alpha;
}

/* What to add to a channel's samples to get the values that they stand for. */
static inline double channel_offset(const picture *image, size_t channel) {
    return image->offsets ? image->offset_gain * image->offsets[channel] : 0;
}

/* Adds the offsets to the samples, for work that cannot keep them apart, such as padding with zeros. */
void restore_offsets(picture *image);

#endif
