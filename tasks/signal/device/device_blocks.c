/* A block and its history are first joined in the working memory, so that each kernel reads one array. A
 * plan's transform has a fixed number of lines, so frames go through it in batches. */
#include "device_blocks.h"

#include "kernels.h"

enum { VIEW_ALIGNMENT = 256, MOST_SLICES = 128 };

#define KERNEL_FOR(plan, name) ((plan)->tables->real_bytes == sizeof(double) ? &name##_double : &name##_float)

static void spawn(const ceria_signal *plan, ceria_job job) {
    job.device = plan->base.device.name;
    for (size_t i = 0, inputs = 0; i < job.task->arg_count; i++)
        if (job.task->args[i].role == CERIA_INPUT && !job.in[inputs++].row_bytes)
            job.in[inputs - 1] = plan->device_values.buffer ? plan->device_values : plan->tables_buffer;
    ceria_spawn(plan->base.scheduler, &job);
}

void ceria__spawn_join(const ceria_signal *plan, ceria_view first, size_t offset, ceria_view second,
                       ceria_view to) {
    const size_t word = sizeof(uint32_t);
    if (to.row_bytes)
        spawn(plan, (ceria_job){&signal_join, .in = {first, second}, .out = {to},
                                .params = &(signal_join_params){first.row_bytes / word, offset / word,
                                                                second.row_bytes / word},
                                .range = {to.row_bytes / word}});
}

static void spawn_copy(const ceria_signal *plan, ceria_view from, ceria_view to) {
    ceria__spawn_join(plan, from, 0, (ceria_view){0}, to);
}

/* Cuts arrays from the working memory. Without any, it only measures. */
typedef struct work_layout {
    ceria_view work;
    size_t used;
} work_layout;

static ceria_view take(work_layout *layout, size_t bytes) {
    const ceria_view array = part_of(layout->work, layout->used, bytes);
    layout->used += round_up(bytes, VIEW_ALIGNMENT);
    return array;
}

/* ---- History ---- */

/* The history, the block, and zeros up to `end` inputs after the block's start. */
static ceria_view take_samples(work_layout *layout, const signal_tables *tables, const signal_block *block,
                               int64_t end) {
    return take(layout,
                (tables->history + greatest(block->count, end > 0 ? (size_t)end : 0)) * tables->in_bytes);
}

static ceria_view history_of(const ceria_signal *plan, const block_views *views) {
    return part_of(views->state, 0, views->state.buffer ? plan->tables->history * plan->tables->in_bytes : 0);
}

static void join_samples(const ceria_signal *plan, const block_views *views, ceria_view samples) {
    ceria__spawn_join(plan, history_of(plan, views), plan->tables->history * plan->tables->in_bytes,
                      views->in, samples);
}

/* `kept` is the start of the next state. */
static void keep_state(const ceria_signal *plan, const signal_block *block, const block_views *views,
                       ceria_view kept) {
    if (block->is_last)
        spawn_copy(plan, (ceria_view){0}, views->state);
    else
        spawn_copy(plan, kept, part_of(views->state, 0, kept.row_bytes));
}

static void keep_history(const ceria_signal *plan, const signal_block *block, const block_views *views,
                         ceria_view samples) {
    const size_t bytes = plan->tables->in_bytes;
    keep_state(plan, block, views, part_of(samples, block->count * bytes, plan->tables->history * bytes));
}

/* ---- Filters ---- */

static ceria_view lay_out_filter(work_layout *layout, const signal_tables *tables,
                                 const signal_block *block) {
    const int64_t end =
        block->outputs
            ? block->from.at + newest_input(&tables->fir, block->from.phase + block->outputs - 1) + 1
            : 0;
    return take_samples(layout, tables, block, end);
}

size_t ceria__filter_work_bytes(const ceria_signal *plan, const signal_block *block) {
    work_layout layout = {0};
    lay_out_filter(&layout, plan->tables, block);
    return layout.used;
}

void ceria__spawn_filter(const ceria_signal *plan, const signal_block *block, const block_views *views) {
    const signal_tables *const tables = plan->tables;
    const fir_tables *const fir = &tables->fir;
    const ceria_view samples = lay_out_filter(&(work_layout){views->work, 0}, tables, block);
    const int64_t place = (block->from.at + (int64_t)tables->history) * (int64_t)fir->up +
                          place_of_output(fir, block->from.phase);
    const signal_filter_float_params params = {
        (uint64_t)place,       (uint32_t)fir->up,       (uint32_t)fir->down,     (uint32_t)fir->phase_taps,
        (uint32_t)fir->planes, (uint32_t)fir->in_parts, (uint32_t)fir->out_parts};
    join_samples(plan, views, samples);
    if (block->outputs)
        spawn(plan, (ceria_job){KERNEL_FOR(plan, signal_filter), .in = {plan->device_values, samples},
                                .out = {views->out}, .params = &params,
                                .range = {views->out.row_bytes / tables->real_bytes}});
    keep_history(plan, block, views, samples);
}

