/* ceria-fft: blurs, sharpens or filters pictures. docs/ceria-fft.md is its manual. */
#include "command/progress.h"
#include "command/run.h"
#include "fft/many.h"
#include "fft/pipeline.h"

#include <stdlib.h>

enum { RESULT, SPECTRUM, OUTPUT_COUNT };

typedef struct single_run {
    const fft_settings *settings;
    const convolution_kernel *kernel;
    ceria_scheduler *scheduler;
    spectrum spectrum;
    output_file outputs[OUTPUT_COUNT];
    double milliseconds;
} single_run;

static workload estimate(const fft_settings *settings, const picture *page) {
    static const workload per_sample[] = {[BY_FILTER_PLAN] = {2e-9, 12},
                                          [BY_CLASSIC_TASKS] = {50e-9, 28},
                                          [BY_KERNEL] = {4e-9, 24},
                                          [BY_NOTCHES] = {4e-9, 24}};
    const workload cost = per_sample[settings->method];
    return (workload){cost.core_seconds * (double)sample_count(page), cost.bytes * sample_count(page)};
}

static ceria_status filter_file(single_run *self, ceria_error *error) {
    const fft_settings *const settings = self->settings;
    pipeline file = {.settings = settings,
                     .kernel = self->kernel,
                     .input = settings->input,
                     .output = &self->outputs[RESULT],
                     .spectrum = settings->spectrum ? &self->spectrum : NULL};
    if (open_pipeline(&file, settings->output, error) != CERIA_OK ||
        !(self->scheduler = open_scheduler(&settings->run, estimate(settings, &file.first_page), error)))
        return close_pipeline(&file, error->status, error);

    show_progress("filtering");
    workspace space = {.scheduler = self->scheduler};
    ceria_status status = spawn_pipeline(&file, &space, error);
    const ceria_status waited = ceria_wait_all(self->scheduler, status == CERIA_OK ? error : NULL);
    clear_workspace(&space);
    self->milliseconds = file.milliseconds;
    return close_pipeline(&file, status == CERIA_OK ? waited : status, error);
}

static ceria_status add_next_page(single_run *self, picture_reader *reader, ceria_error *error) {
    picture page;
    if (next_page(reader, self->settings->gray, &page, error) != CERIA_OK)
        return error->status;
    const ceria_view view = ceria_alloc(self->scheduler, picture_bytes(&page));
    void *const samples = ceria_acquire(self->scheduler, view, error);
    ceria_status status = samples ? read_rows(reader, samples, page.shape.height, error) : error->status;
    if (status == CERIA_OK)
        status = add_to_spectrum(&self->spectrum, self->scheduler, &page, view, error);
    ceria_free(self->scheduler, view);
    return status == CERIA_OK ? ceria_wait_all(self->scheduler, error) : status;
}

static ceria_status transform_file(single_run *self, ceria_error *error) {
    picture_reader *const reader = open_reader(self->settings->input, error);
    self->scheduler = reader ? open_scheduler(&self->settings->run, (workload){0}, error) : NULL;
    ceria_status status = self->scheduler ? CERIA_OK : error->status;
    for (size_t i = 0; status == CERIA_OK && i < page_count(reader); i++)
        status = add_next_page(self, reader, error);
    close_reader(reader);
    return status;
}

/* `untouched` is a single_run with only its settings and its kernel. */
static ceria_status run_single(const void *untouched, double *milliseconds, ceria_error *error) {
    single_run run = *(const single_run *)untouched, *const self = &run;
    const fft_settings *const settings = self->settings;
    ceria_status status = CERIA_OK;
    if (settings->spectrum)
        status = open_picture_output(&self->outputs[SPECTRUM], settings->spectrum, settings->spectrum_format,
                                     error);
    show_progress("reading");
    if (status == CERIA_OK)
        status = settings->output ? filter_file(self, error) : transform_file(self, error);
    if (status == CERIA_OK && settings->spectrum) {
        status = acquire_spectrum(&self->spectrum, self->scheduler, error);
        end_progress();
        if (status == CERIA_OK)
            status = report_spectrum(&self->spectrum, settings, &self->outputs[SPECTRUM], error);
    }
    ceria_close(self->scheduler);
    *milliseconds = self->milliseconds;
    return close_outputs(self->outputs, OUTPUT_COUNT, status, error);
}

int main(int argc, char **argv) {
    const fft_settings settings = read_settings(&fft_command, argc, argv);
    convolution_kernel kernel = {0};
    const single_run run = {.settings = &settings, .kernel = &kernel};
    ceria_error error;
    const ceria_status status = settings.kernel ? read_kernel(settings.kernel, &kernel, &error) : CERIA_OK;
    const int exit_status = status != CERIA_OK ? end_command(&fft_command, &settings.run, status, 0, &error)
                            : settings.run.output_dir
                                ? filter_many(&settings, &kernel)
                                : run_command(&fft_command, &settings.run, run_single, &run);
    free(kernel.weights);
    return exit_status;
}
