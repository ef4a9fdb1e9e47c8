/* Moves samples between rows of a picture and the lanes of a line.
 *
 * Rows are transposed as whole words, before they are widened to floats or after they are narrowed, which for
 * bytes is a quarter of the shuffles. */
#ifndef CERIA_FILTER_CPU_PIXELS_H
#define CERIA_FILTER_CPU_PIXELS_H

#include "common/vector.h"

#include <ceria/filter.h>

/* Rows of samples. The functions below take up to LANES rows with one channel. */
typedef struct pixel_rows {
    char *top;
    size_t rows, pitch;
    ceria_sample sample;
} pixel_rows;

/* The real or the imaginary parts of a line, from pixel `begin` up to `end`. */
typedef struct line_part {
    reals *values; /* pixel x is values[2 * slot[x]] */
    const uint32_t *slot;
    size_t begin, end;
} line_part;

/* How a value becomes a sample. A pixel is also rounded, and limited to 0..maxval. */
typedef struct pixel_rule {
    const pixel_rows *source; /* optional: these, less `source_level` and times the weight, are added first */
    float source_level, source_weight;
    float level;          /* added next; whole if the result is a pixel */
    bool takes_magnitude; /* for pixels only; the level is then 0 and the weight 1 */
    float maxval;
} pixel_rule;

/* Sets the part to the samples less `level`, which for integer samples is whole. Lanes past the last row
 * repeat it. */
#define load_pixels FOR_ISA(ceria__load_pixels)
void load_pixels(const pixel_rows *from, float level, const line_part *to);

/* Adds the rule's source to the part. */
#define add_pixels FOR_ISA(ceria__add_pixels)
void add_pixels(const pixel_rule *rule, const line_part *to);

/* May change the part. */
#define store_pixels FOR_ISA(ceria__store_pixels)
void store_pixels(const line_part *from, const pixel_rule *rule, const pixel_rows *to);

#endif
