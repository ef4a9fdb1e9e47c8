#include "speech/resampler.h"

#include <math.h>
#include <soxr.h>
#include <stdlib.h>

enum { MOST_RATIO = 4096, WAITING_SAMPLES = 1 << 16 };

struct sound_resampler {
    sound_decoder *decoder;
    soxr_t library;
    double ratio;
    uint64_t given;
    bool has_read_all;
    size_t used, count;
    float waiting[WAITING_SAMPLES];
};

sound_resampler *open_resampler(sound_decoder *decoder, double rate, ceria_error *error) {
    const double ratio = rate / decoder->info.samplerate;
    if (ratio > MOST_RATIO || ratio * MOST_RATIO < 1) {
        ceria_set_error(error, CERIA_INVALID,
                        "its %d Hz cannot become %g Hz: rates may differ %d times at most",
                        decoder->info.samplerate, rate, MOST_RATIO);
        return NULL;
    }
    const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    soxr_error_t failure = "not enough memory";
    sound_resampler *const resampler = calloc(1, sizeof *resampler);
    if (resampler) {
        resampler->decoder = decoder;
        resampler->ratio = ratio;
        resampler->library = soxr_create(decoder->info.samplerate, rate, 1, &failure, NULL, &quality, NULL);
    }
    if (!failure)
        return resampler;
    ceria_set_error(error, CERIA_FAILED, "resampling cannot start: %s", failure);
    close_resampler(resampler);
    return NULL;
}

ceria_status resample(sound_resampler *resampler, float *samples, size_t room, size_t *count,
                      ceria_error *error) {
    for (bool has_flushed = false; !has_flushed;) {
        /* What it can give already comes first, so that a live pipe is not waited for. */
        size_t taken = 0;
        has_flushed = resampler->has_read_all;
        const soxr_error_t failure =
            soxr_process(resampler->library, has_flushed ? NULL : resampler->waiting + resampler->used,
                         resampler->count - resampler->used, &taken, samples, room, count);
        if (failure)
            return ceria_set_error(error, CERIA_FAILED, "resampling failed: %s", failure);
        resampler->used += taken;
        resampler->given += *count;
        if (*count)
            return CERIA_OK;
        if (resampler->used < resampler->count || has_flushed)
            continue;
        resampler->used = 0;
        if (decode(resampler->decoder, CERIA_SOUND_F32, resampler->waiting, WAITING_SAMPLES,
                   &resampler->count, error))
            return error->status;
        resampler->has_read_all = resampler->count == 0;
    }
    /* libsoxr rounds the length to the nearest, and librosa up. */
    *count = (double)resampler->given < ceil((double)resampler->decoder->frames * resampler->ratio);
    resampler->given += *count;
    samples[0] = 0;
    return CERIA_OK;
}

void close_resampler(sound_resampler *resampler) {
    if (resampler && resampler->library)
        soxr_delete(resampler->library);
    free(resampler);
}
