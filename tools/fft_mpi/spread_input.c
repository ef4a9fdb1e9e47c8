/* Rank 0 looks at the file, and then each rank reads its rows. */
#include "fft_mpi/rank_steps.h"
#include "fft_mpi/spread_picture.h"
#include "files/reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct reading {
    const char *path;
    struct {
        picture form;
        bool can_seek; /* each rank can read its own rows */
    } layout;
    picture whole; /* on rank 0, if they cannot */
    picture rows;
    size_t first_row;
} reading;

static ceria_status look(void *context, ceria_error *error) {
    reading *const self = context;
    struct stat facts;
    const bool is_file =
        strcmp(self->path, "-") != 0 && stat(self->path, &facts) == 0 && S_ISREG(facts.st_mode);
    picture *const form = &self->layout.form;
    picture_reader *const reader = is_file ? open_reader(self->path, error) : NULL;
    self->layout.can_seek = reader && page_count(reader) == 1 &&
                            next_page(reader, false, form, error) == CERIA_OK && can_seek_rows(reader) &&
                            !form->offsets;
    form->metadata = NULL;
    close_reader(reader);
    if (self->layout.can_seek)
        return CERIA_OK;
    const ceria_status status = read_picture(self->path, &self->whole, error);
    *form = self->whole;
    return status;
}

static ceria_status read_own_rows(void *context, ceria_error *error) {
    reading *const self = context;
    if (self->whole.samples)
        memcpy(self->rows.samples, self->whole.samples, picture_bytes(&self->whole));
    if (!self->layout.can_seek || !self->rows.shape.height)
        return CERIA_OK;
    picture_reader *const reader = open_reader(self->path, error);
    const bool is_read = reader && next_page(reader, false, &(picture){0}, error) == CERIA_OK &&
                         skip_rows(reader, self->first_row, error) == CERIA_OK &&
                         read_rows(reader, self->rows.samples, self->rows.shape.height, error) == CERIA_OK;
    close_reader(reader);
    return is_read ? CERIA_OK : error->status;
}

ceria_status read_spread_picture(ceria_scheduler *scheduler, const char *path, spread_picture *image,
                                 ceria_error *error) {
    reading self = {.path = path};
    ceria_status status =
        on_first_rank(scheduler, "read", look, &self, &self.layout, sizeof self.layout, error);
    if (status == CERIA_OK) {
        *image = make_spread_picture(scheduler, &self.layout.form, !self.layout.can_seek);
        status = acquire_rows(scheduler, image, &self.rows, &self.first_row, error);
    }
    if (status == CERIA_OK)
        status = on_each_rank(scheduler, "read", read_own_rows, &self, error);
    free(self.whole.samples);
    return status;
}
