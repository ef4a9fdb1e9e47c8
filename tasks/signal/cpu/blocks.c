#include "blocks.h"

#include "common/arguments.h"
#include "fft/cpu/engine.h"

#include <string.h>

enum { SHORT_BYTES = 4 << 10, LEAST_SHORT_COUNT = 256 };

const void *ceria__copy_inputs(const signal_tables *tables, const signal_block *block,
                               const signal_memory *memory, int64_t first, size_t count, void *room) {
    const size_t bytes = tables->in_bytes;
    const int64_t end = first + (int64_t)count, kept = memory->history ? (int64_t)block->held : 0;
    if (first >= -kept && end <= 0 && count)
        return memory->history + (size_t)(first + kept) * bytes;

    const struct {
        int64_t start, end;
        const char *values;
    } runs[] = {{first, -kept, NULL},
                {-kept, 0, memory->history},
                {0, (int64_t)block->count, memory->in},
                {(int64_t)block->count, end, NULL}};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        const int64_t from = first > runs[i].start ? first : runs[i].start;
        const int64_t length = (end < runs[i].end ? end : runs[i].end) - from;
        if (length <= 0)
            continue;
        char *const to = (char *)room + (size_t)(from - first) * bytes;
        if (runs[i].values)
            memcpy(to, runs[i].values + (size_t)(from - runs[i].start) * bytes, (size_t)length * bytes);
        else
            memset(to, 0, (size_t)length * bytes);
    }
    return room;
}

/* ---- The history ---- */

/* Short blocks are appended, and the history slides along until its room is used up. Where it starts is part
 * of the state's memory, since a replay moves it too. */
typedef struct history_memory {
    size_t start; /* in bytes */
    _Alignas(SCRATCH_ALIGNMENT) char inputs[];
} history_memory;

void ceria__lay_out_history(signal_tables *tables) {
    if (!tables->run_parts)
        return;
    tables->short_count = greatest(SHORT_BYTES / tables->in_bytes, LEAST_SHORT_COUNT);
    const size_t room = 2 * tables->history + tables->short_count + tables->lookahead;
    tables->history_bytes = sizeof(history_memory) + round_up(room * tables->in_bytes, SCRATCH_ALIGNMENT);
}

static void append_block(const signal_tables *tables, const signal_block *block, history_memory *history,
                         signal_memory *memory) {
    const size_t held = block->held * tables->in_bytes, fresh = block->count * tables->in_bytes;
    const size_t zeros = tables->lookahead * tables->in_bytes;
    if (sizeof *history + history->start + held + fresh + zeros > tables->history_bytes) {
        memmove(history->inputs, history->inputs + history->start, held);
        history->start = 0;
    }
    char *const start = history->inputs + history->start;
    if (fresh)
        memcpy(start + held, memory->in, fresh);
    if (zeros)
        memset(start + held + fresh, 0, zeros);
    history->start += held + fresh - block->kept * tables->in_bytes;
    memory->history = start;
    memory->in = start + held;
    memory->is_joined = true;
}

static void keep_history(const signal_tables *tables, const signal_block *block, const char *in,
                         history_memory *history) {
    const size_t fresh = smaller(block->count, block->kept) * tables->in_bytes;
    const size_t old = block->kept * tables->in_bytes - fresh;
    memmove(history->inputs, history->inputs + history->start + block->held * tables->in_bytes - old, old);
    memcpy(history->inputs + old, in + block->count * tables->in_bytes - fresh, fresh);
    history->start = 0;
}

static const char *history_in(const signal_tables *tables, const void *state) {
    const history_memory *const history = state;
    return state && tables->history_bytes ? history->inputs + history->start : NULL;
}

/* ---- On the calling thread ---- */

/* A whole signal has its state after the scratch memory. */
static size_t finish_bytes(const signal_tables *tables, const signal_block *block) {
    return scratch_bytes_for(tables, block) +
           (block->is_whole ? round_up(tables->own_bytes, SCRATCH_ALIGNMENT) : 0);
}

static inline void finish(const signal_tables *tables, const signal_block *block, char *state,
                          signal_memory *memory) {
    if (tables->run_serial && (block->frames || block->outputs)) {
        memory->own = state
                          ? state + tables->history_bytes
                          : memset(memory->scratch + scratch_bytes_for(tables, block), 0, tables->own_bytes);
        tables->run_serial(tables, block, memory);
    }
    if (state && block->is_last)
        memset(state, 0, state_bytes_of(tables));
    else if (state && tables->history_bytes && !memory->is_joined)
        keep_history(tables, block, memory->in, (history_memory *)state);
}

size_t ceria__block_run_bytes(const signal_tables *tables, const signal_block *block) {
    return partials_bytes(tables, block) + finish_bytes(tables, block);
}

void ceria__run_block(const signal_tables *tables, const signal_block *block, const void *in, void *out,
                      char *state, char *work) {
    signal_memory memory = {in, out, .partials = work, .scratch = work + partials_bytes(tables, block)};
    if (state && is_short(tables, block))
        append_block(tables, block, (history_memory *)state, &memory);
    else
        memory.history = history_in(tables, state);
    if (block->parts)
        tables->run_parts(tables, block, &memory, 0, block->parts);
    finish(tables, block, state, &memory);
}

