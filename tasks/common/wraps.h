/* Wraps a library call's arrays for a device. Memory can be wrapped only once, so those that overlap share.
 */
#ifndef CERIA_WRAPS_H
#define CERIA_WRAPS_H

#include <ceria.h>

typedef struct wrapped_array {
    const char *start;
    size_t bytes;
    bool is_written;
    ceria_view view;  /* of just these bytes */
    ceria_view owned; /* for ceria_free; it has no buffer if another array's holds this one */
} wrapped_array;

static inline bool bytes_overlap(uintptr_t a, size_t a_bytes, uintptr_t b, size_t b_bytes) {
    return a_bytes && b_bytes && a < b + b_bytes && b < a + a_bytes;
}

/* False if a wrap failed, which the next wait reports. */
bool ceria__wrap_arrays(ceria_scheduler *scheduler, wrapped_array *arrays, size_t count);

void ceria__unwrap_arrays(ceria_scheduler *scheduler, const wrapped_array *arrays, size_t count);

/* Ends a call whose spawns gave `status`: waits for the last array, and unwraps all. Needs an `error`. */
ceria_status ceria__finish_wrapped(ceria_scheduler *scheduler, const wrapped_array *arrays, size_t count,
                                   ceria_status status, ceria_error *error);

#endif
