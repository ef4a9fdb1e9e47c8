#include "oracle.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static exact_rows new_rows(size_t frames, size_t width) {
    return (exact_rows){frames, width, calloc(frames * width + 1, sizeof(double))};
}

static double window_at(ceria_window window, double a) {
    const double hann = 0.5 - 0.5 * cos(a);
    const double values[] = {
        hann, 0.54 - 0.46 * cos(a), pow(hann, 0.85), 0.42 - 0.5 * cos(a) + 0.08 * cos(2 * a), sin(a / 2), 1};
    return values[window];
}

static double complex bin_of(const double *frame, size_t length, size_t k, size_t size) {
    const double complex turn = cexp(-2 * M_PI * I * (double)k / (double)size);
    double re = 0, im = 0;
    for (size_t i = length; i-- > 0;) {
        const double next = re * creal(turn) - im * cimag(turn) + frame[i];
        im = re * cimag(turn) + im * creal(turn);
        re = next;
    }
    return re + I * im;
}

static double triangle(double at, double left, double peak, double right) {
    return fmax(0, fmin((at - left) / (peak - left), (right - at) / (right - peak)));
}

static double cosine_term(const double *values, size_t count, size_t q) {
    double sum = 0;
    for (size_t m = 0; m < count; m++)
        sum += values[m] * cos(M_PI * (double)q * ((double)m + 0.5) / (double)count);
    return sum * sqrt((q ? 2.0 : 1.0) / (double)count);
}

static double largest(exact_rows rows) {
    double most = -INFINITY;
    for (size_t i = 0; i < rows.frames * rows.width; i++)
        most = fmax(most, rows.values[i]);
    return most;
}

static void raise_to(exact_rows rows, double floor) {
    for (size_t i = 0; i < rows.frames * rows.width; i++)
        rows.values[i] = fmax(rows.values[i], floor);
}

/* ---- librosa and Whisper ---- */

static exact_rows spectrogram(const ceria_speech_options *o, const int16_t *samples, size_t count) {
    const long n = (long)(count + o->padding), margin = o->center ? (long)o->n_fft / 2 : 0;
    const size_t length = o->win_length ? o->win_length : o->n_fft, inset = (o->n_fft - length) / 2,
                 bins = o->n_fft / 2 + 1;
    const exact_rows rows =
        new_rows(1 + ((size_t)(n + 2 * margin) - o->n_fft) / o->hop_length, o->power ? bins : 2 * bins);
    double *const frame = calloc(o->n_fft, sizeof *frame), *out = rows.values;
    for (size_t t = 0; t < rows.frames; t++) {
        for (size_t i = 0; i < length; i++) {
            long at = (long)(t * o->hop_length + inset + i) - margin;
            while (o->pad_mode == CERIA_PAD_REFLECT && (at < 0 || at >= n))
                at = n == 1 ? 0 : at < 0 ? -at : 2 * (n - 1) - at;
            frame[inset + i] = (at >= 0 && at < (long)count ? samples[at] / 32768.0 : 0) *
                               window_at(o->window, 2 * M_PI * (double)i / (double)length);
        }
        for (size_t k = 0; k < bins; k++) {
            const double complex bin = bin_of(frame, o->n_fft, k, o->n_fft);
            *out++ = o->power ? pow(cabs(bin), o->power) : creal(bin);
            if (!o->power)
                *out++ = cimag(bin);
        }
    }
    free(frame);
    return rows;
}

static double librosa_mel(bool htk, double f) {
    return htk ? 2595 * log10(1 + f / 700) : f < 1000 ? 3 * f / 200 : 15 + 27 * log(f / 1000) / log(6.4);
}

