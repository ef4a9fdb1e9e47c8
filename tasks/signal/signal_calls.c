/* Runs and spawns whole signals, and the blocks of streams. */
#include "cpu/blocks.h"
#include "device/device_blocks.h"

#include <stdlib.h>
#include <string.h>

/* With the largest factor of the rate, positions still fit in 63 bits. */
static const size_t MOST_INPUTS = (size_t)1 << 44;

enum {
    MOST_INLINE_PARTS = 2,
    MOST_QUICK_INPUTS = 1 << 16, /* whose bytes cannot overflow */
    COPY_BYTES = 64 << 10        /* that a filter in place takes at a time */
};

struct ceria_signal_state {
    const ceria_signal *plan;
    signal_position position;
    plan_work samples;
    char *work, *copy; /* for a push on the CPU */
    bool has_had_jobs, was_recorded;
};

/* ---- One block ---- */

typedef struct block_call {
    plan_call call;
    plan_port ports[2];
    const ceria_signal *plan;
    ceria_signal_state *state; /* NULL for a whole signal */
    signal_block block;
    signal_position next;
    size_t copy_bytes; /* of the input, at the end of the working memory */
} block_call;

static ceria_status spawn_block(const plan_call *call, const ceria_view *ports, ceria_view work,
                                ceria_error *error) {
    (void)error;
    const block_call *const use = (const block_call *)call;
    const ceria_signal *const plan = use->plan;
    block_views views = {ports[0], part_of(ports[1], 0, use->block.outputs * plan->tables->out_bytes),
                         use->state ? use->state->samples.view : (ceria_view){0},
                         part_of(work, 0, work.row_bytes - use->copy_bytes)};
    if (use->copy_bytes) {
        views.in = part_of(work, views.work.row_bytes, use->copy_bytes);
        ceria__spawn_join(plan, (ceria_view){0}, 0, ports[0], views.in);
    }
    if (plan->base.device.is_host)
        ceria__spawn_block(plan, &use->block, &views);
    else
        plan->kind->spawn_on_device(plan, &use->block, &views);
    return CERIA_OK;
}

static inline ceria_status measure(block_call *use, const ceria_signal *plan, ceria_signal_state *state,
                                   size_t count, bool is_last, ceria_error *error) {
    const signal_tables *const tables = plan->tables;
    size_t in_bytes, out_bytes;
    use->plan = plan;
    use->state = state;
    use->copy_bytes = 0;
    use->block = (signal_block){.from = state ? state->position : plan->start,
                                .count = count,
                                .is_last = is_last,
                                .is_whole = !state};
    if (count <= MOST_INPUTS)
        use->next = plan->kind->measure(tables, &use->block);
    if (count > MOST_INPUTS || __builtin_mul_overflow(count, tables->in_bytes, &in_bytes) ||
        __builtin_mul_overflow(use->block.outputs, tables->out_bytes, &out_bytes) ||
        (in_bytes | out_bytes) > PTRDIFF_MAX) {
        ceria_set_error(error, CERIA_INVALID, "%zu inputs are too many for one call", count);
        return CERIA_INVALID;
    }
    if (is_last)
        use->next = plan->start;
    use->ports[0] = (plan_port){.name = "input", in_bytes, tables->real_bytes};
    use->ports[1] = (plan_port){.name = "output", out_bytes, tables->real_bytes};
    use->call = (plan_call){&plan->base, use->ports, plan->overlap, .spawn = spawn_block};
    return CERIA_OK;
}

/* A device always copies its inputs first. */
static void ask_for_work(block_call *use, bool is_in_place) {
    const ceria_signal *const plan = use->plan;
    if (!plan->base.device.is_host) {
        use->call.work_bytes = plan->kind->device_work_bytes(plan, &use->block);
        return;
    }
    use->copy_bytes = is_in_place && !works_in_place(plan->tables, &use->block) ? use->ports[0].bytes : 0;
    use->call.work_bytes = partials_bytes(plan->tables, &use->block) + use->copy_bytes;
}

