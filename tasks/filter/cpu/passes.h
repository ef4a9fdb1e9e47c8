/* The range functions of cpu_passes, for one instruction set. */
#ifndef CERIA_FILTER_CPU_PASSES_H
#define CERIA_FILTER_CPU_PASSES_H

#include "common/vector.h"
#include "plan.h"

enum { BATCH_ROWS = 2 * LANES };

#define filter_columns FOR_ISA(ceria__filter_columns)
ceria_status filter_columns(const ceria_call *call);

#define measure_columns FOR_ISA(ceria__measure_columns)
ceria_status measure_columns(const ceria_call *call);

#define filter_shared_columns FOR_ISA(ceria__filter_shared_columns)
ceria_status filter_shared_columns(const ceria_call *call);

#define measure_shared_columns FOR_ISA(ceria__measure_shared_columns)
ceria_status measure_shared_columns(const ceria_call *call);

#define draw_magnitudes FOR_ISA(ceria__draw_magnitudes)
ceria_status draw_magnitudes(const ceria_call *call);

static inline point *spectrum_block(const cpu_plan *plan, void *spectrum, size_t block) {
    return (point *)((spectrum_header *)spectrum + 1) + block * plan->block_points;
}

/* The spectrum of the job's channel number `index`, counted from its first. */
static inline spectrum_header *channel_spectrum(const cpu_plan *plan, const ceria_span *spectra,
                                                size_t index) {
    return (spectrum_header *)((char *)spectra->data + index * plan->spectrum_bytes);
}

/* Sets the bins to 0 that an inverse transform reads, from pair `first` on. */
static inline void clear_pairs(const fft_plan *transform, const bin_pair *pairs, size_t first, point *line) {
    for (size_t k = first, last = fft_reach(transform); k <= last; k++)
        line[pairs[k].slot] = line[pairs[k].mirror] = (point){0};
}

static inline ceria_status no_memory_for_line(const ceria_call *call, const fft_plan *line) {
    return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory to transform lines of %zu points",
                           line->length);
}

#endif
