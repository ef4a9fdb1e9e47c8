/* Runs a planned transform, as a job for each level. */
#include "common/refusal.h"
#include "common/wraps.h"
#include "wavelet_plan.h"

#include <string.h>
#include <sys/mman.h>

/* clang-format off */
CERIA_KERNEL(wavelet_resize, (IN(float, from), OUT(float, to, OVERWRITES),
                              PARAM(uint64_t, planes), PARAM(uint64_t, rows), PARAM(uint64_t, columns)), {
    const uint64_t row = (z < planes ? z : planes - 1) * rows + (y < rows ? y : rows - 1);
    to[(z * height + y) * width + x] = from[row * columns + (x < columns ? x : columns - 1)];
});
/* clang-format on */

/* The scheduler gives a large buffer whole huge pages, once they are touched. */
CERIA_TASK(wavelet_small_pages, (OUT(char, work)), {
    const size_t rest = call->out[0].row_bytes % HUGE_PAGE_BYTES;
    madvise(work + call->out[0].row_bytes - rest, rest, MADV_NOHUGEPAGE);
    return CERIA_OK;
});

/* With no levels, the lowpass is the extended signal. */
static void spawn_resize(const ceria_wavelet *plan, size_t direction, ceria_view signal, ceria_view lowpass) {
    size_t extended[AXES] = {1, 1, 1};
    memcpy(extended + AXES - plan->rank, plan->lowpass.shape, plan->rank * sizeof *extended);
    const bool is_forward = direction == FORWARD;
    const size_t *const from = is_forward ? plan->extent : extended, *const to =
                                                                         is_forward ? extended : plan->extent;
    ceria_spawn(plan->scheduler,
                &(ceria_job){.task = &wavelet_resize,
                             .in = {is_forward ? signal : lowpass},
                             .out = {is_forward ? lowpass : signal},
                             .params = &(wavelet_resize_params){from[PLANES], from[ROWS], from[COLUMNS]},
                             .range = {to[COLUMNS], to[ROWS], to[PLANES]},
                             .device = plan->device.name});
}

typedef struct transform_arrays {
    level_array signal, pyramid, work;
} transform_arrays;

static level_array part_of(level_array whole, size_t offset, size_t bytes) {
    if (whole.memory)
        return (level_array){.memory = whole.memory + offset};
    return (level_array){.view = ceria_slice(whole.view, offset, bytes)};
}

/* The lowpass after `depth` levels. */
static level_array lowpass_at(const ceria_wavelet *plan, const transform_arrays *arrays, size_t depth) {
    if (depth == plan->level_count)
        return part_of(arrays->pyramid, plan->lowpass.offset, plan->lowpass.bytes);
    return depth
               ? part_of(arrays->work, plan->levels[depth - 1].low_offset, plan->levels[depth - 1].low_bytes)
               : arrays->signal;
}

static ceria_status spawn_level(const ceria_wavelet *plan, size_t direction, size_t index,
                                const transform_arrays *arrays, const float *gains, ceria_error *error) {
    const ceria_pyramid_part *const part = &plan->levels[index].part;
    wavelet_level level = {plan->rank,
                           direction,
                           plan->levels[index].shape,
                           &plan->steps[direction][index > 0],
                           lowpass_at(plan, arrays, index),
                           lowpass_at(plan, arrays, index + 1),
                           part_of(arrays->pyramid, part->offset, part->bytes),
                           plan->levels[index].split};
    for (size_t subband = 0; subband < part->subbands; subband++)
        level.shape.gains[subband] = gains ? gains[subband * plan->level_count + index] : 1;
    if (plan->device.is_host)
        return ceria__spawn_level_on_cpu(plan->scheduler, plan->device.compute_units, &level, error);
    ceria__spawn_level_on_device(plan->scheduler, &plan->device, &level,
                                 table_of(plan, direction, index > 0));
    return CERIA_OK;
}

static ceria_status spawn_levels(const ceria_wavelet *plan, size_t direction, transform_arrays arrays,
                                 const float *gains, ceria_error *error) {
    const struct ceria_buffer *const kept = atomic_load(&plan->spare->buffer);
    ceria_view work;
    if (borrow_buffer(plan->spare, plan->scheduler, plan->work_bytes, &work, error) != CERIA_OK)
        return CERIA_NO_MEMORY;
    if (plan->shuns_last_huge_page && work.buffer != kept)
        ceria_spawn(plan->scheduler, &(ceria_job){&wavelet_small_pages, .out = {work}, .device = "cpu"});
    ceria_status status = CERIA_OK;
    if (!arrays.signal.memory)
        arrays.work.view = work;
    else if (work.buffer && !(arrays.work.memory = ceria_acquire(plan->scheduler, work, error)))
        status = error->status;

    if (plan->level_count == 0)
        spawn_resize(plan, direction, arrays.signal.view, lowpass_at(plan, &arrays, 0).view);
    for (size_t turn = 0; turn < plan->level_count && status == CERIA_OK; turn++)
        status = spawn_level(plan, direction, direction == FORWARD ? turn : plan->level_count - 1 - turn,
                             &arrays, gains, error);
    return_buffer(plan->spare, plan->scheduler, work);
    return status;
}

