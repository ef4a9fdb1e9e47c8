/* Integer input and output for the convolutions that transform whole arrays: jobs convert them from and to
 * copies in floats. */
#ifndef CERIA_CONVOLUTION_CONVERSION_H
#define CERIA_CONVOLUTION_CONVERSION_H

#include "cyclic.h"

/* The finished list's input (0) or output, with values of the size that the caller has. */
static inline plan_port port_of_values(const ceria_convolution *plan, size_t index) {
    const plan_port *const port = &plan->list.ports[index];
    const size_t bytes = plan->value_bytes[index];
    return (plan_port){.name = port->name, port->bytes / real_bytes(plan->list.precision) * bytes, bytes};
}

/* Fills in the plan's `converting` call, once its list is finished. */
void ceria__plan_conversion(ceria_convolution *plan);

#endif
