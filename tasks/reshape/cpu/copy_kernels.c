/* Compiled for each instruction set. Transposition uses 16 bytes at a time on all of them: memory sets the
 * pace, and wider blocks would fit fewer arrays. */
#include "copy_kernels.h"

#include "common/sizes.h"
#include "common/vector.h"

#include <string.h>

#define ZIPPED(i, size, half)                                                                                \
    ((i) / (size) % 2 * BLOCK + (half)*8 + (i) / (2 * (size)) * (size) + (i) % (size))
#define FOUR(i, size, half)                                                                                  \
    ZIPPED(i, size, half), ZIPPED((i) + 1, size, half), ZIPPED((i) + 2, size, half),                         \
        ZIPPED((i) + 3, size, half)
#define SIXTEEN(size, half)                                                                                  \
    FOUR(0, size, half), FOUR(4, size, half), FOUR(8, size, half), FOUR(12, size, half)
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (block){__VA_ARGS__})
#endif
#define ZIP(a, b, size, half) SHUFFLE(a, b, SIXTEEN(size, half))
#define ZIP_ANY(a, b, size, half)                                                                            \
    ((size) == 1   ? ZIP(a, b, 1, half)                                                                      \
     : (size) == 2 ? ZIP(a, b, 2, half)                                                                      \
     : (size) == 4 ? ZIP(a, b, 4, half)                                                                      \
                   : ZIP(a, b, 8, half))

INLINE block load_start(const char *from, size_t bytes) {
    if (bytes == 4)
        return (block)(quarters){*(const loose32 *)from};
    if (bytes == 8)
        return (block)(halves){*(const loose64 *)from};
    if (bytes == 12) { /* four elements of 3 bytes, which travel as 4 */
        quarters packed = (quarters)(halves){*(const loose64 *)from};
        packed[2] = *(const loose32 *)(from + 8);
        return SHUFFLE((block)packed, (block)packed, 0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12);
    }
    return *(const loose_block *)from;
}

INLINE void store_piece(char *to, block value, size_t piece, size_t bytes) {
    if (bytes == 12) {
        value = SHUFFLE(value, value, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 3, 7, 11, 15);
        *(loose64 *)to = ((halves)value)[0];
        *(loose32 *)(to + 8) = ((quarters)value)[2];
    } else if (bytes == 4)
        *(loose32 *)to = ((quarters)value)[piece];
    else if (bytes == 8)
        *(loose64 *)to = ((halves)value)[piece];
    else
        *(loose_block *)to = value;
}

/* Each round zips the first half of the rows with the second. The compiler leaves out what a narrow block
 * does not need. */
INLINE void zip_rows(block *values, size_t size, size_t height) {
    UNROLL for (int round = 0; round < __builtin_ctzl(height); round++) {
        block zipped[BLOCK];
        UNROLL for (size_t i = 0; i < height / 2; i++) {
            zipped[2 * i] = ZIP_ANY(values[i], values[i + height / 2], size, 0);
            zipped[2 * i + 1] = ZIP_ANY(values[i], values[i + height / 2], size, 1);
        }
        UNROLL for (size_t i = 0; i < height; i++) {
            values[i] = zipped[i];
        }
    }
}

/* Rows that would not fit one vector's length are blocks on top of each other, which share their columns. */
INLINE void transpose_rows(char *to, const char *from, const shift *columns, const ptrdiff_t *rows,
                           size_t size, size_t width, size_t height) {
    const size_t lane = size == 3 ? 4 : size, tall = smaller(height, BLOCK / lane),
                 pieces = BLOCK / (tall * lane);
    block values[BLOCK];
    UNROLL for (size_t row = 0; row < height; row++) {
        values[row] = load_start(from + rows[row], width * size);
    }
    UNROLL for (size_t top = 0; top < height; top += tall) {
        zip_rows(values + top, lane, tall);
    }
    UNROLL for (size_t column = 0; column < width; column++) {
        char *const first = to + columns[column].to;
        UNROLL for (size_t top = 0; top < height; top += tall) {
            store_piece(first + top * size, values[top + column / pieces], column % pieces, tall * size);
        }
    }
}

