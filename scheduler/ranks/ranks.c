/* <ceria/ranks.h>: placed buffers, and which rank has which rows. */
#include "../core/buffer.h"

size_t ceria_rank(const ceria_scheduler *scheduler) {
    return scheduler && scheduler->layer ? scheduler->layer->rank : 0;
}

size_t ceria_rank_count(const ceria_scheduler *scheduler) {
    return scheduler && scheduler->layer ? scheduler->layer->rank_count : 1;
}

static ceria_view make_placed(ceria_scheduler *scheduler, size_t bytes, size_t block_bytes,
                              size_t first_rank) {
    ceria_layer *const layer = bytes ? ceria__enter_layer(scheduler) : NULL;
    if (!layer)
        return ceria_alloc(scheduler, bytes);
    const ceria_buffer form = {.block_bytes = block_bytes,
                               .first_rank = first_rank % layer->rank_count,
                               .placed_number = ++scheduler->placed_count};
    const ceria_view view = ceria__make_buffer(scheduler, NULL, bytes, &form);
    if (view.buffer)
        layer->track_buffer(layer, view, true);
    ceria_leave_layer();
    return view;
}

ceria_view ceria_alloc_on(ceria_scheduler *scheduler, size_t owner, size_t bytes) {
    return make_placed(scheduler, bytes, bytes, owner);
}

ceria_view ceria_alloc_spread(ceria_scheduler *scheduler, size_t rows, size_t row_bytes, size_t block_rows) {
    size_t bytes;
    if (__builtin_mul_overflow(rows, row_bytes, &bytes))
        bytes = SIZE_MAX;
    if (!block_rows)
        block_rows = ceria_even_share(rows, 0, ceria_rank_count(scheduler)).count;
    const ceria_view all =
        make_placed(scheduler, bytes, block_rows < rows ? block_rows * row_bytes : bytes, 0);
    return all.buffer ? (ceria_view){all.buffer, 0, row_bytes, rows, row_bytes} : all;
}

bool ceria_is_placed(ceria_view view) {
    const ceria_buffer *const buffer = ceria__is_destroyed(&view) ? NULL : ceria__buffer_of(&view);
    return buffer && buffer->block_bytes && ceria_rank_count(buffer->scheduler) > 1;
}

ceria_distribution ceria_distribution_of(ceria_view view) {
    const ceria_buffer *const buffer = ceria__buffer_of(&view);
    return (ceria_distribution){buffer->data, buffer->block_bytes, buffer->first_rank, buffer->placed_number};
}

/* The first row of a view that begins at `offset` or later. */
static size_t row_from(const ceria_view *view, size_t offset) {
    if (offset <= view->offset)
        return 0;
    const size_t row = view->pitch ? (offset - view->offset - 1) / view->pitch + 1 : 1;
    return row < view->rows ? row : view->rows;
}

ceria_rows ceria_own_rows(ceria_view view, size_t from) {
    view.pitch = ceria_row_pitch_(view.pitch);
    const ceria_buffer *const buffer = ceria__is_gone(&view) ? NULL : ceria__buffer_of(&view);
    if (buffer && !buffer->block_bytes && from < view.rows)
        return (ceria_rows){from, view.rows - from};
    while (buffer && from < view.rows) {
        const size_t block = ceria__own_block(buffer, view.offset + from * view.pitch);
        const size_t first = row_from(&view, block * buffer->block_bytes);
        const size_t end = row_from(&view, (block + 1) * buffer->block_bytes);
        from = first > from ? first : from;
        if (from < end)
            return (ceria_rows){from, end - from};
    }
    return (ceria_rows){view.rows, 0};
}

/* With one rank there is nothing to exchange. */
static ceria_status exchange_nothing(const ceria_call *call) {
    if (ceria_rank_count(call->scheduler) > 1)
        return ceria_set_error(call->error, CERIA_INVALID, "on several ranks, a body may not spawn it");
    return CERIA_OK;
}

static const ceria_arg exchange_args[] = {{.role = CERIA_INPUT, .name = "from", .size = 1},
                                          {.role = CERIA_OUTPUT, .name = "to", .size = 1}};
const ceria_task ceria_exchange = {
    .name = "exchange", .args = exchange_args, .arg_count = 2, .run = exchange_nothing};
