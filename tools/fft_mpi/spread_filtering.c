#include "fft_mpi/spread_filtering.h"

#include "fft/preparing.h"
#include "fft/spectrum.h"
#include "fft_mpi/spread_picture.h"

enum { RESULT, SPECTRUM, OUTPUT_COUNT };

typedef struct run {
    const fft_settings *settings;
    ceria_scheduler *scheduler;
    spread_picture input;
    const picture *kernel;
    output_file files[OUTPUT_COUNT];
} run;

static ceria_status read_own_rows(run *self, ceria_error *error) {
    const fft_settings *const settings = self->settings;
    ceria_status status = read_spread_picture(self->scheduler, settings->input, &self->input, error);
    if (status == CERIA_OK && needs_gray(settings, settings->output_format, &self->input.form)) {
        const spread_picture color = self->input;
        status =
            convert_spread_picture(self->scheduler, &color, 1 + color.form.shape.alpha, &self->input, error);
        ceria_free(self->scheduler, color.bytes);
    }
    return status;
}

static ceria_status draw(run *self, ceria_error *error) {
    ceria_scheduler *const s = self->scheduler;
    spread_output output = {.file = &self->files[SPECTRUM], .format = self->settings->spectrum_format};
    spread_picture gray = self->input, drawing = {0};
    picture form;
    ceria_status status = open_spread_output(s, self->settings->spectrum, &output, error);
    if (status == CERIA_OK && gray.form.shape.channels > 1)
        status = convert_spread_picture(s, &self->input, 1, &gray, error);
    if (status == CERIA_OK &&
        (status = describe_spectrum(&gray.form, output.format, &form, error)) == CERIA_OK) {
        drawing = make_spread_picture(s, &form, output.is_whole);
        status = spawn_spectrum(s, &gray.form, gray.bytes, &drawing.form, drawing.bytes, error);
    }
    if (status == CERIA_OK)
        status = write_spread_picture(s, &output, &drawing, error);
    if (gray.bytes.buffer != self->input.bytes.buffer)
        ceria_free(s, gray.bytes);
    ceria_free(s, drawing.bytes);
    return status;
}

static ceria_status filter(run *self, const spread_output *output, double *milliseconds, ceria_error *error) {
    const spread_picture *const input = &self->input;
    spread_picture result = *input;
    if (!describe_result(self->settings, output->format, &input->form, &result.form) ||
        input->is_whole != output->is_whole)
        result = make_spread_picture(self->scheduler, &result.form, output->is_whole);
    filtering work =
        describe_filtering(self->scheduler, self->settings, &input->form, self->kernel, &result.form);
    work.in = input->bytes;
    work.out = result.bytes;
    ceria_status status = filter_picture(&work, milliseconds, error);
    if (status == CERIA_OK)
        status = write_spread_picture(self->scheduler, output, &result, error);
    if (result.bytes.buffer != input->bytes.buffer)
        ceria_free(self->scheduler, result.bytes);
    return status;
}

ceria_status filter_spread_file(ceria_scheduler *scheduler, const fft_settings *settings,
                                const picture *kernel, double *milliseconds, ceria_error *error) {
    run self = {.settings = settings, .scheduler = scheduler, .kernel = kernel};
    spread_output output = {.file = &self.files[RESULT], .format = settings->output_format};
    ceria_status status = read_own_rows(&self, error);
    if (status == CERIA_OK)
        status = open_spread_output(scheduler, settings->output, &output, error);
    if (status == CERIA_OK && settings->spectrum)
        status = draw(&self, error);
    if (status == CERIA_OK)
        status = filter(&self, &output, milliseconds, error);
    ceria_free(scheduler, self.input.bytes);
    return close_spread_outputs(scheduler, self.files, OUTPUT_COUNT, status, error);
}
