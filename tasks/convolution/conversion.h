/* Integer input and output for the convolutions that transform whole arrays: jobs convert them from and to
 * copies in floats. */
#ifndef CERIA_CONVOLUTION_CONVERSION_H
#define CERIA_CONVOLUTION_CONVERSION_H

#include "cyclic.h"

/* The finished list's input (0) or output, with values of `bytes`. */
static inline plan_port port_of_values(const pass_list *list, size_t index, size_t bytes) {
    const plan_port *const port = &list->ports[index];
    return (plan_port){.name = port->name, port->bytes / real_bytes(list->precision) * bytes, bytes};
}

/* Fills in the plan's `outer` call, once its list is finished. */
void ceria__plan_conversion(ceria_convolution *plan);

#endif
