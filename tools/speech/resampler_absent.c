/* Stands in for resampler.c in a build without libsoxr. */
#include "speech/resampler.h"

sound_resampler *open_resampler(sound_decoder *decoder, double rate, ceria_error *error) {
    ceria_set_error(error, CERIA_INVALID, "its %d Hz must become %g Hz, but Ceria was built without libsoxr",
                    decoder->info.samplerate, rate);
    return NULL;
}

ceria_status resample(sound_resampler *resampler, float *samples, size_t room, size_t *count,
                      ceria_error *error) {
    (void)resampler, (void)samples, (void)room, (void)count;
    return ceria_set_error(error, CERIA_INVALID, "Ceria was built without libsoxr");
}

void close_resampler(sound_resampler *resampler) {
    (void)resampler;
}
