#include "finite.h"

/* Over {parts, rows}. Part x takes every `parts`-th sample of its row, from number x on. */
CERIA_KERNEL(flag_rows,
             (IN(uint32_t, samples, OWN_ROWS), OUT(uint32_t, flags, OWN_ROWS, OVERWRITES),
              PARAM(uint32_t, count), PARAM(uint32_t, parts)),
             {
                 /* Only an exponent of all ones carries into the sign. */
                 uint32_t carries = 0;
                 for (size_t i = x; i < count; i += parts)
                     carries |= (samples[y * samples_pitch + i] & 0x7F800000U) + 0x800000U;
                 flags[y * flags_pitch + x] = carries >> 31;
             });

/* A device's kernel cannot fail, so the CPU reads the flags. */
CERIA_TASK(check_finite, (IN(uint32_t, flags), OUT(uint32_t, passed, OVERWRITES)), {
    for (size_t y = 0; y < call->in->rows; y++)
        for (size_t x = 0; x < call->in->row_bytes / sizeof *flags; x++)
            if (flags[y * flags_pitch + x])
                return ceria_set_error(call->error, CERIA_INVALID,
                                       "row %zu of the picture has a NaN or an infinity, which would spoil "
                                       "every output pixel; replace such samples before filtering",
                                       y);
    *passed = 1;
    return CERIA_OK;
});

/* Does nothing, but is skipped after a failed check, and then so are the jobs that read the result. */
CERIA_KERNEL(pass_on_failure, (IN(uint32_t, passed), OUT(uint8_t, result, OWN_ROWS)), {});

/* Neighbouring work-items of a device should read neighbouring samples. */
static size_t parts_on(const ceria_device_info *device) {
    return device->is_host ? 1 : 32;
}

size_t ceria__finite_check_bytes(const ceria_filter_options *options, const ceria_device_info *device) {
    if (options->picture.sample != CERIA_F32 || options->output == CERIA_F32)
        return 0;
    return (options->picture.height * parts_on(device) + 1) * sizeof(uint32_t);
}

void ceria__spawn_finite_check(ceria_scheduler *scheduler, const ceria_filter_options *options,
                               const ceria_device_info *device, ceria_view in, ceria_view work,
                               ceria_view out) {
    const ceria_picture *const picture = &options->picture;
    const size_t parts = parts_on(device), flag_bytes = picture->height * parts * sizeof(uint32_t);
    const ceria_view flags = ceria_matrix(ceria_slice(work, 0, flag_bytes), parts * sizeof(uint32_t));
    const ceria_view passed = ceria_slice(work, flag_bytes, sizeof(uint32_t));
    const flag_rows_params params = {(uint32_t)(picture->width * picture->channels), (uint32_t)parts};
    ceria_spawn(scheduler, &(ceria_job){.task = &flag_rows,
                                        .in = {in},
                                        .out = {flags},
                                        .params = &params,
                                        .range = {parts, picture->height},
                                        .device = options->device});
    ceria_spawn(scheduler,
                &(ceria_job){.task = &check_finite, .in = {flags}, .out = {passed}, .device = "cpu"});
    ceria_spawn(scheduler, &(ceria_job){.task = &pass_on_failure,
                                        .in = {passed},
                                        .out = {out},
                                        .range = {1, picture->height},
                                        .device = options->device});
}
