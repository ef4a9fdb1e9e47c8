#include "fft_plan.h"

#include "fft/precise.h"

/* Takes outer stages off `fft->size` until the rest fits a group. */
static bool cut_into_blocks(device_fft *fft, uint16_t real_bytes, const ceria_device_info *device) {
    fft->outer_stages = 0;
    for (size_t rest = fft->size; fft->outer_stages < DEVICE_MAX_OUTER_STAGES;) {
        size_t radix = DEVICE_MAX_RADIX;
        while (rest % radix)
            radix--;
        if (radix == 1)
            break;
        fft->outer_radix[fft->outer_stages++] = radix;
        rest /= radix;
        if (ceria__device_plan_line(rest, (device_constraints){.real_bytes = real_bytes}, device, &fft->line))
            return true;
    }
    return false;
}

ceria_status ceria__plan_device_fft(device_fft *fft, size_t length, device_constraints constraints,
                                    const ceria_device_info *device, ceria_error *error) {
    *fft = (device_fft){.length = length, .size = length};
    if (constraints.real_bytes == sizeof(double) && device->lacks_double)
        return ceria_set_error(error, CERIA_INVALID, "%s has no double precision", device->name);
    if (length > DEVICE_MAX_LENGTH)
        return ceria_set_error(error, CERIA_INVALID,
                               "a device transforms at most %d points along an axis, not %zu",
                               DEVICE_MAX_LENGTH, length);
    if (ceria__device_plan_line(length, constraints, device, &fft->line))
        return CERIA_OK;
    if (cut_into_blocks(fft, constraints.real_bytes, device)) {
        for (size_t stage = fft->outer_stages; stage-- > 0;)
            fft->order = 32 * fft->order + fft->outer_radix[stage];
        return CERIA_OK;
    }
    fft->size = ceria__device_chirp_size(length);
    if (length > 1 && cut_into_blocks(fft, constraints.real_bytes, device))
        return CERIA_OK;
    return ceria_set_error(error, CERIA_DEVICE_ERROR,
                           "%s has too little local memory (%zu bytes) for a transform of %zu points",
                           device->name, device->local_bytes, length);
}

/* Whole pairs of points. Longer lines start at multiples of 128 bytes, and never a large power of two apart,
 * which would crowd a transposed access into one channel of the memory. */
size_t ceria__device_fft_pitch(const device_fft *fft) {
    const size_t points = fft->size < 256 ? 2 * divide_up(fft->size, 2) : 16 * (divide_up(fft->size, 16) | 1);
    return 2 * points * fft->line.constraints.real_bytes;
}

size_t ceria__device_fft_place(const device_fft *fft, size_t bin) {
    return fft->order ? digit_reversed(bin, fft->size, fft->outer_radix, fft->outer_stages) : bin;
}
