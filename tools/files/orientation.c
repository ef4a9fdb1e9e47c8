#include "files/orientation.h"

#include <string.h>

/* Steps are in bytes. Where the axes swap, the inner loop still writes neighbouring pixels. */
static inline __attribute__((always_inline)) void copy_pixels(const char *from, char *to, size_t width,
                                                              size_t rows, ptrdiff_t x_step, ptrdiff_t y_step,
                                                              bool is_swapped, size_t bytes) {
    const size_t outer = is_swapped ? width : rows, inner = is_swapped ? rows : width;
    for (size_t i = 0; i < outer; i++)
        for (size_t j = 0; j < inner; j++) {
            const size_t x = is_swapped ? i : j, y = is_swapped ? j : i;
            memcpy(to + (ptrdiff_t)x * x_step + (ptrdiff_t)y * y_step, from + (y * width + x) * bytes, bytes);
        }
}

void place_upright(unsigned orientation, const void *rows, size_t first, size_t count,
                   const picture *upright) {
    static const struct {
        bool from_right, from_bottom; /* where the first stored pixel belongs */
    } corners[] = {{false, false}, {true, false}, {true, true}, {false, true}};
    const bool is_swapped = swaps_axes(orientation);
    const bool from_right = corners[(orientation - 1) % 4].from_right,
               from_bottom = corners[(orientation - 1) % 4].from_bottom;
    const size_t pitch = picture_row_bytes(upright), bytes = pitch / upright->shape.width;
    const ptrdiff_t across = from_right ? -(ptrdiff_t)bytes : (ptrdiff_t)bytes,
                    down = from_bottom ? -(ptrdiff_t)pitch : (ptrdiff_t)pitch;
    const ptrdiff_t x_step = is_swapped ? down : across, y_step = is_swapped ? across : down;
    char *const corner = (char *)upright->samples + from_right * (pitch - bytes) +
                         from_bottom * (picture_bytes(upright) - pitch);
    char *const to = corner + (ptrdiff_t)first * y_step;
    const size_t width = is_swapped ? upright->shape.height : upright->shape.width;
    if (bytes == 1)
        copy_pixels(rows, to, width, count, x_step, y_step, is_swapped, 1);
    else if (bytes == 3)
        copy_pixels(rows, to, width, count, x_step, y_step, is_swapped, 3);
    else
        copy_pixels(rows, to, width, count, x_step, y_step, is_swapped, bytes);
}
