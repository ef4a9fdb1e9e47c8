#include "fft/pipeline.h"

#include "command/progress.h"
#include "fft/bands.h"
#include "fft/result_range.h"

#include <string.h>

/* ---- The jobs ---- */

typedef struct band_job {
    pipeline *owner;
    picture page; /* as the reader describes it */
    filtering work;
    band band;
    bool is_first; /* of its page */
} band_job;

static picture rows_of(const picture *form, void *samples, size_t first, size_t count) {
    picture rows = *form;
    rows.samples = (char *)samples + first * picture_row_bytes(form);
    rows.shape.height = count;
    return rows;
}

static ceria_status note_failure(pipeline *self, ceria_status status, const ceria_error *error) {
    if (status != CERIA_OK && !atomic_exchange(&self->has_failed, true))
        self->failure = *error;
    return status;
}

static ceria_status read_band_rows(const band_job *job, char *samples, char *overlap, value_range *range,
                                   ceria_error *error) {
    const size_t rows = job->work.input.shape.height, row_bytes = picture_row_bytes(&job->page);
    const size_t above = job->band.shared_above, below = job->band.shared_below;
    memcpy(samples, overlap, above * row_bytes);
    picture fresh = rows_of(&job->page, samples, above, rows - above);
    if (read_rows(job->owner->reader, fresh.samples, rows - above, error) != CERIA_OK)
        return error->status;
    if (!job->work.input.offsets)
        restore_offsets(&fresh);
    memcpy(overlap, samples + (rows - below) * row_bytes, below * row_bytes);
    if (!needs_input_range(&job->work))
        return CERIA_OK;
    *range = find_range(&fresh);
    return check_input_range(&job->work, job->owner->input, *range, error);
}

static ceria_status write_band_rows(const band_job *job, char *samples, value_range input_range,
                                    ceria_error *error) {
    picture rows = rows_of(&job->work.result, samples, job->band.first_kept, job->band.kept);
    take_magnitudes(&job->work, &rows);
    if (needs_stretch(&job->work))
        apply_stretch(&job->work, &rows, input_range, find_range(&rows));
    picture page = rows;
    page.shape.height = job->page.shape.height;
    if (job->is_first && begin_page(job->owner->writer, &page, error) != CERIA_OK)
        return error->status;
    return write_rows(job->owner->writer, rows.samples, rows.shape.height, error);
}

CERIA_TASK(read_band,
           (OUT(char, samples, OVERWRITES), OUT(char, overlap), OUT(value_range, range),
            PARAM(band_job, job)),
           {
               return note_failure(job.owner, read_band_rows(&job, samples, overlap, range, call->error),
                                   call->error);
           });

CERIA_TASK(write_band, (IN(value_range, range), OUT(char, samples), OUT(char, written), PARAM(band_job, job)),
           {
               (void)written;
               return note_failure(job.owner, write_band_rows(&job, samples, *range, call->error),
                                   call->error);
           });

/* ---- Spawning them ---- */

static bool is_timed(const pipeline *self) {
    return self->settings->run.print_time || self->settings->run.repeats > 0;
}

/* Describes the filtering of one band, and how the page is cut. */
static filtering describe_bands(const pipeline *self, const picture *page, band_layout *layout) {
    filtering work = describe_filtering(self->settings, self->kernel, self->format, page);
    const bool stretches = self->settings->filter.stretch && !holds_floats(self->format);
    const bool needs_whole_page = stretches || needs_input_range(&work) || self->spectrum || is_timed(self);
    size_t margin;
    *layout = !needs_whole_page && has_finite_reach(&work, &margin)
                  ? cut_into_bands(page->shape.width, page->shape.height, margin)
                  : single_band(page->shape.height);
    work.input.shape.height = work.result.shape.height = layout->rows;
    return work;
}

filtering first_filtering(const pipeline *self) {
    band_layout layout;
    return describe_bands(self, &self->first_page, &layout);
}

typedef struct progress {
    size_t turn; /* bands spawned so far, which take the slots in turn */
    ceria_handle last_read, last_write;
} progress;

/* Reading and writing run on one thread each, so they go first and the filter fills the other workers. */
enum { READ_PRIORITY = 1, WRITE_PRIORITY = 2 };

