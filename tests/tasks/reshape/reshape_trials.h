/* Seeded calls of ceria/reshape.h, checked against the definitions, element by element. */
#ifndef TESTS_ARRAYS_RESHAPE_TRIALS_H
#define TESTS_ARRAYS_RESHAPE_TRIALS_H

#include <ceria/reshape.h>

typedef enum trial_call { TRY_RESHAPE, TRY_PERMUTE, TRY_COPY, TRIAL_CALLS } trial_call;
typedef enum trial_way { ON_MEMORY, ON_VIEWS, BY_NAME, TRIAL_WAYS } trial_way;

typedef struct reshape_trial {
    trial_call call;
    trial_way way;
    uint64_t seed;
    size_t bytes;         /* of the result, roughly */
    size_t element_bytes; /* 0: any */
    bool is_aligned;      /* to whole elements; otherwise offsets and gaps are any number of bytes */
} reshape_trial;

/* The scheduler needs ceria_task_init. */
ceria_scheduler *open_for_arrays(const char *device, unsigned workers);

/* Also checks that no byte beside the result's elements changes. */
void check_random_call(ceria_scheduler *scheduler, const reshape_trial *trial);

/* The source is packed unless it has strides, and its offset is chosen here. */
void check_permutation(ceria_scheduler *scheduler, ceria_permute_options options);

/* Transposes in place, with the pad in the same memory. */
void check_overlapping_arrays(ceria_scheduler *scheduler, trial_way way);

#endif
