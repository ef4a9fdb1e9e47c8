/* Random inputs through the library on a scheduler's default device, against the definitions. */
#ifndef TESTS_WAVELET_TRIALS_H
#define TESTS_WAVELET_TRIALS_H

#include "support/suite.h"

#include <ceria/wavelet.h>

typedef struct wavelet_trial {
    size_t shape[3], levels;
    const char *biort, *qshift; /* NULL: random taps that form no filter bank, up to `taps` */
    unsigned ext_mode;
    size_t taps;
} wavelet_trial;

/* The forward transform, and the inverse with random gains. Nothing around the results may change. */
void try_transform(ceria_scheduler *scheduler, const wavelet_trial *trial, uint64_t seed);

/* A trial of about `samples` at most. */
wavelet_trial random_trial(size_t rank, size_t samples, uint64_t *seed);

/* One of the three line filters, on an array of about `samples` at most, with random strides. */
void try_lines(ceria_scheduler *scheduler, const ceria_task *task, size_t samples, uint64_t seed);

ceria_scheduler *open_for_trials(const char *device, unsigned workers);

#endif
