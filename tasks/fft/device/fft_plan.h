/* Transforms of one length on a device.
 *
 * A line that fits a work-group is transformed within the caller's own kernel, by line.cl. A "long" one is
 * transformed in global memory: outer stages cut it into blocks that fit. If its factors do not allow that,
 * it becomes Bluestein's convolution of a size whose factors do. */
#ifndef CERIA_FFT_DEVICE_FFT_PLAN_H
#define CERIA_FFT_DEVICE_FFT_PLAN_H

#include "line_plan.h"

enum { DEVICE_MAX_LENGTH = 1 << 30, DEVICE_MAX_OUTER_STAGES = 12 };

typedef struct device_fft {
    size_t length;
    size_t size; /* complex values that a line needs in global memory: above the length for Bluestein */
    size_t outer_stages, outer_radix[DEVICE_MAX_OUTER_STAGES];
    device_line line; /* the whole line, or one block of a long one */
    uint64_t order;   /* for place_of() of places.cl: the radices that scramble the bins, in 5 bits each */

    ceria_view tables; /* the buffer, which the owner frees; the rest are parts of it */
    ceria_view line_tables, outer_twiddles[DEVICE_MAX_OUTER_STAGES], chirp, response;
} device_fft;

static inline bool device_fft_is_long(const device_fft *fft) {
    return fft->outer_stages > 0;
}

/* Chooses the method for a length above 0, or says why the device has none. Makes no tables. */
ceria_status ceria__plan_device_fft(device_fft *fft, size_t length, device_constraints constraints,
                                    const ceria_device_info *device, ceria_error *error);

ceria_status ceria__device_fft_tabulate(device_fft *fft, ceria_scheduler *scheduler, ceria_error *error);

/* Bytes from one line to the next in global memory, for this transform. */
size_t ceria__device_fft_pitch(const device_fft *fft);

/* Where a forward transform leaves a bin, and the inverse expects it. */
size_t ceria__device_fft_place(const device_fft *fft, size_t bin);

/* Spawns the jobs that transform a long line in each row of the matrix `lines`, in place and unscaled. */
void ceria__device_fft_spawn(const device_fft *fft, ceria_scheduler *scheduler, const char *device,
                             ceria_view lines, bool inverse);

#endif
