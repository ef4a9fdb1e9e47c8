/* Transforms of every kind over chosen axes, in long double. Shares no code with the library. */
#ifndef TESTS_TASKS_AXES_REFERENCE_H
#define TESTS_TASKS_AXES_REFERENCE_H

#include <ceria/fft.h>

/* As check_transform(), for options that use `array`. Its strides are all given, or none. */
void check_over_axes(ceria_scheduler *scheduler, const ceria_fft_options *options, uint64_t seed);

/* Any kind, type, precision and scaling over some of up to 8 axes, sometimes strided or in place, with up to
 * about `points` in all. */
ceria_fft_options random_over_axes(uint64_t *seed, size_t points);

/* Variants 0 to 7 are the DCTs and then the DSTs of types 1 to 4. The other options are drawn. */
ceria_fft_options cosine_variant(size_t variant, uint64_t *seed);

#endif
