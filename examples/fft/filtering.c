#include "fft/filtering.h"

#include "command/run.h"
#include "fft/classic.h"
#include "fft/to_pixels.h"

/* ---- With the library's plan ---- */

typedef struct planned {
    const filtering *work;
    ceria_filter *plan;
} planned;

static ceria_status spawn_planned(void *context, ceria_error *error) {
    const planned *const self = context;
    return ceria_filter_spawn(self->plan, self->work->in, self->work->out, error);
}

ceria_status filter_with_plan(const filtering *work, double *milliseconds, ceria_error *error) {
    planned self = {work, ceria_filter_plan(work->scheduler, &work->options, error)};
    if (!self.plan)
        return error->status;
    const ceria_status status =
        run_computation(work->scheduler, work->run, spawn_planned, &self, milliseconds, error);
    ceria_filter_free(self.plan);
    return status;
}

/* ---- With the classic tasks, one channel at a time ---- */

enum { MAX_CLASSIC_SIDE = 1 << 15 }; /* its square must fit HIGH_PASS_FILTER's parameter */

/* clang-format off */

CERIA_KERNEL(take_channel,
    (IN(uint8_t, samples, OWN_ROWS), OUT(float, pairs, OVERWRITES, OWN_ROWS),
     PARAM(unsigned, channel), PARAM(unsigned, channels), PARAM(unsigned, sample_bytes)), {
    CERIA_GLOBAL const uint8_t *const sample =
        samples + y * samples_pitch + (x * channels + channel) * sample_bytes;
    pairs[y * pairs_pitch + 2 * x] = sample_bytes == 1   ? (float)*sample
                                     : sample_bytes == 2 ? (float)*(CERIA_GLOBAL const uint16_t *)sample
                                                         : *(CERIA_GLOBAL const float *)sample;
    pairs[y * pairs_pitch + 2 * x + 1] = 0;
});

CERIA_KERNEL(put_channel,
    (IN(float, pairs, OWN_ROWS), OUT(float, samples, OWN_ROWS),
     PARAM(unsigned, channel), PARAM(unsigned, channels)), {
    samples[y * samples_pitch + x * channels + channel] = pairs[y * pairs_pitch + 2 * x];
});

/* clang-format on */

typedef struct classic {
    const filtering *work;
    classic_filter filter;
    ceria_view floats; /* the signed result */
} classic;

static ceria_status spawn_classic(void *context, ceria_error *error) {
    (void)error;
    const classic *const self = context;
    const filtering *const work = self->work;
    const size_t n = self->filter.n;
    const unsigned channels = work->options.picture.channels;
    const unsigned sample_bytes = ceria_sample_bytes(work->options.picture.sample);

    for (unsigned channel = 0; channel < channels; channel++) {
        ceria_spawn(work->scheduler,
                    &(ceria_job){.task = &take_channel,
                                 .in = {ceria_matrix(work->in, n * channels * sample_bytes)},
                                 .out = {self->filter.values},
                                 .params = &(take_channel_params){channel, channels, sample_bytes},
                                 .range = {n, n}});
        if (channel < color_count(work->result))
            spawn_classic_filter(&self->filter);
        ceria_spawn(work->scheduler,
                    &(ceria_job){.task = &put_channel,
                                 .in = {self->filter.values},
                                 .out = {ceria_matrix(self->floats, n * channels * sizeof(float))},
                                 .params = &(put_channel_params){channel, channels},
                                 .range = {n, n}});
    }
    if (work->options.output != CERIA_F32)
        spawn_to_pixels(work->scheduler, self->floats, work->options.stretch, work->result, work->out);
    return CERIA_OK;
}

ceria_status filter_with_classic_tasks(const filtering *work, double *milliseconds, ceria_error *error) {
    const size_t n = work->options.picture.width, height = work->options.picture.height;
    if (n != height || (n & (n - 1)) != 0 || n > MAX_CLASSIC_SIDE)
        return ceria_set_error(
            error, CERIA_INVALID,
            "--classic needs a square picture whose side is a power of two up to %d, not %zux%zu",
            MAX_CLASSIC_SIDE, n, height);
    classic self = {work, make_classic_filter(work->scheduler, n, work->options.cutoff), work->out};
    if (work->options.output != CERIA_F32)
        self.floats = ceria_alloc(work->scheduler, sample_count(work->result) * sizeof(float));
    return run_computation(work->scheduler, work->run, spawn_classic, &self, milliseconds, error);
}