static ceria_status spawn_call(block_call *use, ceria_view in, ceria_view out, ceria_error *error) {
    ask_for_work(use, in.buffer == out.buffer && in.offset == out.offset);
    return ceria__spawn_plan(&use->call, (ceria_view[]){in, out}, 2, error);
}

/* ---- Whole signals ---- */

size_t ceria_signal_input_bytes(const ceria_signal *plan) {
    return plan ? plan->tables->in_bytes : 0;
}

size_t ceria_signal_output_bytes(const ceria_signal *plan) {
    return plan ? plan->tables->out_bytes : 0;
}

size_t ceria_signal_length(const ceria_signal *plan, size_t count) {
    block_call use;
    return plan && measure(&use, plan, NULL, count, true, NULL) == CERIA_OK ? use.block.outputs : 0;
}

static ceria_status measure_whole(block_call *use, const ceria_signal *plan, size_t count,
                                  ceria_error *error) {
    if (!plan)
        return ceria__no_plan(error);
    if (measure(use, plan, NULL, count, true, error) != CERIA_OK)
        return CERIA_INVALID;
    if (!plan->kind->needs_a_frame || use->block.outputs)
        return CERIA_OK;
    ceria_set_error(error, CERIA_INVALID, "the signal has %zu samples, but one frame needs %zu", count,
                    plan->tables->frames.length);
    return CERIA_INVALID;
}

ceria_status ceria_signal_spawn(const ceria_signal *plan, ceria_view in, size_t count, ceria_view out,
                                ceria_error *error) {
    block_call use;
    ceria_error reason;
    if (measure_whole(&use, plan, count, &reason) != CERIA_OK)
        return ceria__report_spawn(CERIA_INVALID, &reason, plan ? plan->base.scheduler : NULL, out, error);
    return spawn_call(&use, in, out, error);
}

static inline ceria_status run_whole(const plan_call *call, char *const *arrays, char *work,
                                     ceria_error *error) {
    (void)error;
    const block_call *const use = (const block_call *)call;
    if (use->block.outputs)
        ceria__run_block(use->plan->tables, &use->block, arrays[0], arrays[1], NULL, work);
    return CERIA_OK;
}

ceria_status ceria_signal_run(const ceria_signal *plan, const void *in, size_t count, void *out,
                              ceria_error *error) {
    block_call use;
    if (measure_whole(&use, plan, count, error) != CERIA_OK)
        return CERIA_INVALID;
    ask_for_work(&use, in == out);
    const ceria_device_info *const device = &plan->base.device;
    use.call.is_small =
        device->is_host && (use.block.parts <= MOST_INLINE_PARTS || device->compute_units == 1);
    use.call.runs_inline = use.call.is_small && !use.copy_bytes;
    use.call.inline_work_bytes = ceria__block_run_bytes(plan->tables, &use.block);
    return ceria__run_plan(&use.call, run_whole, (const void *[]){in, out}, 2, error);
}

/* ---- States ---- */

static size_t copied_inputs(const signal_tables *tables) {
    return greatest(COPY_BYTES / tables->in_bytes, greatest(tables->history, 1));
}

ceria_signal_state *ceria_signal_open(const ceria_signal *plan, ceria_error *error) {
    if (!plan) {
        ceria__no_plan(error);
        return NULL;
    }
    const signal_tables *const tables = plan->tables;
    const bool is_host = plan->base.device.is_host;
    const signal_block largest = {.outputs = SIZE_MAX, .parts = MOST_POWER_PARTS};
    const size_t state_bytes = greatest(state_bytes_of(tables), SCRATCH_ALIGNMENT);
    const size_t work_bytes = ceria__block_run_bytes(tables, &largest);
    const size_t copy_bytes =
        tables->run_parts && plan->overlap != PORTS_APART ? copied_inputs(tables) * tables->in_bytes : 0;
    ceria_signal_state *const state = calloc(1, sizeof *state);
    if (state) {
        state->plan = plan;
        state->position = plan->start;
        state->samples = ceria__alloc_anywhere(plan->base.scheduler, state_bytes, is_host);
    }
    if (state && state->samples.view.buffer && is_host)
        state->work =
            aligned_alloc(SCRATCH_ALIGNMENT, round_up(work_bytes + copy_bytes + 1, SCRATCH_ALIGNMENT));
    if (!state || !state->samples.view.buffer || (is_host && !state->work)) {
        ceria_signal_close(state);
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the state of a stream (%zu MiB)",
                        divide_up(state_bytes + work_bytes + copy_bytes, 1 << 20));
        return NULL;
    }
    if (is_host) {
        /* So that the first block meets no page fault. */
        memset(state->samples.data, 0, state_bytes);
        memset(state->work, 0, work_bytes + copy_bytes);
        state->copy = state->work + work_bytes;
    }
    ceria_name_buffer(state->samples.view, "signal state");
    return state;
}