/* Single elements from anywhere, stored a word at a time. */
INLINE void gather_rows(char *to, const char *from, const ptrdiff_t *rows, size_t size, size_t height) {
    const size_t together = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 4 / size : 1;
    UNROLL for (size_t top = 0; top < height; top += together) {
        uint32_t word = 0;
        UNROLL for (size_t i = 0; i < together; i++) {
            uint32_t element = 0;
            const char *const place = from + rows[top + i];
            if (together == 1)
                memcpy(&element, place, size);
            else
                element = size == 1 ? *(const uint8_t *)place : *(const loose16 *)place;
            word |= element << 8 * size * i;
        }
        memcpy(to + top * size, &word, together * size);
    }
}

/* A width of 0 is for columns that are not neighbours. The last block of each direction is moved back until
 * it fits. */
INLINE void transpose(char *to, const char *from, const sheet *all, const patch *part, size_t size,
                      size_t width, size_t height) {
    const shift *const columns = all->columns.at;
    const size_t last_column = all->columns.count - width, last_row = all->rows.count - height;
    const patch own = *part;
    for (size_t j = own.first_row; j < own.end_row; j += height) {
        const size_t top = smaller(j, last_row);
        ptrdiff_t rows[BLOCK];
        UNROLL for (size_t row = 0; row < height; row++) {
            rows[row] = all->rows.at[top + row].from;
        }
        for (const shift *column = columns + own.first_column; !width && column < columns + own.end_column;
             column++)
            gather_rows(to + top * size + column->to, from + column->from, rows, size, height);
        for (size_t i = own.first_column; width && i < own.end_column; i += width) {
            const size_t column = smaller(i, last_column);
            transpose_rows(to + top * size, from + column * size, columns + column, rows, size, width,
                           height);
        }
    }
}

/* X(element bytes, columns, rows), larger blocks before smaller. */
/* clang-format off */
#define TRANSPOSERS(X) \
    X(1, 16, 16) X(1, 16, 8) X(1, 8, 16) X(1, 8, 8) X(1, 16, 4) X(1, 4, 16) \
    X(2, 8, 8) X(2, 8, 4) X(2, 4, 8) X(2, 4, 4) X(2, 8, 2) X(2, 2, 8) \
    X(3, 4, 4) X(4, 4, 8) X(4, 4, 4) X(4, 4, 2) X(4, 2, 8) \
    X(8, 2, 8) X(8, 2, 2) X(16, 1, 4)
/* clang-format on */

#define KERNEL(name, call)                                                                                   \
    static void name(char *to, const char *from, const sheet *all, const patch *part) {                      \
        call;                                                                                                \
    }
