#include "recipe.h"

#include "deltas.h"

#include <float.h>

#define REFUSE(...) return ceria_set_error(error, CERIA_INVALID, __VA_ARGS__)

static const double MOST_RATE = 1e12;
static const size_t MOST_PADDING = (size_t)1 << 40;

static ceria_status check_count(const char *name, size_t count, size_t least, size_t most,
                                ceria_error *error) {
    if (count < least || count > most)
        REFUSE("%s must be from %zu to %zu, not %zu", name, least, most, count);
    return CERIA_OK;
}

static ceria_status check_number(const char *name, double number, double least, double most,
                                 ceria_error *error) {
    if (!(number >= least && number <= most))
        REFUSE("%s must be from %g to %g, not %g", name, least, most, number);
    return CERIA_OK;
}

ceria_status ceria__decibel_steps(const ceria_decibel_options *options, speech_log *log, speech_back *back,
                                  ceria_error *error) {
    if (check_number("amin", options->amin, FLT_MIN, FLT_MAX, error) ||
        check_number("top_db", options->top_db, 0, INFINITY, error) ||
        check_number("ref", options->ref, 0, INFINITY, error))
        return CERIA_INVALID;
    back->subtracts_peak = isinf(options->ref);
    back->range = options->top_db > FLT_MAX ? INFINITY : (float)options->top_db;
    back->has_floor = back->subtracts_peak || isfinite(back->range);
    *log = (speech_log){(float)options->amin, (float)(10 * log10(2)),
                        back->subtracts_peak ? 0 : (float)(-10 * log10(fmax(options->ref, options->amin)))};
    return CERIA_OK;
}

/* ---- librosa and Whisper ---- */

static ceria_status frame_as_librosa(speech_recipe *recipe, ceria_error *error) {
    const ceria_speech_options *const options = &recipe->options;
    const size_t size = options->n_fft, window = options->win_length ? options->win_length : size;
    if (check_count("n_fft", size, 2, CERIA_MAX_FRAME_LENGTH, error) ||
        check_count("win_length", window, 1, size, error) ||
        check_count("hop_length", options->hop_length, 1, CERIA_MAX_FRAME_LENGTH, error) ||
        check_count("pad_mode", options->pad_mode, 0, CERIA_PAD_REFLECT, error) ||
        check_number("power", options->power, options->feature == CERIA_STFT ? 0 : FLT_MIN, 100, error))
        return CERIA_INVALID;

    /* Magnitudes are the same wherever the window lies in the frame, so there it may as well come first. */
    const size_t margin = options->center ? size / 2 : 0, inset = (size - window) / 2;
    const bool keeps_phase = (float)options->power == 0;
    recipe->window_length = window;
    recipe->window_start = keeps_phase ? inset : 0;
    recipe->start = (int64_t)(keeps_phase ? 0 : inset) - (int64_t)margin;
    recipe->spare = size - 2 * margin;
    recipe->front.length = (uint32_t)(recipe->window_start + window);
    recipe->front.size = (uint32_t)size;
    recipe->front.hop = (uint32_t)options->hop_length;
    recipe->front.power = (float)options->power;
    recipe->front.edge = margin && options->pad_mode == CERIA_PAD_REFLECT ? EDGE_REFLECTION : EDGE_ZEROS;
    recipe->least_samples = recipe->front.edge == EDGE_REFLECTION ? 1 : recipe->spare;
    return CERIA_OK;
}

