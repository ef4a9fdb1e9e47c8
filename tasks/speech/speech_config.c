#include "speech_config.h"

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

static ceria_status frame_as_librosa(speech_config *config, ceria_error *error) {
    const ceria_speech_options *const options = &config->options;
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
    config->window_length = window;
    config->window_start = keeps_phase ? inset : 0;
    config->start = (int64_t)(keeps_phase ? 0 : inset) - (int64_t)margin;
    config->spare = size - 2 * margin;
    config->front.length = (uint32_t)(config->window_start + window);
    config->front.size = (uint32_t)size;
    config->front.hop = (uint32_t)options->hop_length;
    config->front.power = (float)options->power;
    config->front.edge = margin && options->pad_mode == CERIA_PAD_REFLECT ? EDGE_REFLECTION : EDGE_ZEROS;
    config->least_samples = config->front.edge == EDGE_REFLECTION ? 1 : config->spare;
    return CERIA_OK;
}

static ceria_status follow_librosa(speech_config *config, ceria_error *error) {
    const ceria_speech_options *const options = &config->options;
    if (check_number("sr", options->sr, 1, MOST_RATE, error) || frame_as_librosa(config, error))
        return CERIA_INVALID;
    if (options->feature == CERIA_STFT)
        return CERIA_OK;
    if (check_count("n_mels", options->n_mels, 1, CERIA_MAX_BANDS, error) ||
        check_count("norm", options->norm, 0, CERIA_NORM_SLANEY, error))
        return CERIA_INVALID;
    if (!(config->low >= 0 && config->low + 1e-6 < config->high && config->high <= MOST_RATE))
        REFUSE("the bands need 0 <= fmin < fmax, but those are %g and %g Hz", config->low, config->high);
    config->scale = options->htk ? MEL_HTK : MEL_SLANEY;
    config->front.bands = (uint32_t)options->n_mels;
    if (options->feature == CERIA_LIBROSA_MFCC) {
        if (check_count("n_mfcc", options->n_mfcc, 1, CERIA_MAX_BANDS, error) ||
            check_number("lifter", options->lifter, 0, FLT_MAX, error))
            return CERIA_INVALID;
        config->back.cepstra =
            (uint32_t)(options->n_mfcc < options->n_mels ? options->n_mfcc : options->n_mels);
    }
    return options->db || config->back.cepstra
               ? ceria__decibel_steps(&options->decibels, &config->front.band_log, &config->back, error)
               : CERIA_OK;
}

