/* The definitions, as plain sums. */
#include "signal_trials.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

typedef long double complex number;

static size_t parts_of(const trial *of) {
    return of->format.is_complex ? 2 : 1;
}

static size_t bins_of(const trial *of) {
    return of->format.is_complex ? of->spectrum.fft_length : of->spectrum.fft_length / 2 + 1;
}

size_t reals_in_input(const trial *of) {
    return of->format.channels * (of->kind == ISTFT ? 2 * bins_of(of) : parts_of(of));
}

static reals make_reals(size_t count) {
    return (reals){calloc(count + 1, sizeof(long double)), count};
}

static number get(const long double *values, size_t parts, size_t index) {
    return parts == 2 ? values[2 * index] + I * values[2 * index + 1] : values[index];
}

static void put(reals to, size_t parts, size_t index, number value) {
    to.values[parts * index] = creall(value);
    if (parts == 2)
        to.values[2 * index + 1] = cimagl(value);
}

/* Zero outside the signal. */
static number sample_at(const trial *of, const long double *in, size_t index, size_t channel) {
    return index < of->count ? get(in, parts_of(of), index * of->format.channels + channel) : 0;
}

static reals define_filter(const trial *of, const long double *in) {
    size_t up = of->fir.up, down = of->fir.down;
    for (size_t divisor = up; of->kind == RESAMPLE && divisor > 1; divisor--) {
        if (up % divisor == 0 && down % divisor == 0) {
            up /= divisor;
            down /= divisor;
        }
    }
    const bool copies = of->kind == RESAMPLE && up == down, is_complex = of->fir.has_complex_taps;
    const size_t taps = copies ? 1 : of->fir.tap_count, channels = of->format.channels;
    const size_t raised = !of->count                                ? 0
                          : of->kind == RESAMPLE || of->fir.no_tail ? of->count * up
                                                                    : (of->count - 1) * up + taps;
    const size_t length = (raised + down - 1) / down, parts = is_complex ? 2 : parts_of(of);
    const reals out = make_reals(length * channels * parts);
    for (size_t i = 0; i < length * channels; i++) {
        const size_t place = i / channels * down + (of->kind == RESAMPLE ? (taps - 1) / 2 : 0);
        number sum = 0;
        for (size_t k = place % up; k < taps && k <= place; k += up) {
            const number tap = copies       ? 1
                               : is_complex ? of->values[2 * k] + I * of->values[2 * k + 1]
                                            : of->values[k];
            sum += tap * sample_at(of, in, (place - k) / up, i % channels);
        }
        put(out, parts, i, of->kind == RESAMPLE ? sum * up : sum);
    }
    return out;
}

static long double keep(long double value) {
    return value;
}

static long double as_float(long double value) {
    return (float)value;
}

static long double as_double(long double value) {
    return (double)value;
}

static reals run_biquads(const trial *of, const long double *in, long double (*rounded)(long double)) {
    const size_t width = reals_in_input(of);
    const reals out = make_reals(of->count * width);
    for (size_t section = 0; section < of->biquads.section_count; section++, in = out.values) {
        const double *const c = of->values + 6 * section;
        for (size_t column = 0; column < width; column++) {
            long double z1 = 0, z2 = 0;
            for (size_t i = column; i < out.count; i += width) {
                const long double x = in[i], y = out.values[i] = rounded(rounded(c[0] * x) + z1);
                z1 = rounded(rounded(rounded(c[1] * x) - rounded(c[4] * y)) + z2);
                z2 = rounded(rounded(c[2] * x) - rounded(c[5] * y));
            }
        }
    }
    return out;
}

reals define_rounded_biquads(const trial *of, const long double *in) {
    return run_biquads(of, in, of->format.precision == CERIA_DOUBLE ? as_double : as_float);
}

/* ---- Spectra ---- */

static long double divisor_of(const trial *of) {
    long double sum = 0, squares = 0;
    for (size_t i = 0; i < of->spectrum.length; i++) {
        sum += of->values[i];
        squares += (long double)of->values[i] * of->values[i];
    }
    return of->spectrum.scaling == CERIA_SPECTRUM_AMPLITUDE ? sum
           : of->spectrum.scaling == CERIA_SPECTRUM_DENSITY ? sqrtl(squares * of->spectrum.rate)
                                                            : 1;
}

