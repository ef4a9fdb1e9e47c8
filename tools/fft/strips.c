#include "fft/strips.h"

#include "fft/to_pixels.h"

#include <ceria/ranks.h>

enum { STRIP_PIXELS = 1 << 19, ROWS_FOR_A_MARGINS_ROW = 16 };

CERIA_KERNEL(keep_strip, (IN(uint8_t, from), OUT(uint8_t, to, OVERWRITES), GRAIN(1 << 16)),
             { to[x] = from[x]; });

/* A stretch needs the largest of all results before it can make a pixel. */
static bool stretches(const filtering *work) {
    return work->options.stretch && work->options.output != CERIA_F32;
}

static filtering window_of(const strips *self, const filtering *work) {
    filtering window = *work;
    window.options.picture.height = self->rows + 2 * self->margin;
    window.options.output = stretches(work) ? CERIA_F32 : work->options.output;
    return window;
}

static size_t row_bytes(const filtering *work, ceria_sample sample) {
    return work->options.picture.width * work->options.picture.channels * ceria_sample_bytes(sample);
}

filtering plan_strips(strips *self, const filtering *work) {
    const size_t height = work->options.picture.height, margin = work->kernel->shape.height / 2;
    const size_t rows = STRIP_PIXELS / work->options.picture.width + 1 + ROWS_FOR_A_MARGINS_ROW * margin;
    if (height < 2 * (rows + 2 * margin) || ceria_rank_count(work->scheduler) > 1)
        return *work;
    const size_t count = (height + rows - 1) / rows;
    *self = (strips){.rows = (height + count - 1) / count, .margin = margin};
    const filtering window = window_of(self, work);
    const size_t bytes = row_bytes(work, window.options.output);
    for (size_t i = 0; i < 2; i++)
        self->windows[i] = ceria_alloc(work->scheduler, window.options.picture.height * bytes);
    if (stretches(work))
        self->floats = ceria_alloc(work->scheduler, height * bytes);
    return window;
}

/* Windows stay inside the picture, so at its edges they have the same zeros beyond them. */
static size_t top_of_window(const strips *self, size_t top, size_t height) {
    const size_t wanted = top > self->margin ? top - self->margin : 0,
                 last = height - self->rows - 2 * self->margin;
    return wanted < last ? wanted : last;
}

static void spawn_keeping(const strips *self, const filtering *work, size_t index) {
    const size_t height = work->options.picture.height, top = index * self->rows;
    const size_t bytes = row_bytes(work, window_of(self, work).options.output);
    const size_t kept = (height - top < self->rows ? height - top : self->rows) * bytes;
    const size_t skipped = (top - top_of_window(self, top, height)) * bytes;
    ceria_spawn(work->scheduler, &(ceria_job){.task = &keep_strip,
                                              .in = {ceria_slice(self->windows[index % 2], skipped, kept)},
                                              .out = {ceria_slice(stretches(work) ? self->floats : work->out,
                                                                  top * bytes, kept)},
                                              .range = {kept}});
}

ceria_status spawn_strips(const strips *self, const filtering *work, const channel_filter *filter,
                          ceria_error *error) {
    const size_t height = work->options.picture.height, count = (height + self->rows - 1) / self->rows;
    const size_t bytes = row_bytes(work, work->options.picture.sample);
    filtering window = window_of(self, work);
    picture form = *work->result;
    form.shape.height = window.options.picture.height;
    window.result = &form;
    for (size_t i = 0; i < count; i++) {
        window.in = ceria_slice(work->in, top_of_window(self, i * self->rows, height) * bytes,
                                form.shape.height * bytes);
        window.out = self->windows[i % 2];
        if (spawn_channels(&window, filter, error) != CERIA_OK)
            return error->status;
        /* The output may be the input, so a strip is written once the next has read its margin. */
        if (i > 0)
            spawn_keeping(self, work, i - 1);
    }
    spawn_keeping(self, work, count - 1);
    if (stretches(work))
        spawn_to_pixels(work->scheduler, ceria_matrix(self->floats, row_bytes(work, CERIA_F32)),
                        (pixel_rule){.stretch = true}, work->result, work->out);
    return CERIA_OK;
}

void free_strips(const strips *self, ceria_scheduler *scheduler) {
    ceria_free(scheduler, self->windows[0]);
    ceria_free(scheduler, self->windows[1]);
    ceria_free(scheduler, self->floats);
}