#define DEFINE_TRANSPOSER(size, width, height)                                                               \
    KERNEL(transpose_##size##_##width##_##height, transpose(to, from, all, part, size, width, height))
TRANSPOSERS(DEFINE_TRANSPOSER)

#define LIST_TRANSPOSER(size, width, height) {size, width, height, transpose_##size##_##width##_##height},
struct block_size {
    uint8_t size, width, height;
    kernel *move;
};

static kernel *first_that_fits(const struct block_size *all, size_t count, size_t size, size_t columns,
                               size_t rows) {
    for (size_t i = 0; i < count; i++)
        if (all[i].size == size && all[i].width <= columns && all[i].height <= rows)
            return all[i].move;
    return NULL;
}

static kernel *transposer(size_t element_bytes, size_t columns, size_t rows) {
    static const struct block_size all[] = {TRANSPOSERS(LIST_TRANSPOSER)};
    return first_that_fits(all, sizeof all / sizeof *all, element_bytes, columns, rows);
}

#define GATHERERS(X) X(1, 0, 8) X(1, 0, 4) X(2, 0, 8) X(2, 0, 4) X(4, 0, 8) X(4, 0, 4)
GATHERERS(DEFINE_TRANSPOSER)

static kernel *gatherer(size_t element_bytes, size_t rows) {
    static const struct block_size all[] = {GATHERERS(LIST_TRANSPOSER)};
    const bool is_wasteful = rows < 24 && (rows - 1) % 8 < 4;
    return first_that_fits(all, sizeof all / sizeof *all, element_bytes, 0,
                           is_wasteful ? smaller(rows, 4) : rows);
}

/* These two are loops of the kind that compilers turn into shuffles. */
#define CHANNEL_LOOPS(bits)                                                                                  \
    typedef uint##bits##_t item##bits __attribute__((aligned(1), may_alias));                                \
    INLINE void split##bits(item##bits *restrict a, item##bits *restrict b, item##bits *restrict c,          \
                            const item##bits *restrict woven, size_t count, size_t channels) {               \
        for (size_t i = 0; i < count; i++) {                                                                 \
            a[i] = woven[channels * i];                                                                      \
            b[i] = woven[channels * i + 1];                                                                  \
            if (channels == 3)                                                                               \
                c[i] = woven[channels * i + 2];                                                              \
        }                                                                                                    \
    }                                                                                                        \
    INLINE void weave##bits(const item##bits *a, const item##bits *b, const item##bits *c,                   \
                            item##bits *restrict woven, size_t count, size_t channels) {                     \
        for (size_t i = 0; i < count; i++) {                                                                 \
            woven[channels * i] = a[i];                                                                      \
            woven[channels * i + 1] = b[i];                                                                  \
            if (channels == 3)                                                                               \
                woven[channels * i + 2] = c[i];                                                              \
        }                                                                                                    \
    }
CHANNEL_LOOPS(8)
CHANNEL_LOOPS(16)

#define PLANE_TO(i, size) (void *)(to + all->columns.at[i].to + part->first_row * (size))
#define PLANE_FROM(i, size) (const void *)(from + all->rows.at[i].from + part->first_column * (size))
#define CHANNEL_KERNELS(bits, channels)                                                                      \
    KERNEL(split_##bits##_##channels, split##bits(PLANE_TO(0, (bits) / 8), PLANE_TO(1, (bits) / 8),          \
                                                  (channels) == 3 ? PLANE_TO(2, (bits) / 8) : NULL,          \
                                                  (const void *)(from + all->rows.at[part->first_row].from), \
                                                  part->end_row - part->first_row, channels))                \
    KERNEL(weave_##bits##_##channels, weave##bits(PLANE_FROM(0, (bits) / 8), PLANE_FROM(1, (bits) / 8),      \
                                                  PLANE_FROM((channels)-1, (bits) / 8),                      \
                                                  (void *)(to + all->columns.at[part->first_column].to),     \
                                                  part->end_column - part->first_column, channels))
CHANNEL_KERNELS(8, 2)
CHANNEL_KERNELS(8, 3)
CHANNEL_KERNELS(16, 2)
CHANNEL_KERNELS(16, 3)

static kernel *splitter(size_t element_bytes, size_t columns) {
    static kernel *const all[2][2] = {{split_8_2, split_8_3}, {split_16_2, split_16_3}};
    return element_bytes <= 2 && columns - 2 < 2 ? all[element_bytes - 1][columns - 2] : NULL;
}

static kernel *weaver(size_t element_bytes, size_t rows) {
    static kernel *const all[2][2] = {{weave_8_2, weave_8_3}, {weave_16_2, weave_16_3}};
    return element_bytes <= 2 && rows - 2 < 2 ? all[element_bytes - 1][rows - 2] : NULL;
}

