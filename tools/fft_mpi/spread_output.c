/* All ranks write into one draft, which rank 0 renames once all have said that they are done. Each of them
 * removes it when interrupted, so none is left whichever rank dies. */
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_picture.h"
#include "files/bytes.h"
#include "files/writer.h"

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
    return status == CERIA_OK ? share_output(file, false, self->draft, error) : status;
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
    output->is_whole = !*self.draft || !output->format->has_plain_rows;
    return status == CERIA_OK ? on_each_rank(scheduler, "write", join, &self, error) : status;
}

/* ---- Writing ---- */

typedef struct writing {
    const spread_output *output;
    picture form, rows;
    size_t first_row;
} writing;

static ceria_status write_whole(void *context, ceria_error *error) {
    const writing *const self = context;
    return write_picture(self->output->file, self->output->format, &self->rows, error);
}

static ceria_status write_own_rows(void *context, ceria_error *error) {
    const writing *const self = context;
    const size_t count = self->rows.shape.height, first = count ? self->first_row : 0;
    picture_writer *const writer = open_writer(self->output->file, self->output->format, 1, error);
    const bool is_written =
        writer && begin_page(writer, &self->form, error) == CERIA_OK &&
        skip_output_rows(writer, first, error) == CERIA_OK &&
        write_rows(writer, self->rows.samples, count, error) == CERIA_OK &&
        skip_output_rows(writer, self->form.shape.height - first - count, error) == CERIA_OK;
    return close_writer(writer, is_written ? CERIA_OK : error->status, error);
}

ceria_status write_spread_picture(ceria_scheduler *scheduler, const spread_output *output,
                                  const spread_picture *image, ceria_error *error) {
    writing self = {.output = output, .form = image->form};
    const ceria_status status = acquire_rows(scheduler, image, &self.rows, &self.first_row, error);
    if (status != CERIA_OK)
        return status;
    return output->is_whole ? on_first_rank(scheduler, "write", write_whole, &self, NULL, 0, error)
                            : on_each_rank(scheduler, "write", write_own_rows, &self, error);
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
