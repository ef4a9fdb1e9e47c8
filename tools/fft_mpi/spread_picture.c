#include "fft_mpi/spread_picture.h"

#include "fft/channels.h"
#include "fft_mpi/rank_steps.h"

#include <stdlib.h>
#include <string.h>

static size_t row_bytes(const picture *image) {
    return image->shape.width * image->shape.channels * ceria_sample_bytes(image->shape.sample);
}

spread_picture make_spread_picture(ceria_scheduler *scheduler, const picture *form, bool is_whole) {
    const size_t height = form->shape.height;
    const ceria_view matrix = ceria_alloc_spread(scheduler, height, row_bytes(form), is_whole ? height : 0);
    spread_picture image = {*form, ceria_slice(matrix, 0, picture_bytes(form)), is_whole};
    image.form.samples = NULL;
    return image;
}

ceria_status acquire_rows(ceria_scheduler *scheduler, const spread_picture *image, picture *rows,
                          size_t *first_row, ceria_error *error) {
    const ceria_view matrix = ceria_matrix(image->bytes, row_bytes(&image->form));
    const ceria_rows own = ceria_own_rows(matrix, 0);
    *rows = image->form;
    rows->shape.height = own.count;
    rows->samples = ceria_acquire(scheduler, matrix, error);
    *first_row = own.first;
    return rows->samples ? CERIA_OK : error->status;
}

typedef struct conversion {
    picture from, to;
} conversion;

static ceria_status convert_rows(void *context, ceria_error *error) {
    const conversion *const rows = context;
    picture converted;
    const ceria_status status = convert_channels(&rows->from, rows->to.shape.channels, &converted, error);
    if (status == CERIA_OK)
        memcpy(rows->to.samples, converted.samples, picture_bytes(&converted));
    free(converted.samples);
    return status;
}

ceria_status convert_spread_picture(ceria_scheduler *scheduler, const spread_picture *from, size_t channels,
                                    spread_picture *to, ceria_error *error) {
    const picture form = with_channels(&from->form, channels);
    *to = make_spread_picture(scheduler, &form, from->is_whole);
    conversion rows;
    size_t first_row;
    ceria_status status = acquire_rows(scheduler, from, &rows.from, &first_row, error);
    if (status == CERIA_OK)
        status = acquire_rows(scheduler, to, &rows.to, &first_row, error);
    return status == CERIA_OK ? on_each_rank(scheduler, "convert", convert_rows, &rows, error) : status;
}
