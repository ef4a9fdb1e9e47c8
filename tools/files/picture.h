/* A picture in memory, between its file and the library. */
#ifndef EXAMPLES_FILES_PICTURE_H
#define EXAMPLES_FILES_PICTURE_H

#include <ceria/filter.h>

#define MAX_PIXELS ((uint64_t)1 << 32)

typedef struct picture {
    ceria_picture shape; /* grey, grey and alpha, RGB, or RGB and alpha */
    unsigned maxval;     /* white */
    size_t axes;         /* of the .npy array that it came from, or 0 */
    void *samples;       /* packed rows, for free() */
} picture;

/* Describes a picture that has no samples yet, or refuses its size. */
ceria_status describe_picture(picture *image, size_t width, size_t height, size_t channels,
                              ceria_sample sample, ceria_error *error);

/* Gives a described picture its samples, which are not cleared. */
ceria_status allocate_samples(picture *image, ceria_error *error);

static inline size_t sample_count(const picture *image) {
    return image->shape.width * image->shape.height * image->shape.channels;
}

static inline size_t picture_bytes(const picture *image) {
    return sample_count(image) * ceria_sample_bytes(image->shape.sample);
}

static inline size_t color_count(const picture *image) {
    return image->shape.channels - image->shape.alpha;
}

/* Describes the result of convert_channels(). */
picture with_channels(const picture *image, size_t channels);

/* Makes a copy with another number of channels. Colour becomes grey by the Rec. 601 weights. Alpha can be
 * kept or dropped, but not added. */
ceria_status convert_channels(const picture *from, size_t channels, picture *to, ceria_error *error);

/* Makes a copy of whole-number samples, scaled so that white is `maxval`. */
ceria_status convert_maxval(const picture *from, unsigned maxval, picture *to, ceria_error *error);

#endif
