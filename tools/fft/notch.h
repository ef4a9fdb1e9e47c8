/* The filter of --notch. */
#ifndef TOOLS_FFT_NOTCH_H
#define TOOLS_FFT_NOTCH_H

#include <ceria/convolution.h>

enum { MAX_NOTCHES = 256 };

/* In cycles per pixel, with y pointing down. A radius of 0 means the default. */
typedef struct notch {
    double fx, fy, radius;
} notch;

/* Plans the removal of these frequencies and their opposites from one channel of floats. The gain at
 * frequency zero stays 1. Returns NULL on failure. */
ceria_convolution *plan_notches(ceria_scheduler *scheduler, const notch *notches, size_t count, size_t width,
                                size_t height, ceria_error *error);

#endif