/* ---- Batches of frames ---- */

typedef struct batch_arrays {
    ceria_view lines, bins, engine;
    ceria_view own; /* for a whole signal, what a stream has in its state */
} batch_arrays;

static size_t frame_bytes(const signal_tables *tables) {
    return tables->channels * tables->frames.bins * 2 * tables->real_bytes;
}

static batch_arrays lay_out_batch(work_layout *layout, const ceria_signal *plan, const signal_block *block) {
    const signal_tables *const tables = plan->tables;
    const frame_tables *const frames = &tables->frames;
    batch_arrays arrays;
    arrays.lines = take(layout, frames->batch * frames->fft_length * tables->parts * tables->real_bytes);
    arrays.bins = take(layout, frames->part_frames * frame_bytes(tables));
    arrays.engine = take(layout, plan->engine->work_bytes(plan->transform));
    arrays.own = take(layout, block->is_whole ? tables->own_bytes : 0);
    return arrays;
}

static ceria_view own_state(const ceria_signal *plan, const signal_block *block, const block_views *views,
                            const batch_arrays *arrays) {
    spawn_copy(plan, (ceria_view){0}, arrays->own);
    return block->is_whole ? arrays->own
                           : part_of(views->state, plan->tables->history_bytes, plan->tables->own_bytes);
}

/* ---- From samples to bins ---- */

typedef struct forward_arrays {
    batch_arrays batch;
    ceria_view means, samples;
} forward_arrays;

static forward_arrays lay_out_forward(work_layout *layout, const ceria_signal *plan,
                                      const signal_block *block) {
    const signal_tables *const tables = plan->tables;
    const frame_tables *const frames = &tables->frames;
    const size_t span = block->frames ? (block->frames - 1) * frames->hop + frames->length : 0;
    forward_arrays arrays;
    arrays.batch = lay_out_batch(layout, plan, block);
    arrays.means = take(layout, frames->part_frames * tables->in_bytes);
    arrays.samples = take_samples(layout, tables, block, (int64_t)span - block->from.at);
    return arrays;
}

size_t ceria__forward_work_bytes(const ceria_signal *plan, const signal_block *block) {
    work_layout layout = {0};
    lay_out_forward(&layout, plan, block);
    return layout.used;
}

/* `bins` has room for a whole batch. */
static void transform_batch(const ceria_signal *plan, const signal_block *block, const forward_arrays *arrays,
                            size_t first, size_t count, ceria_view bins) {
    const signal_tables *const tables = plan->tables;
    const frame_tables *const frames = &tables->frames;
    const uint32_t length = (uint32_t)frames->length, hop = (uint32_t)frames->hop;
    const size_t stride = tables->channels * tables->parts;
    const ceria_view samples =
        part_of(arrays->samples, (tables->history - (size_t)block->from.at + first * hop) * tables->in_bytes,
                ((count - 1) * hop + length) * tables->in_bytes);
    const ceria_view means = part_of(arrays->means, 0, frames->removes_mean ? count * tables->in_bytes : 0);
    if (frames->removes_mean)
        spawn(plan, (ceria_job){KERNEL_FOR(plan, signal_means), .in = {samples}, .out = {means},
                                .params = &(signal_means_float_params){length, hop, (uint32_t)stride},
                                .range = {count * stride}});
    const signal_lines_float_params params = {(uint32_t)(count * tables->channels),
                                              length,
                                              hop,
                                              (uint32_t)tables->channels,
                                              (uint32_t)tables->parts,
                                              frames->removes_mean};
    spawn(plan, (ceria_job){KERNEL_FOR(plan, signal_lines), .in = {plan->device_values, samples, means},
                            .out = {arrays->batch.lines}, .params = &params,
                            .range = {frames->fft_length * tables->parts, frames->batch}});
    plan->engine->spawn(plan->transform, arrays->batch.lines, bins, arrays->batch.engine);
}

void ceria__spawn_forward(const ceria_signal *plan, const signal_block *block, const block_views *views) {
    const size_t size = plan->tables->frames.part_frames, bytes = plan->tables->out_bytes;
    const forward_arrays arrays = lay_out_forward(&(work_layout){views->work, 0}, plan, block);
    join_samples(plan, views, arrays.samples);
    for (size_t first = 0; first < block->frames; first += size) {
        const size_t count = smaller(size, block->frames - first);
        const ceria_view out = part_of(views->out, first * bytes, count * bytes);
        transform_batch(plan, block, &arrays, first, count, count == size ? out : arrays.batch.bins);
        if (count < size)
            spawn_copy(plan, arrays.batch.bins, out);
    }
    keep_history(plan, block, views, arrays.samples);
}

static size_t slices_of(const signal_tables *tables) {
    return smaller(tables->frames.part_frames, MOST_SLICES);
}