static ceria_status check_apart(const ceria_wavelet *plan, uintptr_t signal, uintptr_t pyramid,
                                ceria_error *error) {
    if (bytes_overlap(signal, plan->signal_bytes, pyramid, plan->pyramid_bytes))
        return ceria_set_error(error, CERIA_INVALID, "the signal and the pyramid overlap");
    return CERIA_OK;
}

static ceria_status spawn_transform(const ceria_wavelet *plan, size_t direction, ceria_view signal,
                                    ceria_view pyramid, const float *gains, ceria_error *error) {
    if (!plan)
        return ceria__no_plan(error);
    if (ceria__as_array("signal", plan->signal_bytes, CERIA_FLOAT, &signal, error) != CERIA_OK ||
        ceria__as_array("pyramid", plan->pyramid_bytes, CERIA_FLOAT, &pyramid, error) != CERIA_OK ||
        (signal.buffer == pyramid.buffer &&
         check_apart(plan, signal.offset, pyramid.offset, error) != CERIA_OK))
        return CERIA_INVALID;
    return spawn_levels(plan, direction, (transform_arrays){.signal.view = signal, .pyramid.view = pyramid},
                        gains, error);
}

ceria_status ceria_wavelet_spawn_forward(const ceria_wavelet *plan, ceria_view signal, ceria_view pyramid,
                                         ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_transform(plan, FORWARD, signal, pyramid, NULL, &reason);
    return tell_of_refusal(status, &reason, plan ? plan->scheduler : NULL, pyramid, error);
}

ceria_status ceria_wavelet_spawn_inverse(const ceria_wavelet *plan, ceria_view pyramid, const float *gains,
                                         ceria_view signal, ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_transform(plan, INVERSE, signal, pyramid, gains, &reason);
    return tell_of_refusal(status, &reason, plan ? plan->scheduler : NULL, signal, error);
}

static ceria_status run_wrapped(const ceria_wavelet *plan, size_t direction, const void *in, void *out,
                                const float *gains, ceria_error *error) {
    const bool is_forward = direction == FORWARD;
    wrapped_array arrays[] = {
        {.start = in, .bytes = is_forward ? plan->signal_bytes : plan->pyramid_bytes},
        {.start = out, .bytes = is_forward ? plan->pyramid_bytes : plan->signal_bytes, .is_written = true}};
    ceria_status status = CERIA_OK;
    if (ceria__wrap_arrays(plan->scheduler, arrays, 2))
        status =
            spawn_transform(plan, direction, arrays[!is_forward].view, arrays[is_forward].view, gains, error);
    return ceria__finish_wrapped(plan->scheduler, arrays, 2, status, error);
}

static ceria_status run_transform(const ceria_wavelet *plan, size_t direction, const void *in, void *out,
                                  const float *gains, ceria_error *error) {
    ceria_error unread;
    error = error ? error : &unread;
    if (!plan)
        return ceria__no_plan(error);
    if (!in || !out || ((uintptr_t)in | (uintptr_t)out) % sizeof(float))
        return ceria_set_error(error, CERIA_INVALID,
                               "the signal or the pyramid is NULL, or not aligned to its values");
    const bool is_forward = direction == FORWARD;
    char *const signal = is_forward ? (char *)in : out, *const pyramid = is_forward ? out : (char *)in;
    if (check_apart(plan, (uintptr_t)signal, (uintptr_t)pyramid, error) != CERIA_OK)
        return CERIA_INVALID;
    const transform_arrays arrays = {.signal.memory = signal, .pyramid.memory = pyramid};
    ceria_graph *const paused = ceria_pause_recording(plan->scheduler);
    const ceria_status status = plan->device.is_host && plan->level_count
                                    ? spawn_levels(plan, direction, arrays, gains, error)
                                    : run_wrapped(plan, direction, in, out, gains, error);
    ceria_resume_recording(paused);
    return status;
}

ceria_status ceria_wavelet_forward(const ceria_wavelet *plan, const float *signal, void *pyramid,
                                   ceria_error *error) {
    return run_transform(plan, FORWARD, signal, pyramid, NULL, error);
}

ceria_status ceria_wavelet_inverse(const ceria_wavelet *plan, const void *pyramid, const float *gains,
                                   float *signal, ceria_error *error) {
    return run_transform(plan, INVERSE, pyramid, signal, gains, error);
}
