#include "pixels.h"

#include "common/lane_limits.h"
#include "common/shuffles.h"

#include <string.h>

enum { TILE_BYTES = sizeof(reals) };

/* A tile is TILE_BYTES of each row. Transposed, its vector i holds word i of every row. */
INLINE void read_whole_tile(const char *first, size_t pitch, reals *tile) {
    const void *rows[LANES];
    UNROLL for (size_t row = 0; row < LANES; row++) {
        rows[row] = first + row * pitch;
    }
    load_transposed(rows, tile);
}

INLINE void write_whole_tile(reals *tile, char *first, size_t pitch) {
    void *rows[LANES];
    UNROLL for (size_t row = 0; row < LANES; row++) {
        rows[row] = first + row * pitch;
    }
    store_transposed(tile, rows);
}

/* These two take a tile that may be cut short by the last row, or by `bytes`. */
static void read_tile(const pixel_rows *from, size_t at, size_t bytes, reals *restrict tile) {
    if (from->rows == LANES && bytes >= TILE_BYTES) {
        read_whole_tile(from->top + at, from->pitch, tile);
        return;
    }
    reals padded[LANES] = {0};
    for (size_t row = 0; row < LANES; row++)
        memcpy(&padded[row], from->top + (row < from->rows ? row : from->rows - 1) * from->pitch + at,
               bytes < TILE_BYTES ? bytes : TILE_BYTES);
    read_whole_tile((const char *)padded, TILE_BYTES, tile);
}

static void write_tile(reals *restrict tile, const pixel_rows *to, size_t at, size_t bytes) {
    if (to->rows == LANES && bytes >= TILE_BYTES) {
        write_whole_tile(tile, to->top + at, to->pitch);
        return;
    }
    reals padded[LANES];
    write_whole_tile(tile, (char *)padded, TILE_BYTES);
    for (size_t row = 0; row < to->rows; row++)
        memcpy(to->top + row * to->pitch + at, &padded[row], bytes < TILE_BYTES ? bytes : TILE_BYTES);
}

INLINE uint32_t sample_mask(ceria_sample sample) {
    return UINT32_MAX >> (32 - 8 * ceria_sample_bytes(sample));
}

/* From here up to twice as much, floats are the whole numbers, and count up in their low bits. That replaces
 * conversions in both directions, and rounding. */
static const float WHOLE = 0x1p23F;

INLINE reals decode(const reals *tile, size_t byte, ceria_sample sample, float level) {
    if (sample == CERIA_F32)
        return tile[byte / 4] - level;
    const words bits = (words)tile[byte / 4] >> byte % 4 * 8 & sample_mask(sample);
    return (reals)(bits | (words)broadcast(WHOLE)) - (level + WHOLE);
}

/* Gives the sample's bits at its place in a word. Beyond the first place, WHOLE's are shifted out. */
INLINE words encode(reals value, size_t byte, ceria_sample sample, pixel_rule rule) {
    if (sample == CERIA_F32)
        return (words)(value + rule.level);
    const reals whole = rule.takes_magnitude ? (reals)((integers)value & INT32_MAX) + WHOLE
                                             : greater(value + (rule.level + WHOLE), broadcast(WHOLE));
    const words bits = (words)lesser(whole, broadcast(rule.maxval + WHOLE));
    return byte % 4 ? bits << byte % 4 * 8 : bits & sample_mask(sample);
}

INLINE void put(const line_part *part, size_t x, reals value, bool adding, float weight) {
    reals *const place = &part->values[2 * (size_t)part->slot[x]];
    *place = adding ? *place + weight * value : value;
}

INLINE reals get(const line_part *part, size_t x) {
    return part->values[2 * (size_t)part->slot[x]];
}

/* Whole tiles stay in registers; the rest take the general loop. */
INLINE bool is_whole_tile(const pixel_rows *rows, size_t bytes_left) {
    return rows->rows == LANES && bytes_left >= TILE_BYTES;
}

INLINE void load_samples(pixel_rows from, float level, line_part to, ceria_sample sample, bool adding,
                         float weight) {
    const size_t size = ceria_sample_bytes(sample), end = to.end * size;
    size_t x = to.begin, at = x * size;
    for (; is_whole_tile(&from, end - at); at += TILE_BYTES, x += TILE_BYTES / size) {
        reals tile[LANES];
        read_whole_tile(from.top + at, from.pitch, tile);
        UNROLL for (size_t i = 0; i < TILE_BYTES / size; i++) {
            put(&to, x + i, decode(tile, i * size, sample, level), adding, weight);
        }
    }
    for (; at < end; at += TILE_BYTES) {
        reals tile[LANES];
        read_tile(&from, at, end - at, tile);
        for (size_t byte = 0; byte < TILE_BYTES && x < to.end; byte += size, x++)
            put(&to, x, decode(tile, byte, sample, level), adding, weight);
    }
}

INLINE void load_any_samples(const pixel_rows *from, float level, const line_part *to, bool adding,
                             float weight) {
    if (from->sample == CERIA_U8)
        load_samples(*from, level, *to, CERIA_U8, adding, weight);
    else if (from->sample == CERIA_U16)
        load_samples(*from, level, *to, CERIA_U16, adding, weight);
    else
        load_samples(*from, level, *to, CERIA_F32, adding, weight);
}