static number *make_roots(size_t count) {
    number *const roots = malloc(count * sizeof *roots);
    for (size_t i = 0; i < count; i++)
        roots[i] = cexpl(-2 * I * M_PIl * (long double)i / (long double)count);
    return roots;
}

static reals define_stft(const trial *of, const long double *in) {
    const ceria_spectrum_options *const options = &of->spectrum;
    const size_t length = options->length, hop = options->hop, channels = of->format.channels,
                 bins = bins_of(of);
    const size_t edge = of->kind == WELCH || options->no_boundary ? 0 : length / 2;
    size_t extended = of->count + 2 * edge;
    while (of->kind == STFT && !options->no_padding && (extended + hop * length - length) % hop)
        extended++;
    const size_t frames = of->count && extended >= length ? (extended - length) / hop + 1 : 0;
    const reals out = make_reals(frames * channels * bins * 2);
    const long double divisor = divisor_of(of);
    number *const roots = make_roots(options->fft_length), line[MOST_VALUES];
    for (size_t number_of_line = 0; number_of_line < frames * channels; number_of_line++) {
        number mean = 0;
        for (size_t i = 0; i < length; i++)
            mean += line[i] =
                sample_at(of, in, number_of_line / channels * hop + i - edge, number_of_line % channels);
        for (size_t i = 0; i < length; i++)
            line[i] =
                (line[i] - (options->detrend == CERIA_DETREND_MEAN ? mean / length : 0)) * of->values[i];
        for (size_t bin = 0; bin < bins; bin++) {
            number sum = 0;
            for (size_t i = 0; i < length; i++)
                sum += line[i] * roots[i * bin % options->fft_length];
            put(out, 2, number_of_line * bins + bin, sum / divisor);
        }
    }
    free(roots);
    return out;
}

static bool has_mirror(const trial *of, size_t bin) {
    return !of->format.is_complex && bin > 0 && 2 * bin != of->spectrum.fft_length;
}

static reals define_welch(const trial *of, const long double *in) {
    const reals all = define_stft(of, in);
    const size_t count = of->format.channels * bins_of(of), frames = all.count / 2 / count;
    const reals out = make_reals(frames ? count : 0);
    for (size_t i = 0; i < all.count; i++)
        out.values[i / 2 % count] +=
            all.values[i] * all.values[i] * (has_mirror(of, i / 2 % bins_of(of)) ? 2 : 1) / frames;
    free(all.values);
    return out;
}

static reals define_istft(const trial *of, const long double *in) {
    const ceria_spectrum_options *const options = &of->spectrum;
    const size_t length = options->length, hop = options->hop, channels = of->format.channels,
                 bins = bins_of(of);
    const size_t edge = options->no_boundary ? 0 : length / 2;
    const size_t samples = of->count ? (of->count - 1) * hop + length - 2 * edge : 0;
    const reals out = make_reals(samples * channels * parts_of(of));
    const long double scale = divisor_of(of) / options->fft_length;
    number *const roots = make_roots(options->fft_length);
    for (size_t index = 0; index < samples * channels; index++) {
        const size_t time = index / channels + edge;
        number sum = 0;
        long double weight = 0;
        for (size_t i = time % hop; i < length && i <= time; i += hop) {
            const size_t frame = (time - i) / hop, first = (frame * channels + index % channels) * bins;
            for (size_t bin = 0; frame < of->count && bin < bins; bin++)
                sum += get(in, 2, first + bin) * conjl(roots[i * bin % options->fft_length]) *
                       (has_mirror(of, bin) ? 2 : 1) * of->values[i];
            weight += frame < of->count ? (long double)of->values[i] * of->values[i] : 0;
        }
        put(out, parts_of(of), index, sum * scale / weight);
    }
    free(roots);
    return out;
}

reals define_output(const trial *of, const long double *in) {
    switch (of->kind) {
    case BIQUADS:
        return run_biquads(of, in, keep);
    case STFT:
        return define_stft(of, in);
    case ISTFT:
        return define_istft(of, in);
    case WELCH:
        return define_welch(of, in);
    default:
        return define_filter(of, in);
    }
}
