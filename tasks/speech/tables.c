#include "speech_tables.h"

#include "common/sizes.h"
#include "common/window_shapes.h"

#include <stdlib.h>
#include <string.h>

static void fill_window(const speech_config *config, float *window) {
    const size_t length = config->window_length;
    const double scale = config->is_kaldi ? 32768 : 1;
    for (size_t i = 0; i < length; i++)
        window[config->window_start + i] =
            (float)(scale * ceria__window_value(config->options.window, length, !config->is_kaldi, i));
}

/* ---- Mel filters ---- */

static double mel_of(mel_scale scale, double hertz) {
    if (scale != MEL_SLANEY)
        return log1p(hertz / 700); /* HTK's and Kaldi's factors cancel */
    return hertz < 1000 ? 3 * hertz / 200 : 15 + 27 * log(hertz / 1000) / log(6.4);
}

static double hertz_of(mel_scale scale, double mel) {
    if (scale != MEL_SLANEY)
        return 700 * expm1(mel);
    return mel < 15 ? 200 * mel / 3 : 1000 * exp((mel - 15) * log(6.4) / 27);
}

/* These two are on the axis along which the triangles are straight. */
static double corner_at(const speech_config *config, size_t index) {
    const double low = mel_of(config->scale, config->low), high = mel_of(config->scale, config->high);
    const double mel = low + (high - low) * (double)index / (config->front.bands + 1);
    return config->is_kaldi ? mel : hertz_of(config->scale, mel);
}

static double bin_at(const speech_config *config, size_t bin) {
    const double hertz = (double)bin * config->options.sr / config->front.size;
    return config->is_kaldi ? mel_of(config->scale, hertz) : hertz;
}

static double band_height(const speech_config *config, size_t band) {
    return !config->is_kaldi && config->options.norm == CERIA_NORM_SLANEY
               ? 2 / (corner_at(config, band + 2) - corner_at(config, band))
               : 1;
}

static void fill_filters(const speech_config *config, uint32_t *segments, mel_slopes *slopes) {
    const size_t bands = config->front.bands, bins = bins_of(&config->front) - config->is_kaldi;
    uint32_t bin = 0;
    double left = corner_at(config, 0), falling = 0;
    while (bin < bins && bin_at(config, bin) < left)
        bin++;
    for (size_t segment = 0; segment <= bands; segment++) {
        const double right = corner_at(config, segment + 1);
        const double rising = segment < bands ? band_height(config, segment) : 0;
        for (segments[segment] = bin; bin < bins && bin_at(config, bin) < right; bin++) {
            const double share = (bin_at(config, bin) - left) / (right - left);
            slopes[bin] = (mel_slopes){(float)(rising * share), (float)(falling * (1 - share))};
        }
        left = right;
        falling = rising;
    }
    segments[bands + 1] = bin;
}

double ceria_mel_frequency(const ceria_speech_options *options, size_t band) {
    speech_config config;
    if (ceria__configure_speech(options, &config, NULL) != CERIA_OK || band >= config.front.bands)
        return NAN;
    const double corner = corner_at(&config, band + 1);
    return config.is_kaldi ? hertz_of(config.scale, corner) : corner;
}

size_t ceria_mel_empty_bands(const ceria_speech_options *options) {
    speech_config config;
    if (ceria__configure_speech(options, &config, NULL) != CERIA_OK)
        return 0;
    const size_t bins = bins_of(&config.front) - config.is_kaldi;
    size_t empty = 0;
    for (size_t band = 0, bin = 0; band < config.front.bands; band++) {
        for (const double left = corner_at(&config, band); bin < bins && bin_at(&config, bin) <= left;)
            bin++;
        empty += bin == bins || bin_at(&config, bin) >= corner_at(&config, band + 2);
    }
    return empty;
}

ceria_status ceria_mel_filters(const ceria_speech_options *options, float *weights, size_t count,
                               ceria_error *error) {
    speech_config config;
    if (ceria__configure_speech(options, &config, error) != CERIA_OK)
        return CERIA_INVALID;
    const size_t bands = config.front.bands, bins = bins_of(&config.front);
    if (!bands)
        return ceria_set_error(error, CERIA_INVALID, "the plain transform has no mel filters");
    if (!weights || count < bands * bins)
        return ceria_set_error(error, CERIA_INVALID, "%zu filters of %zu bins do not fit %zu floats", bands,
                               bins, weights ? count : 0);
    uint32_t segments[CERIA_MAX_BANDS + 2];
    mel_slopes *const slopes = calloc(bins, sizeof *slopes);
    if (!slopes)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for filters of %zu bins", bins);
    fill_filters(&config, segments, slopes);
    memset(weights, 0, bands * bins * sizeof *weights);
    for (size_t band = 0; band < bands; band++)
        for (size_t bin = segments[band]; bin < segments[band + 2]; bin++)
            weights[band * bins + bin] = bin < segments[band + 1] ? slopes[bin].rising : slopes[bin].falling;
    free(slopes);
    return CERIA_OK;
}

/* ---- Cepstra ---- */

static double coefficient_gain(const speech_config *config, size_t coefficient) {
    const double lifter = config->options.lifter, place = (double)(coefficient + !config->is_kaldi);
    return sqrt((coefficient > 0 || config->back.rotates ? 2.0 : 1.0) / config->back.bands) *
           (lifter != 0 ? 1 + lifter / 2 * sin(M_PI * place / lifter) : 1);
}

static void fill_cosines(const speech_config *config, float *cosines) {
    const uint32_t bands = config->back.bands;
    for (uint32_t coefficient = 0; coefficient < config->back.cepstra; coefficient++) {
        const double gain = coefficient_gain(config, coefficient);
        for (uint32_t band = 0; 2 * band < bands; band++) {
            const double share = 2 * band + 1 == bands ? 0.5 : 1; /* the middle band is its own mirror */
            cosines[cosine_index(bands, coefficient, band)] =
                (float)(share * gain * cos(M_PI * coefficient * (band + 0.5) / bands));
        }
    }
}

static void *take(arena *memory, size_t count, size_t size, uint32_t *place) {
    *place = (uint32_t)memory->used;
    return arena_take(memory, count, size);
}

void ceria__speech_tabulate(speech_config *config, arena *memory) {
    speech_front *const front = &config->front;
    speech_back *const back = &config->back;
    float *const window = take(memory, front->length, sizeof *window, &front->window_at);
    uint32_t *const segments = take(memory, front->bands + 2, sizeof *segments, &front->segments_at);
    mel_slopes *const slopes = take(memory, bins_of(front), sizeof *slopes, &front->slopes_at);
    float *const cosines = take(memory, divide_up(back->cepstra, CEPSTRA_AT_ONCE) * divide_up(back->bands, 2),
                                CEPSTRA_AT_ONCE * sizeof *cosines, &back->cosines_at);
    if (!memory->base)
        return;
    fill_window(config, window);
    if (front->bands)
        fill_filters(config, segments, slopes);
    fill_cosines(config, cosines);
}
