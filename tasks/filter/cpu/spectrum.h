/* Moves the transforms of a batch of rows between a line and the blocks of the spectrum. */
#ifndef CERIA_FILTER_CPU_SPECTRUM_H
#define CERIA_FILTER_CPU_SPECTRUM_H

#include "common/vector.h"
#include "plan.h"

/* `top` is the batch's first row. */
#define store_batch FOR_ISA(ceria__filter_store_batch)
void store_batch(const cpu_plan *plan, const point *line, void *spectrum, size_t top);

/* Fills every bin that the inverse transform reads. */
#define load_batch FOR_ISA(ceria__filter_load_batch)
void load_batch(const cpu_plan *plan, void *spectrum, size_t top, point *line);

#endif
