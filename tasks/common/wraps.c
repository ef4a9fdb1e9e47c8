#include "wraps.h"

/* The array with all that overlap it, or overlap those. */
static wrapped_array cluster_of(const wrapped_array *arrays, size_t count, size_t first) {
    wrapped_array all = arrays[first];
    for (size_t round = 1; round < count; round++)
        for (const wrapped_array *other = arrays; other < arrays + count; other++) {
            if (!bytes_overlap((uintptr_t)all.start, all.bytes, (uintptr_t)other->start, other->bytes))
                continue;
            const char *const end = all.start + all.bytes, *const other_end = other->start + other->bytes;
            all.start = other->start < all.start ? other->start : all.start;
            all.bytes = (size_t)((other_end > end ? other_end : end) - all.start);
            all.is_written |= other->is_written;
        }
    return all;
}

bool ceria__wrap_arrays(ceria_scheduler *scheduler, wrapped_array *arrays, size_t count) {
    bool is_wrapped = true;
    for (size_t i = 0; i < count; i++) {
        const wrapped_array all = cluster_of(arrays, count, i);
        size_t owner = 0;
        while (owner < i && !bytes_overlap((uintptr_t)all.start, all.bytes, (uintptr_t)arrays[owner].start,
                                           arrays[owner].bytes))
            owner++;
        arrays[i].owned = owner < i        ? (ceria_view){0}
                          : all.is_written ? ceria_wrap(scheduler, (char *)all.start, all.bytes)
                                           : ceria_wrap_const(scheduler, all.start, all.bytes);
        const size_t offset = (uintptr_t)arrays[i].start - (uintptr_t)all.start;
        arrays[i].view = (ceria_view){arrays[owner].owned.buffer, offset, arrays[i].bytes, 1, 0};
        is_wrapped &= arrays[i].view.buffer != NULL;
    }
    return is_wrapped;
}

void ceria__unwrap_arrays(ceria_scheduler *scheduler, const wrapped_array *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        ceria_free(scheduler, arrays[i].owned);
}

ceria_status ceria__finish_wrapped(ceria_scheduler *scheduler, const wrapped_array *arrays, size_t count,
                                   ceria_status status, ceria_error *error) {
    if (!ceria_acquire(scheduler, arrays[count - 1].view, status == CERIA_OK ? error : NULL) &&
        status == CERIA_OK)
        status = error->status;
    ceria__unwrap_arrays(scheduler, arrays, count);
    return status;
}
