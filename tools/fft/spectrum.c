#include "fft/spectrum.h"

#include "fft/by_channel.h"
#include "fft/peaks.h"
#include "files/bytes.h"

#include <ceria/ranks.h>
#include <math.h>
#include <stdlib.h>

/* ---- Adding pages ---- */

CERIA_KERNEL(add_bins, (IN(float, bins, OWN_ELEMENT), OUT(float, sums, OWN_ELEMENT)),
             { sums[y * sums_pitch + x] += bins[y * bins_pitch + x]; });

static ceria_view allocate_floats(ceria_scheduler *scheduler, const spectrum *self, bool on_first_rank) {
    return ceria_alloc_spread(scheduler, self->height, self->width * sizeof(float),
                              on_first_rank ? self->height : 0);
}

ceria_status add_to_spectrum(spectrum *self, ceria_scheduler *s, const picture *page, ceria_view samples,
                             ceria_error *error) {
    const size_t width = page->shape.width, height = page->shape.height;
    if (self->pages++ == 0) {
        *self = (spectrum){.width = width, .height = height, .pages = 1};
        self->sums = allocate_floats(s, self, true);
    } else if (width != self->width || height != self->height) {
        return ceria_set_error(error, CERIA_INVALID,
                               "--spectrum needs pages of one size, but page %zu is %zux%zu and the first is "
                               "%zux%zu",
                               self->pages, width, height, self->width, self->height);
    }
    for (size_t color = 0; page->offsets && color < color_count(page); color++)
        self->offset_sum += gray_weight(page, color) * page->offsets[color];

    const bool is_gray = page->shape.channels == 1, is_first = self->pages == 1;
    const ceria_picture floats = {.width = width, .height = height, .sample = CERIA_F32};
    const ceria_view gray = is_gray ? samples : allocate_floats(s, self, false);
    const ceria_view bins = is_first ? self->sums : allocate_floats(s, self, false);
    if (!is_gray)
        spawn_gray_mix(s, page, samples, gray);
    const ceria_status status =
        ceria_spectrum_spawn(s, is_gray ? &page->shape : &floats, 0, gray, bins, error);
    if (!is_first) {
        ceria_spawn(
            s, &(ceria_job){.task = &add_bins, .in = {bins}, .out = {self->sums}, .range = {width, height}});
        ceria_free(s, bins);
    }
    if (!is_gray)
        ceria_free(s, gray);
    return status;
}

ceria_status acquire_spectrum(spectrum *self, ceria_scheduler *s, ceria_error *error) {
    self->bins = ceria_acquire(s, self->sums, error);
    return self->bins ? CERIA_OK : error->status;
}

/* ---- Drawing ---- */

/* The strongest bin other than frequency zero becomes white. Black is the magnitude that a tenth of the bins
 * stay under, but never so far below white that rounding error would show. */
static void find_contrast(const spectrum *self, size_t centre, float *black, float *white) {
    enum { MAX_SAMPLES = 4001 };
    const size_t count = self->width * self->height, used = count < MAX_SAMPLES ? count : MAX_SAMPLES;
    *white = 0;
    for (size_t i = 0; i < count; i++)
        *white = i != centre && self->bins[i] > *white ? self->bins[i] : *white;
    float samples[MAX_SAMPLES];
    for (size_t i = 0; i < used; i++) /* a large prime scatters them over rows and columns */
        samples[i] = self->bins[(uint64_t)i * 4294967311U % count];
    *black = fminf(fmaxf(nth_smallest(samples, used, used / 10), 1e-6F * *white), *white / 10);
}

static void draw_pixels(const spectrum *self, size_t centre, uint8_t *pixels) {
    float black, white;
    find_contrast(self, centre, &black, &white);
    const float scale = black > 0 ? 255 / logf(white / black) : 0;
    for (size_t i = 0; i < self->width * self->height; i++) {
        const float bin = self->bins[i];
        pixels[i] = bin <= black ? 0 : bin >= white ? 255 : (uint8_t)lrintf(scale * logf(bin / black));
    }
}

static ceria_status draw(const spectrum *self, const picture_format *format, const output_file *output,
                         ceria_error *error) {
    const size_t count = self->width * self->height,
                 centre = self->height / 2 * self->width + self->width / 2;
    picture drawing;
    if (describe_picture(&drawing, self->width, self->height, 1, holds_floats(format) ? CERIA_F32 : CERIA_U8,
                         error) != CERIA_OK)
        return error->status;
    if (self->offset_sum != 0) /* an offset is far larger than the detail on it */
        self->bins[centre] = (float)(fabs(self->offset_sum) * (double)count);
    if (holds_floats(format)) {
        for (size_t i = 0; i < count; i++)
            self->bins[i] = log1pf(self->bins[i] / (float)self->pages);
        drawing.samples = self->bins;
        return write_picture(output, format, &drawing, error);
    }
    if (allocate_samples(&drawing, error) != CERIA_OK)
        return error->status;
    draw_pixels(self, centre, drawing.samples);
    const ceria_status status = write_picture(output, format, &drawing, error);
    free(drawing.samples);
    return status;
}

/* ---- Reporting ---- */

ceria_status report_spectrum(const spectrum *self, const fft_settings *settings, const output_file *output,
                             ceria_error *error) {
    peak peaks[MAX_PEAKS];
    const size_t count = find_peaks(self->bins, self->width, self->height, peaks);
    if (draw(self, settings->spectrum_format, output, error) != CERIA_OK)
        return error->status;

    const bool carries_picture = lead_to_one_file(settings->spectrum, "-") ||
                                 (settings->output && lead_to_one_file(settings->output, "-"));
    FILE *const list = carries_picture ? stderr : stdout;
    for (size_t i = 0; i < count; i++)
        fprintf(list, "--notch %.4g,%.4g\n", peaks[i].fx, peaks[i].fy);
    if (fflush(list) != 0)
        return name_the_file(report_errno(error), "standard output", error);
    return CERIA_OK;
}
