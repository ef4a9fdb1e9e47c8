/* Finds the peaks that regular patterns, such as stripes or a printing screen, leave in a spectrum. */
#ifndef TOOLS_FFT_PEAKS_H
#define TOOLS_FFT_PEAKS_H

#include <stddef.h>

enum { MAX_PEAKS = 8 };

typedef struct peak {
    double fx, fy; /* cycles per pixel; fx is never negative */
    float magnitude;
} peak;

/* `bins` has frequency zero at (width / 2, height / 2). Gives the peaks that stand out from their
 * surroundings, the strongest first and one of each opposite pair. Returns how many there are. */
size_t find_peaks(const float *bins, size_t width, size_t height, peak peaks[MAX_PEAKS]);

/* Sorts the values, and returns the one at index `n`. */
float nth_smallest(float *values, size_t count, size_t n);

#endif
