/* A reduction on the CPU. The range is cut into blocks, and the blocks into parts, by the range and the grain
 * alone. Values meet in a balanced tree, so the bits never depend on the workers and errors grow slowly. */
#ifndef CERIA_REDUCE_FOLDS_H
#define CERIA_REDUCE_FOLDS_H

#include <ceria/reduce.h>

typedef struct reducing {
    const ceria_folding *folding;
    ceria_reduce_range range; /* with its defaults filled in */
    const ceria_span *in;
    const void *params, *initial; /* the last may be NULL */

    size_t count; /* of the indices */
    size_t parts; /* stretches of blocks, which workers may share */
    size_t block_width, block_rows;
    size_t across, down, blocks; /* blocks in a row, rows of them in a plane, and all */
} reducing;

/* Checks the range, and fills in the rest from it. */
ceria_status ceria__read_reduce_range(reducing *job, ceria_error *error);

/* How many bytes the range reaches into an input whose rows are that far apart; SIZE_MAX if too many. */
size_t ceria__reach_of(const reducing *job, size_t element_bytes, size_t pitch);

/* Fails unless each input that says OWN_ELEMENT has all the range's elements. */
ceria_status ceria__check_reduce_inputs(const reducing *job, ceria_error *error);

/* Writes the value to `result`, which need not be aligned. */
ceria_status ceria__reduce_on_cpu(ceria_scheduler *scheduler, const reducing *job, void *result,
                                  ceria_error *error);

#endif