/* The number of frames, and then the sums. */
size_t ceria__device_sums_bytes(const signal_tables *tables) {
    return SCRATCH_ALIGNMENT + slices_of(tables) * frame_bytes(tables);
}

void ceria__spawn_welch(const ceria_signal *plan, const signal_block *block, const block_views *views) {
    const signal_tables *const tables = plan->tables;
    const frame_tables *const frames = &tables->frames;
    const forward_arrays arrays = lay_out_forward(&(work_layout){views->work, 0}, plan, block);
    const ceria_view own = own_state(plan, block, views, &arrays.batch),
                     summed = part_of(own, 0, sizeof(uint64_t));
    const ceria_view sums = part_of(own, SCRATCH_ALIGNMENT, own.row_bytes - SCRATCH_ALIGNMENT);
    const size_t values = tables->channels * frames->bins;
    join_samples(plan, views, arrays.samples);
    for (size_t first = 0; first < block->frames; first += frames->part_frames) {
        const size_t count = smaller(frames->part_frames, block->frames - first);
        transform_batch(plan, block, &arrays, first, count, arrays.batch.bins);
        spawn(plan, (ceria_job){KERNEL_FOR(plan, signal_powers), .in = {arrays.batch.bins},
                                .out = {summed, sums}, .params = &(signal_powers_float_params){count},
                                .range = {values, slices_of(tables)}});
    }
    const signal_average_float_params params = {
        (uint32_t)slices_of(tables), (uint32_t)frames->bins,
        tables->parts == 1 ? (uint32_t)divide_up(frames->fft_length, 2) : 0};
    if (block->outputs)
        spawn(plan, (ceria_job){KERNEL_FOR(plan, signal_average), .in = {summed, sums}, .out = {views->out},
                                .params = &params, .range = {values}});
    keep_history(plan, block, views, arrays.samples);
}

/* ---- From bins to samples ---- */

static ceria_view take_sums(work_layout *layout, const signal_tables *tables) {
    const frame_tables *const frames = &tables->frames;
    return take(layout, (frames->part_frames * frames->hop + frames->carried) * tables->out_bytes);
}

size_t ceria__inverse_work_bytes(const ceria_signal *plan, const signal_block *block) {
    work_layout layout = {0};
    lay_out_batch(&layout, plan, block);
    take_sums(&layout, plan->tables);
    return layout.used;
}

void ceria__spawn_inverse(const ceria_signal *plan, const signal_block *block, const block_views *views) {
    const signal_tables *const tables = plan->tables;
    const frame_tables *const frames = &tables->frames;
    const size_t bytes = tables->out_bytes, hop = frames->hop;
    if (!block->count && !block->from.has_begun)
        return;
    work_layout layout = {views->work, 0};
    const batch_arrays arrays = lay_out_batch(&layout, plan, block);
    const ceria_view all_sums = take_sums(&layout, tables), carried = own_state(plan, block, views, &arrays);
    size_t done = 0, given = 0;
    do {
        const size_t count = smaller(frames->part_frames, block->count - done);
        /* Earlier frames than these leave no trace, and the count then fits 32 bits. */
        const size_t before = smaller((size_t)block->from.at + done, divide_up(2 * frames->length, hop));
        const ceria_view in = part_of(views->in, done * tables->in_bytes, count * tables->in_bytes);
        const ceria_view sums = part_of(all_sums, 0, (count * hop + frames->carried) * bytes);
        done += count;
        if (count && count < frames->part_frames)
            spawn_copy(plan, in, arrays.bins);
        if (count)
            plan->engine->spawn(plan->transform, count < frames->part_frames ? arrays.bins : in, arrays.lines,
                                arrays.engine);
        const sample_range finished =
            finished_samples(frames, before, count, block->is_last && done == block->count);
        const signal_overlap_float_params params = {(uint32_t)before,
                                                    (uint32_t)count,
                                                    (uint32_t)finished.first,
                                                    (uint32_t)finished.end,
                                                    (uint32_t)frames->carried,
                                                    (uint32_t)frames->lag,
                                                    (uint32_t)frames->length,
                                                    (uint32_t)hop,
                                                    (uint32_t)frames->fft_length,
                                                    (uint32_t)tables->channels,
                                                    (uint32_t)tables->parts};
        if (sums.row_bytes)
            spawn(plan,
                  (ceria_job){KERNEL_FOR(plan, signal_overlap),
                              .in = {plan->device_values, count ? arrays.lines : (ceria_view){0}, carried},
                              .out = {sums}, .params = &params,
                              .range = {sums.row_bytes / tables->real_bytes}});
        const size_t out_bytes = (finished.end - finished.first) * bytes;
        spawn_copy(plan, part_of(sums, finished.first * bytes, out_bytes),
                   part_of(views->out, given, out_bytes));
        spawn_copy(plan, part_of(sums, count * hop * bytes, carried.row_bytes), carried);
        given += out_bytes;
    } while (done < block->count);
    keep_state(plan, block, views, (ceria_view){0});
}
