#include "fft_plan.h"

#include "fft/precise.h"

/* Takes outer stages off `fft->size` until the rest fits a group. */
static bool cut_into_blocks(device_fft *fft, const ceria_device_info *device) {
    fft->outer_stages = 0;
    for (size_t rest = fft->size; fft->outer_stages < DEVICE_MAX_OUTER_STAGES;) {
        size_t radix = DEVICE_MAX_RADIX;
        while (rest % radix)
            radix--;
        if (radix == 1)
            break;
        fft->outer_radix[fft->outer_stages++] = radix;
        rest /= radix;
        if (ceria__device_plan_line(rest, 1, device, &fft->line))
            return true;
    }
    return false;
}

ceria_status ceria__device_fft_design(device_fft *fft, size_t length, size_t wanted_lines,
                                      const ceria_device_info *device, ceria_error *error) {
    *fft = (device_fft){.length = length, .size = length, .max_group_size = device->max_group_size};
    if (ceria__device_plan_line(length, wanted_lines, device, &fft->line) || cut_into_blocks(fft, device))
        return CERIA_OK;
    fft->size = ceria__device_chirp_size(length);
    if (length > 1 && cut_into_blocks(fft, device))
        return CERIA_OK;
    return ceria_set_error(error, CERIA_DEVICE_ERROR,
                           "%s has too little local memory (%zu bytes) for a transform of %zu points",
                           device->name, device->local_bytes, length);
}

size_t ceria__device_fft_place(const device_fft *fft, size_t bin) {
    return fft->size > fft->length ? bin
                                   : digit_reversed(bin, fft->size, fft->outer_radix, fft->outer_stages);
}
