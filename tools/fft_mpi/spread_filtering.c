#include "fft_mpi/spread_filtering.h"

#include "command/progress.h"
#include "fft/result_range.h"
#include "fft/spectrum.h"
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_files.h"

enum { RESULT, SPECTRUM, OUTPUT_COUNT };

typedef struct spread_run {
    ceria_scheduler *scheduler;
    const fft_settings *settings;
    const convolution_kernel *kernel;
    spread_input input;
    spread_output output;
    output_file files[OUTPUT_COUNT];
    filtering_plan *plan; /* kept while the pages have one shape */
    spectrum spectrum;
    double milliseconds;
} spread_run;

static ceria_status filter_and_write(spread_run *self, const filtering *work, const spread_page *page,
                                     spread_page *result, value_range input_range, ceria_error *error) {
    if (!self->plan || !plan_fits(self->plan, work)) {
        free_filtering(self->plan);
        if (!(self->plan = plan_filtering(self->scheduler, work, error)))
            return error->status;
    }
    if (time_filtering(self->plan, page->bytes, result->bytes, &self->milliseconds, error) != CERIA_OK ||
        acquire_rows(result, error) != CERIA_OK)
        return error->status;
    take_magnitudes(work, &result->rows);
    if (needs_stretch(work))
        apply_stretch(work, &result->rows, input_range, find_spread_range(result));
    return write_spread_page(&self->output, result, error);
}

static ceria_status filter_page(spread_run *self, spread_page *page, ceria_error *error) {
    const fft_settings *const settings = self->settings;
    const filtering work = describe_filtering(settings, self->kernel, settings->output_format, &page->form);
    if (!work.input.offsets)
        restore_offsets(&page->rows);
    value_range range = {0};
    if (needs_input_range(&work)) {
        range = find_spread_range(page);
        if (check_input_range(&work, settings->input, range, error) != CERIA_OK)
            return error->status;
    }
    if (settings->spectrum &&
        add_to_spectrum(&self->spectrum, self->scheduler, &work.input, page->bytes, error) != CERIA_OK)
        return error->status;

    const bool in_place = filters_in_place(&work) && self->input.is_shared == self->output.is_shared;
    spread_page result =
        in_place ? (spread_page){.scheduler = self->scheduler, .form = work.result, .bytes = page->bytes}
                 : allocate_spread_page(self->scheduler, &work.result, self->output.is_shared);
    const ceria_status status = filter_and_write(self, &work, page, &result, range, error);
    if (!in_place)
        ceria_free(self->scheduler, result.bytes);
    return status;
}

static ceria_status process_next_page(spread_run *self, ceria_error *error) {
    spread_page page = {0};
    ceria_status status = read_spread_page(&self->input, &page, error);
    if (status == CERIA_OK)
        status = self->settings->output
                     ? filter_page(self, &page, error)
                     : add_to_spectrum(&self->spectrum, self->scheduler, &page.form, page.bytes, error);
    ceria_free(self->scheduler, page.bytes);
    return status;
}

static ceria_status open_spectrum_file(void *context, ceria_error *error) {
    spread_run *const self = context;
    return open_picture_output(&self->files[SPECTRUM], self->settings->spectrum,
                               self->settings->spectrum_format, error);
}

static ceria_status write_spectrum_file(void *context, ceria_error *error) {
    const spread_run *const self = context;
    return report_spectrum(&self->spectrum, self->settings, &self->files[SPECTRUM], error);
}

static ceria_status process_pages(spread_run *self, ceria_error *error) {
    ceria_scheduler *const s = self->scheduler;
    ceria_status status = open_spread_input(&self->input, error);
    if (status == CERIA_OK && self->settings->output)
        status = open_spread_output(&self->output, &self->input, error);
    if (status == CERIA_OK && self->settings->spectrum)
        status = on_first_rank(s, "write", open_spectrum_file, self, NULL, 0, error);
    for (size_t i = 0; status == CERIA_OK && i < self->input.pages; i++)
        status = process_next_page(self, error);
    if (status != CERIA_OK || !self->settings->spectrum)
        return status;
    end_progress();
    if (acquire_spectrum(&self->spectrum, s, error) != CERIA_OK)
        return error->status;
    return on_first_rank(s, "write", write_spectrum_file, self, NULL, 0, error);
}

ceria_status filter_spread_file(ceria_scheduler *scheduler, const fft_settings *settings,
                                const convolution_kernel *kernel, double *milliseconds, ceria_error *error) {
    spread_run self = {.scheduler = scheduler,
                       .settings = settings,
                       .kernel = kernel,
                       .input = {.scheduler = scheduler,
                                 .path = settings->input,
                                 .as_gray = reads_gray(settings, settings->output_format)},
                       .output = {.scheduler = scheduler,
                                  .path = settings->output,
                                  .format = settings->output_format,
                                  .file = &self.files[RESULT]}};
    ceria_status status = process_pages(&self, error);
    free_filtering(self.plan);
    status = close_spread_outputs(&self.output, self.files, OUTPUT_COUNT, status, error);
    close_reader(self.input.reader);
    *milliseconds += self.milliseconds;
    return status;
}