/* ---- Jobs ---- */

/* The inputs of both tasks. The last is the state for the parts, and the partial sums for the finish. */
enum { TABLES, TRANSFORM, SAMPLES, LAST_INPUT };

static ceria_status no_scratch(const ceria_call *call, size_t bytes) {
    return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory to work on a signal (%zu KiB)",
                           bytes >> 10);
}

static ceria_status run_parts(const ceria_call *call) {
    const signal_tables *const tables = call->in[TABLES].data;
    const signal_block *const block = call->params;
    const size_t bytes = scratch_bytes_for(tables, block);
    const signal_memory memory = {call->in[SAMPLES].data, call->out[0].data,
                                  history_in(tables, block->is_whole ? NULL : call->in[LAST_INPUT].data),
                                  .partials = call->out[0].data, .scratch = ceria_scratch(call, bytes)};
    if (!memory.scratch)
        return no_scratch(call, bytes);
    tables->run_parts(tables, block, &memory, call->begin[0], call->end[0]);
    return CERIA_OK;
}

/* Of a short block, it does the parts too. */
static ceria_status run_finish(const ceria_call *call) {
    const signal_tables *const tables = call->in[TABLES].data;
    const signal_block *const block = call->params;
    const size_t bytes = ceria__block_run_bytes(tables, block);
    char *const state = block->is_whole ? NULL : call->out[1].data;
    signal_memory memory = {call->in[SAMPLES].data, call->out[0].data, history_in(tables, state),
                            .partials = call->in[LAST_INPUT].data, .scratch = ceria_scratch(call, bytes)};
    if (!memory.scratch)
        return no_scratch(call, bytes);
    if (is_short(tables, block))
        ceria__run_block(tables, block, memory.in, memory.out, state, memory.scratch);
    else
        finish(tables, block, state, &memory);
    return CERIA_OK;
}

#define COMMON_INPUTS                                                                                        \
    BYTES(CERIA_INPUT, "tables", 0), BYTES(CERIA_INPUT, "transform", 0), BYTES(CERIA_INPUT, "in", 0)
#define BLOCK_TASK(NAME, ARGS, RUN)                                                                          \
    {                                                                                                        \
        .name = (NAME), .args = (ARGS), .arg_count = sizeof(ARGS) / sizeof *(ARGS),                          \
        .params_size = sizeof(signal_block), .run = (RUN)                                                    \
    }

static const ceria_arg part_args[] = {COMMON_INPUTS, BYTES(CERIA_INPUT, "state", 0),
                                      BYTES(CERIA_OUTPUT, "out", CERIA_OVERWRITES)};
static const ceria_arg finish_args[] = {COMMON_INPUTS, BYTES(CERIA_INPUT, "partial sums", 0),
                                        BYTES(CERIA_OUTPUT, "out", CERIA_IN_PLACE),
                                        BYTES(CERIA_OUTPUT, "state", 0)};
static const ceria_task part_task = BLOCK_TASK("SIGNAL_PARTS", part_args, run_parts);
static const ceria_task finish_task = BLOCK_TASK("SIGNAL_STATE", finish_args, run_finish);

static ceria_view or_else(ceria_view view, ceria_view stand_in) {
    return view.row_bytes ? view : stand_in;
}

static ceria_view none_of(ceria_view view) {
    return (ceria_view){view.buffer, view.offset, 0, 1, 0};
}

void ceria__spawn_block(const ceria_signal *plan, const signal_block *block, const block_views *views) {
    const signal_tables *const tables = plan->tables;
    const ceria_view unused = plan->tables_buffer;
    ceria_job job = {
        &part_task,
        .in = {[TABLES] = plan->tables_buffer,
               [TRANSFORM] = plan->transform ? ((const cpu_pass *)plan->transform)->tables : unused,
               [SAMPLES] = or_else(views->in, unused),
               [LAST_INPUT] = or_else(views->state, unused)},
        .out = {or_else(views->work, views->out)},
        .params = block,
        .range = {block->parts},
        .device = "cpu"};
    const bool is_one_job = is_short(tables, block);
    if (block->parts && !is_one_job)
        ceria_spawn(plan->base.scheduler, &job);

    const ceria_view out = tables->run_serial || is_one_job ? views->out : (ceria_view){0};
    if (!out.row_bytes && !views->state.row_bytes)
        return;
    /* A filter's output may be fewer bytes of the same memory, which a job cannot have as two views. */
    const bool is_in_place = out.row_bytes && views->in.row_bytes && out.buffer == views->in.buffer &&
                             out.offset == views->in.offset;
    job.task = &finish_task;
    job.in[LAST_INPUT] = is_one_job ? unused : or_else(views->work, unused);
    job.out[0] = is_in_place ? views->in : or_else(out, none_of(views->state));
    job.out[1] = or_else(views->state, none_of(out));
    job.range[0] = 1;
    ceria_spawn(plan->base.scheduler, &job);
}
