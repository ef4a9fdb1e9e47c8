/* All ranks write into one draft, which rank 0 renames once all have said that they are done. Each of them
 * removes it when interrupted, so none is left whichever rank dies. */
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_picture.h"
#include "files/bytes.h"
#include "files/npy.h"
#include "files/pnm.h"

#include <limits.h>
#include <stdlib.h>

/* ---- Opening ---- */

typedef struct opening {
    const char *path;
    const spread_output *output;
    size_t rank;
    char draft[PATH_MAX]; /* empty if there is none */
} opening;

static ceria_status create(void *context, ceria_error *error) {
    opening *const self = context;
    output_file *const file = self->output->file;
    const ceria_status status = open_picture_output(file, self->path, self->output->format, error);
    snprintf(self->draft, sizeof self->draft, "%s", file->draft ? file->draft : "");
    return status;
}

static ceria_status join(void *context, ceria_error *error) {
    const opening *const self = context;
    return self->rank && *self->draft ? join_output(self->output->file, self->path, self->draft, error)
                                      : CERIA_OK;
}

ceria_status open_spread_output(ceria_scheduler *scheduler, const char *path, spread_output *output,
                                ceria_error *error) {
    opening self = {.path = path, .output = output, .rank = ceria_rank(scheduler)};
    const ceria_status status =
        on_first_rank(scheduler, "write", create, &self, self.draft, sizeof self.draft, error);
    output->is_whole =
        !*self.draft || (output->format->write != write_pnm && output->format->write != write_npy);
    return status == CERIA_OK ? on_each_rank(scheduler, "write", join, &self, error) : status;
}

/* ---- Writing ---- */

typedef struct writing {
    const spread_output *output;
    picture form, rows;
    size_t first_row;
    off_t start;
} writing;

static ceria_status write_whole(void *context, ceria_error *error) {
    const writing *const self = context;
    return write_picture(self->output->file, self->output->format, &self->rows, error);
}

static ceria_status write_header(void *context, ceria_error *error) {
    writing *const self = context;
    const output_file *const file = self->output->file;
    const ceria_status status = (holds_floats(self->output->format) ? write_npy_start : write_pnm_start)(
        file->stream, &self->form, error);
    self->start = ftello(file->stream);
    return name_the_file(status, file->name, error);
}

static ceria_status write_rows(void *context, ceria_error *error) {
    const writing *const self = context;
    FILE *const stream = self->output->file->stream;
    const size_t row_bytes = picture_bytes(&self->form) / self->form.shape.height;
    ceria_status status;
    if (fseeko(stream, self->start + (off_t)(self->first_row * row_bytes), SEEK_SET) != 0)
        status = report_errno(error);
    else if (holds_floats(self->output->format))
        status = write_bytes(stream, self->rows.samples, picture_bytes(&self->rows), error);
    else
        status = write_pnm_rows(stream, &self->rows, error);
    return name_the_file(status, self->output->file->name, error);
}

ceria_status write_spread_picture(ceria_scheduler *scheduler, const spread_output *output,
                                  const spread_picture *image, ceria_error *error) {
    spread_picture converted = *image;
    const size_t channels = channels_in_format(output->format, &image->form);
    ceria_status status = CERIA_OK;
    if (!output->is_whole && channels != image->form.shape.channels)
        status = convert_spread_picture(scheduler, image, channels, &converted, error);
    writing self = {.output = output, .form = converted.form};
    if (status == CERIA_OK)
        status = acquire_rows(scheduler, &converted, &self.rows, &self.first_row, error);
    if (status == CERIA_OK)
        status = on_first_rank(scheduler, "write", output->is_whole ? write_whole : write_header, &self,
                               &self.start, sizeof self.start, error);
    if (status == CERIA_OK && !output->is_whole)
        status = on_each_rank(scheduler, "write", write_rows, &self, error);
    if (converted.bytes.buffer != image->bytes.buffer)
        ceria_free(scheduler, converted.bytes);
    return status;
}

/* ---- Closing ---- */

typedef struct closing {
    output_file *files;
    size_t count, rank;
} closing;

/* A network file system may tell of a full disk only now. */
static ceria_status leave(void *context, ceria_error *error) {
    const closing *const self = context;
    for (output_file *file = self->files; self->rank && file < self->files + self->count; file++) {
        FILE *const stream = file->stream;
        file->stream = NULL;
        if (stream && fclose(stream) != 0)
            return name_the_file(report_errno(error), file->name, error);
    }
    return CERIA_OK;
}

static ceria_status put_in_place(void *context, ceria_error *error) {
    const closing *const self = context;
    return close_outputs(self->files, self->count, CERIA_OK, error);
}

ceria_status close_spread_outputs(ceria_scheduler *scheduler, output_file *files, size_t count,
                                  ceria_status status, ceria_error *error) {
    closing self = {files, count, ceria_rank(scheduler)};
    if (status == CERIA_OK)
        status = on_each_rank(scheduler, "write", leave, &self, error);
    if (status == CERIA_OK)
        status = on_first_rank(scheduler, "write", put_in_place, &self, NULL, 0, error);
    close_outputs(files, count, CERIA_CANCELLED, error); /* removes what drafts are left */
    return status;
}