/* By bisection, so as to need no inverse. */
static double librosa_corner(const ceria_speech_options *o, size_t index) {
    double low = o->fmin, high = o->fmax > 0 ? o->fmax : o->sr / 2;
    const double share = (double)index / (double)(o->n_mels + 1);
    const double mel = (1 - share) * librosa_mel(o->htk, low) + share * librosa_mel(o->htk, high);
    for (int i = 0; i < 50; i++)
        *(librosa_mel(o->htk, (low + high) / 2) < mel ? &low : &high) = (low + high) / 2;
    return low;
}

static exact_rows mel_spectrogram(const ceria_speech_options *o, const int16_t *samples, size_t count) {
    const exact_rows bins = spectrogram(o, samples, count), rows = new_rows(bins.frames, o->n_mels);
    for (size_t m = 0; m < o->n_mels; m++) {
        const double left = librosa_corner(o, m), peak = librosa_corner(o, m + 1),
                     right = librosa_corner(o, m + 2);
        for (size_t k = 0; k < bins.width; k++) {
            const double weight = triangle((double)k * o->sr / (double)o->n_fft, left, peak, right) *
                                  (o->norm == CERIA_NORM_SLANEY ? 2 / (right - left) : 1);
            for (size_t t = 0; weight > 0 && t < rows.frames; t++)
                rows.values[t * rows.width + m] += weight * bins.values[t * bins.width + k];
        }
    }
    free(bins.values);
    return rows;
}

static exact_rows librosa_features(const ceria_speech_options *o, const int16_t *samples, size_t count) {
    const exact_rows mels = mel_spectrogram(o, samples, count);
    if (o->feature == CERIA_LIBROSA_MELSPECTROGRAM && !o->db)
        return mels;
    const double amin = o->decibels.amin, ref = isinf(o->decibels.ref) ? largest(mels) : o->decibels.ref;
    for (size_t i = 0; i < mels.frames * mels.width; i++)
        mels.values[i] = 10 * log10(fmax(mels.values[i], amin) / fmax(ref, amin));
    raise_to(mels, largest(mels) - o->decibels.top_db);
    if (o->feature == CERIA_LIBROSA_MELSPECTROGRAM)
        return mels;
    const exact_rows rows = new_rows(mels.frames, o->n_mfcc);
    for (size_t i = 0; i < rows.frames * rows.width; i++) {
        const size_t q = i % rows.width;
        rows.values[i] = cosine_term(mels.values + i / rows.width * mels.width, mels.width, q) *
                         (o->lifter > 0 ? 1 + o->lifter / 2 * sin(M_PI * (double)(q + 1) / o->lifter) : 1);
    }
    free(mels.values);
    return rows;
}

static exact_rows whisper_features(const ceria_speech_options *o, const int16_t *samples, size_t count) {
    exact_rows rows = mel_spectrogram(o, samples, count);
    rows.frames--;
    for (size_t i = 0; i < rows.frames * rows.width; i++)
        rows.values[i] = log10(fmax(rows.values[i], 1e-10));
    raise_to(rows, largest(rows) - 8);
    for (size_t i = 0; i < rows.frames * rows.width; i++)
        rows.values[i] = (rows.values[i] + 4) / 4;
    return rows;
}

/* ---- Kaldi ---- */

static double log_energy(const ceria_speech_options *o, const double *frame, size_t length) {
    double sum = 0;
    for (size_t i = 0; i < length; i++)
        sum += frame[i] * frame[i];
    return log(fmax(fmax(sum, FLT_EPSILON), o->energy_floor));
}

/* Returns the energy. */
static double shape_frame(const ceria_speech_options *o, double *frame, size_t length) {
    double mean = 0;
    for (size_t i = 0; i < length; i++)
        mean += frame[i];
    for (size_t i = 0; o->remove_dc_offset && i < length; i++)
        frame[i] -= mean / (double)length;
    const double raw = log_energy(o, frame, length);
    for (size_t i = length; i-- > 0;)
        frame[i] = (frame[i] - o->preemphasis_coefficient * frame[i ? i - 1 : 0]) *
                   window_at(o->window_type, 2 * M_PI * (double)i / (double)(length - 1));
    return o->raw_energy ? raw : log_energy(o, frame, length);
}

