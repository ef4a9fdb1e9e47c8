#include "fft/halo.h"

#include <string.h>

typedef struct fill_params {
    ceria_rows share;
    size_t depth, height; /* of the halo and of the whole matrix */
    bool mirrors;
} fill_params;

/* The input begins `depth` rows above the share, or at the matrix's first row. It includes every row that
 * the mirror shows. */
static ceria_status run_fill(const ceria_call *call) {
    const fill_params *const params = call->params;
    const size_t first = params->share.first, depth = params->depth, period = 2 * params->height;
    const size_t top = first > depth ? first - depth : 0, row_bytes = call->in->row_bytes;
    for (size_t i = 0; params->share.count > 0 && i < params->share.count + 2 * depth; i++) {
        const bool is_inside = first + i >= depth && first + i - depth < params->height;
        const size_t place = (first + i + period - depth % period) % period;
        const size_t row = place < params->height ? place : period - 1 - place;
        if (is_inside || params->mirrors)
            memcpy((char *)call->out->data + i * row_bytes,
                   (const char *)call->in->data + (row - top) * row_bytes, row_bytes);
    }
    return CERIA_OK;
}

CERIA_TASK(remove_halo, (IN(char, padded), OUT(char, share, OWN_SHARE, OVERWRITES), PARAM(size_t, skipped)), {
    memcpy(share, padded + skipped, call->out->rows * call->out->row_bytes);
    return CERIA_OK;
});

void make_halo(halo *self, ceria_scheduler *scheduler, ceria_view matrix, size_t depth, bool mirrors) {
    const size_t rows = ceria_even_share(matrix.rows, 0, ceria_rank_count(scheduler)).count + 2 * depth;
    *self = (halo){.scheduler = scheduler,
                   .rows = rows,
                   .in = ceria_alloc(scheduler, rows * matrix.row_bytes),
                   .out = ceria_alloc(scheduler, rows * matrix.row_bytes),
                   .mirrors = mirrors,
                   .args = {{.role = CERIA_INPUT,
                             .name = "share",
                             .size = 1,
                             .flags = CERIA_OWN_SHARE,
                             .halo = (unsigned)depth},
                            {.role = CERIA_OUTPUT, .name = "padded", .size = 1}},
                   .fill = {.name = "fill_halo",
                            .args = self->args,
                            .arg_count = 2,
                            .params_size = sizeof(fill_params),
                            .run = run_fill}};
}

void spawn_halo_fill(const halo *self, ceria_view matrix) {
    ceria_scheduler *const s = self->scheduler;
    const fill_params params = {.share = ceria_even_share(matrix.rows, ceria_rank(s), ceria_rank_count(s)),
                                .depth = self->args->halo,
                                .height = matrix.rows,
                                .mirrors = self->mirrors};
    ceria_spawn(s, &(ceria_job){.task = &self->fill, .in = {matrix}, .out = {self->in}, .params = &params});
}

void spawn_halo_removal(const halo *self, ceria_view matrix) {
    const remove_halo_params params = {.skipped = self->args->halo * matrix.row_bytes};
    ceria_spawn(self->scheduler,
                &(ceria_job){.task = &remove_halo, .in = {self->out}, .out = {matrix}, .params = &params});
}

void free_halo(const halo *self) {
    if (!self->scheduler)
        return;
    ceria_acquire(self->scheduler, self->in, NULL);
    ceria_free(self->scheduler, self->in);
    ceria_free(self->scheduler, self->out);
}
