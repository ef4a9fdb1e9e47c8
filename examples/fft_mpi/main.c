/* ceria-fft-mpi: ceria-fft on the ranks that mpirun starts. docs/mpi.md is its manual. */
#include "command/run.h"
#include "fft/kernel_file.h"
#include "fft/preparing.h"
#include "fft/spectrum.h"
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_picture.h"

#include <ceria/mpi.h>
#include <stdlib.h>
#include <string.h>

enum { RESULT, SPECTRUM, OUTPUT_COUNT };

typedef struct run {
    const fft_settings *settings;
    ceria_scheduler *scheduler;
    spread_picture input;
    picture kernel; /* on every rank */
    output_file files[OUTPUT_COUNT];
    double milliseconds;
} run;

static ceria_status read_own_kernel(void *context, ceria_error *error) {
    run *const self = context;
    return read_kernel(self->settings->kernel, &self->kernel, error);
}

static ceria_status read_inputs(run *self, ceria_error *error) {
    const fft_settings *const settings = self->settings;
    ceria_status status = read_spread_picture(self->scheduler, settings->input, &self->input, error);
    if (status == CERIA_OK && needs_gray(settings, settings->output_format, &self->input.form)) {
        const spread_picture color = self->input;
        status =
            convert_spread_picture(self->scheduler, &color, 1 + color.form.shape.alpha, &self->input, error);
        ceria_free(self->scheduler, color.bytes);
    }
    if (status == CERIA_OK && settings->kernel)
        status = on_each_rank(self->scheduler, "read", read_own_kernel, self, error);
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

static ceria_status filter(run *self, const spread_output *output, ceria_error *error) {
    const spread_picture *const input = &self->input;
    spread_picture result = *input;
    if (!describe_result(self->settings, output->format, &input->form, &result.form) ||
        input->is_whole != output->is_whole)
        result = make_spread_picture(self->scheduler, &result.form, output->is_whole);
    filtering work =
        describe_filtering(self->scheduler, self->settings, &input->form, &self->kernel, &result.form);
    work.in = input->bytes;
    work.out = result.bytes;
    const ceria_status status = filter_picture(&work, &self->milliseconds, error);
    return status == CERIA_OK ? write_spread_picture(self->scheduler, output, &result, error) : status;
}

static ceria_status process(run *self, ceria_error *error) {
    spread_output output = {.file = &self->files[RESULT], .format = self->settings->output_format};
    ceria_status status = read_inputs(self, error);
    if (status == CERIA_OK)
        status = open_spread_output(self->scheduler, self->settings->output, &output, error);
    if (status == CERIA_OK && self->settings->spectrum)
        status = draw(self, error);
    if (status == CERIA_OK)
        status = filter(self, &output, error);
    return close_spread_outputs(self->scheduler, self->files, OUTPUT_COUNT, status, error);
}

static bool is_standard_stream(const char *path) {
    return path && strcmp(path, "-") == 0;
}

int main(int argc, char **argv) {
    command program = fft_command;
    program.name = "ceria-fft-mpi";
    program.batch_operands = NULL;
    program.summary = "Filters a picture as ceria-fft does, on the ranks that mpirun starts.";
    program.notes = "Each rank reads and writes its own rows of a raw PGM or PPM, or of an .npy, which all\n"
                    "must see under one path. Other formats, and '-' as INPUT, pass through rank 0 whole.\n"
                    "The extension of OUTPUT chooses its format: " PICTURE_EXTENSIONS ".";
    fft_settings settings = read_settings(&program, argc, argv);
    if (is_standard_stream(settings.output) || is_standard_stream(settings.spectrum) ||
        is_standard_stream(settings.kernel))
        exit_with_usage(&program,
                        "only INPUT may be '-', since mpirun stands between the ranks and the streams");

    ceria_error error;
    const ceria_options options = scheduler_options(&settings.run);
    run self = {.settings = &settings, .scheduler = ceria_mpi_open(MPI_COMM_WORLD, &options, &error)};
    const ceria_status status = self.scheduler ? process(&self, &error) : error.status;

    /* One rank tells of a failure, unless they cannot even agree on a wait, and does so before any can exit.
     */
    const bool is_first = ceria_rank(self.scheduler) == 0;
    if (status != CERIA_OK)
        ceria_wait_all(self.scheduler, NULL); /* which repeats a refusal */
    if (status != CERIA_OK && (ceria_wait_all(self.scheduler, NULL) != CERIA_OK || is_first))
        end_command(&program, &settings.run, status, 0, &error);
    ceria_close(self.scheduler);
    free(self.kernel.samples);
    settings.run.print_time &= is_first;
    return status == CERIA_OK ? end_command(&program, &settings.run, status, self.milliseconds, &error)
                              : EXIT_FAILURE;
}
