/* Plans the passes of a cyclic convolution, of which the linear ones and the masks are cases. */
#ifndef CERIA_TRANSFORM_CYCLIC_H
#define CERIA_TRANSFORM_CYCLIC_H

#include "edge_index.h"
#include "fft/shapes.h"

#include <ceria/convolution.h>
#include <ceria/reshape.h>

struct ceria_convolution {
    pass_list list;
    ceria_view factors; /* with one axis: those that a job multiplies by */
    size_t bins, batch, batch_distance;

    ceria_edges edges;
    extended_axis extended[CERIA_MAX_RANK]; /* for extension.h: the fastest axis first */
    size_t extended_size[CERIA_MAX_RANK];

    size_t value_bytes[2]; /* of the input and the output: 1 or 2 for integers */
    float maxval;

    /* For conversion.h and channels.h: the call to make in place of the list's, if it has a plan. */
    plan_call outer;
    plan_port outer_ports[2];
    inline_path *outer_path; /* may be NULL */

    /* For channels.h. */
    ceria_convolution *of_channels;
    ceria_reshaper *permutations[2]; /* of the input and the output; NULL where none is needed */
};

/* The input is padded with zeros to the period, and the output is cut from it. All are packed. */
typedef struct cyclic_shapes {
    array_shape in, period, out;
    size_t out_first[CERIA_MAX_RANK];
} cyclic_shapes;

/* Spawns the jobs that write the packed half spectrum of `kernel`, padded to the period. */
ceria_status ceria__spawn_kernel_spectrum(const pass_list *like, const array_shape *shape,
                                          const array_shape *period, ceria_view kernel, ceria_view spectrum,
                                          ceria_error *error);

/* `factors` is an allocated, packed half spectrum, which now belongs to the plan. */
ceria_status ceria__add_cyclic_passes(ceria_convolution *plan, const cyclic_shapes *shapes,
                                      ceria_view factors, ceria_error *error);

#endif
