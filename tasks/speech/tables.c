#include "speech_tables.h"

#include "common/sizes.h"

#include <stdlib.h>
#include <string.h>

static double window_value(ceria_window window, double angle) {
    switch (window) {
    case CERIA_HANN:
        return 0.5 - 0.5 * cos(angle);
    case CERIA_HAMMING:
        return 0.54 - 0.46 * cos(angle);
    case CERIA_POVEY:
        return pow(0.5 - 0.5 * cos(angle), 0.85);
    case CERIA_BLACKMAN:
        return 0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle);
    case CERIA_SINE:
        return sin(angle / 2);
    default:
        return 1;
    }
}

static void fill_window(const speech_recipe *recipe, float *window) {
    const size_t length = recipe->window_length;
    const double step = 2 * M_PI / (double)(length - recipe->is_kaldi), scale = recipe->is_kaldi ? 32768 : 1;
    for (size_t i = 0; i < length; i++)
        window[recipe->window_start + i] =
            length == 1 ? 1 : (float)(scale * window_value(recipe->options.window, step * (double)i));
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
static double corner_at(const speech_recipe *recipe, size_t index) {
    const double low = mel_of(recipe->scale, recipe->low), high = mel_of(recipe->scale, recipe->high);
    const double mel = low + (high - low) * (double)index / (recipe->front.bands + 1);
    return recipe->is_kaldi ? mel : hertz_of(recipe->scale, mel);
}

static double bin_at(const speech_recipe *recipe, size_t bin) {
    const double hertz = (double)bin * recipe->options.sr / recipe->front.size;
    return recipe->is_kaldi ? mel_of(recipe->scale, hertz) : hertz;
}

static double band_height(const speech_recipe *recipe, size_t band) {
    return !recipe->is_kaldi && recipe->options.norm == CERIA_NORM_SLANEY
               ? 2 / (corner_at(recipe, band + 2) - corner_at(recipe, band))
               : 1;
}

static void fill_filters(const speech_recipe *recipe, uint32_t *segments, mel_slopes *slopes) {
    const size_t bands = recipe->front.bands, bins = bins_of(&recipe->front) - recipe->is_kaldi;
    uint32_t bin = 0;
    double left = corner_at(recipe, 0), falling = 0;
    while (bin < bins && bin_at(recipe, bin) < left)
        bin++;
    for (size_t segment = 0; segment <= bands; segment++) {
        const double right = corner_at(recipe, segment + 1);
        const double rising = segment < bands ? band_height(recipe, segment) : 0;
        for (segments[segment] = bin; bin < bins && bin_at(recipe, bin) < right; bin++) {
            const double share = (bin_at(recipe, bin) - left) / (right - left);
            slopes[bin] = (mel_slopes){(float)(rising * share), (float)(falling * (1 - share))};
        }
        left = right;
        falling = rising;
    }
    segments[bands + 1] = bin;
}

double ceria_mel_frequency(const ceria_speech_options *options, size_t band) {
    speech_recipe recipe;
    if (ceria__speech_recipe(options, &recipe, NULL) != CERIA_OK || band >= recipe.front.bands)
        return NAN;
    const double corner = corner_at(&recipe, band + 1);
    return recipe.is_kaldi ? hertz_of(recipe.scale, corner) : corner;
}

ceria_status ceria_mel_filters(const ceria_speech_options *options, float *weights, size_t count,
                               ceria_error *error) {
    speech_recipe recipe;
    if (ceria__speech_recipe(options, &recipe, error) != CERIA_OK)
        return CERIA_INVALID;
    const size_t bands = recipe.front.bands, bins = bins_of(&recipe.front);
    if (!bands)
        return ceria_set_error(error, CERIA_INVALID, "the plain transform has no mel filters");
    if (!weights || count < bands * bins)
        return ceria_set_error(error, CERIA_INVALID, "%zu filters of %zu bins do not fit %zu floats", bands,
                               bins, weights ? count : 0);
    uint32_t segments[CERIA_MAX_BANDS + 2];
    mel_slopes *const slopes = calloc(bins, sizeof *slopes);
    if (!slopes)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for filters of %zu bins", bins);
    fill_filters(&recipe, segments, slopes);
    memset(weights, 0, bands * bins * sizeof *weights);
    for (size_t band = 0; band < bands; band++)
        for (size_t bin = segments[band]; bin < segments[band + 2]; bin++)
            weights[band * bins + bin] = bin < segments[band + 1] ? slopes[bin].rising : slopes[bin].falling;
    free(slopes);
    return CERIA_OK;
}

/* ---- Cepstra ---- */

static double coefficient_gain(const speech_recipe *recipe, size_t coefficient) {
    const double lifter = recipe->options.lifter, place = (double)(coefficient + !recipe->is_kaldi);
    return sqrt((coefficient > 0 || recipe->back.rotates ? 2.0 : 1.0) / recipe->back.bands) *
           (lifter != 0 ? 1 + lifter / 2 * sin(M_PI * place / lifter) : 1);
}

static void fill_cosines(const speech_recipe *recipe, float *cosines) {
    const uint32_t bands = recipe->back.bands;
    for (uint32_t coefficient = 0; coefficient < recipe->back.cepstra; coefficient++) {
        const double gain = coefficient_gain(recipe, coefficient);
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

void ceria__speech_tabulate(speech_recipe *recipe, arena *memory) {
    speech_front *const front = &recipe->front;
    speech_back *const back = &recipe->back;
    float *const window = take(memory, front->length, sizeof *window, &front->window_at);
    uint32_t *const segments = take(memory, front->bands + 2, sizeof *segments, &front->segments_at);
    mel_slopes *const slopes = take(memory, bins_of(front), sizeof *slopes, &front->slopes_at);
    float *const cosines = take(memory, divide_up(back->cepstra, CEPSTRA_AT_ONCE) * divide_up(back->bands, 2),
                                CEPSTRA_AT_ONCE * sizeof *cosines, &back->cosines_at);
    if (!memory->base)
        return;
    fill_window(recipe, window);
    if (front->bands)
        fill_filters(recipe, segments, slopes);
    fill_cosines(recipe, cosines);
}
