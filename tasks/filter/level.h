/* The mean of a grid of samples: near enough to the picture's, and exact when the picture is constant. */
#ifndef CERIA_FILTER_LEVEL_H
#define CERIA_FILTER_LEVEL_H

#include <ceria/filter.h>
#include <math.h>

enum { LEVEL_GRID = 4 };

/* Which of `count` rows or columns is the grid's line `index`. */
static inline size_t level_line(size_t index, size_t count) {
    return (2 * index + 1) * count / (2 * (size_t)LEVEL_GRID);
}

static inline float estimate_level(const ceria_filter_options *options, const void *const rows[LEVEL_GRID],
                                   size_t channel) {
    const ceria_picture *const picture = &options->picture;
    double sum = 0;
    for (size_t i = 0; i < (size_t)LEVEL_GRID * LEVEL_GRID; i++) {
        const void *const row = rows[i / LEVEL_GRID];
        const size_t index = level_line(i % LEVEL_GRID, picture->width) * picture->channels + channel;
        if (picture->sample == CERIA_F32)
            sum += ((const float *)row)[index];
        else
            sum +=
                picture->sample == CERIA_U16 ? ((const uint16_t *)row)[index] : ((const uint8_t *)row)[index];
    }
    const double mean = sum / (LEVEL_GRID * LEVEL_GRID);
    const bool stays_float =
        picture->sample == CERIA_F32 && (options->output == CERIA_F32 || options->stretch);
    return (float)(stays_float ? mean : floor(mean));
}

#endif
