/* Reads the file of --kernel. */
#ifndef TOOLS_FFT_KERNEL_FILE_H
#define TOOLS_FFT_KERNEL_FILE_H

#include <ceria/status.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct convolution_kernel {
    size_t width, height;
    float *weights; /* for free() */
    double sum;
    bool is_blur; /* no weight is negative, and at least one is positive */
} convolution_kernel;

/* An array is used as it is. A picture is made grey and scaled so that its weights sum to 1. Even after a
 * failure, the caller frees the weights. */
ceria_status read_kernel(const char *path, convolution_kernel *kernel, ceria_error *error);

#endif
