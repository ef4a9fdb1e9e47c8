/* Rank 0 looks at the file, and then each rank reads its rows. */
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_picture.h"
#include "files/bytes.h"
#include "files/npy.h"
#include "files/pnm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct reading {
    const char *path;
    struct {
        picture form;
        bool is_npy;
        npy_header header;
        off_t start;
        size_t row_bytes; /* in the file; 0 if its rows cannot be read apart */
    } layout;
    picture whole; /* on rank 0, if they cannot */
    picture rows;
    size_t first_row;
} reading;

static ceria_status find_rows(reading *self, FILE *stream, ceria_error *error) {
    const int first = ungetc(getc(stream), stream);
    ceria_status status = CERIA_OK;
    if ((self->layout.is_npy = first == NPY_FIRST_BYTE))
        status =
            find_npy_rows(stream, &self->layout.header, &self->layout.form, &self->layout.row_bytes, error);
    else if (first == 'P')
        status = find_pnm_rows(stream, &self->layout.form, &self->layout.row_bytes, error);
    self->layout.start = ftello(stream);
    return status;
}

static ceria_status look(void *context, ceria_error *error) {
    reading *const self = context;
    struct stat facts;
    const bool is_file =
        strcmp(self->path, "-") != 0 && stat(self->path, &facts) == 0 && S_ISREG(facts.st_mode);
    FILE *const stream = is_file ? fopen(self->path, "rbe") : NULL;
    ceria_status status =
        stream ? name_the_file(find_rows(self, stream, error), self->path, error) : CERIA_OK;
    if (stream)
        fclose(stream);
    if (status == CERIA_OK && !self->layout.row_bytes) {
        status = read_picture(self->path, &self->whole, error);
        self->layout.form = self->whole;
    }
    return status;
}

static ceria_status read_rows(void *context, ceria_error *error) {
    reading *const self = context;
    if (self->whole.samples)
        memcpy(self->rows.samples, self->whole.samples, picture_bytes(&self->whole));
    if (!self->layout.row_bytes || !self->rows.shape.height)
        return CERIA_OK;
    FILE *const stream = fopen(self->path, "rbe");
    ceria_status status;
    if (!stream ||
        fseeko(stream, self->layout.start + (off_t)(self->first_row * self->layout.row_bytes), SEEK_SET) != 0)
        status = report_errno(error);
    else if (self->layout.is_npy)
        status = read_npy_rows(stream, &self->layout.header, &self->rows, error);
    else
        status = read_pnm_rows(stream, &self->rows, error);
    if (stream)
        fclose(stream);
    return name_the_file(status, self->path, error);
}

ceria_status read_spread_picture(ceria_scheduler *scheduler, const char *path, spread_picture *image,
                                 ceria_error *error) {
    reading self = {.path = path};
    ceria_status status =
        on_first_rank(scheduler, "read", look, &self, &self.layout, sizeof self.layout, error);
    if (status == CERIA_OK) {
        *image = make_spread_picture(scheduler, &self.layout.form, !self.layout.row_bytes);
        status = acquire_rows(scheduler, image, &self.rows, &self.first_row, error);
    }
    if (status == CERIA_OK)
        status = on_each_rank(scheduler, "read", read_rows, &self, error);
    free(self.whole.samples);
    return status;
}
