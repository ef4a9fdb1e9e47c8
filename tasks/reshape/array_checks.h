/* Checks options, and gives their arrays in one plain form. */
#ifndef CERIA_RESHAPE_ARRAY_CHECKS_H
#define CERIA_RESHAPE_ARRAY_CHECKS_H

#include "copy_steps.h"

/* An array's elements in some order: the first axis here is the fastest. */
typedef struct sequence {
    size_t count; /* SIZE_MAX if there are more */
    byte_span span;
    size_t rank, first; /* `first` counts from the lowest byte */
    struct sequence_axis {
        size_t extent, stride; /* a negative stride wraps around */
    } axes[BOX_AXES];
} sequence;

/* All three calls fill the result's elements in its order with the source's, and then with the pad's. */
typedef struct rearrangement {
    size_t element_bytes;
    sequence source, pad, result;
} rearrangement;

ceria_reshape_fault ceria__read_reshape(const ceria_reshape_options *options, rearrangement *all,
                                        ceria_error *error);
ceria_reshape_fault ceria__read_permute(const ceria_permute_options *options, rearrangement *all,
                                        ceria_error *error);
ceria_reshape_fault ceria__read_strided_copy(const ceria_copy_options *options, rearrangement *all,
                                             ceria_error *error);

#endif
