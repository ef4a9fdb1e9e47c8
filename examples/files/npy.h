/* NumPy's .npy files as pictures: arrays of [width], [height][width] or [height][width][channel]. */
#ifndef EXAMPLES_FILES_NPY_H
#define EXAMPLES_FILES_NPY_H

#include "files/picture.h"

#include <stdio.h>

/* uint8 and uint16 stay as they are, and other real numbers become floats, which must be finite. Even after
 * a failure, the caller frees the samples. */
ceria_status read_npy(FILE *stream, picture *image, ceria_error *error);

ceria_status write_npy(FILE *stream, const picture *image, ceria_error *error);

#endif