static double kaldi_mel(double f) {
    return 1127 * log(1 + f / 700);
}

static void kaldi_bands(const ceria_speech_options *o, const double *frame, size_t length, double *bands) {
    const bool is_mfcc = o->feature == CERIA_KALDI_MFCC;
    const size_t size = o->round_to_power_of_two ? (size_t)exp2(ceil(log2((double)length))) : length;
    const double low = kaldi_mel(o->low_freq);
    const double step =
        (kaldi_mel(o->high_freq + (o->high_freq > 0 ? 0 : o->sr / 2)) - low) / (double)(o->n_mels + 1);
    memset(bands, 0, o->n_mels * sizeof *bands);
    for (size_t k = 0; k < size / 2; k++) {
        const double level = pow(cabs(bin_of(frame, length, k, size)), is_mfcc || o->use_power ? 2 : 1);
        const double place = (kaldi_mel((double)k * o->sr / (double)size) - low) / step;
        for (size_t m = 0; m < o->n_mels; m++)
            bands[m] += level * triangle(place - (double)m, 0, 1, 2);
    }
    for (size_t m = 0; m < o->n_mels && (is_mfcc || o->use_log_fbank); m++)
        bands[m] = log(fmax(bands[m], FLT_EPSILON));
}

static void kaldi_row(const ceria_speech_options *o, const double *bands, double energy, double *row,
                      size_t width) {
    const bool is_mfcc = o->feature == CERIA_KALDI_MFCC;
    for (size_t q = 0; is_mfcc && q < width; q++)
        row[q] = cosine_term(bands, o->n_mels, q) *
                 (o->lifter ? 1 + o->lifter / 2 * sin(M_PI * (double)q / o->lifter) : 1);
    if (!is_mfcc)
        memcpy(row + o->use_energy, bands, o->n_mels * sizeof *row);
    if (o->use_energy)
        row[0] = energy;
    if (o->htk_compat && (is_mfcc || o->use_energy)) {
        const double first = row[0] * (o->use_energy ? 1 : sqrt(2));
        memmove(row, row + 1, (width - 1) * sizeof *row);
        row[width - 1] = first;
    }
}

static exact_rows kaldi_features(const ceria_speech_options *o, const int16_t *samples, size_t count) {
    const long n = (long)count, length = (long)(o->sr * 0.001 * o->frame_length),
               hop = (long)(o->sr * 0.001 * o->frame_shift);
    const exact_rows rows =
        new_rows((size_t)(!o->snip_edges ? (n + hop / 2) / hop
                          : n < length   ? 0
                                         : 1 + (n - length) / hop),
                 o->feature == CERIA_KALDI_MFCC ? o->num_ceps : o->n_mels + o->use_energy);
    double *const frame = calloc((size_t)length + o->n_mels, sizeof *frame), *const bands = frame + length;
    for (size_t t = 0; t < rows.frames; t++) {
        for (long i = 0; i < length; i++) {
            long at = (long)t * hop + i + (o->snip_edges ? 0 : hop / 2 - length / 2);
            while (at < 0 || at >= n)
                at = at < 0 ? -at - 1 : 2 * n - 1 - at;
            frame[i] = samples[at];
        }
        const double energy = shape_frame(o, frame, (size_t)length);
        kaldi_bands(o, frame, (size_t)length, bands);
        kaldi_row(o, bands, energy, rows.values + t * rows.width, rows.width);
    }
    free(frame);
    return rows;
}

exact_rows exact_features(const ceria_speech_options *options, const int16_t *samples, size_t count) {
    static exact_rows (*const conventions[])(const ceria_speech_options *, const int16_t *, size_t) = {
        spectrogram, librosa_features, librosa_features, kaldi_features, kaldi_features, whisper_features};
    return conventions[options->feature](options, samples, count);
}
