#include "planes.h"

#include "common/shuffles.h"

#include <string.h>

/* With constant `size` and `channels`, compilers turn this loop into shuffles. */
INLINE void move_samples(char *restrict pixels, char *restrict a, char *restrict b, char *restrict c,
                         char *restrict d, size_t begin, size_t end, size_t size, size_t channels,
                         bool splits) {
    for (size_t x = begin; x < end; x++) {
        UNROLL for (size_t i = 0; i < channels; i++) {
            char *const in_plane = (i == 0 ? a : i == 1 ? b : i == 2 ? c : d) + x * size;
            char *const in_pixel = pixels + (x * channels + i) * size;
            memcpy(splits ? in_plane : in_pixel, splits ? in_pixel : in_plane, size);
        }
    }
}

#if VECTOR_BYTES >= 32 && defined(__AVX2__)
#include <immintrin.h>

/* Three channels, the usual case, are done by hand. Each half of a vector takes 48 bytes of pixels, as three
 * sections of 16. A channel's samples lie at different places in all three, so two blends collect them and
 * one shuffle puts them in order. Returns the first pixel that is left over. */
INLINE size_t move_triples(char *pixels, char *plane, size_t apart, size_t width, size_t size, bool splits) {
    const size_t samples = 16 / size;
    __m256i has[3], order[3]; /* has[i]: the places whose number is i modulo 3 */
    UNROLL for (size_t i = 0; i < 3; i++) {
        uint8_t mask[32], from[32];
        UNROLL for (size_t byte = 0; byte < 32; byte++) {
            const size_t x = byte % 16 / size, place = (3 * x + i) % samples * size + byte % size;
            mask[byte] = x % 3 == i ? UINT8_MAX : 0;
            from[splits ? byte : byte / 16 * 16 + place] = (uint8_t)(splits ? place : byte % 16);
        }
        memcpy(&has[i], mask, sizeof mask);
        memcpy(&order[i], from, sizeof from);
    }
#define PLACES(channel, section) has[((channel) + 2 * samples * (section)) % 3]
    size_t x = 0;
    for (; x + 2 * samples <= width; x += 2 * samples, pixels += 96, plane += 32) {
        __m256i in[3];
        UNROLL for (size_t i = 0; i < 3; i++) {
            in[i] = splits ? _mm256_loadu2_m128i((void *)(pixels + 48 + 16 * i), (void *)(pixels + 16 * i))
                           : _mm256_shuffle_epi8(_mm256_loadu_si256((void *)(plane + i * apart)), order[i]);
        }
        UNROLL for (size_t i = 0; i < 3; i++) {
            const __m256i two = _mm256_blendv_epi8(in[0], in[1], splits ? PLACES(i, 1) : PLACES(1, i));
            const __m256i all = _mm256_blendv_epi8(two, in[2], splits ? PLACES(i, 2) : PLACES(2, i));
            if (splits)
                _mm256_storeu_si256((void *)(plane + i * apart), _mm256_shuffle_epi8(all, order[i]));
            else
                _mm256_storeu2_m128i((void *)(pixels + 48 + 16 * i), (void *)(pixels + 16 * i), all);
        }
    }
#undef PLACES
    return x;
}
#define HAS_TRIPLES
#endif

INLINE void move_rows(pixel_rows pixels, planes all, size_t size, size_t channels, bool splits) {
    for (size_t y = 0; y < pixels.rows; y++) {
        char *const row = pixels.top + y * pixels.pitch, *const plane = all.first.top + y * all.first.pitch;
        size_t done = 0;
#ifdef HAS_TRIPLES
        if (channels == 3)
            done = move_triples(row, plane, all.apart, all.width, size, splits);
#endif
        move_samples(row, plane, plane + all.apart, channels > 2 ? plane + 2 * all.apart : NULL,
                     channels > 3 ? plane + 3 * all.apart : NULL, done, all.width, size, channels, splits);
    }
}

INLINE void move_any_channels(const pixel_rows *pixels, const planes *all, size_t size, bool splits) {
    if (all->count == 2)
        move_rows(*pixels, *all, size, 2, splits);
    else if (all->count == 3)
        move_rows(*pixels, *all, size, 3, splits);
    else
        move_rows(*pixels, *all, size, 4, splits);
}

INLINE void move_any_samples(const pixel_rows *pixels, const planes *all, bool splits) {
    if (pixels->sample == CERIA_U8)
        move_any_channels(pixels, all, 1, splits);
    else if (pixels->sample == CERIA_U16)
        move_any_channels(pixels, all, 2, splits);
    else
        move_any_channels(pixels, all, 4, splits);
}

void split_channels(const pixel_rows *pixels, const planes *to) {
    move_any_samples(pixels, to, true);
}

void merge_channels(const planes *from, const pixel_rows *pixels) {
    move_any_samples(pixels, from, false);
}