void load_pixels(const pixel_rows *from, float level, const line_part *to) {
    load_any_samples(from, level, to, false, 1);
}

__attribute__((noinline)) void add_pixels(const pixel_rule *rule, const line_part *to) {
    load_any_samples(rule->source, rule->source_level, to, true, rule->source_weight);
}

/* Adds two values to the samples in the low bytes of a word's halves, and gives their magnitudes there.
 * Results from 8-bit samples fit 16 bits, so that one instruction limits both. */
INLINE words encode_byte_pair(reals low, reals high, words source, pixel_rule rule) {
    const float offset = 1.5F * WHOLE - rule.source_level;
    const words both = ((words)(low + offset) & UINT16_MAX) | (words)(high + offset) << 16;
    const shorts values = (shorts)both + (shorts)source, zero = {0};
    return (words)lesser_shorts(greater_shorts(values, -values), zero + (int16_t)rule.maxval);
}

/* Encodes the pixels from `x` on into word number `word` of a tile, which holds the source if `adding`. */
INLINE words encode_word(line_part from, size_t x, const reals *tile, size_t word, ceria_sample sample,
                         pixel_rule rule, bool adding) {
    if (sample == CERIA_U8 && adding && rule.takes_magnitude) {
        const words source = (words)tile[word];
        return encode_byte_pair(get(&from, x), get(&from, x + 2), source & 0xFF00FF, rule) |
               encode_byte_pair(get(&from, x + 1), get(&from, x + 3), source >> 8 & 0xFF00FF, rule) << 8;
    }
    words bits = {0};
    UNROLL for (size_t byte = 0; byte < 4; byte += ceria_sample_bytes(sample), x++) {
        reals value = get(&from, x);
        if (adding)
            value += rule.source_weight * decode(tile + word, byte, sample, rule.source_level);
        bits |= encode(value, byte, sample, rule);
    }
    return bits;
}

/* Returns the first pixel that is left over. A source has the same kind of samples as `to`. */
INLINE size_t store_tiles(line_part from, pixel_rule rule, pixel_rows to, ceria_sample sample, bool adding,
                          bool takes_magnitude) {
    const size_t size = ceria_sample_bytes(sample);
    const pixel_rows source = adding ? *rule.source : to;
    rule.takes_magnitude = takes_magnitude;
    size_t x = from.begin;
    for (; is_whole_tile(&to, (from.end - x) * size); x += TILE_BYTES / size) {
        reals tile[LANES];
        if (adding)
            read_whole_tile(source.top + x * size, source.pitch, tile);
        UNROLL for (size_t word = 0; word < LANES; word++) {
            tile[word] = (reals)encode_word(from, x + word * 4 / size, tile, word, sample, rule, adding);
        }
        write_whole_tile(tile, to.top + x * size, to.pitch);
    }
    return x;
}

INLINE size_t store_whole_tiles(line_part from, pixel_rule rule, pixel_rows to, ceria_sample sample) {
    const bool takes_magnitude = rule.takes_magnitude && sample != CERIA_F32;
    if (rule.source)
        return takes_magnitude ? store_tiles(from, rule, to, sample, true, true)
                               : store_tiles(from, rule, to, sample, true, false);
    return takes_magnitude ? store_tiles(from, rule, to, sample, false, true)
                           : store_tiles(from, rule, to, sample, false, false);
}

INLINE void store_partial_tiles(line_part from, pixel_rule rule, pixel_rows to, ceria_sample sample) {
    const size_t size = ceria_sample_bytes(sample), end = from.end * size;
    for (size_t x = from.begin, at = x * size; at < end; at += TILE_BYTES) {
        reals tile[LANES] = {0};
        for (size_t byte = 0; byte < TILE_BYTES && x < from.end; byte += size, x++)
            tile[byte / 4] = (reals)((words)tile[byte / 4] | encode(get(&from, x), byte, sample, rule));
        write_tile(tile, &to, at, end - at);
    }
}

INLINE void store_samples(line_part part, const pixel_rule *rule, const pixel_rows *to, ceria_sample sample) {
    if (!rule->source || rule->source->sample == sample)
        part.begin = store_whole_tiles(part, *rule, *to, sample);
    if (rule->source && part.begin < part.end) {
        add_pixels(rule, &part);
        const pixel_rule added = {
            .level = rule->level, .takes_magnitude = rule->takes_magnitude, .maxval = rule->maxval};
        part.begin = store_whole_tiles(part, added, *to, sample);
    }
    store_partial_tiles(part, *rule, *to, sample);
}

void store_pixels(const line_part *from, const pixel_rule *rule, const pixel_rows *to) {
    if (to->sample == CERIA_U8)
        store_samples(*from, rule, to, CERIA_U8);
    else if (to->sample == CERIA_U16)
        store_samples(*from, rule, to, CERIA_U16);
    else
        store_samples(*from, rule, to, CERIA_F32);
}
