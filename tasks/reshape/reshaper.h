/* A plan, for the calls and the named tasks. */
#ifndef CERIA_RESHAPE_RESHAPER_H
#define CERIA_RESHAPE_RESHAPER_H

#include "box_jobs.h"
#include "copy_steps.h"

struct ceria_reshaper {
    box_place place;
    step_list list;
};

/* Fails unless the array lies within a view of that many rows. */
ceria_status ceria__check_array_view(const step_list *list, array_part part, size_t row_bytes, size_t rows,
                                     size_t pitch, ceria_error *error);

/* spread_transpose.c, for several ranks. The views are just the bytes that the arrays span. */
bool ceria__is_spread_transposition(const ceria_reshaper *plan, ceria_view source, ceria_view result);
ceria_status ceria__spawn_spread_transposition(const ceria_reshaper *plan, ceria_view source,
                                               ceria_view result, ceria_error *error);

#endif
