/* Reductions that must come out the same on every device. */
#ifndef TESTS_ARRAYS_REDUCE_TRIALS_H
#define TESTS_ARRAYS_REDUCE_TRIALS_H

#include <ceria/reduce.h>

enum { NUMBER_TYPES = 6, FLOAT_TYPE = 4, READY_KINDS = 7 };

/* `a` and `b` are the inputs, as far as the reduction has any. */
void reduce_or_fail(ceria_scheduler *scheduler, const ceria_reduce_options *options, const void *a,
                    const void *b, void *result);

/* A seeded range of up to about `count` indices, within a larger array. */
ceria_reduce_options random_range(uint64_t *state, size_t count);

/* Against sums in long double and plain searches. `type` and `kind` count in the order of ceria/reduce.h. */
void check_ready_made(ceria_scheduler *scheduler, size_t type, size_t kind, ceria_reduce_options range,
                      uint64_t seed);

/* A struct, params, and an operator that does not commute: each index must come once, and in its turn. */
void check_order(ceria_scheduler *scheduler, ceria_reduce_options range, bool in_sections);

/* Sums, squares and extremes with initial values, "abcdefgh", and an empty range. */
void check_small_examples(ceria_scheduler *scheduler);
void check_joined_letters(ceria_scheduler *scheduler);

uint64_t count_indices(ceria_scheduler *scheduler, size_t count);

/* Sums a tile, and has a job read the sum without a wait. Then the same by name. */
void check_sum_feeds_a_job(ceria_scheduler *scheduler);

void check_nans(ceria_scheduler *scheduler, size_t count);

/* The mean and variance of floats and doubles with infinities at various places, as NumPy gives them. */
void check_infinite_moments(ceria_scheduler *scheduler, size_t count);

#endif