static ceria_status follow_librosa(speech_recipe *recipe, ceria_error *error) {
    const ceria_speech_options *const options = &recipe->options;
    if (check_number("sr", options->sr, 1, MOST_RATE, error) || frame_as_librosa(recipe, error))
        return CERIA_INVALID;
    if (options->feature == CERIA_STFT)
        return CERIA_OK;
    if (check_count("n_mels", options->n_mels, 1, CERIA_MAX_BANDS, error) ||
        check_count("norm", options->norm, 0, CERIA_NORM_SLANEY, error))
        return CERIA_INVALID;
    if (!(recipe->low >= 0 && recipe->low + 1e-6 < recipe->high && recipe->high <= MOST_RATE))
        REFUSE("the bands need 0 <= fmin < fmax, but those are %g and %g Hz", recipe->low, recipe->high);
    recipe->scale = options->htk ? MEL_HTK : MEL_SLANEY;
    recipe->front.bands = (uint32_t)options->n_mels;
    if (options->feature == CERIA_LIBROSA_MFCC) {
        if (check_count("n_mfcc", options->n_mfcc, 1, CERIA_MAX_BANDS, error) ||
            check_number("lifter", options->lifter, 0, FLT_MAX, error))
            return CERIA_INVALID;
        recipe->back.cepstra =
            (uint32_t)(options->n_mfcc < options->n_mels ? options->n_mfcc : options->n_mels);
    }
    return options->db || recipe->back.cepstra
               ? ceria__decibel_steps(&options->decibels, &recipe->front.band_log, &recipe->back, error)
               : CERIA_OK;
}

static ceria_status follow_whisper(speech_recipe *recipe, ceria_error *error) {
    const size_t padding = recipe->options.padding;
    if (check_count("padding", padding, 0, MOST_PADDING, error) || follow_librosa(recipe, error))
        return CERIA_INVALID;
    const size_t least = recipe->front.size / 2 + 1;
    recipe->least_samples = padding < least ? least - padding : 0;
    recipe->spare += recipe->front.hop; /* the last frame is dropped */
    recipe->front.padding = padding;
    recipe->front.band_log = (speech_log){1e-10F, (float)(log10(2) / 4), 1};
    recipe->back.has_floor = true;
    recipe->back.range = 2;
    return CERIA_OK;
}

/* Whisper fixes all but a few options. */
static ceria_speech_options whisper_options(const ceria_speech_options *given) {
    ceria_speech_options options = ceria_speech_preset(CERIA_WHISPER_LOGMEL);
    options.sample = given->sample;
    options.device = given->device;
    options.n_mels = given->n_mels;
    options.padding = given->padding;
    options.norm_means = given->norm_means;
    options.norm_vars = given->norm_vars;
    options.deltas = given->deltas;
    return options;
}

/* ---- Kaldi ---- */

static ceria_status count_samples(const char *name, double milliseconds, double rate, double least,
                                  uint32_t *samples, ceria_error *error) {
    const double count = floor(rate * 0.001 * milliseconds);
    if (!(count >= least && count <= CERIA_MAX_FRAME_LENGTH))
        REFUSE("a %s of %g ms at %g Hz is %g samples, but must be from %g to %d", name, milliseconds, rate,
               count, least, CERIA_MAX_FRAME_LENGTH);
    *samples = (uint32_t)count;
    return CERIA_OK;
}

static ceria_status frame_as_kaldi(speech_recipe *recipe, ceria_error *error) {
    const ceria_speech_options *const options = &recipe->options;
    speech_front *const front = &recipe->front;
    if (check_number("sample_frequency", options->sr, 1, MOST_RATE, error) ||
        count_samples("frame_length", options->frame_length, options->sr, 2, &front->length, error) ||
        count_samples("frame_shift", options->frame_shift, options->sr, 1, &front->hop, error) ||
        check_number("preemphasis_coefficient", options->preemphasis_coefficient, 0, 1, error))
        return CERIA_INVALID;
    if (options->dither != 0)
        REFUSE("dither must be 0: features never have noise added");
    front->size = options->round_to_power_of_two ? 2 : front->length;
    while (front->size < front->length)
        front->size *= 2;
    recipe->window_length = front->length;
    recipe->start = options->snip_edges ? 0 : (int64_t)(front->hop / 2) - (int64_t)(front->length / 2);
    recipe->spare = options->snip_edges ? front->length : front->hop - front->hop / 2;
    front->edge = EDGE_MIRROR;
    front->removes_mean = options->remove_dc_offset;
    front->preemphasis = (float)options->preemphasis_coefficient;
    return CERIA_OK;
}

