/* Which rank has which rows. */
#include "../core/buffer.h"
#include "../core/layer.h"

size_t ceria_rank(const ceria_scheduler *scheduler) {
    return scheduler && scheduler->layer ? scheduler->layer->rank : 0;
}

size_t ceria_rank_count(const ceria_scheduler *scheduler) {
    return scheduler && scheduler->layer ? scheduler->layer->rank_count : 1;
}

bool ceria_is_placed(ceria_view view) {
    return view.buffer && view.buffer->block_bytes && ceria_rank_count(view.buffer->scheduler) > 1;
}

ceria_distribution ceria_distribution_of(ceria_view view) {
    const ceria_buffer *const buffer = view.buffer;
    return (ceria_distribution){buffer->data, buffer->block_bytes, buffer->first_rank, buffer->placed_number};
}

size_t ceria__own_block(const ceria_buffer *buffer, size_t offset) {
    const ceria_layer *const layer = buffer->scheduler->layer;
    const size_t block = offset / buffer->block_bytes, ranks = layer->rank_count;
    return block + (layer->rank + ranks - (buffer->first_rank + block) % ranks) % ranks;
}

/* The first row of a view that begins at `offset` or later. */
static size_t row_from(const ceria_view *view, size_t offset) {
    if (offset <= view->offset)
        return 0;
    const size_t row = view->pitch ? (offset - view->offset - 1) / view->pitch + 1 : 1;
    return row < view->rows ? row : view->rows;
}

ceria_rows ceria_own_rows(ceria_view view, size_t from) {
    const ceria_buffer *const buffer = view.buffer;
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

/* One rank has no pieces but its own. */
static ceria_status exchange_nothing(const ceria_call *call) {
    if (ceria_rank_count(call->scheduler) > 1)
        return ceria_set_error(call->error, CERIA_INVALID, "on several ranks, a body may not spawn it");
    return CERIA_OK;
}

static const ceria_arg exchange_args[] = {{.role = CERIA_INPUT, .name = "from", .size = 1},
                                          {.role = CERIA_OUTPUT, .name = "to", .size = 1}};
const ceria_task ceria_exchange = {
    .name = "exchange", .args = exchange_args, .arg_count = 2, .run = exchange_nothing};
