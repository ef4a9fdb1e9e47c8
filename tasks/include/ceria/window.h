/* Windows, for speech features, spectra and the design of filters. */
#ifndef CERIA_WINDOW_H
#define CERIA_WINDOW_H

#include <ceria/status.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum ceria_window {
    CERIA_HANN,
    CERIA_HAMMING,
    CERIA_POVEY,
    CERIA_BLACKMAN,
    CERIA_SINE, /* 0 at its ends, as Kaldi's */
    CERIA_RECTANGULAR
} ceria_window;

/* Stores a window's `length` values. Spectra usually take a periodic window, and filters a symmetric one. */
CERIA_API ceria_status ceria_get_window(ceria_window window, size_t length, bool is_periodic, double *values,
                                        ceria_error *error);

/* The same for Kaiser's window. `beta` is from 0 to 700. */
CERIA_API ceria_status ceria_kaiser_window(double beta, size_t length, bool is_periodic, double *values,
                                           ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