static ceria_status spawn_band(pipeline *self, workspace *space, const band_job *job, progress *done,
                               ceria_error *error) {
    ceria_scheduler *const s = space->scheduler;
    const slot *const buffers = take_slot(space, &job->work, done->turn++);
    done->last_read = ceria_spawn(s, &(ceria_job){.task = &read_band,
                                                  .out = {buffers->in, space->overlap, buffers->range},
                                                  .params = &(read_band_params){*job},
                                                  .priority = READ_PRIORITY});
    if (self->spectrum &&
        add_to_spectrum(self->spectrum, s, &job->work.input, buffers->in, error) != CERIA_OK)
        return error->status;
    const ceria_status status =
        is_timed(self) ? time_filtering(space->plan, buffers->in, buffers->out, &self->milliseconds, error)
                       : spawn_filtering(space->plan, buffers->in, buffers->out, error);
    if (status != CERIA_OK)
        return status;
    done->last_write = ceria_spawn(s, &(ceria_job){.task = &write_band,
                                                   .in = {buffers->range},
                                                   .out = {buffers->out, self->written},
                                                   .params = &(write_band_params){*job},
                                                   .priority = WRITE_PRIORITY});
    return CERIA_OK;
}

static ceria_status spawn_page(pipeline *self, workspace *space, const picture *page, progress *done,
                               ceria_error *error) {
    band_layout layout;
    band_job job = {.owner = self, .page = *page, .work = describe_bands(self, page, &layout)};
    /* New buffers would let reading run ahead of writing without limit. */
    if (done->turn > 0 && !workspace_fits(space, &job.work) &&
        ceria_wait(space->scheduler, done->last_write, error) != CERIA_OK)
        return error->status;
    ceria_status status = prepare_workspace(space, &job.work, error);
    if (status == CERIA_OK)
        reserve_overlap(space, layout.count > 1 ? picture_bytes(&job.work.input) : 0);
    for (size_t i = 0; status == CERIA_OK && i < layout.count; i++) {
        job.band = band_at(&layout, i);
        job.is_first = i == 0;
        status = spawn_band(self, space, &job, done, error);
    }
    return status;
}

ceria_status spawn_pipeline(pipeline *self, workspace *space, ceria_error *error) {
    ceria_scheduler *const s = space->scheduler;
    self->written = ceria_name_buffer(ceria_alloc(s, 1), "output file");
    progress done = {0};
    picture page = self->first_page;
    ceria_status status = spawn_page(self, space, &page, &done, error);
    for (size_t i = 1, count = page_count(self->reader); status == CERIA_OK && i < count; i++) {
        if (!self->settings->run.output_dir)
            show_progress("page %zu of %zu", i + 1, count);
        status = ceria_wait(s, done.last_read, error);
        if (status == CERIA_OK)
            status = next_page(self->reader, reads_gray(self->settings, self->format), &page, error);
        if (status == CERIA_OK)
            status = spawn_page(self, space, &page, &done, error);
    }
    if (status == CERIA_OK)
        return CERIA_OK;
    if (space->overlap.buffer)
        ceria_acquire(s, space->overlap, NULL);
    ceria_acquire(s, self->written, NULL);
    if (self->has_failed)
        *error = self->failure;
    return error->status;
}

/* ---- The files ---- */

ceria_status open_pipeline(pipeline *self, const char *output_path, ceria_error *error) {
    self->format = find_output_format(output_path);
    self->reader = open_reader(self->input, error);
    if (!self->reader ||
        next_page(self->reader, reads_gray(self->settings, self->format), &self->first_page, error) !=
            CERIA_OK ||
        open_picture_output(self->output, output_path, self->format, error) != CERIA_OK)
        return error->status;
    self->writer = open_writer(self->output, self->format, page_count(self->reader), error);
    return self->writer ? CERIA_OK : error->status;
}

ceria_status close_pipeline(pipeline *self, ceria_status status, ceria_error *error) {
    if (self->has_failed) {
        *error = self->failure;
        status = error->status;
    }
    status = close_writer(self->writer, status, error);
    close_reader(self->reader);
    self->writer = NULL;
    self->reader = NULL;
    return status;
}
