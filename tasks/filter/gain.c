#include "gain.h"

#include <math.h>

static size_t distance_from_zero(size_t k, size_t n) {
    return k < n - k ? k : n - k;
}

static float smooth_term(ceria_shape shape, double cutoff, size_t k, size_t n) {
    const double ratio = (double)distance_from_zero(k, n) / (double)n / cutoff;
    const double square = ratio * ratio;
    /* Both limits lie far beyond float accuracy, and keep products clear of denormals and overflow. */
    if (shape == CERIA_GAUSSIAN)
        return square < 40 ? (float)exp(-square / 2) : 0;
    return square < 1e5 ? (float)square : 1e5F;
}

static bool is_below_cutoff(const ceria_picture *picture, double cutoff, size_t dx, size_t dy) {
    const double width = (double)picture->width, height = (double)picture->height;
    const double x = (double)dx * height, y = (double)dy * width, radius = cutoff * width * height;
    /* Separate statements, so that no compiler contracts the sum and moves a bin across the edge. */
    const double xx = x * x;
    const double yy = y * y;
    return xx + yy < radius * radius || (dx == 0 && dy == 0);
}

float ceria__gain_line_term(const ceria_filter_options *options, double cutoff, gain_lines lines,
                            size_t line) {
    const ceria_picture *const picture = &options->picture;
    const size_t count = lines == GAIN_ROWS ? picture->height : picture->width;
    const size_t length = lines == GAIN_ROWS ? picture->width : picture->height;
    if (options->shape != CERIA_IDEAL)
        return smooth_term(options->shape, cutoff, line, count);

    /* The first distance along the line that is not below the cutoff. */
    const size_t across = distance_from_zero(line, count);
    size_t low = 0, high = length / 2 + 1;
    while (low < high) {
        const size_t along = (low + high) / 2;
        if (lines == GAIN_ROWS ? is_below_cutoff(picture, cutoff, along, across)
                               : is_below_cutoff(picture, cutoff, across, along))
            low = along + 1;
        else
            high = along;
    }
    return (float)low;
}

float ceria__gain_bin_term(const ceria_filter_options *options, double cutoff, gain_lines lines, size_t bin) {
    const size_t length = lines == GAIN_ROWS ? options->picture.width : options->picture.height;
    if (options->shape != CERIA_IDEAL)
        return smooth_term(options->shape, cutoff, bin, length);
    return (float)distance_from_zero(bin, length);
}

size_t ceria__gain_reach(const ceria_filter_options *options, gain_lines lines) {
    const double cutoff = options->band == CERIA_BAND_PASS ? options->upper_cutoff : options->cutoff;
    if (options->shape == CERIA_IDEAL)
        return (size_t)ceria__gain_line_term(options, cutoff, lines, 0);
    size_t reach = (lines == GAIN_ROWS ? options->picture.width : options->picture.height) / 2 + 1;
    while (options->shape == CERIA_GAUSSIAN && ceria__gain_bin_term(options, cutoff, lines, reach - 1) == 0)
        reach--;
    return reach;
}
