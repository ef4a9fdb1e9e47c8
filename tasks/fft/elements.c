#include "elements.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `real` is a type */
#define ELEMENT_KERNELS(real)                                                                                \
    CERIA_KERNEL(copy_##real##s,                                                                             \
                 (IN(real, from), OUT(real, to), PARAM(int32_t, is_backwards), PARAM(uint32_t, step)),       \
                 { to[x * step] = from[is_backwards ? width - 1 - x : x]; });                                \
    CERIA_KERNEL(multiply_##real##s, (IN(real, factors), OUT(real, values), PARAM(uint64_t, distance)), {    \
        const size_t at = 2 * (y * distance + x);                                                            \
        const real re = values[at], im = values[at + 1];                                                     \
        values[at] = re * factors[2 * x] - im * factors[2 * x + 1];                                          \
        values[at + 1] = im * factors[2 * x] + re * factors[2 * x + 1];                                      \
    })
/* NOLINTEND(bugprone-macro-parentheses) */
ELEMENT_KERNELS(float);
ELEMENT_KERNELS(double);

void ceria__spawn_copy(const pass_list *list, copying way, ceria_view from, ceria_view to, uint32_t step) {
    ceria_spawn(list->base.scheduler,
                &(ceria_job){.task = list->precision == CERIA_DOUBLE ? &copy_doubles : &copy_floats,
                             .in = {from},
                             .out = {to},
                             .params = &(copy_floats_params){way == COPY_BACKWARDS, step},
                             .range = {from.row_bytes / real_bytes(list->precision)},
                             .device = list->base.device.name});
}

void ceria__spawn_product(const pass_list *list, ceria_view factors, ceria_view values, size_t count,
                          size_t rows, size_t distance) {
    ceria_spawn(list->base.scheduler,
                &(ceria_job){.task = list->precision == CERIA_DOUBLE ? &multiply_doubles : &multiply_floats,
                             .in = {factors},
                             .out = {values},
                             .params = &(multiply_floats_params){distance},
                             .range = {count, rows},
                             .device = list->base.device.name});
}
