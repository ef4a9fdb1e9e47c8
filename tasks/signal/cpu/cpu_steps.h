/* The vector code of the signal plans, for each instruction set and precision. */
#ifndef CERIA_SIGNAL_CPU_STEPS_H
#define CERIA_SIGNAL_CPU_STEPS_H

#include "common/isa.h"
#include "signal/block.h"

/* The widest vector has this many floats. */
enum { MOST_LANES = 16 };

typedef struct signal_steps {
    part_function *convolve, *resample, *transform_frames, *sum_powers;
    serial_function *run_cascade, *overlap_frames, *average_powers;
} signal_steps;

#define SIGNAL_STEPS(suffix)                                                                                 \
    {                                                                                                        \
        ceria__convolve_block_##suffix, ceria__resample_block_##suffix, ceria__transform_block_##suffix,     \
            ceria__sum_powers_##suffix, ceria__run_cascade_##suffix, ceria__overlap_frames_##suffix,         \
            ceria__average_powers_##suffix                                                                   \
    }

#define DECLARE_SIGNAL_STEPS(suffix)                                                                         \
    part_function ceria__convolve_block_##suffix, ceria__resample_block_##suffix,                            \
        ceria__transform_block_##suffix, ceria__sum_powers_##suffix;                                         \
    serial_function ceria__run_cascade_##suffix, ceria__overlap_frames_##suffix,                             \
        ceria__average_powers_##suffix;
#define DECLARE_BOTH_PRECISIONS(isa, lanes) DECLARE_SIGNAL_STEPS(isa##_4) DECLARE_SIGNAL_STEPS(isa##_8)
INSTRUCTION_SETS(DECLARE_BOTH_PRECISIONS)

const void *ceria__copy_inputs(const signal_tables *tables, const signal_block *block,
                               const signal_memory *memory, int64_t first, size_t count, void *room);

/* Returns `count` inputs from number `first` on, which may lie before the block or after it: where they are,
 * if that is one array, and otherwise copied to `room`. */
static inline const void *gather_inputs(const signal_tables *tables, const signal_block *block,
                                        const signal_memory *memory, int64_t first, size_t count,
                                        void *room) {
    return memory->is_joined || (first >= 0 && (size_t)first + count <= block->count && count)
               ? memory->in + first * (int64_t)tables->in_bytes
               : ceria__copy_inputs(tables, block, memory, first, count, room);
}

#endif