static ceria_status follow_whisper(speech_config *config, ceria_error *error) {
    const size_t padding = config->options.padding;
    if (check_count("padding", padding, 0, MOST_PADDING, error) || follow_librosa(config, error))
        return CERIA_INVALID;
    const size_t least = config->front.size / 2 + 1;
    config->least_samples = padding < least ? least - padding : 0;
    config->spare += config->front.hop; /* the last frame is dropped */
    config->front.padding = padding;
    config->front.band_log = (speech_log){1e-10F, (float)(log10(2) / 4), 1};
    config->back.has_floor = true;
    config->back.range = 2;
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

static ceria_status frame_as_kaldi(speech_config *config, ceria_error *error) {
    const ceria_speech_options *const options = &config->options;
    speech_front *const front = &config->front;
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
    config->window_length = front->length;
    config->start = options->snip_edges ? 0 : (int64_t)(front->hop / 2) - (int64_t)(front->length / 2);
    config->spare = options->snip_edges ? front->length : front->hop - front->hop / 2;
    front->edge = EDGE_MIRROR;
    front->removes_mean = options->remove_dc_offset;
    front->preemphasis = (float)options->preemphasis_coefficient;
    return CERIA_OK;
}

static ceria_status follow_kaldi(speech_config *config, ceria_error *error) {
    const ceria_speech_options *const options = &config->options;
    const bool is_mfcc = options->feature == CERIA_KALDI_MFCC;
    if (frame_as_kaldi(config, error) ||
        check_count("num_mel_bins", options->num_mel_bins, 3, CERIA_MAX_BANDS, error) ||
        check_number("energy_floor", options->energy_floor, -FLT_MAX, FLT_MAX, error) ||
        (is_mfcc && (check_count("num_ceps", options->num_ceps, 1, options->num_mel_bins, error) ||
                     check_number("cepstral_lifter", options->lifter, -FLT_MAX, FLT_MAX, error))))
        return CERIA_INVALID;
    if (!(config->low >= 0 && config->low + 1e-6 < config->high && config->high <= options->sr / 2))
        REFUSE("the bands need 0 <= low_freq < high_freq <= half the rate, but those are %g, %g and %g Hz",
               config->low, config->high, options->sr / 2);
    config->scale = MEL_KALDI;

    /* Samples count as 16-bit ones from the window on, so a raw energy lacks that factor. */
    speech_front *const front = &config->front;
    const double lacking = options->raw_energy ? 32768.0 * 32768 : 1;
    front->bands = (uint32_t)options->num_mel_bins;
    front->power = is_mfcc || options->use_power ? 2 : 1;
    front->energy = !options->use_energy ? ENERGY_NONE : options->raw_energy ? ENERGY_RAW : ENERGY_WINDOWED;
    front->energy_log =
        (speech_log){(float)(fmax(FLT_EPSILON, options->energy_floor) / lacking), M_LN2, (float)log(lacking)};
    if (is_mfcc || options->use_log_fbank)
        front->band_log = (speech_log){FLT_EPSILON, M_LN2, 0};
    config->back.has_energy = options->use_energy;
    config->back.cepstra = is_mfcc ? (uint32_t)options->num_ceps : 0;
    config->back.rotates = options->htk_compat && (is_mfcc || options->use_energy);
    return CERIA_OK;
}

/* ---- All ---- */

ceria_status ceria__configure_speech(const ceria_speech_options *options, speech_config *config,
                                     ceria_error *error) {
    if (!options)
        REFUSE("features need options, from ceria_speech_preset");
    const bool is_whisper = options->feature == CERIA_WHISPER_LOGMEL;
    *config = (speech_config){.options = is_whisper ? whisper_options(options) : *options,
                              .is_kaldi = options->feature == CERIA_KALDI_FBANK ||
                                          options->feature == CERIA_KALDI_MFCC};
    options = &config->options;
    config->low = options->fmin;
    config->high = options->fmax > 0 ? options->fmax : options->sr / 2 + options->fmax;
    config->front.is_short = options->sample == CERIA_SOUND_S16;
    if (check_count("feature", options->feature, 0, CERIA_WHISPER_LOGMEL, error) ||
        check_count("sample", options->sample, 0, CERIA_SOUND_S16, error) ||
        check_count("window", options->window, 0, CERIA_RECTANGULAR, error) ||
        (options->deltas.order && ceria__check_deltas(&options->deltas, error)) ||
        (config->is_kaldi ? follow_kaldi
         : is_whisper     ? follow_whisper
                          : follow_librosa)(config, error))
        return CERIA_INVALID;
    config->back.bands = config->front.bands;
    config->front.notes_extremes = config->back.has_floor;
    return CERIA_OK;
}

ceria_status ceria_speech_check(const ceria_speech_options *options, ceria_error *error) {
    speech_config config;
    return ceria__configure_speech(options, &config, error);
}

size_t ceria__count_frames(const speech_config *config, size_t samples) {
    const size_t whole = samples + config->front.padding;
    return whole < config->spare ? 0 : (whole - config->spare) / config->front.hop + 1;
}

ceria_status ceria__check_clip(const speech_config *config, size_t samples, ceria_error *error) {
    if (samples < config->least_samples)
        REFUSE("a clip of %zu samples is too short: %s needs %zu", samples,
               ceria_feature_name(config->options.feature), config->least_samples);
    return ceria__check_delta_frames(&config->options.deltas, ceria__count_frames(config, samples), error);
}
