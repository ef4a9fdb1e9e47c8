/* Takes a block through the kernels of a device. These are the members of a signal_kind. */
#ifndef CERIA_SIGNAL_DEVICE_BLOCKS_H
#define CERIA_SIGNAL_DEVICE_BLOCKS_H

#include "signal/signal_plan.h"

/* Fills `to` on the plan's device, which may be the CPU: with `first`, with `second` from byte `offset` on,
 * and otherwise with zeros. Either source may be empty, or longer than there is room for. */
void ceria__spawn_join(const ceria_signal *plan, ceria_view first, size_t offset, ceria_view second,
                       ceria_view to);

size_t ceria__filter_work_bytes(const ceria_signal *plan, const signal_block *block);
void ceria__spawn_filter(const ceria_signal *plan, const signal_block *block, const block_views *views);

size_t ceria__forward_work_bytes(const ceria_signal *plan, const signal_block *block);
void ceria__spawn_forward(const ceria_signal *plan, const signal_block *block, const block_views *views);
void ceria__spawn_welch(const ceria_signal *plan, const signal_block *block, const block_views *views);

/* The state of Welch's method. */
size_t ceria__device_sums_bytes(const signal_tables *tables);

size_t ceria__inverse_work_bytes(const ceria_signal *plan, const signal_block *block);
void ceria__spawn_inverse(const ceria_signal *plan, const signal_block *block, const block_views *views);

#endif
