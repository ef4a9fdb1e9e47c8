/* NumPy's .npy files, as whole arrays of any shape. */
#ifndef TOOLS_FILES_NPY_H
#define TOOLS_FILES_NPY_H

#include "files/npy_header.h"
#include "files/numbers.h"

#include <stdio.h>

enum { NPY_FIRST_BYTE = 0x93 };

/* In an array with three axes, a last axis of up to this length is a picture's channels. */
enum { MAX_NPY_CHANNELS = 4 };

#define MAX_ARRAY_ITEMS ((uint64_t)1 << 40)

/* float32 or complex64 in C order. It may be empty. */
typedef struct npy_array {
    size_t axes, shape[NPY_MAX_AXES];
    bool is_complex; /* each value is two floats */
    float *values;   /* for free() */
} npy_array;

size_t float_count(const npy_array *array);

/* Takes any real or complex type, byte order and axis order. The values must be finite. Even after a failure,
 * the caller frees them. */
ceria_status read_npy_array(FILE *stream, npy_array *array, ceria_error *error);

/* An array that is being read. Its owner frees `array.values`. */
typedef struct npy_input {
    FILE *stream;
    npy_header header;
    const number_type *type; /* of a real number, or of each part of a complex one */
    npy_array array;
    bool takes_offset;
    double offset; /* subtracted from all values, as for a picture */
    size_t floats_given;
} npy_input;

/* Reads the header. With `takes_offset`, a large offset will be subtracted from doubles and wide integers. */
ceria_status open_npy_array(FILE *stream, bool takes_offset, npy_input *input, ceria_error *error);

/* Use one of these two. The first reads all values into `input->array`. The second gives the next `count`
 * floats in C order, and holds the whole array only if the file is in Fortran order. */
ceria_status load_npy_array(npy_input *input, ceria_error *error);
ceria_status read_npy_floats(npy_input *input, float *floats, size_t count, ceria_error *error);

/* If the header says Fortran order, replaces `count` items of `bytes` each by the same in C order. */
ceria_status undo_fortran_order(const npy_header *header, void **items, size_t count, size_t bytes,
                                ceria_error *error);

ceria_status write_npy_array(FILE *stream, const npy_array *array, ceria_error *error);

/* Adds an offset to a real array, and writes it as float64, which has the digits for both. */
ceria_status write_npy_with_offset(FILE *stream, const npy_array *array, double offset, ceria_error *error);

#endif
