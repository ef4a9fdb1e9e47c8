#include <ceria/classic.h>
#include <ceria/fixed_point.h>
#include <ceria/reduce.h>
#include <ceria/reshape.h>
#include <ceria/task_init.h>
#include <ceria/wavelet.h>

/* clang-format off */
#define REDUCTIONS_OF(suffix, SUFFIX, element, sum) \
    &ceria_sum_##suffix.task, &ceria_dot_##suffix.task, &ceria_minimum_##suffix.task, \
    &ceria_maximum_##suffix.task, &ceria_minimum_index_##suffix.task, &ceria_maximum_index_##suffix.task, \
    &ceria_moments_##suffix.task,

const ceria_task *const ceria_task_init[] = {
    &ceria_spin_fact,
    &ceria_bit_reverse,
    &ceria_butterfly,
    &ceria_normalization,
    &ceria_transpose,
    &ceria_high_pass_filter,
    &ceria_mel_log_lookup,
    &ceria_linear_transform,
    &ceria_inverse_transform,
    &ceria_colfilter,
    &ceria_coldfilt,
    &ceria_colifilt,
    &ceria_reshape_task,
    &ceria_permute_task,
    &ceria_strided_copy_task,
    CERIA_NUMBER_TYPES(REDUCTIONS_OF)
    NULL,
};
/* clang-format on */
