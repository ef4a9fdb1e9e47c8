/* The level is a typical sample of a channel. It is subtracted before the transforms, so that rounding errors
 * grow with the picture's contrast and not with its brightness. It is the median of a grid of samples, which
 * a few bright pixels cannot move, and which is exact for a constant picture. */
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
    enum { COUNT = LEVEL_GRID * LEVEL_GRID };
    float sorted[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        const void *const row = rows[i / LEVEL_GRID];
        const size_t index = level_line(i % LEVEL_GRID, picture->width) * picture->channels + channel;
        const float value = picture->sample == CERIA_F32   ? ((const float *)row)[index]
                            : picture->sample == CERIA_U16 ? (float)((const uint16_t *)row)[index]
                                                           : (float)((const uint8_t *)row)[index];
        size_t place = i;
        for (; place > 0 && sorted[place - 1] > value; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = value;
    }
    const float median = sorted[(COUNT - 1) / 2];
    return options->output == CERIA_F32 || options->stretch ? median : floorf(median);
}

#endif
