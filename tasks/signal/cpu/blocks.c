#include "blocks.h"

#include "common/arguments.h"
#include "fft/cpu/engine.h"

#include <string.h>

const void *ceria__gather_inputs(const signal_tables *tables, const signal_block *block,
                                 const signal_memory *memory, int64_t first, size_t count, void *room) {
    const size_t bytes = tables->in_bytes;
    const int64_t end = first + (int64_t)count, kept = memory->history ? (int64_t)tables->history : 0;
    if (first >= 0 && end <= (int64_t)block->count && count)
        return memory->in + (size_t)first * bytes;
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

static void keep_history(const signal_tables *tables, size_t count, const signal_memory *memory) {
    const size_t fresh = smaller(count, tables->history) * tables->in_bytes;
    const size_t old = tables->history * tables->in_bytes - fresh;
    if (!fresh)
        return;
    if (old)
        memmove(memory->history, memory->history + fresh, old);
    memcpy(memory->history + old, memory->in + count * tables->in_bytes - fresh, fresh);
}

/* A whole signal has its state after the scratch memory. */
static size_t finish_bytes(const signal_tables *tables, const signal_block *block) {
    return scratch_bytes_for(tables, block) +
           (block->is_whole ? round_up(tables->own_bytes, SCRATCH_ALIGNMENT) : 0);
}

static void finish(const signal_tables *tables, const signal_block *block, signal_memory *memory) {
    if (tables->run_serial) {
        memory->own = block->is_whole
                          ? memset(memory->scratch + scratch_bytes_for(tables, block), 0, tables->own_bytes)
                          : memory->history + own_offset(tables);
        tables->run_serial(tables, block, memory);
    }
    if (!block->is_last)
        keep_history(tables, block->count, memory);
    else if (!block->is_whole)
        memset(memory->history, 0, own_offset(tables) + tables->own_bytes);
}

size_t ceria__block_run_bytes(const signal_tables *tables, const signal_block *block) {
    return partials_bytes(tables, block) + finish_bytes(tables, block);
}

void ceria__run_block(const signal_tables *tables, const signal_block *block, const void *in, void *out,
                      char *state, char *work) {
    signal_memory memory = {in, out, state, .partials = work,
                            .scratch = work + partials_bytes(tables, block)};
    if (block->parts)
        tables->run_parts(tables, block, &memory, 0, block->parts);
    finish(tables, block, &memory);
}

/* ---- Jobs ---- */

/* The inputs of both tasks. The last is the state for the parts, and the partial sums for the finish. */
enum { TABLES, FIRST_TRANSFORM, SAMPLES = FIRST_TRANSFORM + LINE_PLANS, LAST_INPUT };

static ceria_status no_scratch(const ceria_call *call, size_t bytes) {
    return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory to work on a signal (%zu KiB)",
                           bytes >> 10);
}

static ceria_status run_parts(const ceria_call *call) {
    const signal_tables *const tables = call->in[TABLES].data;
    const signal_block *const block = call->params;
    const size_t bytes = scratch_bytes_for(tables, block);
    const signal_memory memory = {call->in[SAMPLES].data, call->out[0].data,
                                  block->is_whole ? NULL : call->in[LAST_INPUT].data,
                                  .partials = call->out[0].data, .scratch = ceria_scratch(call, bytes)};
    if (!memory.scratch)
        return no_scratch(call, bytes);
    tables->run_parts(tables, block, &memory, call->begin[0], call->end[0]);
    return CERIA_OK;
}

static ceria_status run_finish(const ceria_call *call) {
    const signal_tables *const tables = call->in[TABLES].data;
    const signal_block *const block = call->params;
    const size_t bytes = finish_bytes(tables, block);
    signal_memory memory = {call->in[SAMPLES].data, call->out[0].data,
                            block->is_whole ? NULL : call->out[1].data, .partials = call->in[LAST_INPUT].data,
                            .scratch = ceria_scratch(call, bytes)};
    if (!memory.scratch)
        return no_scratch(call, bytes);
    finish(tables, block, &memory);
    return CERIA_OK;
}

#define COMMON_INPUTS                                                                                        \
    BYTES(CERIA_INPUT, "tables", 0), BYTES(CERIA_INPUT, "line tables", 0),                                   \
        BYTES(CERIA_INPUT, "batch tables", 0), BYTES(CERIA_INPUT, "in", 0)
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
    ceria_job job = {&part_task,
                     .in = {[TABLES] = plan->tables_buffer,
                            [SAMPLES] = or_else(views->in, unused),
                            [LAST_INPUT] = or_else(views->state, unused)},
                     .out = {or_else(views->work, views->out)},
                     .params = block,
                     .range = {block->parts},
                     .device = "cpu"};
    for (size_t i = 0; i < LINE_PLANS; i++)
        job.in[FIRST_TRANSFORM + i] =
            plan->transforms[i] ? ((const cpu_pass *)plan->transforms[i])->tables : unused;
    if (block->parts)
        ceria_spawn(plan->base.scheduler, &job);

    const ceria_view out = tables->run_serial ? views->out : (ceria_view){0};
    if (!out.row_bytes && !views->state.row_bytes)
        return;
    job.task = &finish_task;
    job.in[LAST_INPUT] = or_else(views->work, unused);
    job.out[0] = or_else(out, none_of(views->state));
    job.out[1] = or_else(views->state, none_of(out));
    job.range[0] = 1;
    ceria_spawn(plan->base.scheduler, &job);
}
