/* Transforms and convolutions in long double, from their definitions. Shares no code with the library. */
#ifndef TESTS_TASKS_TRANSFORM_REFERENCE_H
#define TESTS_TASKS_TRANSFORM_REFERENCE_H

#include <ceria/convolution.h>

/* Each plans, runs on seeded noise, and fails the test unless the relative L2 error is at most 3 epsilon for
 * each transform that the result went through, the input is unchanged, and so is all memory between and
 * around the output's values. Odd seeds spawn jobs on views, and even ones run on plain memory. */
void check_transform(ceria_scheduler *scheduler, const ceria_fft_options *options, uint64_t seed);
void check_convolution(ceria_scheduler *scheduler, const ceria_convolution_options *options, uint64_t seed);
void check_mask(ceria_scheduler *scheduler, const ceria_mask_options *options, uint64_t seed);

/* Any kind, rank, batch, precision and scaling, sometimes strided or in place, with about `points` in an
 * array. */
ceria_fft_options random_transform(uint64_t *seed, size_t points);
ceria_convolution_options random_convolution(uint64_t *seed, size_t points);

/* Convolutions with mirrored and wrapped edges: some fixed shapes, and `count` random ones. */
void check_edges(ceria_scheduler *scheduler, uint64_t seed, size_t count);

/* For floats with the extent CERIA_SAME, and a kernel that has one sample along `axis`: checks the result,
 * and that NaNs and huge values at index 1 of that axis change no bit at its other indices. */
void check_channels(ceria_scheduler *scheduler, const ceria_convolution_options *options, size_t axis,
                    uint64_t seed);

#endif
