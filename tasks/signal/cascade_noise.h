/* Estimates the rounding errors of a cascade of biquads. */
#ifndef CERIA_SIGNAL_CASCADE_NOISE_H
#define CERIA_SIGNAL_CASCADE_NOISE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct section {
    long double b0, b1, b2, a1, a2;
} section;

/* Whether the errors with samples along that many lanes may be well above those of the usual recurrence. */
bool ceria__is_noisy_along_lanes(const section *sections, size_t count, size_t lanes);

#endif
