#include "fft/result_range.h"

#include "files/bytes.h"

#include <math.h>

bool needs_stretch(const filtering *work) {
    return work->settings->filter.stretch && work->result.shape.sample == CERIA_F32 &&
           !holds_floats(work->format);
}

bool needs_input_range(const filtering *work) {
    return work->settings->filter.stretch ? needs_stretch(work)
                                          : needs_range_check(work->format, &work->input);
}

ceria_status check_input_range(const filtering *work, const char *path, value_range values,
                               ceria_error *error) {
    if (work->settings->filter.stretch)
        return CERIA_OK;
    return name_the_file(check_range(work->format, &work->input, values, error), input_name(path), error);
}

void take_magnitudes(const filtering *work, const picture *rows) {
    if (!work->wants_magnitudes || rows->shape.sample != CERIA_F32)
        return;
    /* Alpha is never negative, so it need not be left out. */
    float *const values = rows->samples;
    for (size_t i = 0, count = sample_count(rows); i < count; i++)
        values[i] = fabsf(values[i]);
}

void apply_stretch(const filtering *work, picture *rows, value_range input, value_range result) {
    /* A result this far below the input's contrast is rounding error, which must not become visible. */
    if (fmax(result.most, -result.least) <= 1e-6 * (input.most - input.least))
        result = (value_range){0};
    const bool keeps_zero = work->wants_magnitudes || output_is_signed(work->format, &work->input);
    stretch_result(work->format, rows, result, !keeps_zero && stretches_from_least(&work->input, input));
}
