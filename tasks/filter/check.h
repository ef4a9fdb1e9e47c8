/* Checks what callers give the filter, and fills in the defaults. */
#ifndef CERIA_FILTER_CHECK_H
#define CERIA_FILTER_CHECK_H

#include <ceria/filter.h>

ceria_status ceria__complete_picture(ceria_picture *picture, ceria_error *error);

/* Does not check the device. */
ceria_status ceria__complete_filter_options(ceria_filter_options *options, ceria_error *error);

/* Turns `view` into a matrix with exactly the rows of a complete picture that has samples of type `sample`.
 * `role` names the view in a message. */
ceria_status ceria__picture_matrix(const ceria_picture *picture, ceria_sample sample, const char *role,
                                   ceria_view *view, ceria_error *error);

#endif
