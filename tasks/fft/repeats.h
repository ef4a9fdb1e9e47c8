/* Passes over arrays of any rank. Where an array's strides need more loops than a pass has, the pass is
 * repeated for each index of the others. */
#ifndef CERIA_TRANSFORM_REPEATS_H
#define CERIA_TRANSFORM_REPEATS_H

#include "request.h"

/* Adds what does `pass` to the list. */
typedef ceria_status pass_adder(pass_list *list, const axis_pass *pass, array_role from, array_role to,
                                ceria_error *error);

/* Fills in the strides and loops of `pass`, which runs along `axis`, and adds it. `lines` counts the lines on
 * the other axes. */
ceria_status ceria__add_along(pass_list *list, pass_adder *add, axis_pass *pass, size_t axis,
                              const array_shape *lines, const side *from, const side *to, ceria_error *error);

#endif
