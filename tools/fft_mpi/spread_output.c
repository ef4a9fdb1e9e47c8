/* All ranks write into one temporary file, which rank 0 puts in place once all have said that they are
 * done. */
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_files.h"
#include "files/bytes.h"

#include <mpi.h>
#include <string.h>
#include <unistd.h>

/* ---- Opening ---- */

/* True if all ranks see the same processes in /proc: they have one kernel and one PID namespace. */
static bool are_on_one_machine(void) {
    struct {
        char boot[40], pids[40];
    } own = {0}, first;
    FILE *const file = fopen("/proc/sys/kernel/random/boot_id", "re");
    int is_same = file && fgets(own.boot, sizeof own.boot, file) &&
                  readlink("/proc/self/ns/pid", own.pids, sizeof own.pids) > 0;
    if (file)
        fclose(file);
    first = own;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, MPI_COMM_WORLD);
    is_same = is_same && memcmp(&first, &own, sizeof own) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &is_same, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return is_same;
}

typedef struct opening {
    spread_output *output;
    size_t pages;
    bool wants_sharing, on_one_machine;
    char shared_name[PATH_MAX]; /* empty unless the file is shared */
} opening;

static ceria_status open_own_writer(const opening *self, ceria_error *error) {
    spread_output *const output = self->output;
    output->writer = open_writer(output->file, output->format, self->pages, error);
    return output->writer ? CERIA_OK : error->status;
}

static ceria_status create(void *context, ceria_error *error) {
    opening *const self = context;
    const spread_output *const output = self->output;
    ceria_status status = open_picture_output(output->file, output->path, output->format, error);
    if (status == CERIA_OK && self->wants_sharing)
        status = share_output(output->file, self->on_one_machine, self->shared_name, error);
    return status ? status : open_own_writer(self, error);
}

static ceria_status join(void *context, ceria_error *error) {
    const opening *const self = context;
    if (self->output->writer)
        return CERIA_OK;
    const ceria_status status = join_output(self->output->file, self->output->path, self->shared_name, error);
    return status ? status : open_own_writer(self, error);
}

ceria_status open_spread_output(spread_output *output, const spread_input *input, ceria_error *error) {
    opening self = {.output = output,
                    .pages = input->pages,
                    .wants_sharing = input->is_shared && output->format->has_plain_rows,
                    .on_one_machine = are_on_one_machine()};
    if (on_first_rank(output->scheduler, "write", create, &self, self.shared_name, sizeof self.shared_name,
                      error) != CERIA_OK)
        return error->status;
    output->is_shared = self.shared_name[0] != '\0';
    return output->is_shared ? on_each_rank(output->scheduler, "write", join, &self, error) : CERIA_OK;
}

/* ---- Writing ---- */

typedef struct row_writing {
    picture_writer *writer;
    const spread_page *page;
} row_writing;

static ceria_status write_own_rows(void *context, ceria_error *error) {
    const row_writing *const self = context;
    const spread_page *const page = self->page;
    if (!self->writer)
        return CERIA_OK;
    const size_t count = page->rows.shape.height;
    picture whole = page->rows;
    whole.shape.height = page->form.shape.height;
    ceria_status status = begin_page(self->writer, &whole, error);
    if (status == CERIA_OK)
        status = skip_output_rows(self->writer, page->first_row, error);
    if (status == CERIA_OK)
        status = write_rows(self->writer, page->rows.samples, count, error);
    return status ? status
                  : skip_output_rows(self->writer, whole.shape.height - page->first_row - count, error);
}

ceria_status write_spread_page(const spread_output *output, const spread_page *page, ceria_error *error) {
    return on_each_rank(output->scheduler, "write", write_own_rows, &(row_writing){output->writer, page},
                        error);
}

/* ---- Closing ---- */

typedef struct closing {
    picture_writer *writer;
    output_file *joined; /* NULL on rank 0 */
    output_file *files;
    size_t count;
} closing;

/* A network file system may report a full disk only when the file is closed. */
static ceria_status leave(void *context, ceria_error *error) {
    closing *const self = context;
    ceria_status status = close_writer(self->writer, CERIA_OK, error);
    self->writer = NULL;
    if (!self->joined || !self->joined->stream)
        return status;
    if (fclose(self->joined->stream) != 0 && status == CERIA_OK)
        status = name_the_file(report_errno(error), self->joined->name, error);
    self->joined->stream = NULL;
    return status;
}

static ceria_status put_in_place(void *context, ceria_error *error) {
    const closing *const self = context;
    return close_outputs(self->files, self->count, CERIA_OK, error);
}

ceria_status close_spread_outputs(const spread_output *output, output_file *files, size_t count,
                                  ceria_status status, ceria_error *error) {
    ceria_scheduler *const s = output->scheduler;
    closing self = {.writer = output->writer,
                    .joined = ceria_rank(s) > 0 ? output->file : NULL,
                    .files = files,
                    .count = count};
    if (status == CERIA_OK)
        status = on_each_rank(s, "write", leave, &self, error);
    if (status == CERIA_OK)
        status = on_first_rank(s, "write", put_in_place, &self, NULL, 0, error);

    /* Removes what is left after a failure, and what the other ranks hold. */
    close_writer(self.writer, CERIA_CANCELLED, error);
    close_outputs(files, count, CERIA_CANCELLED, error);
    return status;
}
