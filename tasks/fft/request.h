/* Reads and checks a transform's options. */
#ifndef CERIA_TRANSFORM_REQUEST_H
#define CERIA_TRANSFORM_REQUEST_H

#include "shapes.h"

/* The input or the output. */
typedef struct side {
    array_shape shape;
    array strides;
    size_t width; /* reals in a value */
} side;

/* The batch has become an ordinary axis. The axes are sorted by the output's strides, slowest first. Of those
 * that are not transformed, neighbours are joined where the strides allow it. */
typedef struct transform_request {
    array_shape shape; /* of the signal, and not of its half spectrum */
    side in, out;
    size_t points; /* that the scalings divide by, for a Fourier transform */

    /* The axes to transform, in their turn: the fastest first, or for a real inverse last. A real transform's
     * halved axis counts as the fastest. */
    size_t count, axes[CERIA_MAX_ARRAY_RANK];
    size_t left_out; /* axes of one point that were chosen too */
} transform_request;

ceria_status ceria__read_transform(const ceria_fft_options *options, transform_request *request,
                                   ceria_error *error);

static inline bool is_cosine_or_sine(ceria_fft_kind kind) {
    return kind >= CERIA_DCT;
}

static inline size_t bytes_of_side(const side *data, ceria_precision precision) {
    return ceria__span_of(&data->shape, &data->strides) * data->width * real_bytes(precision);
}

#endif
