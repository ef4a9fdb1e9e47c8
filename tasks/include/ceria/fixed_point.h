/* The integer stages of Android's SREC recogniser, bit for bit. docs/speech.md defines them.
 *
 * Every value is an int32_t, and frames are rows. Where SREC would overflow, a result saturates at 2^31 - 1
 * either way. Each task runs over {values in a frame, frames}, and is in ceria_task_init under the name
 * shown. */
#ifndef CERIA_FIXED_POINT_H
#define CERIA_FIXED_POINT_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* MEL_LOG_LOOKUP: out[0] gets about 1024 ln(energy * 2^shift + offset), and may be in[0].
 *     in[0]  the energies
 *     in[1]  an offset for each band
 *     in[2]  a shift for each frame
 *     in[3]  ceria_log_table */
CERIA_API extern const ceria_task ceria_mel_log_lookup;

/* A new buffer with the logarithms that MEL_LOG_LOOKUP looks up. */
CERIA_API ceria_view ceria_log_table(ceria_scheduler *scheduler);

/* LINEAR_TRANSFORM: out[0] gets each frame times a matrix, rounded once. With `do_shift` it then adds the
 * offsets and clamps to 0..255. INVERSE_TRANSFORM subtracts the offsets first instead.
 *     in[0]  the frames, of D values
 *     in[1]  D rows of D factors
 *     in[2]  D offsets; for none, the zeros of ceria_alloc */
CERIA_API extern const ceria_task ceria_linear_transform, ceria_inverse_transform;
typedef struct ceria_linear_transform_params {
    unsigned shift; /* the factors' fractional bits */
    int do_shift;
} ceria_linear_transform_params, ceria_inverse_transform_params;

/* Makes the factors and shift for a real matrix of `size` by `size`, as SREC does. */
CERIA_API ceria_status ceria_fixed_matrix(const double *real, size_t size, int32_t *factors, unsigned *shift,
                                          ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