/* Moves of `step` bytes, the last of which may overlap the one before. Below 32 there are at most two. */
INLINE void copy_element(char *restrict to, const char *restrict from, size_t bytes, size_t step,
                         bool is_exact) {
    memcpy(to, from, step);
    for (size_t done = step; step == 32 && done + step < bytes; done += step) {
        memcpy(to + done, from + done, step);
        __asm__(""); /* or the loop would become a call */
    }
    if (!is_exact)
        memcpy(to + bytes - step, from + bytes - step, step);
}

INLINE void move_elements(char *restrict to, const char *restrict from, const sheet *all, const patch *part,
                          size_t step, bool is_exact) {
    const shift *const first = all->rows.at + part->first_row, *const end = all->rows.at + part->end_row;
    const shift *const end_column = all->columns.at + part->end_column;
    const size_t bytes = all->element_bytes;
    for (const shift *column = all->columns.at + part->first_column; column < end_column; column++) {
        char *const column_to = to + column->to;
        const char *const column_from = from + column->from;
        _Pragma("GCC unroll 2") for (const shift *row = first; row < end; row++)
            copy_element(column_to + row->to, column_from + row->from, bytes, step, is_exact);
    }
}

INLINE void move_line(char *restrict to, const char *restrict from, ptrdiff_t count, ptrdiff_t from_stride,
                      ptrdiff_t to_stride, size_t bytes, size_t step, bool is_exact) {
    for (ptrdiff_t i = 0; i < count; i++)
        copy_element(to + i * to_stride, from + i * from_stride, bytes, step, is_exact);
}

/* A loop around one small move would take longer than the move. */
INLINE void move_strided_line(char *restrict to, const char *restrict from, ptrdiff_t count, box_axis line,
                              size_t bytes, size_t step, bool is_exact) {
    enum { TOGETHER = 4 };
    for (; is_exact && step <= 4 && count >= TOGETHER; count -= TOGETHER) {
        UNROLL for (ptrdiff_t i = 0; i < TOGETHER; i++) memcpy(to + i * line.to, from + i * line.from, step);
        to += TOGETHER * line.to;
        from += TOGETHER * line.from;
    }
    move_line(to, from, count, line.from, line.to, bytes, step, is_exact);
}

/* Small stores to one line fill the processor's queue, which would then ask late for the next line. */
INLINE void claim_lines(const char *to, ptrdiff_t bytes) {
    for (ptrdiff_t i = 0; i < bytes; i += LINE_BYTES)
        __builtin_prefetch(to + i, 1);
}

/* With constant strides, the compiler makes vector loops of reversing, repeating and taking every other. */
INLINE void move_lines(char *restrict to, const char *restrict from, const sheet *all, const patch *part,
                       size_t step, bool is_exact) {
    const box_axis line = all->line;
    const size_t bytes = all->element_bytes;
    const ptrdiff_t first = (ptrdiff_t)part->first_row, count = (ptrdiff_t)part->end_row - first;
    const ptrdiff_t size = (ptrdiff_t)step;
    const bool fills_vectors = is_exact && step < BLOCK && line.to == size;
    enum { COLUMNS_AHEAD = 4 };
    const bool is_spread =
        step < 8 && line.to > (ptrdiff_t)bytes && line.to < LINE_BYTES && magnitude(line.from) > LINE_BYTES;
    for (size_t i = part->first_column; i < part->end_column; i++) {
        char *const line_to = to + all->columns.at[i].to + first * line.to;
        const char *const line_from = from + all->columns.at[i].from + first * line.from;
        if (is_spread && i + COLUMNS_AHEAD < all->columns.count)
            claim_lines(to + all->columns.at[i + COLUMNS_AHEAD].to + first * line.to, count * line.to);
        if (fills_vectors && line.from == -size)
            move_line(line_to, line_from, count, -size, size, step, step, true);
        else if (fills_vectors && line.from == 0)
            move_line(line_to, line_from, count, 0, size, step, step, true);
        else if (fills_vectors && line.from == 2 * size)
            move_line(line_to, line_from, count, 2 * size, size, step, step, true);
        else
            move_strided_line(line_to, line_from, count, line, bytes, step, is_exact);
    }
}

