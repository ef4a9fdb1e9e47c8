#include "speech/plot.h"

#include "files/bytes.h"
#include "speech/canvas.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEFT = 120,
    TOP = 48,
    WIDTH = 960,
    HEIGHT = MOST_ROWS,
    BAR_LEFT = LEFT + WIDTH + 24,
    BAR_WIDTH = 20,
    RIGHT = 200,
    BOTTOM = 72,
    TICK = 6,
    GAP = 12,         /* from an edge to its numbers */
    LABEL_INSET = 20, /* from the picture's edge to the middle of an axis's name */
    DECIBELS_SHOWN = 80
};
static const rgb INK = {0, 0, 0}, PAPER = {255, 255, 255};

typedef struct plot {
    const overview *view;
    const ceria_speech_options *options;
    const picture *canvas;
    double *values; /* [x][row] */
    double least, most;
} plot;

static bool is_cepstral(const ceria_speech_options *options) {
    return options->feature == CERIA_LIBROSA_MFCC || options->feature == CERIA_KALDI_MFCC;
}

static bool is_standardized(const ceria_speech_options *options) {
    return options->norm_means || options->norm_vars;
}

/* What times the logarithm gives decibels, for a feature that has no logarithm of its own; otherwise 0. */
static double decibel_factor(const ceria_speech_options *options) {
    const bool is_spectrogram =
        options->feature == CERIA_STFT || (options->feature == CERIA_LIBROSA_MELSPECTROGRAM && !options->db);
    if (is_spectrogram && options->power == 0)
        return 10;
    if (is_standardized(options))
        return 0;
    if (options->feature == CERIA_KALDI_FBANK && !options->use_log_fbank)
        return options->use_power ? 10 : 20;
    return is_spectrogram ? 20 / options->power : 0;
}

/* ---- Colours ---- */

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The scale leaves out a few values at each end, and a row of energies or first coefficients that would take
 * up all of it. */
static void choose_scale(plot *p) {
    enum { SAMPLES = 1 << 14, STRIDE = 7919 };
    double some[SAMPLES];
    const size_t rows = p->view->rows,
                 lowest = is_cepstral(p->options) && rows > 2 && !p->options->htk_compat;
    const size_t used = rows - (is_cepstral(p->options) && rows > 2);
    size_t count = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const size_t cell = i * STRIDE % (WIDTH * used);
        some[count] = p->values[cell / used * rows + lowest + cell % used];
        count += isfinite(some[count]) != 0;
    }
    qsort(some, count, sizeof *some, compare);
    p->least = count ? some[count / 200] : 0;
    p->most = count ? some[count - 1 - count / 2000] : 0;
    if (decibel_factor(p->options) > 0)
        p->least = fmax(p->least, p->most - DECIBELS_SHOWN);
    if (p->most - p->least <= 1e-4 * fabs(p->most))
        p->most = p->least + fmax(1, fabs(p->least) / 10);
}

/* Grows lighter all the way, so that it reads in grey too. */
static rgb color_of(double share) {
    static const rgb stops[] = {{6, 4, 24},    {62, 24, 118},  {158, 44, 122},
                                {232, 92, 66}, {252, 176, 64}, {254, 250, 200}};
    enum { LAST = sizeof stops / sizeof *stops - 1 };
    const double place = fmin(fmax(share, 0), 1) * LAST;
    const rgb *const from = stops + (place < LAST ? (int)place : LAST - 1), *const to = from + 1;
    const double part = place - (double)(from - stops);
    return (rgb){(uint8_t)lround(from->red + part * (to->red - from->red)),
                 (uint8_t)lround(from->green + part * (to->green - from->green)),
                 (uint8_t)lround(from->blue + part * (to->blue - from->blue))};
}

