/* Jobs that take arrays value by value, on a list's device and in its precision. */
#ifndef CERIA_TRANSFORM_ELEMENTS_H
#define CERIA_TRANSFORM_ELEMENTS_H

#include "passes.h"

/* Copies all reals of `from` to every `step`-th real of `to`. */
typedef enum copying { COPY_FORWARDS, COPY_BACKWARDS } copying;
void ceria__spawn_copy(const pass_list *list, copying way, ceria_view from, ceria_view to, uint32_t step);

/* Multiplies `rows` runs of complex values, which are `distance` apart, by the same `count` factors. */
void ceria__spawn_product(const pass_list *list, ceria_view factors, ceria_view values, size_t count,
                          size_t rows, size_t distance);

#endif
