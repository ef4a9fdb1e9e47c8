#include "gain.h"

#include "common/sizes.h"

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

/* A mirrored picture repeats after twice its size. */
static size_t period(const ceria_filter_options *options, size_t side) {
    return options->edges == CERIA_EDGES_MIRROR ? 2 * side : side;
}

static size_t line_length(const ceria_filter_options *options, gain_lines lines) {
    return lines == GAIN_ROWS ? options->picture.width : options->picture.height;
}

static bool is_below_cutoff(const ceria_filter_options *options, double cutoff, size_t dx, size_t dy) {
    const double width = (double)period(options, options->picture.width);
    const double height = (double)period(options, options->picture.height);
    const double x = (double)dx * height, y = (double)dy * width, radius = cutoff * width * height;
    /* Separate statements, so that no compiler contracts the sum and moves a bin across the edge. */
    const double xx = x * x;
    const double yy = y * y;
    return xx + yy < radius * radius || (dx == 0 && dy == 0);
}

float ceria__gain_line_term(const ceria_filter_options *options, double cutoff, gain_lines lines,
                            size_t line) {
    const size_t count = period(options, line_length(options, lines == GAIN_ROWS ? GAIN_COLUMNS : GAIN_ROWS));
    const size_t length = period(options, line_length(options, lines));
    if (options->shape != CERIA_IDEAL)
        return smooth_term(options->shape, cutoff, line, count);

    /* The first distance along the line that is not below the cutoff. */
    const size_t across = distance_from_zero(line, count);
    size_t low = 0, high = length / 2 + 1;
    while (low < high) {
        const size_t along = (low + high) / 2;
        if (lines == GAIN_ROWS ? is_below_cutoff(options, cutoff, along, across)
                               : is_below_cutoff(options, cutoff, across, along))
            low = along + 1;
        else
            high = along;
    }
    return (float)low;
}

float ceria__gain_bin_term(const ceria_filter_options *options, double cutoff, gain_lines lines, size_t bin) {
    const size_t length = period(options, line_length(options, lines));
    if (options->shape != CERIA_IDEAL)
        return smooth_term(options->shape, cutoff, bin, length);
    return (float)distance_from_zero(bin, length);
}

size_t ceria__gain_reach(const ceria_filter_options *options, gain_lines lines) {
    const double cutoff = gain_form_of(options).has_two_cutoffs ? options->upper_cutoff : options->cutoff;
    const size_t length = line_length(options, lines);
    size_t reach = smaller(period(options, length) / 2 + 1, length);
    if (options->shape == CERIA_IDEAL)
        return smaller((size_t)ceria__gain_line_term(options, cutoff, lines, 0), reach);
    while (options->shape == CERIA_GAUSSIAN && ceria__gain_bin_term(options, cutoff, lines, reach - 1) == 0)
        reach--;
    return reach;
}
