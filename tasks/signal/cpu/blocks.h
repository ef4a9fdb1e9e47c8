/* Takes a block through the CPU's steps, directly or as jobs. Both give the same bits. */
#ifndef CERIA_SIGNAL_CPU_BLOCKS_H
#define CERIA_SIGNAL_CPU_BLOCKS_H

#include "signal/signal_plan.h"

/* Fills in `short_count` and `history_bytes`. */
void ceria__lay_out_history(signal_tables *tables);

/* Such a block is copied before any output is written, and is one job. */
static inline bool is_short(const signal_tables *tables, const signal_block *block) {
    return block->count <= tables->short_count && tables->short_count && !block->is_last;
}

/* Whether `in` may be `out`. Parts read inputs that others overwrite. */
static inline bool works_in_place(const signal_tables *tables, const signal_block *block) {
    return !block->parts || is_short(tables, block);
}

/* The working memory of ceria__run_block. */
size_t ceria__block_run_bytes(const signal_tables *tables, const signal_block *block);

/* `state` is NULL for a whole signal. */
void ceria__run_block(const signal_tables *tables, const signal_block *block, const void *in, void *out,
                      char *state, char *work);

/* `views->work` has the block's partial sums. */
void ceria__spawn_block(const ceria_signal *plan, const signal_block *block, const block_views *views);

static inline size_t partials_bytes(const signal_tables *tables, const signal_block *block) {
    return block->parts * tables->partial_bytes;
}

#endif
