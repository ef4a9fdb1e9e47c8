/* NumPy's .npy files, as pictures or as arrays of any shape. */
#ifndef EXAMPLES_FILES_NPY_H
#define EXAMPLES_FILES_NPY_H

#include "files/npy_header.h"
#include "files/picture.h"

#include <stdio.h>

/* A picture is [width], [height][width] or [height][width][channel]. uint8 and uint16 stay as they are, and
 * other real numbers become floats, which must be finite. The caller always frees the samples. */
ceria_status read_npy(FILE *stream, picture *image, ceria_error *error);

ceria_status write_npy(FILE *stream, const picture *image, ceria_error *error);

enum { NPY_FIRST_BYTE = 0x93 };

/* For reading and writing some of the rows. The first describes the picture, and leaves the stream at its
 * first row; `row_bytes` is 0 in Fortran's order. The second fills a picture from the rows that follow. */
ceria_status find_npy_rows(FILE *stream, npy_header *header, picture *image, size_t *row_bytes,
                           ceria_error *error);
ceria_status read_npy_rows(FILE *stream, const npy_header *header, const picture *rows, ceria_error *error);
ceria_status write_npy_start(FILE *stream, const picture *image, ceria_error *error);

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

ceria_status write_npy_array(FILE *stream, const npy_array *array, ceria_error *error);

#endif
