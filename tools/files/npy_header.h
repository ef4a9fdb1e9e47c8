/* The header of NumPy's .npy format, versions 1 to 3, for arrays of plain numbers. */
#ifndef TOOLS_FILES_NPY_HEADER_H
#define TOOLS_FILES_NPY_HEADER_H

#include <ceria/status.h>
#include <stdbool.h>
#include <stdio.h>

enum { NPY_MAX_AXES = 15 };

typedef struct npy_header {
    char type[8];    /* NumPy's code without the byte order, such as "f4" */
    bool is_swapped; /* the byte order is not this machine's */
    bool is_fortran; /* the first axis varies fastest */
    size_t axes, shape[NPY_MAX_AXES];
} npy_header;

/* Leaves `stream` at the first item. */
ceria_status read_npy_header(FILE *stream, npy_header *header, ceria_error *error);

ceria_status write_npy_header(FILE *stream, const npy_header *header, ceria_error *error);

#endif