/* X(step, is_exact), in the order that size_class counts. */
#define SIZE_CLASSES(X) X(1, 1) X(2, 1) X(2, 0) X(4, 1) X(4, 0) X(8, 1) X(8, 0) X(16, 1) X(16, 0) X(32, 0)

static size_t size_class(size_t bytes) {
    const size_t power = 63 - (size_t)__builtin_clzll(bytes);
    return power == 0 ? 0 : power >= 5 ? 9 : 2 * power - (bytes == (size_t)1 << power);
}

#define DEFINE_SIZE_CLASS(step, is_exact)                                                                    \
    KERNEL(elements_##step##_##is_exact, move_elements(to, from, all, part, step, is_exact))                 \
    KERNEL(lines_##step##_##is_exact, move_lines(to, from, all, part, step, is_exact))
SIZE_CLASSES(DEFINE_SIZE_CLASS)

static kernel *of_elements(size_t element_bytes) {
#define LIST_ELEMENTS(step, is_exact) elements_##step##_##is_exact,
    static kernel *const all[] = {SIZE_CLASSES(LIST_ELEMENTS)};
    return all[size_class(element_bytes)];
}

static kernel *of_lines(size_t element_bytes) {
#define LIST_LINES(step, is_exact) lines_##step##_##is_exact,
    static kernel *const all[] = {SIZE_CLASSES(LIST_LINES)};
    return all[size_class(element_bytes)];
}

/* Where one instruction shuffles any bytes of a block, and gives 0 for a choice of NO_SHUFFLE. */
#if defined(__SSSE3__)
#include <tmmintrin.h>
#define SHUFFLED(bytes, choices) (block) _mm_shuffle_epi8((__m128i)(bytes), (__m128i)(choices))
#elif defined(__aarch64__)
#include <arm_neon.h>
#define SHUFFLED(bytes, choices) (block) vqtbl1q_u8((uint8x16_t)(bytes), (uint8x16_t)(choices))
#endif

#ifdef SHUFFLED
INLINE void move_shuffles(char *to, const char *from, const sheet *all, const patch *part, size_t windows) {
    const shift *const first = all->columns.at + part->first_column, *const end =
                                                                         all->columns.at + part->end_column;
    for (const shuffle *next = all->shuffles; next < all->shuffles + all->shuffle_count; next++) {
        const char *starts[MAX_WINDOWS];
        block choices[MAX_WINDOWS];
        UNROLL for (size_t i = 0; i < windows; i++) {
            starts[i] = from + next->from[i];
            choices[i] = *(const loose_block *)next->choices[i];
        }
        char *const start = to + next->to;
        for (const shift *column = first; column < end; column++) {
            block value = {0};
            UNROLL for (size_t i = 0; i < windows; i++) {
                value |= SHUFFLED(*(const loose_block *)(starts[i] + column->from), choices[i]);
            }
            *(loose_block *)(start + column->to) = value;
        }
    }
}

#define SHUFFLERS(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(12)
#define DEFINE_SHUFFLER(windows) KERNEL(shuffle_##windows, move_shuffles(to, from, all, part, windows))
SHUFFLERS(DEFINE_SHUFFLER)
#endif

static kernel *shuffler(size_t windows) {
#ifdef SHUFFLED
#define TRY_SHUFFLER(most)                                                                                   \
    if (windows <= (most))                                                                                   \
        return shuffle_##most;
    SHUFFLERS(TRY_SHUFFLER)
#endif
    (void)windows;
    return NULL;
}

const copy_kernel_set FOR_ISA(ceria__copy_kernels) = {transposer, gatherer,    splitter, weaver,
                                                      shuffler,   of_elements, of_lines};
