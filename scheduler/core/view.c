/* Slices, matrices, tiles, volumes and boxes: views made from other views. */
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

static __attribute__((cold, noinline)) ceria_view refuse_gaps(const ceria_view *view, const char *action) {
    ceria_error error;
    ceria_set_error(&error, CERIA_INVALID, "a %s cannot be %s, because it has gaps between its %s",
                    ceria_is_volume_(view->pitch) ? "box" : "tile", action,
                    ceria__has_plane_gaps(view) ? "planes" : "rows");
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
    if (!ceria__is_byte_range(&bytes_view))
        return refuse_gaps(&bytes_view, "sliced");
    const size_t size = bytes_view.rows * bytes_view.row_bytes;
    if (bytes_view.buffer && is_within(offset, bytes, size))
        return (ceria_view){bytes_view.buffer, bytes_view.offset + offset, bytes, 1, 0};
    ceria_error error;
    ceria_set_error(&error, CERIA_INVALID,
                    "a slice of %zu bytes at offset %zu is outside a view of %zu bytes", bytes, offset, size);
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
    if (!ceria__is_byte_range(&bytes_view))
        return refuse_gaps(&bytes_view, "made a matrix");
    const size_t size = bytes_view.rows * bytes_view.row_bytes, rows = row_bytes ? size / row_bytes : 0;
    if (bytes_view.buffer && rows * row_bytes == size)
        return (ceria_view){bytes_view.buffer, bytes_view.offset, row_bytes, rows, row_bytes};
    ceria_error error;
    ceria_set_error(&error, CERIA_INVALID,
                    "a view of %zu bytes cannot be divided into whole rows of %zu bytes", size, row_bytes);
    return refuse(&bytes_view, &error);
}

ceria_view ceria_tile(ceria_view matrix, size_t first_byte, size_t first_row, size_t row_bytes, size_t rows) {
    if (ceria__is_gone(&matrix))
        return refuse_freed(&matrix, __func__);
    if (CERIA__RARELY(ceria_is_volume_(matrix.pitch))) {
        if (ceria__has_plane_gaps(&matrix))
            return refuse_gaps(&matrix, "cut into tiles");
        matrix.pitch = ceria_row_pitch_(matrix.pitch);
    }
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

ceria_view ceria_volume(ceria_view bytes_view, size_t row_bytes, size_t rows) {
    if (ceria__is_gone(&bytes_view))
        return refuse_freed(&bytes_view, __func__);
    if (!ceria__is_byte_range(&bytes_view))
        return refuse_gaps(&bytes_view, "made a volume");
    const size_t size = bytes_view.rows * bytes_view.row_bytes, plane_bytes = rows * row_bytes;
    ceria_error error;
    if (row_bytes > UINT32_MAX || rows > INT32_MAX)
        ceria_set_error(
            &error, CERIA_INVALID,
            "a volume's rows must have less than 4 GiB and its planes fewer than 2^31 rows, but a "
            "plane has %zu rows of %zu bytes",
            rows, row_bytes);
    else if (!bytes_view.buffer || (plane_bytes ? size % plane_bytes : size))
        ceria_set_error(&error, CERIA_INVALID,
                        "a view of %zu bytes cannot be divided into whole planes of %zu rows of %zu bytes",
                        size, rows, row_bytes);
    else
        return (ceria_view){bytes_view.buffer, bytes_view.offset, row_bytes, size ? size / row_bytes : 0,
                            CERIA_VOLUME_BIT_ | (rows ? rows : 1) << 32 | row_bytes};
    return refuse(&bytes_view, &error);
}

ceria_view ceria_box(ceria_view volume, size_t first_byte, size_t first_row, size_t first_plane,
                     size_t row_bytes, size_t rows, size_t planes) {
    if (ceria__is_gone(&volume))
        return refuse_freed(&volume, __func__);
    const ceria_dimensions all = ceria_view_dimensions(volume);
    const size_t plane_rows = ceria_plane_rows_(volume.pitch);
    ceria_error error;
    if (!volume.buffer || !plane_rows) {
        ceria_set_error(&error, CERIA_INVALID, "a box must be cut from a volume: make one with ceria_volume");
    } else if (!volume.rows && !(rows && planes)) {
        return volume; /* an empty box does not know its other extents */
    } else if (!is_within(first_byte, row_bytes, all.row_bytes) || !is_within(first_row, rows, all.rows) ||
               !is_within(first_plane, planes, all.planes)) {
        ceria_set_error(
            &error, CERIA_INVALID,
            "a box of %zu planes of %zu rows of %zu bytes, at plane %zu, row %zu and byte %zu, is "
            "outside a volume of %zu planes of %zu rows of %zu bytes",
            planes, rows, row_bytes, first_plane, first_row, first_byte, all.planes, all.rows, all.row_bytes);
    } else {
        volume.row_bytes = row_bytes;
        volume.rows = rows && planes ? (planes - 1) * plane_rows + rows : 0;
        volume.offset += volume.rows ? first_plane * all.plane_pitch + first_row * all.pitch + first_byte : 0;
        return volume;
    }
    return refuse(&volume, &error);
}

ceria_buffer ceria__list_marker;

ceria_view ceria_list(const ceria_view *views, size_t count) {
    return (ceria_view){&ceria__list_marker, (uintptr_t)views, 0, count, 0};
}
