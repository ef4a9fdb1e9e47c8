#include "files/tiff/layout.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))

static size_t channel_of(const tiff_layout *layout, size_t band) {
    const size_t alpha_band = layout->bands - 1 - layout->bands_after_alpha;
    return band < alpha_band ? band : band == alpha_band ? layout->bands - 1 : band - 1;
}

/* Steps are in samples. */
INLINE void copy_sized(const char *from, size_t from_step, char *to, size_t to_step, size_t count,
                       size_t bytes) {
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step * bytes, from + i * from_step * bytes, bytes);
}

static void copy_samples(const char *from, size_t from_step, char *to, size_t to_step, size_t count,
                         size_t bytes) {
    if (bytes == 1)
        copy_sized(from, from_step, to, to_step, count, 1);
    else if (bytes == 2)
        copy_sized(from, from_step, to, to_step, count, 2);
    else if (bytes == 4)
        copy_sized(from, from_step, to, to_step, count, 4);
    else
        copy_sized(from, from_step, to, to_step, count, 8);
}

/* Packed samples have up to 15 bits, and the most significant bit comes first. */
static unsigned get_bits(const uint8_t *row, size_t first, unsigned bits) {
    const size_t end = first + bits;
    uint32_t window = 0;
    for (size_t byte = first / 8; byte < (end + 7) / 8; byte++)
        window = window << 8 | row[byte];
    return window >> (-end % 8) & ((1U << bits) - 1);
}

static void add_bits(uint8_t *row, size_t first, unsigned bits, unsigned value) {
    const size_t end = first + bits;
    uint32_t window = (value & ((1U << bits) - 1)) << (-end % 8);
    for (size_t byte = (end + 7) / 8; byte-- > first / 8; window >>= 8)
        row[byte] |= (uint8_t)window;
}

void unpack_row(const tiff_layout *layout, size_t plane, const void *block_row, void *pixels, size_t width) {
    const size_t bands = layout->bands, step = layout->is_planar ? 1 : bands, bytes = layout->bytes;
    if (is_as_in_memory(layout)) {
        memcpy(pixels, block_row, width * bands * bytes);
        return;
    }
    for (size_t band = 0; band < step; band++) {
        const size_t channel = channel_of(layout, plane + band);
        if (layout->bits == 8 * bytes) {
            copy_samples((const char *)block_row + band * bytes, step, (char *)pixels + channel * bytes,
                         bands, width, bytes);
            continue;
        }
        for (size_t x = 0; x < width; x++) {
            const unsigned value = get_bits(block_row, (x * step + band) * layout->bits, layout->bits);
            if (bytes == 1)
                ((uint8_t *)pixels)[x * bands + channel] = (uint8_t)value;
            else
                ((uint16_t *)pixels)[x * bands + channel] = (uint16_t)value;
        }
    }
}

void pack_row(const tiff_layout *layout, size_t plane, const void *pixels, void *block_row, size_t width) {
    const size_t bands = layout->bands, step = layout->is_planar ? 1 : bands, bytes = layout->bytes;
    if (is_as_in_memory(layout)) {
        memcpy(block_row, pixels, width * bands * bytes);
        return;
    }
    if (layout->bits != 8 * bytes)
        memset(block_row, 0, block_row_bytes(layout, width));
    for (size_t band = 0; band < step; band++) {
        const size_t channel = channel_of(layout, plane + band);
        if (layout->bits == 8 * bytes) {
            copy_samples((const char *)pixels + channel * bytes, bands, (char *)block_row + band * bytes,
                         step, width, bytes);
            continue;
        }
        for (size_t x = 0, at = channel; x < width; x++, at += bands)
            add_bits(block_row, (x * step + band) * layout->bits, layout->bits,
                     bytes == 1 ? ((const uint8_t *)pixels)[at] : ((const uint16_t *)pixels)[at]);
    }
}
