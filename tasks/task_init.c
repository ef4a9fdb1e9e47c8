#include <ceria/classic.h>
#include <ceria/fixed_point.h>
#include <ceria/task_init.h>
#include <ceria/wavelet.h>

/* clang-format off */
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
    NULL,
};
/* clang-format on */
