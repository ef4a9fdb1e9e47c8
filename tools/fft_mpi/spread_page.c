#include "fft_mpi/spread_files.h"
#include "files/range.h"

#include <mpi.h>

spread_page allocate_spread_page(ceria_scheduler *scheduler, const picture *form, bool is_shared) {
    const size_t height = form->shape.height;
    const ceria_view matrix =
        ceria_alloc_spread(scheduler, height, picture_row_bytes(form), is_shared ? 0 : height);
    return (spread_page){
        .scheduler = scheduler, .form = *form, .bytes = ceria_slice(matrix, 0, picture_bytes(form))};
}

ceria_status acquire_rows(spread_page *page, ceria_error *error) {
    const ceria_view matrix = ceria_matrix(page->bytes, picture_row_bytes(&page->form));
    const ceria_rows own = ceria_own_rows(matrix, 0);
    page->first_row = own.count ? own.first : 0;
    page->rows = page->form;
    page->rows.shape.height = own.count;
    page->rows.samples = ceria_acquire(page->scheduler, matrix, error);
    return page->rows.samples ? CERIA_OK : error->status;
}

value_range find_spread_range(const spread_page *page) {
    const value_range own = find_range(&page->rows);
    double bounds[] = {-own.least, own.most};
    MPI_Allreduce(MPI_IN_PLACE, bounds, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return (value_range){.least = -bounds[0], .most = bounds[1]};
}