void ceria_signal_close(ceria_signal_state *state) {
    if (!state)
        return;
    ceria_free(state->plan->base.scheduler, state->samples.view);
    free(state->work);
    free(state);
}

size_t ceria_signal_room(const ceria_signal *plan, size_t count) {
    return plan && count <= MOST_INPUTS ? plan->kind->room(plan->tables, count) : 0;
}

void ceria_signal_reset(ceria_signal_state *state) {
    if (!state)
        return;
    ceria_scheduler *const scheduler = state->plan->base.scheduler;
    state->position = state->plan->start;
    if (state->samples.data && !state->has_had_jobs) {
        memset(state->samples.data, 0, state->samples.view.row_bytes);
        return;
    }
    ceria_graph *const paused = ceria_pause_recording(scheduler);
    ceria__spawn_join(state->plan, (ceria_view){0}, 0, (ceria_view){0}, state->samples.view);
    ceria_resume_recording(paused);
    state->has_had_jobs = true;
}

static ceria_status no_state(ceria_error *error) {
    ceria_set_error(error, CERIA_INVALID, "there is no state: opening it failed");
    return CERIA_INVALID;
}

/* ---- Pushing ---- */

/* No piece's outputs reach the next piece's inputs. */
static void push_in_place(const block_call *use, char *samples) {
    const ceria_signal_state *const state = use->state;
    const signal_tables *const tables = use->plan->tables;
    signal_position position = use->block.from;
    char *out = samples;
    for (size_t done = 0; done < use->block.count;) {
        signal_block piece = {position, .count = smaller(use->block.count - done, copied_inputs(tables))};
        position = use->plan->kind->measure(tables, &piece);
        memcpy(state->copy, samples + done * tables->in_bytes, piece.count * tables->in_bytes);
        ceria__run_block(tables, &piece, state->copy, out, state->samples.data, state->work);
        done += piece.count;
        out += piece.outputs * tables->out_bytes;
    }
}

static inline ceria_status run_push(const plan_call *call, char *const *arrays, char *work,
                                    ceria_error *error) {
    (void)work, (void)error;
    const block_call *const use = (const block_call *)call;
    if (arrays[0] && arrays[0] == arrays[1] && !works_in_place(use->plan->tables, &use->block))
        push_in_place(use, arrays[1]);
    else
        ceria__run_block(use->plan->tables, &use->block, arrays[0], arrays[1], use->state->samples.data,
                         use->state->work);
    return CERIA_OK;
}

/* The plan layer skips a run without output, but the state must still change. */
static ceria_status push_to_device(block_call *use, const void *in, void *out, ceria_error *error) {
    double unused = 0;
    if (!use->block.outputs) {
        use->ports[1].bytes = sizeof unused;
        out = &unused;
    }
    ask_for_work(use, false);
    return ceria__check_and_run(&use->call, NULL, (const void *[]){in, out}, 2, error);
}

