/* Seeded pictures, and the filter run on them from plan to wait. */
#ifndef TESTS_TASKS_PICTURES_H
#define TESTS_TASKS_PICTURES_H

#include <ceria/filter.h>

size_t picture_bytes(const ceria_picture *picture, ceria_sample sample);

/* Noise over the whole range of the samples, which for floats is -100 to 300. Alpha stays in the upper half,
 * since a colour is only as accurate as it is visible. The caller frees it. */
void *noise_picture(const ceria_picture *picture, uint64_t seed);

/* A scheduler on the CPU whose plans use instruction set number `isa`, narrowest first, or the widest there
 * is. */
enum { WIDEST_ISA = ISA_COUNT - 1 };
ceria_scheduler *open_with_isa(int isa, unsigned workers);

/* Returns the packed result, which the caller frees. */
void *run_filter(ceria_scheduler *scheduler, const ceria_filter_options *options, const void *in);

/* Filters noise, and holds the result against the reference. */
void check_filter(ceria_scheduler *scheduler, const ceria_filter_options *options, uint64_t seed);

/* Fails the test unless the error has that status, and those words in its message. */
void assert_names(const ceria_error *error, ceria_status status, const char *cause);

#endif
