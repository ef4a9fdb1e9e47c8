/* Converts between floats and unsigned integers of 1 or 2 bytes. */
#ifndef CERIA_CONVOLUTION_INTEGERS_H
#define CERIA_CONVOLUTION_INTEGERS_H

#include "common/vector.h"

#define widen_integers FOR_ISA(ceria__widen_integers)
void widen_integers(const void *from, size_t bytes, size_t count, float *to);

/* Rounds to the nearest, and clamps to 0..maxval. A NaN becomes 0. */
#define narrow_to_integers FOR_ISA(ceria__narrow_to_integers)
void narrow_to_integers(const float *from, size_t count, float maxval, size_t bytes, void *to);

#endif
