/* ceria-fft: filters a picture by its frequencies. docs/ceria-fft.md is its manual. */
#include "command/progress.h"
#include "command/run.h"
#include "fft/filtering.h"
#include "fft/kernel_file.h"
#include "fft/settings.h"
#include "fft/spectrum.h"

#include <stdlib.h>

enum { RESULT, SPECTRUM, OUTPUT_COUNT };

static ceria_status read_input(const fft_settings *settings, picture *input, ceria_error *error) {
    show_progress("reading");
    ceria_status status = read_picture(settings->input, input, error);
    if (status == CERIA_OK && color_count(input) > 1 &&
        (settings->gray || settings->output_format->max_colors == 1)) {
        const picture color = *input;
        status = convert_channels(&color, 1 + color.shape.alpha, input, error);
        free(color.samples);
    }
    return status;
}

/* The result takes the input's place where it fits, unless a later run needs the input again. */
static ceria_status make_result(const fft_settings *settings, const picture *input, picture *result,
                                ceria_error *error) {
    *result = *input;
    if (holds_floats(settings->output_format))
        result->shape.sample = CERIA_F32;
    else if (input->shape.sample == CERIA_F32)
        result->shape.sample = CERIA_U8;
    const bool in_place = result->shape.sample == input->shape.sample && settings->run.repeats == 0;
    return in_place ? CERIA_OK : allocate_samples(result, error);
}

static workload estimate(const fft_settings *settings, const picture *input) {
    const size_t samples = sample_count(input);
    if (settings->classic)
        return (workload){50e-9 * (double)samples, 28 * samples};
    return settings->kernel ? (workload){4e-9 * (double)samples, 24 * samples}
                            : (workload){2e-9 * (double)samples, 12 * samples};
}

static ceria_status filter(const fft_settings *settings, const picture *input, const picture *kernel,
                           const picture *result, double *milliseconds, ceria_error *error) {
    filtering work = {open_scheduler(&settings->run, estimate(settings, input), error), &settings->run,
                      settings->filter, .result = result};
    if (!work.scheduler)
        return error->status;
    work.options.picture = input->shape;
    work.options.output = result->shape.sample;
    work.options.maxval = result->shape.sample == CERIA_F32 ? 0 : result->maxval;
    work.in = work.out = ceria_wrap(work.scheduler, input->samples, picture_bytes(input));
    if (result->samples != input->samples)
        work.out = ceria_wrap(work.scheduler, result->samples, picture_bytes(result));

    const ceria_status status = settings->classic  ? filter_with_classic_tasks(&work, milliseconds, error)
                                : settings->kernel ? filter_with_kernel(&work, kernel, milliseconds, error)
                                                   : filter_with_plan(&work, milliseconds, error);
    ceria_close(work.scheduler);
    return status;
}

static ceria_status process(const fft_settings *settings, const picture *input, const picture *kernel,
                            output_file *outputs, double *milliseconds, ceria_error *error) {
    ceria_status status =
        open_picture_output(&outputs[RESULT], settings->output, settings->output_format, error);
    if (status == CERIA_OK && settings->spectrum) {
        show_progress("drawing the spectrum");
        status =
            open_picture_output(&outputs[SPECTRUM], settings->spectrum, settings->spectrum_format, error);
        if (status == CERIA_OK)
            status = write_spectrum(input, settings->run.workers, &outputs[SPECTRUM],
                                    settings->spectrum_format, error);
    }

    picture result = {0};
    if (status == CERIA_OK)
        status = make_result(settings, input, &result, error);
    if (status == CERIA_OK)
        status = filter(settings, input, kernel, &result, milliseconds, error);
    if (status == CERIA_OK) {
        show_progress("writing");
        status = write_picture(&outputs[RESULT], settings->output_format, &result, error);
    }
    if (result.samples != input->samples)
        free(result.samples);
    return status;
}

int main(int argc, char **argv) {
    const fft_settings settings = read_settings(argc, argv);
    output_file outputs[OUTPUT_COUNT] = {{0}};
    picture input, kernel = {0};
    double milliseconds = 0;
    ceria_error error;

    ceria_status status = read_input(&settings, &input, &error);
    if (status == CERIA_OK && settings.kernel)
        status = read_kernel(settings.kernel, &kernel, &error);
    if (status == CERIA_OK)
        status = process(&settings, &input, &kernel, outputs, &milliseconds, &error);
    status = close_outputs(outputs, OUTPUT_COUNT, status, &error);
    free(input.samples);
    free(kernel.samples);
    return end_command(&fft_command, &settings.run, status, milliseconds, &error);
}
