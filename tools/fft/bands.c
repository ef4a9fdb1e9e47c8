#include "fft/bands.h"

#include <string.h>

/* Copies all rows of `from`, to byte `skipped` on. */
static ceria_status run_take(const ceria_call *call) {
    const size_t skipped = *(const size_t *)call->params;
    memcpy((char *)call->out->data + skipped, call->in->data, call->in->rows * call->in->row_bytes);
    return CERIA_OK;
}

CERIA_TASK(give_back, (IN(char, band), OUT(char, share, OWN_SHARE, OVERWRITES), PARAM(size_t, skipped)), {
    memcpy(share, band + skipped, call->out->rows * call->out->row_bytes);
    return CERIA_OK;
});

void make_bands(bands *self, ceria_scheduler *scheduler, ceria_view matrix, size_t margin) {
    const size_t rows = ceria_even_share(matrix.rows, 0, ceria_rank_count(scheduler)).count + 2 * margin;
    *self = (bands){.scheduler = scheduler,
                    .rows = rows,
                    .in = ceria_alloc(scheduler, rows * matrix.row_bytes),
                    .out = ceria_alloc(scheduler, rows * matrix.row_bytes),
                    .args = {{.role = CERIA_INPUT,
                              .name = "share",
                              .size = 1,
                              .flags = CERIA_OWN_SHARE,
                              .halo = (unsigned)margin},
                             {.role = CERIA_OUTPUT, .name = "band", .size = 1}},
                    .take = {.name = "take_band",
                             .args = self->args,
                             .arg_count = 2,
                             .params_size = sizeof(size_t),
                             .run = run_take}};
}

void spawn_to_band(const bands *self, ceria_view matrix) {
    const size_t margin = self->args->halo;
    const size_t first =
        ceria_even_share(matrix.rows, ceria_rank(self->scheduler), ceria_rank_count(self->scheduler)).first;
    const size_t skipped = (first < margin ? margin - first : 0) * matrix.row_bytes;
    ceria_spawn(self->scheduler,
                &(ceria_job){.task = &self->take, .in = {matrix}, .out = {self->in}, .params = &skipped});
}

void spawn_from_band(const bands *self, ceria_view matrix) {
    ceria_spawn(self->scheduler,
                &(ceria_job){.task = &give_back,
                             .in = {self->out},
                             .out = {matrix},
                             .params = &(give_back_params){self->args->halo * matrix.row_bytes}});
}

void free_bands(const bands *self) {
    if (!self->scheduler)
        return;
    ceria_acquire(self->scheduler, self->in, NULL);
    ceria_free(self->scheduler, self->in);
    ceria_free(self->scheduler, self->out);
}
