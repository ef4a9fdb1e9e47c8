/* Turns checked options into copies of boxes between four arrays. */
#ifndef CERIA_RESHAPE_COPY_STEPS_H
#define CERIA_RESHAPE_COPY_STEPS_H

#include "box.h"

typedef enum array_part { PART_SOURCE, PART_PAD, PART_RESULT, PART_WORK, PART_COUNT } array_part;

/* Its offsets count from the lowest bytes of the two arrays. */
typedef struct copy_step {
    box copy;
    array_part from, to;
} copy_step;

/* The bytes between an array's lowest and its highest. There are none if it is not used. */
typedef struct byte_span {
    ptrdiff_t lowest;
    size_t bytes;
} byte_span;

typedef struct step_list {
    byte_span spans[PART_COUNT];
    bool fills_result; /* every byte of its span */
    size_t count;
    copy_step *steps; /* for free(), even after a failure */
} step_list;

/* These check their options. */
ceria_status ceria__reshape_steps(const ceria_reshape_options *options, step_list *list, ceria_error *error);
ceria_status ceria__permute_steps(const ceria_permute_options *options, step_list *list, ceria_error *error);
ceria_status ceria__strided_copy_steps(const ceria_copy_options *options, step_list *list,
                                       ceria_error *error);

#endif
