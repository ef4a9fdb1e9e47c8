/* The file of --kernel. */
#ifndef EXAMPLES_FFT_KERNEL_FILE_H
#define EXAMPLES_FFT_KERNEL_FILE_H

#include "files/picture.h"

/* Gives one channel of floats: an array as it is, and a picture in grey, scaled to sum to 1. Even after a
 * failure, the caller frees the samples. */
ceria_status read_kernel(const char *path, picture *kernel, ceria_error *error);

#endif
