/* The picture filter in double precision, straight from its definition. Shares no code with the library. */
#ifndef TESTS_TASKS_REFERENCE_H
#define TESTS_TASKS_REFERENCE_H

#include <ceria/filter.h>
#include <complex.h>

/* Zeros, or the end of the test. */
void *reference_allocate(size_t count, size_t size);

/* Replaces `height` rows of `width` values by their forward transform. */
void reference_transform(double complex *values, size_t width, size_t height);

/* Sample number `index` of packed samples. */
double reference_sample(const void *samples, ceria_sample sample, size_t index);

/* What the filter should give for the packed picture `in`, sample for sample: the signed result for
 * CERIA_F32 output, and otherwise whole numbers. The caller frees it. */
double *reference_filter(const ceria_filter_options *options, const void *in);

/* Fails the test unless the packed picture `out` is as accurate as the manual promises: pixels within 1 of
 * the reference and, with a maxval up to 255, 99.9% of them equal; floats within 2e-6 of the peak. */
void assert_matches_reference(const ceria_filter_options *options, const void *in, const void *out);

#endif
