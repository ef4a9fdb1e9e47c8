/* Compiled for each instruction set. */
#include "streaming.h"

#include "common/lane_limits.h"
#include "common/sizes.h"

#include <string.h>

enum {
    TURN_BYTES = 512, /* written at a time */
    PIECE_LEAD = 1024,
    HALF_WORD = WORD_BYTES / 2,
    LINE_WORDS = LINE_BYTES / WORD_BYTES
};

INLINE void stream_word(char *to, const char *from) {
#ifdef X86_INTRINSIC
    _mm_stream_si64((void *)to, (long long)*(const loose64 *)from);
#else
    memcpy(to, from, WORD_BYTES);
#endif
}

INLINE void stream_half_word(char *to, const char *from) {
#ifdef X86_INTRINSIC
    _mm_stream_si32((void *)to, (int)*(const loose32 *)from);
#else
    memcpy(to, from, HALF_WORD);
#endif
}

INLINE void stream_block(char *to, block value) {
#ifdef X86_INTRINSIC
    _mm_stream_si128((void *)to, (__m128i)value);
#else
    *(loose_block *)to = value;
#endif
}

/* Less than a line. Even that is quicker past the cache, since memory then does the merging. */
static void stream_edge(char *to, const char *from, size_t bytes) {
    if (bytes >= WORD_BYTES) {
        for (size_t i = 0; i + WORD_BYTES < bytes; i += WORD_BYTES)
            stream_word(to + i, from + i);
        stream_word(to + bytes - WORD_BYTES, from + bytes - WORD_BYTES);
    } else if (bytes >= HALF_WORD) {
        stream_half_word(to, from);
        stream_half_word(to + bytes - HALF_WORD, from + bytes - HALF_WORD);
    } else if (bytes) {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}

typedef uint8_t loose_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
#define EACH_VECTOR UNROLL for (size_t i = 0; i < LINE_BYTES; i += VECTOR_BYTES)

INLINE loose_vector vector_at(const char *from) {
    return *(const loose_vector *)from;
}

INLINE void stream_vector(char *to, loose_vector value) {
#ifdef X86_INTRINSIC
    X86_INTRINSIC(stream_ps)((void *)to, (reals)value);
#else
    *(loose_vector *)to = value;
#endif
}

INLINE size_t into_line(const char *address) {
    return (uintptr_t)address % LINE_BYTES;
}

/* From byte `done` on. Returns where the whole lines end. */
INLINE size_t stream_lines(char *to, const char *from, size_t done, size_t bytes) {
    for (; done + LINE_BYTES <= bytes; done += LINE_BYTES)
        EACH_VECTOR stream_vector(to + done + i, vector_at(from + done + i));
    return done;
}

INLINE void stream(char *to, const char *from, size_t bytes) {
    const size_t head = smaller(bytes, -(uintptr_t)to % LINE_BYTES);
    if (head)
        stream_edge(to, from, head);
    const size_t done = stream_lines(to, from, head, bytes);
    if (done < bytes)
        stream_edge(to + done, from + done, bytes - done);
}

INLINE void fetch(const char *address) {
    __builtin_prefetch(address, 0, 2);
}

INLINE size_t count_of(probes lines) {
    return (size_t)(lines.end - lines.next);
}

INLINE void take_later(reader *ahead) {
    *ahead = (reader){.lines = ahead->later, .from = ahead->later_from};
}

INLINE void fetch_turn(reader *ahead) {
    if (ahead->lines.next == ahead->lines.end)
        take_later(ahead);
    UNROLL for (size_t i = 0; i < PROBES_A_TURN; i++) fetch(ahead->from + ahead->lines.next[i]);
    ahead->lines.next += PROBES_A_TURN;
}

/* The first `before` bytes of the tail, and the rest of the line at `from`. */
INLINE loose_vector joined(const char *tail, const char *from, size_t before, size_t i) {
    static const uint64_t ones[2 * LINE_BYTES / 8] = {~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL};
    const loose_vector is_old = vector_at((const char *)ones + LINE_BYTES - before + i);
    return (vector_at(tail + i) & is_old) | (vector_at(from + i) & ~is_old);
}

/* Returns how many bytes it took. */
INLINE size_t write_turn(writer *behind) {
    enum { TAILS_AHEAD = 4 };
    const size_t left = behind->bytes - behind->done, bytes = left / 2 < TURN_BYTES ? left : TURN_BYTES;
    char *to = behind->to + behind->next->to + behind->done,
         *from = behind->stage + behind->next->from + behind->done;
    const char *const end = from + bytes;
    const size_t before = into_line(to);
    if (behind->done) {
        to -= before;
        from -= before;
    } else if (behind->continues && before + bytes >= LINE_BYTES) {
        EACH_VECTOR stream_vector(to - before + i, joined(behind->tails, from - before, before, i));
        to += LINE_BYTES - before;
        from += LINE_BYTES - before;
    } else {
        const size_t head = smaller(bytes, -before % LINE_BYTES);
        if (behind->continues)
            stream_edge(to - before, behind->tails, before);
        stream_edge(to, from, head);
        to += head;
        from += head;
    }
    const size_t done = stream_lines(to, from, 0, (size_t)(end - from));
    behind->done += bytes;
    if (bytes < left)
        return bytes;
    if (behind->is_continued)
        EACH_VECTOR *(loose_vector *)(behind->tails + i) = vector_at(from + done + i);
    else
        stream_edge(to + done, from + done, (size_t)(end - from) - done);
    behind->done = 0;
    behind->next++;
    behind->tails += LINE_BYTES;
    __builtin_prefetch(behind->tails + (size_t)TAILS_AHEAD * LINE_BYTES, 1);
    return bytes;
}

static void drain(writer *behind) {
    while (behind->next < behind->end)
        write_turn(behind);
}

static void move_tile(const tile_tables *tables, char *to, const char *from, reader *reading,
                      writer *writing) {
    const sheet *const all = &tables->sheet;
    reader ahead = *reading;
    writer behind = *writing;
    const size_t to_fetch = count_of(ahead.lines) + smaller(count_of(ahead.later), tables->lead);
    const size_t to_write = (size_t)(behind.end - behind.next) * behind.bytes;
    /* Each patch makes its share due. To be whole numbers, these two are `patches` times too large. */
    const ptrdiff_t patches = (ptrdiff_t)tables->patches;
    ptrdiff_t fetches_due = 0, writes_due = 0;
    for (const shift *layer = tables->layers.at; layer < tables->layers.at + tables->layers.count; layer++)
        for (size_t row = 0; row < all->rows.count; row += tables->patch_rows)
            for (size_t column = 0; column < all->columns.count; column += tables->patch_columns) {
                fetches_due += (ptrdiff_t)to_fetch;
                writes_due += (ptrdiff_t)to_write;
                while (fetches_due > 0 || writes_due > 0) {
                    if (fetches_due > 0) {
                        fetch_turn(&ahead);
                        fetches_due -= PROBES_A_TURN * patches;
                    }
                    if (writes_due > 0)
                        writes_due -= (ptrdiff_t)write_turn(&behind) * patches;
                }
                const patch part = {column, smaller(column + tables->patch_columns, all->columns.count), row,
                                    smaller(row + tables->patch_rows, all->rows.count)};
                tables->move(to + layer->to, from + layer->from, all, &part);
            }
    if (ahead.later.next)
        take_later(&ahead);
    *reading = ahead;
    *writing = behind;
}

INLINE block pair_of_words(const char *from, const ptrdiff_t *offsets) {
    return (block)(halves){*(const loose64 *)(from + offsets[0]), *(const loose64 *)(from + offsets[1])};
}

/* One fetch comes between two lines, which keeps the reading and the writing evenly mixed. */
static void move_words(const tile_tables *tables, char *to, const char *from, reader *ahead) {
    const char *const later = ahead->later_from;
    probes lines = ahead->later;
    ahead->later = (probes){0};
    const shifts runs = tables->sheet.columns;
    const ptrdiff_t *const end = tables->words + tables->word_count;
    const size_t share = divide_up(count_of(lines), runs.count);
    for (const shift *run = runs.at; run < runs.at + runs.count; run++) {
        const ptrdiff_t *offset = tables->words;
        size_t due = smaller(share, count_of(lines));
        const char *const run_from = from + run->from;
        char *next = to + run->to;
        for (; (uintptr_t)next % LINE_BYTES && offset < end; next += WORD_BYTES)
            stream_word(next, run_from + *offset++);
        for (; end - offset >= LINE_WORDS; next += LINE_BYTES, offset += LINE_WORDS) {
            if (due) {
                due--;
                fetch(later + *lines.next++);
            }
            block line[LINE_BYTES / BLOCK];
            UNROLL for (size_t i = 0; i < LINE_BYTES / BLOCK; i++) {
                line[i] = pair_of_words(run_from, offset + 2 * i);
            }
            UNROLL for (size_t i = 0; i < LINE_BYTES / BLOCK; i++) {
                stream_block(next + i * BLOCK, line[i]);
            }
        }
        for (; offset < end; next += WORD_BYTES)
            stream_word(next, run_from + *offset++);
        for (; due; due--)
            fetch(later + *lines.next++);
    }
}

static void end_stream(void) {
#ifdef X86_INTRINSIC
    _mm_sfence();
#endif
}

static void copy_piece(char *to, const char *from, size_t bytes, const char *later) {
    for (size_t done = 0; done < bytes;) {
        const size_t turn = smaller(bytes - done, TURN_BYTES - into_line(to + done)),
                     ahead = done + PIECE_LEAD;
        for (size_t i = ahead; i < ahead + turn; i += LINE_BYTES)
            fetch(i < bytes ? from + i : later + (i - bytes));
        stream(to + done, from + done, turn);
        done += turn;
    }
}

const streaming_loops FOR_ISA(ceria__streaming) = {move_tile, drain, move_words, copy_piece, end_stream};
