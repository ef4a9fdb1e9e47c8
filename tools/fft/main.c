/* ceria-fft: filters a picture by its frequencies. docs/ceria-fft.md is its manual. */
#include "command/progress.h"
#include "command/run.h"
#include "fft/kernel_file.h"
#include "fft/many.h"
#include "fft/preparing.h"
#include "fft/spectrum.h"

#include <stdlib.h>

enum { RESULT, SPECTRUM, OUTPUT_COUNT };

static workload estimate(const fft_settings *settings, const picture *input) {
    const size_t samples = sample_count(input);
    if (settings->classic)
        return (workload){50e-9 * (double)samples, 28 * samples};
    return settings->kernel ? (workload){4e-9 * (double)samples, 24 * samples}
                            : (workload){2e-9 * (double)samples, 12 * samples};
}

static ceria_status process(const fft_settings *settings, const picture *input, const picture *kernel,
                            output_file *outputs, double *milliseconds, ceria_error *error) {
    ceria_status status =
        open_picture_output(&outputs[RESULT], settings->output, settings->output_format, error);
    ceria_scheduler *const scheduler =
        status ? NULL : open_scheduler(&settings->run, estimate(settings, input), error);
    if (!scheduler)
        return error->status;
    if (settings->spectrum) {
        show_progress("drawing the spectrum");
        status =
            open_picture_output(&outputs[SPECTRUM], settings->spectrum, settings->spectrum_format, error);
        if (status == CERIA_OK)
            status = write_spectrum(scheduler, input, &outputs[SPECTRUM], settings->spectrum_format, error);
    }

    picture result = {0};
    if (status == CERIA_OK)
        status = make_result(settings, settings->output_format, input, &result, error);
    if (status == CERIA_OK) {
        filtering work = describe_filtering(scheduler, settings, input, kernel, &result);
        wrap_pictures(&work, input);
        status = filter_picture(&work, milliseconds, error);
    }
    ceria_close(scheduler);
    if (status == CERIA_OK) {
        show_progress("writing");
        status = write_picture(&outputs[RESULT], settings->output_format, &result, error);
    }
    if (result.samples != input->samples)
        free(result.samples);
    return status;
}

int main(int argc, char **argv) {
    const fft_settings settings = read_settings(&fft_command, argc, argv);
    if (settings.run.output_dir)
        return filter_many(&settings);
    output_file outputs[OUTPUT_COUNT] = {{0}};
    picture input, kernel = {0};
    double milliseconds = 0;
    ceria_error error;

    show_progress("reading");
    ceria_status status = read_input(&settings, settings.input, settings.output_format, &input, &error);
    if (status == CERIA_OK && settings.kernel)
        status = read_kernel(settings.kernel, &kernel, &error);
    if (status == CERIA_OK)
        status = process(&settings, &input, &kernel, outputs, &milliseconds, &error);
    status = close_outputs(outputs, OUTPUT_COUNT, status, &error);
    free(input.samples);
    free(kernel.samples);
    return end_command(&fft_command, &settings.run, status, milliseconds, &error);
}