static __attribute__((noinline)) ceria_status push(ceria_signal_state *state, const void *in, size_t count,
                                                   bool is_last, void *out, size_t *given,
                                                   ceria_error *error) {
    block_call use;
    if (given)
        *given = 0;
    if (!state)
        return no_state(error);
    if (measure(&use, state->plan, state, count, is_last, error) != CERIA_OK)
        return CERIA_INVALID;
    if (state->has_had_jobs) {
        ceria_error reason;
        if (!ceria_acquire(state->plan->base.scheduler, state->samples.view, &reason))
            return ceria_set_error(error, reason.status, "%s", reason.message);
        state->has_had_jobs = state->was_recorded; /* replays may come at any time */
    }
    use.call.is_small = use.call.runs_inline = state->work != NULL;
    const void *const pointers[] = {count ? in : NULL, use.block.outputs ? out : NULL};
    const ceria_status status = state->work ? ceria__run_plan(&use.call, run_push, pointers, 2, error)
                                            : push_to_device(&use, in, out, error);
    if (status != CERIA_OK)
        return status;
    state->position = use.next;
    if (given)
        *given = use.block.outputs;
    return CERIA_OK;
}

ceria_status ceria_signal_push(ceria_signal_state *state, const void *in, size_t count, void *out,
                               size_t *given, ceria_error *error) {
    /* A small block takes only tens of nanoseconds, so the usual one goes round the plan layer. */
    if (state && state->work && !state->has_had_jobs && count <= MOST_QUICK_INPUTS && in && out) {
        const signal_tables *const tables = state->plan->tables;
        signal_block block = {state->position, .count = count};
        const signal_position next = state->plan->kind->measure(tables, &block);
        const bool is_apart = !bytes_overlap((uintptr_t)in, count * tables->in_bytes, (uintptr_t)out,
                                             block.outputs * tables->out_bytes);
        if (!(((uintptr_t)in | (uintptr_t)out) & (tables->real_bytes - 1)) &&
            (is_apart ||
             (in == out && state->plan->overlap != PORTS_APART && works_in_place(tables, &block)))) {
            state->position = next;
            if (given)
                *given = block.outputs;
            ceria__run_block(tables, &block, in, out, state->samples.data, state->work);
            return CERIA_OK;
        }
    }
    return push(state, in, count, false, out, given, error);
}

ceria_status ceria_signal_flush(ceria_signal_state *state, void *out, size_t *given, ceria_error *error) {
    return push(state, NULL, 0, true, out, given, error);
}

/* ---- Spawning blocks ---- */

static bool is_recording(ceria_scheduler *scheduler) {
    ceria_graph *const paused = ceria_pause_recording(scheduler);
    ceria_resume_recording(paused);
    return paused != NULL;
}

static ceria_status check_repeatable(const block_call *use, ceria_error *error) {
    if (use->next.at == use->block.from.at && use->next.phase == use->block.from.phase)
        return CERIA_OK;
    return ceria_set_error(error, CERIA_INVALID,
                           "this block of %zu cannot be recorded, because the next would differ: it must be "
                           "whole periods or hops, of a stream that is past its start",
                           use->block.count);
}

static ceria_status spawn_push(ceria_signal_state *state, ceria_view in, size_t count, bool is_last,
                               ceria_view out, size_t *given, ceria_error *error) {
    block_call use;
    ceria_error reason;
    if (given)
        *given = 0;
    if (!state)
        return ceria__report_spawn(no_state(&reason), &reason, NULL, out, error);
    ceria_scheduler *const scheduler = state->plan->base.scheduler;
    const bool records = is_recording(scheduler);
    if (measure(&use, state->plan, state, count, is_last, &reason) != CERIA_OK ||
        (records && check_repeatable(&use, &reason) != CERIA_OK))
        return ceria__report_spawn(CERIA_INVALID, &reason, scheduler, out, error);
    const ceria_status status = spawn_call(&use, in, out, error);
    if (status != CERIA_OK)
        return status;
    state->position = use.next;
    state->has_had_jobs = true;
    state->was_recorded |= records;
    if (given)
        *given = use.block.outputs;
    return CERIA_OK;
}

ceria_status ceria_signal_spawn_push(ceria_signal_state *state, ceria_view in, size_t count, ceria_view out,
                                     size_t *given, ceria_error *error) {
    return spawn_push(state, in, count, false, out, given, error);
}

ceria_status ceria_signal_spawn_flush(ceria_signal_state *state, ceria_view out, size_t *given,
                                      ceria_error *error) {
    return spawn_push(state, (ceria_view){0}, 0, true, out, given, error);
}
