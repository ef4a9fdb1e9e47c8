/* What the steps on rows of features have in common. */
#ifndef CERIA_SPEECH_ROW_STEPS_H
#define CERIA_SPEECH_ROW_STEPS_H

#include "cpu/cpu_steps.h"
#include "fft/device/launch.h"

/* The most lanes of any instruction set. */
enum { FRAME_GRAIN = 16 };

/* Where steps run. */
typedef struct step_target {
    ceria_scheduler *scheduler;
    ceria_device_info device;
    instruction_set isa;
} step_target;

ceria_status ceria__find_target(ceria_scheduler *scheduler, const char *device, step_target *target,
                                ceria_error *error);

/* Finds the target of a public call, and checks its views: rows of floats, as many in both, and `out` as wide
 * as `in` or `wider` times as wide. */
ceria_status ceria__start_row_step(ceria_scheduler *scheduler, const char *device, ceria_view in,
                                   ceria_view out, size_t wider, step_target *target, ceria_error *error);

/* The first member of a row step's parameters. */
typedef struct row_launch {
    instruction_set isa;
    size_t group, items_per_index; /* 0 means a group for each index of the range */
} row_launch;

row_launch ceria__row_launch(const step_target *target, size_t items_per_index);

extern const char ceria__cl_speech_prelude[];
extern const char *const ceria__row_source[];
void ceria__shape_row_step(const void *params, ceria_launch_shape *shape);

/* A task with a CPU body and a kernel of speech_rows.cl. */
#define ROW_TASK(NAME, ARGS, PARAMS, RUN, GRAIN, ENTRY)                                                      \
    {                                                                                                        \
        .name = (NAME), .args = (ARGS), .arg_count = sizeof(ARGS) / sizeof *(ARGS),                          \
        .params_size = sizeof(PARAMS), .run = (RUN), .grain = (GRAIN), .source = ceria__row_source,          \
        .entry = (ENTRY), .shape = ceria__shape_row_step                                                     \
    }

static inline size_t width_of(ceria_view rows) {
    return rows.row_bytes / sizeof(float);
}

static inline size_t pitch_of(ceria_view rows) {
    return rows.pitch / sizeof(float);
}

static inline ceria_view some_rows(ceria_view rows, size_t first, size_t count) {
    return ceria_tile(rows, 0, first, rows.row_bytes, count);
}

/* The rows of a job with one clip. */
static inline speech_rows rows_of_one(speech_clip clip) {
    return (speech_rows){.only = clip, .clips = 1, .frames = clip.frames};
}

/* The range of the front and back steps counts blocks, of a frame for each lane. */
static inline size_t block_count(const step_target *target, size_t frames) {
    return divide_up(frames, target->isa.lanes);
}

static inline size_t end_row(const ceria_call *call, instruction_set isa, const speech_rows *where) {
    return smaller(call->end[0] * isa.lanes, where->frames);
}

/* The clip that holds `row`, and its number. */
static inline const speech_clip *find_clip(const speech_rows *where, const void *table, size_t row,
                                           size_t *number) {
    const speech_clip *const clips = where->clips > 1 ? table : &where->only;
    *number = clip_of_row(clips, where->clips, row);
    return clips + *number;
}

ceria_status ceria__no_scratch(const ceria_call *call, size_t bytes);

/* ---- Steps. Views are matrices, which may be wider than a step needs. ---- */

/* Clips, whose table is any buffer if there is only one. */
typedef struct clip_list {
    speech_rows rows;
    ceria_view table;
} clip_list;

/* `in` is `out` unless the step makes cepstra or rotates. */
void ceria__spawn_back(const step_target *target, const speech_back *back, ceria_view tables,
                       const clip_list *clips, ceria_view extremes, ceria_view in, ceria_view out);

void ceria__spawn_normalize(const step_target *target, bool with_variance, size_t width, ceria_view in,
                            ceria_view out);

#endif
