#include "alpha.h"

#include "samples.h"

/* clang-format off */
CERIA_HELPERS(alpha_helpers,
    /* Where the blurred alpha is below `least_alpha`, the quotient would be mostly rounding error. */
    typedef struct alpha_rule {
        uint32_t channels;
        int32_t from_sample, to_sample, writes_alpha;
        float amount, least_alpha, maxval, opaque;
    } alpha_rule;

    /* Rounding error must not make a clear pixel faintly visible, or an opaque one faintly clear. */
    static inline float snap_alpha(float alpha, float opaque) {
        const float error = 5e-7F * opaque;
        return alpha > -error && alpha < error                     ? 0
               : alpha > opaque - error && alpha < opaque + error ? opaque
                                                                  : alpha;
    }

    static inline void weigh_pixel(CERIA_GLOBAL const uint8_t *row, CERIA_GLOBAL float *weighted, size_t x,
                                   size_t channels, int sample) {
        const float alpha = sample_at(row, x * channels + channels - 1, sample);
        for (size_t i = 0; i < channels; i++)
            weighted[x * channels + i] = (i + 1 < channels ? sample_at(row, x * channels + i, sample) : 1) * alpha;
    }

    static inline void restore_pixel(CERIA_GLOBAL const float *weighted, CERIA_GLOBAL const uint8_t *from,
                                     CERIA_GLOBAL uint8_t *to, size_t x, alpha_rule rule) {
        const size_t first = x * rule.channels, last = first + rule.channels - 1;
        const float alpha = weighted[last], factor = alpha < rule.least_alpha ? 0 : 1 / alpha;
        for (size_t i = first; i < last; i++) {
            float value = weighted[i] * factor;
            if (rule.amount != 0) {
                const float own = sample_at(from, i, rule.from_sample);
                value = factor == 0 ? own : own + rule.amount * (own - value);
            }
            put_sample(to, i, rule.to_sample, value, rule.maxval);
        }
        if (rule.writes_alpha)
            put_sample(to, last, rule.to_sample,
                       rule.amount != 0 ? sample_at(from, last, rule.from_sample) : snap_alpha(alpha, rule.opaque),
                       rule.maxval);
    }
);
/* clang-format on */

/* In these two, the branch for 8-bit RGBA gives the compiler constants to vectorise with. */
CERIA_KERNEL(premultiply,
             (IN(uint8_t, picture, OWN_ROWS), OUT(float, weighted, OWN_ROWS, OVERWRITES),
              PARAM(uint32_t, channels), PARAM(int32_t, sample), USES(sample_helpers), USES(alpha_helpers)),
             {
                 if (channels == 4 && sample == BYTE_SAMPLES)
                     weigh_pixel(picture + y * picture_pitch, weighted + y * weighted_pitch, x, 4,
                                 BYTE_SAMPLES);
                 else
                     weigh_pixel(picture + y * picture_pitch, weighted + y * weighted_pitch, x, channels,
                                 sample);
             });

CERIA_KERNEL(
    unpremultiply,
    (IN(float, weighted, OWN_ROWS), IN(uint8_t, from, OWN_ROWS), OUT(uint8_t, to, IN_PLACE, OWN_ROWS),
     PARAM(alpha_rule, rule), USES(sample_helpers), USES(alpha_helpers)),
    {
        const alpha_rule bytes = {4, BYTE_SAMPLES, BYTE_SAMPLES, 1, 0, rule.least_alpha, rule.maxval, 0};
        if (rule.channels == 4 && rule.to_sample == BYTE_SAMPLES && rule.amount == 0)
            restore_pixel(weighted + y * weighted_pitch, from, to + y * to_pitch, x, bytes);
        else
            restore_pixel(weighted + y * weighted_pitch, from + y * from_pitch, to + y * to_pitch, x, rule);
    });

CERIA_KERNEL(copy_alpha,
             (IN(uint8_t, from, OWN_ROWS), OUT(uint8_t, to, IN_PLACE, OWN_ROWS), PARAM(uint32_t, channels),
              PARAM(int32_t, from_sample), PARAM(int32_t, to_sample), PARAM(float, maxval),
              USES(sample_helpers)),
             {
                 const size_t index = x * channels + channels - 1;
                 put_sample(to + y * to_pitch, index, to_sample,
                            sample_at(from + y * from_pitch, index, from_sample), maxval);
             });

ceria_filter_options ceria__premultiplied_blur(const ceria_filter_options *options) {
    ceria_filter_options blur = *options;
    blur.picture.alpha = false;
    blur.picture.sample = blur.output = CERIA_F32;
    blur.band = CERIA_LOW_PASS;
    blur.stretch = false;
    return blur;
}

static void spawn_on_pixels(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_job job) {
    job.range[0] = options->picture.width;
    job.range[1] = options->picture.height;
    job.device = options->device;
    ceria_spawn(scheduler, &job);
}

void ceria__spawn_premultiply(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view in,
                              ceria_view weighted) {
    const premultiply_params params = {(uint32_t)options->picture.channels, (int32_t)options->picture.sample};
    spawn_on_pixels(scheduler, options,
                    (ceria_job){.task = &premultiply, .in = {in}, .out = {weighted}, .params = &params});
}

void ceria__spawn_unpremultiply(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                ceria_view weighted, ceria_view in, ceria_view out) {
    const ceria_picture *const picture = &options->picture;
    const unpremultiply_params params = {
        {.channels = (uint32_t)picture->channels,
         .from_sample = (int32_t)picture->sample,
         .to_sample = (int32_t)(options->stretch ? CERIA_F32 : options->output),
         .writes_alpha = !options->stretch,
         .amount = options->band == CERIA_SHARPEN ? (float)options->amount : 0,
         .least_alpha = picture->sample == CERIA_F32 ? 1e-4F : 0.25F,
         .opaque = picture->sample == CERIA_F32   ? 1.0F
                   : picture->sample == CERIA_U16 ? (float)UINT16_MAX
                                                  : (float)UINT8_MAX,
         .maxval = (float)options->maxval}};
    spawn_on_pixels(
        scheduler, options,
        (ceria_job){.task = &unpremultiply, .in = {weighted, in}, .out = {out}, .params = &params});
}

void ceria__spawn_alpha_copy(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view from,
                             ceria_sample sample, ceria_view out) {
    const copy_alpha_params params = {(uint32_t)options->picture.channels, (int32_t)sample,
                                      (int32_t)options->output, (float)options->maxval};
    spawn_on_pixels(scheduler, options,
                    (ceria_job){.task = &copy_alpha, .in = {from}, .out = {out}, .params = &params});
}
