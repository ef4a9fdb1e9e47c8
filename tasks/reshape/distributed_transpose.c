/* Transposes a matrix on several ranks: each cuts its rows into one transposed piece for every rank, one
 * exchange delivers those, and each lays what it got side by side. */
#include "reshaper.h"

#include <ceria/ranks.h>

typedef struct transposing {
    box_place place;
    size_t element_bytes, rows, columns; /* of the source */
    size_t rank, rank_count;
    size_t piece_pitch, piece_bytes; /* a piece has a rank's share of the columns as its rows */
} transposing;

static ceria_status copy_elements(const ceria_call *call, box_axis across, box_axis down, const char *from,
                                  char *to) {
    const transposing *const all = call->params;
    if (!across.extent || !down.extent)
        return CERIA_OK;
    box copy = {.element_bytes = all->element_bytes, .rank = 2, .axes = {across, down}};
    ceria__simplify_box(&copy);
    return ceria__run_box(&all->place, &copy, from, to, call->error);
}

CERIA_TASK(cut_pieces, (IN(char, rows, OWN_SHARE), OUT(char, outbox), PARAM(transposing, all)), {
    const ptrdiff_t element = (ptrdiff_t)all.element_bytes;
    ceria_status status = CERIA_OK;
    for (size_t rank = call->begin[0]; rank < call->end[0] && status == CERIA_OK; rank++) {
        const ceria_rows columns = ceria_even_share(all.columns, rank, all.rank_count);
        status = copy_elements(call, (box_axis){call->in->rows, (ptrdiff_t)rows_pitch, element},
                               (box_axis){columns.count, element, (ptrdiff_t)all.piece_pitch},
                               rows + columns.first * all.element_bytes, outbox + rank * all.piece_bytes);
    }
    return status;
});

CERIA_TASK(join_pieces,
           (IN(char, outbox), IN(char, inbox), OUT(char, rows, OWN_SHARE, OVERWRITES),
            PARAM(transposing, all)),
           {
               const ptrdiff_t element = (ptrdiff_t)all.element_bytes;
               ceria_status status = CERIA_OK;
               for (size_t rank = call->begin[0]; rank < call->end[0] && status == CERIA_OK; rank++) {
                   const ceria_rows columns = ceria_even_share(all.rows, rank, all.rank_count);
                   status = copy_elements(
                       call, (box_axis){columns.count, element, element},
                       (box_axis){call->out->rows, (ptrdiff_t)all.piece_pitch, (ptrdiff_t)rows_pitch},
                       (rank == all.rank ? outbox : inbox) + rank * all.piece_bytes,
                       rows + columns.first * all.element_bytes);
               }
               return status;
           });

/* The box of a matrix's transposition has one axis along which it writes elements side by side, and then one
 * along which it reads them so. */
bool ceria__is_distributed_transposition(const ceria_reshaper *plan, ceria_view source, ceria_view result) {
    const copy_step *const step = plan->list.steps;
    if (plan->list.count != 1 || step->from != PART_SOURCE || step->to != PART_RESULT ||
        !(ceria_is_placed(source) || ceria_is_placed(result)) || step->copy.rank != 2)
        return false;
    const box_axis down = step->copy.axes[0], across = step->copy.axes[1];
    const ptrdiff_t element = (ptrdiff_t)step->copy.element_bytes;
    return down.to == element && across.from == element && down.from >= (ptrdiff_t)across.extent * element;
}

ceria_status ceria__spawn_distributed_transposition(const ceria_reshaper *plan, ceria_view source,
                                                    ceria_view result, ceria_error *error) {
    ceria_scheduler *const s = plan->place.scheduler;
    const box *const copy = &plan->list.steps->copy;
    const box_axis down = copy->axes[0], across = copy->axes[1];
    const size_t element = copy->element_bytes, rank_count = ceria_rank_count(s);
    transposing all = {plan->place,
                       element,
                       down.extent,
                       across.extent,
                       ceria_rank(s),
                       rank_count,
                       .piece_pitch = ceria_even_share(down.extent, 0, rank_count).count * element};
    all.piece_bytes = ceria_even_share(across.extent, 0, rank_count).count * all.piece_pitch;
    source = (ceria_view){source.buffer, source.offset + (size_t)copy->from, across.extent * element,
                          down.extent, (size_t)down.from};
    result = (ceria_view){result.buffer, result.offset + (size_t)copy->to, down.extent * element,
                          across.extent, (size_t)across.to};

    const ceria_view outbox = ceria_alloc(s, rank_count * all.piece_bytes),
                     inbox = ceria_alloc(s, rank_count * all.piece_bytes);
    if (outbox.buffer && inbox.buffer) {
        ceria_spawn(
            s,
            &(ceria_job){
                .task = &cut_pieces, .in = {source}, .out = {outbox}, .params = &all, .range = {rank_count}});
        ceria_spawn(s, &(ceria_job){.task = &ceria_exchange, .in = {outbox}, .out = {inbox}});
        ceria_spawn(s, &(ceria_job){.task = &join_pieces,
                                    .in = {outbox, inbox},
                                    .out = {result},
                                    .params = &all,
                                    .range = {rank_count}});
    }
    ceria_free(s, outbox);
    ceria_free(s, inbox);
    return outbox.buffer && inbox.buffer
               ? CERIA_OK
               : ceria_set_error(error, CERIA_NO_MEMORY, "no working memory for %zu bytes",
                                 2 * rank_count * all.piece_bytes);
}
