/* Each level is a grid with a panel for each subband. Level 1 is on top, and below it the others and the
 * lowpass stand side by side. In 1-D they are stripes, one below the other, and in 3-D panels show the middle
 * plane. */
#include "wavelet/mosaic.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { GAP = 2, GAP_SHADE = 160, STRIPE_HEIGHT = 48, WIDEST_STRIPE = 2048, NARROWEST_STRIPE = 512 };

typedef struct grid {
    const pyramids *all;
    ceria_pyramid_part part;
    size_t plane, rows, columns;     /* of the part */
    size_t across, down;             /* panels */
    size_t left, top, width, height; /* the first panel */
} grid;

static grid grid_of(const pyramids *all, size_t level) {
    const ceria_pyramid_part part = ceria_pyramid_level(all->plan, level);
    const size_t axes = all->how.axes, rows = axes > 1 ? part.shape[axes - 2] : 1,
                 columns = part.shape[axes - 1];
    grid result = {
        all, part, axes == 3 ? part.shape[0] / 2 : 0, rows, columns, 1, 1, .width = columns, .height = rows};
    if (part.subbands > 1) {
        result.down = axes == 2 ? 2 : 4;
        result.across = part.subbands / result.down;
    }
    if (axes == 1) {
        const size_t finest = (all->how.shape[0] + 1) / 2;
        result.width =
            finest > WIDEST_STRIPE ? WIDEST_STRIPE : finest * ((NARROWEST_STRIPE + finest - 1) / finest);
        result.height = STRIPE_HEIGHT;
    }
    return result;
}

/* In 2-D, mirrored directions share a column. In 3-D, the subbands of one real array do. */
static size_t subband_at(const grid *panels, size_t across, size_t down) {
    return panels->down == 2 && down ? 5 - across : panels->down == 2 ? across : across * panels->down + down;
}

/* The colours' mean for the lowpass, and otherwise their summed energy. */
static float value_at(const grid *panels, size_t row, size_t column, size_t subband) {
    const size_t colors = panels->all->how.channels - panels->all->how.alpha,
                 subbands = panels->part.subbands;
    const size_t place = (panels->plane * panels->rows + row) * panels->columns + column;
    float sum = 0;
    for (size_t color = 0; color < colors; color++) {
        const float *const values = (const float *)(pyramid_of(panels->all, color) + panels->part.offset);
        const float *const z = subbands ? values + 2 * (place * subbands + subband) : values + place;
        sum += subbands ? z[0] * z[0] + z[1] * z[1] : z[0] / (float)colors;
    }
    return sum;
}

/* A pixel of a narrowed stripe shows the largest of its values. */
static float pixel_value(const grid *panels, size_t x, size_t y, size_t subband) {
    if (panels->all->how.axes > 1)
        return value_at(panels, y, x, subband);
    size_t column = (size_t)((uint64_t)x * panels->columns / panels->width);
    float largest = value_at(panels, 0, column, 0);
    while (++column < (uint64_t)(x + 1) * panels->columns / panels->width)
        largest = fmaxf(largest, value_at(panels, 0, column, 0));
    return largest;
}

static void draw_grid(const grid *panels, const picture *mosaic) {
    const size_t count = panels->across * panels->down;
    float least = panels->part.subbands ? 0 : FLT_MAX, most = -FLT_MAX;
    for (size_t row = 0; row < panels->rows; row++)
        for (size_t column = 0; column < panels->columns; column++)
            for (size_t subband = 0; subband < count; subband++) {
                const float value = value_at(panels, row, column, subband);
                least = value < least ? value : least;
                most = value > most ? value : most;
            }

    /* Shades follow the root of the magnitude, so that weak edges show. */
    const size_t pitch = mosaic->shape.width;
    for (size_t y = 0; y < panels->height; y++)
        for (size_t panel = 0; panel < count; panel++) {
            const size_t across = panel % panels->across, down = panel / panels->across,
                         subband = subband_at(panels, across, down);
            uint8_t *const pixels = (uint8_t *)mosaic->samples +
                                    (panels->top + down * (panels->height + GAP) + y) * pitch + panels->left +
                                    across * (panels->width + GAP);
            if (y >= panels->rows) {
                memcpy(pixels, pixels - pitch, panels->width);
                continue;
            }
            for (size_t x = 0; x < panels->width; x++) {
                const float share = (pixel_value(panels, x, y, subband) - least) / (most - least);
                pixels[x] =
                    share > 0
                        ? (uint8_t)lrintf(UINT8_MAX * (panels->part.subbands ? sqrtf(sqrtf(share)) : share))
                        : 0;
            }
        }
}

ceria_status draw_mosaic(const pyramids *all, picture *mosaic, ceria_error *error) {
    grid grids[MAX_STORED_LEVELS + 1];
    const size_t count = all->how.levels + 1;
    size_t width = 0, height = 0;
    for (size_t i = 0, left = 0, top = 0; i < count; i++) {
        grid *const panels = &grids[i];
        *panels = grid_of(all, (i + 1) % count);
        if (i == 1 || all->how.axes == 1) {
            left = 0;
            top = height;
        }
        panels->left = left + GAP;
        panels->top = top + GAP;
        left += panels->across * (panels->width + GAP) + GAP;
        const size_t bottom = top + panels->down * (panels->height + GAP) + GAP;
        width = left > width ? left : width;
        height = bottom > height ? bottom : height;
    }
    ceria_status status = describe_picture(mosaic, width, height, 1, CERIA_U8, error);
    if (status == CERIA_OK)
        status = allocate_samples(mosaic, error);
    if (status != CERIA_OK)
        return status;
    memset(mosaic->samples, GAP_SHADE, picture_bytes(mosaic));
    for (size_t i = 0; i < count; i++)
        draw_grid(&grids[i], mosaic);
    return CERIA_OK;
}
