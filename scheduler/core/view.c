/* Slices, matrices and tiles: views made from other views. */
#include "buffer.h"

ceria_scheduler *ceria_scheduler_of(ceria_view view) {
    return view.buffer ? ceria__buffer_of(&view)->scheduler : NULL;
}

/* A view without a buffer comes from a call that has already recorded its error. */
static ceria_view refuse(const ceria_view *view, const ceria_error *reason) {
    ceria_refuse(ceria_scheduler_of(*view), reason);
    return (ceria_view){0};
}

static __attribute__((cold, noinline)) ceria_view refuse_freed(const ceria_view *view, const char *function) {
    ceria_error error;
    ceria_set_error(&error, CERIA_INVALID, "%s was given a view of a freed buffer", function);
    return refuse(view, &error);
}

static bool is_within(size_t first, size_t count, size_t limit) {
    return first <= limit && count <= limit - first;
}

static __attribute__((noinline)) ceria_view slice_with_checks(const ceria_view *whole, size_t offset,
                                                              size_t bytes) {
    const ceria_view bytes_view = *whole;
    if (ceria__is_gone(&bytes_view))
        return refuse_freed(&bytes_view, "ceria_slice");
    const size_t size = bytes_view.rows * bytes_view.row_bytes;
    if (bytes_view.buffer && ceria__is_byte_range(&bytes_view) && is_within(offset, bytes, size))
        return (ceria_view){bytes_view.buffer, bytes_view.offset + offset, bytes, 1, 0};
    ceria_error error;
    if (ceria__is_byte_range(&bytes_view))
        ceria_set_error(&error, CERIA_INVALID,
                        "a slice of %zu bytes at offset %zu is outside a view of %zu bytes", bytes, offset,
                        size);
    else
        ceria_set_error(&error, CERIA_INVALID,
                        "a tile cannot be sliced, because it has gaps between its rows");
    return refuse(&bytes_view, &error);
}

/* Programs slice for nearly every job, so the usual case needs no stack frame. */
ceria_view ceria_slice(ceria_view bytes_view, size_t offset, size_t bytes) {
    if (bytes_view.buffer && bytes_view.rows == 1 && is_within(offset, bytes, bytes_view.row_bytes) &&
        !ceria__is_freed(&bytes_view))
        return (ceria_view){bytes_view.buffer, bytes_view.offset + offset, bytes, 1, 0};
    return slice_with_checks(&bytes_view, offset, bytes);
}

ceria_view ceria_matrix(ceria_view bytes_view, size_t row_bytes) {
    if (ceria__is_gone(&bytes_view))
        return refuse_freed(&bytes_view, __func__);
    const size_t size = bytes_view.rows * bytes_view.row_bytes, rows = row_bytes ? size / row_bytes : 0;
    if (bytes_view.buffer && ceria__is_byte_range(&bytes_view) && rows * row_bytes == size)
        return (ceria_view){bytes_view.buffer, bytes_view.offset, row_bytes, rows, row_bytes};
    ceria_error error;
    if (ceria__is_byte_range(&bytes_view))
        ceria_set_error(&error, CERIA_INVALID,
                        "a view of %zu bytes cannot be divided into whole rows of %zu bytes", size,
                        row_bytes);
    else
        ceria_set_error(&error, CERIA_INVALID,
                        "a tile cannot be made a matrix, because it has gaps between its rows");
    return refuse(&bytes_view, &error);
}

ceria_view ceria_tile(ceria_view matrix, size_t first_byte, size_t first_row, size_t row_bytes, size_t rows) {
    if (ceria__is_gone(&matrix))
        return refuse_freed(&matrix, __func__);
    if (matrix.buffer && is_within(first_byte, row_bytes, matrix.row_bytes) &&
        is_within(first_row, rows, matrix.rows)) {
        const size_t inset = rows ? first_row * matrix.pitch + first_byte : 0;
        return (ceria_view){matrix.buffer, matrix.offset + inset, row_bytes, rows, matrix.pitch};
    }
    ceria_error error;
    ceria_set_error(&error, CERIA_INVALID,
                    "a tile of %zu rows of %zu bytes, at row %zu and byte %zu, is outside a matrix of %zu "
                    "rows of %zu bytes",
                    rows, row_bytes, first_row, first_byte, matrix.rows, matrix.row_bytes);
    return refuse(&matrix, &error);
}
