#include "fft/preparing.h"

#include "fft/channels.h"

#include <stdlib.h>

bool needs_gray(const fft_settings *settings, const picture_format *output_format, const picture *input) {
    return color_count(input) > 1 && (settings->gray || output_format->max_colors == 1);
}

ceria_status read_input(const fft_settings *settings, const char *path, const picture_format *output_format,
                        picture *input, ceria_error *error) {
    ceria_status status = read_picture(path, input, error);
    if (status == CERIA_OK && needs_gray(settings, output_format, input)) {
        const picture color = *input;
        status = convert_channels(&color, 1 + color.shape.alpha, input, error);
        free(color.samples);
    }
    return status;
}

bool describe_result(const fft_settings *settings, const picture_format *output_format, const picture *input,
                     picture *result) {
    *result = *input;
    if (holds_floats(output_format))
        result->shape.sample = CERIA_F32;
    else if (input->shape.sample == CERIA_F32)
        result->shape.sample = CERIA_U8;
    return result->shape.sample == input->shape.sample && settings->run.repeats == 0;
}

ceria_status make_result(const fft_settings *settings, const picture_format *output_format,
                         const picture *input, picture *result, ceria_error *error) {
    return describe_result(settings, output_format, input, result) ? CERIA_OK
                                                                   : allocate_samples(result, error);
}

filtering describe_filtering(ceria_scheduler *scheduler, const fft_settings *settings, const picture *input,
                             const picture *kernel, const picture *result) {
    filtering work = {.scheduler = scheduler,
                      .run = &settings->run,
                      .options = settings->filter,
                      .is_classic = settings->classic,
                      .kernel = settings->kernel ? kernel : NULL,
                      .result = result};
    work.options.picture = input->shape;
    work.options.output = result->shape.sample;
    work.options.maxval = result->shape.sample == CERIA_F32 ? 0 : result->maxval;
    return work;
}

void wrap_pictures(filtering *work, const picture *input) {
    work->in = work->out = ceria_wrap(work->scheduler, input->samples, picture_bytes(input));
    if (work->result->samples != input->samples)
        work->out = ceria_wrap(work->scheduler, work->result->samples, picture_bytes(work->result));
    ceria_name_buffer(work->out, "result");
    ceria_name_buffer(work->in, "picture");
}
