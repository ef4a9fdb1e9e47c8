/* Random programs over two buffers of bytes, and what a sequential run of one gives. */
#ifndef TESTS_SCHEDULER_PROGRAM_H
#define TESTS_SCHEDULER_PROGRAM_H

#include <ceria.h>

enum { BUFFERS = 2, MAX_STEPS = 160 };

/* A view, before there is a scheduler. */
typedef struct place {
    size_t buffer, offset, row_bytes, rows, pitch;
} place;

typedef struct step {
    const ceria_task *task;
    place in[2], out;
    place total; /* an accumulator after `out`, if it has any rows */
    size_t range[3];
    uint8_t salt;
    unsigned dawdle; /* turns of an empty loop, so that some jobs are worth sharing */
    bool fails, is_to_be_cancelled, waits_for_children;
    int priority;
    const char *device;
    int after; /* an earlier sibling, or -1 */
    struct step *children;
    size_t child_count;

    /* From the real run. A cancellation may come too late, so the sequential run is told. */
    ceria_handle handle;
    ceria_status outcome;
} step;

/* Tasks without children take only the first member. */
typedef struct step_params {
    const step *step;
    ceria_view buffers[BUFFERS];
} step_params;

typedef struct program {
    size_t bytes; /* of each buffer */
    step steps[MAX_STEPS];
    size_t count, top_count; /* the steps after `top_count` are children */
} program;

typedef struct program_style {
    bool has_devices, has_cancels, has_failures;
    bool has_no_lists; /* several ranks take no placed views in a list */
    bool is_plain;     /* every job is one call, with no priority */
    bool is_tall;      /* mostly chains with footprints, which a graph fuses */
    bool is_wide;      /* the same, and big enough to be fused when spawned directly */
} program_style;

void make_program(program *made, uint64_t seed, program_style style);

/* Spawns steps on the buffers. */
void spawn_steps(ceria_scheduler *scheduler, const ceria_view buffers[BUFFERS], step *steps, size_t count);

/* Runs steps one by one. `poisoned` flags the bytes whose contents are unspecified. `outcomes` may be NULL.
 * Returns false if any failed. */
bool run_steps(uint8_t *const buffers[BUFFERS], uint8_t *const poisoned[BUFFERS], size_t bytes,
               const step *steps, size_t count, ceria_status *outcomes);

#endif
