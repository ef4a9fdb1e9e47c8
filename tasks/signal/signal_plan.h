/* What the six kinds of signal plan share. */
#ifndef CERIA_SIGNAL_PLAN_H
#define CERIA_SIGNAL_PLAN_H

#include "block.h"
#include "common/arena.h"
#include "common/plan.h"
#include "cpu/cpu_steps.h"
#include "fft/axis.h"

/* The views of a block. A whole signal has no state, and a view without bytes may have no buffer. */
typedef struct block_views {
    ceria_view in, out, state, work;
} block_views;

typedef struct signal_kind {
    /* Completes a block that has its `from`, `count` and `is_last`, and returns the position after it. */
    signal_position (*measure)(const signal_tables *tables, signal_block *block);
    size_t (*room)(const signal_tables *tables, size_t count);

    size_t (*device_work_bytes)(const ceria_signal *plan, const signal_block *block);
    void (*spawn_on_device)(const ceria_signal *plan, const signal_block *block, const block_views *views);
    bool needs_a_frame;
} signal_kind;

struct ceria_signal {
    plan_base base;
    const signal_kind *kind;
    const signal_tables *tables;
    ceria_view tables_buffer;
    signal_position start;
    port_overlap overlap;

    const axis_engine *engine;
    ceria_device_info transform_device;
    void *transform;          /* of a batch of lines */
    ceria_view device_values; /* its taps or its window */
};

/* Checks the format, and fills in what follows from it. The vectors are no wider than `most_reals` need. */
ceria_status ceria__start_tables(const ceria_signal_format *format, size_t most_reals, signal_tables *tables,
                                 const signal_steps **steps, ceria_error *error);

/* Fails unless the value lies in the range. */
ceria_status ceria__check_option(const char *name, size_t value, size_t least, size_t most,
                                 ceria_error *error);

/* Fails unless there is an array, with only finite values. */
ceria_status ceria__check_values(const char *name, const double *values, size_t count, ceria_error *error);

/* Gives the plan a copy of `tables`, which is the first member of `bytes` that `fill` gets. */
ceria_status ceria__keep_tables(ceria_signal *plan, signal_tables *tables, size_t bytes, table_filler *fill,
                                ceria_error *error);

/* Makes `device_values`, and returns their address, or NULL on failure. */
void *ceria__make_device_values(ceria_signal *plan, size_t bytes, ceria_error *error);

void ceria__destroy_signal_plan(void *plan);

static inline void put_real(const signal_tables *tables, void *reals, size_t index, double value) {
    if (tables->real_bytes == sizeof(double))
        ((double *)reals)[index] = value;
    else
        ((float *)reals)[index] = (float)value;
}

/* Has no buffer if it has no bytes. */
static inline ceria_view part_of(ceria_view view, size_t offset, size_t bytes) {
    return bytes ? (ceria_view){view.buffer, view.offset + offset, bytes, 1, 0} : (ceria_view){0};
}

#endif
