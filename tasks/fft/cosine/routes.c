#include "routes.h"

#include "fft/cpu/plan.h"

enum { MAX_GROUP_BYTES = 8 << 20, LEAST_ROW_ALONE = 128 /* worth three passes of its own */ };

static size_t widest_bytes(void) {
    return choose_instruction_set(FFT_WIDEST_LANES).lanes * sizeof(float);
}

/* A line for each lane would not stay in the second-level cache. */
bool ceria__is_long_row(size_t bytes) {
    return bytes * (widest_bytes() / sizeof(float)) > near_bytes();
}

bool ceria__has_cosine_squares(const pass_list *list, const axis_pass *pass) {
    return list->base.device.is_host && has_short_code(&pass->cosine) &&
           pass->length * real_bytes(pass->precision) <= widest_bytes();
}

static bool leaves_lanes_empty(size_t rows, size_t length, size_t lanes) {
    return 4 * rows < 3 * lanes ||
           (length >= LEAST_ROW_ALONE && rows > lanes && 4 * rows <= 3 * round_up(rows, lanes));
}

static bool needs_three_passes(const axis_pass *pass) {
    const size_t lines = lines_of(pass->loops), real = real_bytes(pass->precision);
    if (pass->length <= MAX_MATRIX_LENGTH)
        return false;
    if (pass->in_stride == 1 && pass->out_stride == 1)
        return leaves_lanes_empty(lines, pass->length, widest_bytes() / real) ||
               ceria__is_long_row(pass->length * real);
    return lines < FEW_LINES || pass->length * widest_bytes() > MAX_GROUP_BYTES;
}

ceria_status ceria__add_cosine_passes(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                                      ceria_error *error) {
    const ceria_view none = {0};
    if (!list->base.device.is_host || !needs_three_passes(pass))
        return ceria__add_pass(list, pass, from, to, none, error);

    axis_pass before = *pass, fourier = ceria__fourier_pass_of(pass), after = *pass;
    before.cosine.part = COSINE_BEFORE;
    after.cosine.part = COSINE_AFTER;
    before.out_stride = fourier.in_stride = fourier.out_stride = after.in_stride = 1;
    const size_t real = real_bytes(pass->precision), values = smaller(fourier.in_count, fourier.out_count),
                 pitch = round_up(2 * values, WORK_ALIGNMENT / real);
    size_t span = pitch;
    for (size_t i = 0; i < AXIS_LOOPS; i++) {
        before.loops[i].out = after.loops[i].in = span;
        fourier.loops[i] = (axis_loop){.count = 1};
        span *= pass->loops[i].count;
    }
    fourier.loops[0] = (axis_loop){span / pitch, pitch / in_width(&fourier), pitch / out_width(&fourier), 0};
    fourier.cosine = (cosine_form){0};
    list->work_array_bytes = greatest(list->work_array_bytes, span * real);
    if (ceria__add_pass(list, &before, from, ARRAY_WORK, none, error) != CERIA_OK ||
        ceria__add_pass(list, &fourier, ARRAY_WORK, ARRAY_WORK, none, error) != CERIA_OK)
        return error->status;
    return ceria__add_pass(list, &after, ARRAY_WORK, to, none, error);
}