static void find_values(plot *p) {
    const overview *const view = p->view;
    const double factor = decibel_factor(p->options);
    for (size_t x = 0; x < WIDTH; x++)
        for (size_t row = 0; row < view->rows; row++) {
            const double mean =
                overview_mean(view, row, x * view->frames / WIDTH, (x + 1) * view->frames / WIDTH);
            p->values[x * view->rows + row] = factor > 0 ? factor * log10(fmax(mean, 1e-20)) : mean;
        }
}

static void draw_frame(const plot *p, box inside) {
    fill_box(p->canvas, (box){inside.left - 1, inside.top - 1, inside.width + 2, inside.height + 2}, INK);
}

static void draw_values(const plot *p) {
    const int rows = (int)p->view->rows;
    draw_frame(p, (box){LEFT, TOP, WIDTH, HEIGHT});
    for (int x = 0; x < WIDTH; x++)
        for (int row = 0; row < rows; row++) {
            const int low = row * HEIGHT / rows, high = (row + 1) * HEIGHT / rows;
            fill_box(p->canvas, (box){LEFT + x, TOP + HEIGHT - high, 1, high - low},
                     color_of((p->values[x * rows + row] - p->least) / (p->most - p->least)));
        }
}

/* ---- Axes ---- */

/* 1, 2 or 5 times a power of ten, for at most `most` steps. */
static double round_step(double range, double most) {
    const double power = pow(10, floor(log10(range / most))), share = range / most / power;
    return power * (share <= 1 ? 1 : share <= 2 ? 2 : share <= 5 ? 5 : 10);
}

static const char *number_text(double number, char text[32]) {
    snprintf(text, 32, "%.6g", number + 0);
    return text;
}

static void draw_time_axis(const plot *p, double seconds) {
    const double unit = seconds > 6 * 3600 ? 3600 : seconds > 600 ? 60 : 1, length = seconds / unit;
    const double step = round_step(length, 10);
    char text[32];
    for (int i = 0; i * step <= length; i++) {
        const int x = LEFT + (int)lround(i * step / length * (WIDTH - 1));
        fill_box(p->canvas, (box){x, TOP + HEIGHT, 1, TICK}, INK);
        draw_text(p->canvas, x, TOP + HEIGHT + GAP + LETTER_HEIGHT / 2, CENTERED, false,
                  number_text(i * step, text));
    }
    draw_text(p->canvas, LEFT + WIDTH / 2, TOP + HEIGHT + BOTTOM - LABEL_INSET, CENTERED, false,
              unit > 60  ? "time (h)"
              : unit > 1 ? "time (min)"
                         : "time (s)");
}

static void draw_feature_tick(const plot *p, double feature, const char *text) {
    const int y = TOP + HEIGHT - (int)lround((feature + 0.5) / (double)p->view->features * HEIGHT);
    fill_box(p->canvas, (box){LEFT - TICK, y, TICK, 1}, INK);
    draw_text(p->canvas, LEFT - GAP, y, FROM_END, false, text);
}

static void draw_coefficient_axis(const plot *p) {
    const size_t count = p->view->features, step = (size_t)ceil(round_step((double)count, 14));
    char text[32];
    for (size_t i = 0; i < count; i += step)
        draw_feature_tick(p, (double)i, number_text((double)((i + p->options->htk_compat) % count), text));
}

static double hertz_at(const ceria_speech_options *options, size_t index) {
    return options->feature == CERIA_STFT ? (double)index * options->sr / (double)options->n_fft
                                          : ceria_mel_frequency(options, index);
}