static ceria_status follow_kaldi(speech_recipe *recipe, ceria_error *error) {
    const ceria_speech_options *const options = &recipe->options;
    const bool is_mfcc = options->feature == CERIA_KALDI_MFCC;
    if (frame_as_kaldi(recipe, error) ||
        check_count("num_mel_bins", options->num_mel_bins, 3, CERIA_MAX_BANDS, error) ||
        check_number("energy_floor", options->energy_floor, -FLT_MAX, FLT_MAX, error) ||
        (is_mfcc && (check_count("num_ceps", options->num_ceps, 1, options->num_mel_bins, error) ||
                     check_number("cepstral_lifter", options->lifter, -FLT_MAX, FLT_MAX, error))))
        return CERIA_INVALID;
    if (!(recipe->low >= 0 && recipe->low + 1e-6 < recipe->high && recipe->high <= options->sr / 2))
        REFUSE("the bands need 0 <= low_freq < high_freq <= half the rate, but those are %g, %g and %g Hz",
               recipe->low, recipe->high, options->sr / 2);
    recipe->scale = MEL_KALDI;

    /* Samples count as 16-bit ones from the window on, so a raw energy lacks that factor. */
    speech_front *const front = &recipe->front;
    const double lacking = options->raw_energy ? 32768.0 * 32768 : 1;
    front->bands = (uint32_t)options->num_mel_bins;
    front->power = is_mfcc || options->use_power ? 2 : 1;
    front->energy = !options->use_energy ? ENERGY_NONE : options->raw_energy ? ENERGY_RAW : ENERGY_WINDOWED;
    front->energy_log =
        (speech_log){(float)(fmax(FLT_EPSILON, options->energy_floor) / lacking), M_LN2, (float)log(lacking)};
    if (is_mfcc || options->use_log_fbank)
        front->band_log = (speech_log){FLT_EPSILON, M_LN2, 0};
    recipe->back.has_energy = options->use_energy;
    recipe->back.cepstra = is_mfcc ? (uint32_t)options->num_ceps : 0;
    recipe->back.rotates = options->htk_compat && (is_mfcc || options->use_energy);
    return CERIA_OK;
}

/* ---- All ---- */

ceria_status ceria__speech_recipe(const ceria_speech_options *options, speech_recipe *recipe,
                                  ceria_error *error) {
    if (!options)
        REFUSE("features need options, from ceria_speech_preset");
    const bool is_whisper = options->feature == CERIA_WHISPER_LOGMEL;
    *recipe = (speech_recipe){.options = is_whisper ? whisper_options(options) : *options,
                              .is_kaldi = options->feature == CERIA_KALDI_FBANK ||
                                          options->feature == CERIA_KALDI_MFCC};
    options = &recipe->options;
    recipe->low = options->fmin;
    recipe->high = options->fmax > 0 ? options->fmax : options->sr / 2 + options->fmax;
    recipe->front.is_short = options->sample == CERIA_SOUND_S16;
    if (check_count("feature", options->feature, 0, CERIA_WHISPER_LOGMEL, error) ||
        check_count("sample", options->sample, 0, CERIA_SOUND_S16, error) ||
        check_count("window", options->window, 0, CERIA_RECTANGULAR, error) ||
        (options->deltas.order && ceria__check_deltas(&options->deltas, error)) ||
        (recipe->is_kaldi ? follow_kaldi
         : is_whisper     ? follow_whisper
                          : follow_librosa)(recipe, error))
        return CERIA_INVALID;
    recipe->back.bands = recipe->front.bands;
    recipe->front.notes_extremes = recipe->back.has_floor;
    return CERIA_OK;
}

ceria_status ceria_speech_check(const ceria_speech_options *options, ceria_error *error) {
    speech_recipe recipe;
    return ceria__speech_recipe(options, &recipe, error);
}

size_t ceria__recipe_frames(const speech_recipe *recipe, size_t samples) {
    const size_t whole = samples + recipe->front.padding;
    return whole < recipe->spare ? 0 : (whole - recipe->spare) / recipe->front.hop + 1;
}

ceria_status ceria__check_clip(const speech_recipe *recipe, size_t samples, ceria_error *error) {
    if (samples < recipe->least_samples)
        REFUSE("a clip of %zu samples is too short: %s needs %zu", samples,
               ceria_feature_name(recipe->options.feature), recipe->least_samples);
    return ceria__check_delta_frames(&recipe->options.deltas, ceria__recipe_frames(recipe, samples), error);
}
