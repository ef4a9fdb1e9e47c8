/* Conversions of a row's colours. They work in place on doubles, with alpha last, and `scale` is the value of
 * white and of opaque alpha. Those that change the number of channels leave the row packed. */
#ifndef TOOLS_FILES_COLORS_H
#define TOOLS_FILES_COLORS_H

#include "files/metadata.h"

typedef struct color_row {
    double *values; /* with room for 3 colours and alpha, or for all channels if those are more */
    size_t width, colors;
    bool alpha;
    double scale;
} color_row;

static inline size_t row_channels(const color_row *row) {
    return row->colors + row->alpha;
}

/* The Rec. 601 weights. */
static inline double gray_of(double red, double green, double blue) {
    return (299 * red + 587 * green + 114 * blue) / 1000;
}

void rgb_to_gray(color_row *row);
void gray_to_rgb(color_row *row);
void invert_colors(color_row *row);
void divide_by_alpha(color_row *row);

/* Removes alpha. */
void put_on_white(color_row *row);

/* From TIFF's encodings of CIELAB, with a D50 white, to sRGB. `lightest` stands for L = 100, and
 * `is_signed` says that a and b are in two's complement. */
void lab_to_rgb(color_row *row, double lightest, bool is_signed);

/* Converts inks to sRGB by a colour profile. */
typedef struct ink_transform ink_transform;
ink_transform *open_ink_transform(byte_string profile, ceria_error *error);
void close_ink_transform(ink_transform *transform);

/* With no transform, each ink simply takes away its share of the light. */
void cmyk_to_rgb(color_row *row, ink_transform *transform);

#endif