/* Marks round frequencies, as closely as there is room for, between the bands on either side of each. */
static void draw_frequency_axis(const plot *p) {
    const bool has_energy = p->options->feature == CERIA_KALDI_FBANK && p->options->use_energy;
    const size_t count = p->view->features - has_energy, first = has_energy && !p->options->htk_compat;
    const double room = fmax((double)p->view->features / 11, 1);
    char text[32];
    if (has_energy)
        draw_feature_tick(p, first ? 0 : (double)count, "energy");
    if (count == 1)
        draw_feature_tick(p, 0, number_text(round(hertz_at(p->options, 0)), text));
    for (double from = first ? room / 2 : 0; from < (double)count - 1;) {
        const double low = hertz_at(p->options, (size_t)from),
                     rise = hertz_at(p->options, (size_t)from + 1) - low;
        const double step = round_step(rise * room, 1.5);
        const double hertz = ceil((low + rise * fmod(from, 1)) / step) * step;
        size_t below = (size_t)from;
        while (below + 2 < count && hertz_at(p->options, below + 1) < hertz)
            below++;
        const double under = hertz_at(p->options, below);
        const double place = (double)below + (hertz - under) / (hertz_at(p->options, below + 1) - under);
        if (place <= (double)count - (has_energy && !first ? room / 2 : 0.5))
            draw_feature_tick(p, (double)first + place, number_text(hertz, text));
        from = place + room * 0.6;
    }
}

static const char *scale_name(const ceria_speech_options *options) {
    if (decibel_factor(options) > 0)
        return "dB";
    if (is_standardized(options))
        return options->norm_vars ? "standard deviations" : "value less its mean";
    if (is_cepstral(options))
        return "value";
    return options->feature == CERIA_KALDI_FBANK      ? "ln energy"
           : options->feature == CERIA_WHISPER_LOGMEL ? "scaled log energy"
                                                      : "dB";
}

static void draw_color_bar(const plot *p) {
    const double range = p->most - p->least, step = round_step(range, 8), lowest = ceil(p->least / step);
    char text[32];
    draw_frame(p, (box){BAR_LEFT, TOP, BAR_WIDTH, HEIGHT});
    for (int y = 0; y < HEIGHT; y++)
        fill_box(p->canvas, (box){BAR_LEFT, TOP + y, BAR_WIDTH, 1}, color_of(1 - (double)y / (HEIGHT - 1)));
    for (int i = 0; (lowest + i) * step <= p->most; i++) {
        const int y = TOP + (int)lround((p->most - (lowest + i) * step) / range * (HEIGHT - 1));
        fill_box(p->canvas, (box){BAR_LEFT + BAR_WIDTH - TICK, y, TICK, 1}, INK);
        draw_text(p->canvas, BAR_LEFT + BAR_WIDTH + GAP, y, FROM_START, false,
                  number_text((lowest + i) * step, text));
    }
    draw_text(p->canvas, LEFT + WIDTH + RIGHT - LABEL_INSET, TOP + HEIGHT / 2, CENTERED, true,
              scale_name(p->options));
}

ceria_status plot_features(const overview *view, const ceria_speech_options *options, size_t hop,
                           picture *image, ceria_error *error) {
    *image = (picture){0};
    if (!view->frames)
        return ceria_set_error(error, CERIA_INVALID,
                               "the sound is shorter than a frame, so there is nothing to draw");
    plot p = {.view = view, .options = options, .canvas = image};
    if (describe_picture(image, LEFT + WIDTH + RIGHT, TOP + HEIGHT + BOTTOM, 3, CERIA_U8, error) ||
        allocate_samples(image, error) ||
        !(p.values = allocate_bytes(WIDTH * view->rows * sizeof(double), error)))
        return error->status;
    find_values(&p);
    choose_scale(&p);
    fill_box(image, (box){0, 0, (int)image->shape.width, (int)image->shape.height}, PAPER);
    draw_values(&p);
    draw_time_axis(&p, (double)view->frames * (double)hop / options->sr);
    (is_cepstral(options) ? draw_coefficient_axis : draw_frequency_axis)(&p);
    draw_text(image, LABEL_INSET, TOP + HEIGHT / 2, CENTERED, true,
              is_cepstral(options) ? "coefficient" : "frequency (Hz)");
    draw_color_bar(&p);
    char title[96];
    snprintf(title, sizeof title, "%s, %zu frames at %g Hz", ceria_feature_name(options->feature),
             view->frames, options->sr);
    draw_text(image, LEFT + WIDTH / 2, TOP / 2, CENTERED, false, title);
    free(p.values);
    return CERIA_OK;
}
