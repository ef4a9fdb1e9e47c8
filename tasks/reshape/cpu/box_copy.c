/* A large copy is a pipeline of three tiles. While one is moved into a stage, patch by patch, the next is
 * prefetched and the last is written from the other stage, so memory is read and written all the time. */
#include "box_copy.h"

#include "fft/isa.h"
#include "route.h"
#include "sizes.h"

#include <string.h>

enum {
    LARGE_BYTES = 5 << 20, /* from here on, source and result hardly stay in the cache together */
    PART_BYTES = 32 << 10,
    LARGE_PART_BYTES = 2 << 20, /* a pipeline takes a tile to fill and another to drain */
    PARTS_PER_WORKER = 16,
    LONG_ELEMENT = 2048,
    PIECE_BYTES = 16 << 10, /* of a long element */
    TURN_BYTES = 512,       /* read or written at a time */
    HUGE_SCRATCH = 1 << 20, /* so much comes on huge pages, which makes a copy 7% faster */
    TINY_ELEMENTS = 48,
    SIZES_OF_TILE = 4
};

#define DECLARE_MOVERS(name, lanes) extern const mover_set ceria__movers_##name##_4;
#define LIST_MOVERS(name, lanes) &ceria__movers_##name##_4,
INSTRUCTION_SETS(DECLARE_MOVERS)
static const mover_set *const mover_sets[] = {INSTRUCTION_SETS(LIST_MOVERS)};

/* Walks over a box's elements or tiles, in the order of its axes. */
typedef struct odometer {
    size_t rank, index[TILED_AXES];
    box_axis steps[TILED_AXES];
    shift at;
} odometer;

static void start_odometer(odometer *walk, const box *copy, const tiling *tiles, size_t first) {
    walk->rank = copy->rank;
    walk->at = (shift){copy->from, copy->to};
    for (size_t i = 0; i < copy->rank; i++) {
        box_axis step = copy->axes[i];
        if (tiles) {
            const ptrdiff_t apart = tiles->count[i] > 1 ? (ptrdiff_t)tiles->extent[i] : 0;
            step = (box_axis){tiles->count[i], apart * step.from, apart * step.to};
        }
        walk->steps[i] = step;
        walk->index[i] = first ? first % step.extent : 0;
        first = first ? first / step.extent : 0;
        walk->at.from += (ptrdiff_t)walk->index[i] * step.from;
        walk->at.to += (ptrdiff_t)walk->index[i] * step.to;
    }
}

/* After the last place it returns to the first. */
static void advance(odometer *walk) {
    for (size_t i = 0; i < walk->rank; i++) {
        const box_axis *const step = &walk->steps[i];
        const bool wraps = ++walk->index[i] == step->extent;
        const ptrdiff_t moves = wraps ? 1 - (ptrdiff_t)step->extent : 1;
        walk->at = (shift){walk->at.from + moves * step->from, walk->at.to + moves * step->to};
        if (!wraps)
            return;
        walk->index[i] = 0;
    }
}

static size_t into_line(const char *address) {
    return (uintptr_t)address % LINE_BYTES;
}

static inline __attribute__((always_inline)) void stream_bytes(const mover_set *movers, char *to,
                                                               const char *from, size_t bytes) {
    const size_t head = smaller(bytes, (LINE_BYTES - into_line(to)) % LINE_BYTES);
    const size_t lines = (bytes - head) / LINE_BYTES, done = head + lines * LINE_BYTES;
    if (head)
        memcpy(to, from, head);
    movers->stream(to + head, from + head, lines);
    if (done < bytes)
        memcpy(to + done, from + done, bytes - done);
}

/* One tile's runs, and how far they are read or written. */
typedef struct runs {
    const shift *next, *end;
    size_t bytes, done;
    ptrdiff_t credit; /* bytes that the patches so far have made due */
} runs;

typedef struct reader {
    runs runs, later; /* of this tile until they end, and then of the next */
    const char *from, *later_from;
} reader;

typedef struct writer {
    runs runs;
    char *to, *stage;
    bool continues;   /* each run has the end of the last tile's run before it */
    char *next_stage; /* for that, if the next tile continues this one */
} writer;

static inline size_t next_turn(const runs *all) {
    const size_t left = all->bytes - all->done;
    return left / 2 < TURN_BYTES ? left : TURN_BYTES;
}

static inline void end_turn(runs *all, size_t bytes) {
    all->credit -= (ptrdiff_t)bytes;
    all->done += bytes;
    if (all->done == all->bytes) {
        all->done = 0;
        all->next++;
    }
}

static inline bool is_due(const runs *all) {
    return all->credit > 0 && all->next < all->end;
}

static inline void take_later(reader *ahead) {
    ahead->later.credit = ahead->runs.credit;
    *ahead = (reader){.runs = ahead->later, .from = ahead->later_from};
}

static inline void prefetch_turn(reader *ahead) {
    const size_t bytes = next_turn(&ahead->runs);
    const char *const from = ahead->from + ahead->runs.next->from + ahead->runs.done;
    _Pragma("GCC unroll 4") for (size_t i = 0; i < bytes; i += LINE_BYTES) __builtin_prefetch(from + i, 0, 2);
    __builtin_prefetch(from + bytes - 1, 0, 2);
    end_turn(&ahead->runs, bytes);
    if (ahead->runs.next == ahead->runs.end && ahead->later.next)
        take_later(ahead);
}

/* A line that is written in two parts has to be read, so a run leaves its last part to its continuation. */
static inline __attribute__((always_inline)) void write_turn(writer *behind, const mover_set *movers) {
    enum { EDGES_AHEAD = 4 };
    runs *const all = &behind->runs;
    const size_t bytes = next_turn(all);
    const bool ends_run = all->done + bytes == all->bytes;
    char *const to = behind->to + all->next->to + all->done;
    const char *const from = behind->stage + all->next->from + all->done;
    const size_t before = all->done || behind->continues ? into_line(to) : 0;
    const size_t after = !ends_run || behind->next_stage ? into_line(to + bytes) : 0;
    if (!(behind->continues && behind->next_stage) && ends_run && all->end - all->next > EDGES_AHEAD) {
        const char *const later = behind->to + all->next[EDGES_AHEAD].to;
        if (!behind->continues && into_line(later))
            __builtin_prefetch(later, 1);
        if (!behind->next_stage && into_line(later + all->bytes))
            __builtin_prefetch(later + all->bytes - 1, 1);
    }
    stream_bytes(movers, to - before, from - before, before + bytes - after);
    if (ends_run && behind->next_stage)
        memcpy(behind->next_stage + all->next->from - LINE_BYTES, from + bytes - LINE_BYTES, LINE_BYTES);
    end_turn(all, bytes);
}

static size_t bytes_left(const runs *all) {
    return all->next < all->end ? (size_t)(all->end - all->next) * all->bytes - all->done : 0;
}

/* Returns how far the next tile is read. */
static reader move_tile(const route *way, const mover_set *movers, const tile_tables *tables, char *to,
                        const char *from, reader ahead, writer behind) {
    const sheet *const all = &tables->sheet;
    const size_t to_read = bytes_left(&ahead.runs) + smaller(bytes_left(&ahead.later), way->lead);
    const ptrdiff_t read_share = (ptrdiff_t)divide_up(to_read, tables->patches);
    const ptrdiff_t written_share = (ptrdiff_t)divide_up(bytes_left(&behind.runs), tables->patches);
    ahead.runs.credit = 0;
    if (!bytes_left(&ahead.runs))
        take_later(&ahead);
    for (const shift *layer = tables->layers.at; layer < tables->layers.at + tables->layers.count; layer++)
        for (size_t row = 0; row < all->rows.count; row += way->patch_rows)
            for (size_t column = 0; column < all->columns.count; column += way->patch_columns) {
                ahead.runs.credit += read_share;
                behind.runs.credit += written_share;
                while (is_due(&ahead.runs) || is_due(&behind.runs)) {
                    if (is_due(&ahead.runs))
                        prefetch_turn(&ahead);
                    if (is_due(&behind.runs))
                        write_turn(&behind, movers);
                }
                const patch part = {column, smaller(column + way->patch_columns, all->columns.count), row,
                                    smaller(row + way->patch_rows, all->rows.count)};
                way->move(to + layer->to, from + layer->from, all, &part);
            }
    return ahead;
}

typedef struct table_store {
    tile_tables tables[SIZES_OF_TILE];
    bool is_filled[SIZES_OF_TILE];
    shift *room;
} table_store;

static const tile_tables *tables_at(const route *way, const odometer *walk, table_store *store) {
    size_t extent[TILED_AXES], size = 0;
    for (size_t i = 0; i < walk->rank; i++) {
        const size_t usual = way->tiles.extent[i];
        extent[i] = smaller(usual, way->copy->axes[i].extent - walk->index[i] * usual);
        if (usual > 1 && way->tiles.count[i] > 1)
            size = 2 * size + (extent[i] < usual);
    }
    if (!store->is_filled[size]) {
        ceria__fill_tables(way, extent, store->room, &store->tables[size]);
        store->room += ceria__table_room(way);
        store->is_filled[size] = true;
    }
    return &store->tables[size];
}

static runs runs_of(shifts table, size_t bytes) {
    return (runs){table.at, table.at + table.count, bytes, 0, 0};
}

/* The first of `count` things that a call takes, or with its `end` the first that it leaves. */
static size_t share_of(const ceria_call *call, const size_t *bound, size_t count) {
    const size_t parts = call->range[0];
    return count / parts * bound[0] + smaller(count % parts, bound[0]);
}

static ceria_status copy_tiles(const ceria_call *call, const box *copy, const mover_set *movers,
                               bool is_large, char *to, const char *from) {
    route way;
    ceria__choose_route(copy, movers, is_large, &way);
    const size_t first = share_of(call, call->begin, way.tiles.tiles),
                 end = share_of(call, call->end, way.tiles.tiles);
    const size_t table_bytes = SIZES_OF_TILE * ceria__table_room(&way) * sizeof(shift);
    char *const scratch =
        ceria_scratch(call, greatest(way.stage_bytes ? HUGE_SCRATCH : 0, 2 * way.stage_bytes + table_bytes));
    if (!scratch)
        return CERIA_NO_MEMORY;
    table_store store = {.room = (shift *)(scratch + 2 * way.stage_bytes)};

    odometer walk;
    start_odometer(&walk, copy, &way.tiles, first);
    const tile_tables *next = tables_at(&way, &walk, &store);
    writer behind = {0};
    reader ahead = {0};
    for (size_t tile = first; tile < end; tile++) {
        const tile_tables *const tables = next;
        const shift at = walk.at;
        advance(&walk);
        next = tile + 1 < end ? tables_at(&way, &walk, &store) : tables;
        ahead.later = tile + 1 < end && is_large ? runs_of(next->reads, next->read_bytes) : (runs){0};
        ahead.later_from = from + walk.at.from;
        if (!way.stage_bytes) {
            ahead = move_tile(&way, movers, tables, to + at.to, from + at.from, ahead, behind);
            continue;
        }
        char *const stage = scratch + tile % 2 * way.stage_bytes + LINE_BYTES;
        const bool continues = behind.runs.bytes >= LINE_BYTES &&
                               behind.to + behind.runs.bytes == to + at.to &&
                               (size_t)(behind.runs.end - behind.runs.next) == tables->writes.count;
        behind.next_stage = continues ? stage : NULL;
        ahead = move_tile(&way, movers, tables, stage, from + at.from, ahead, behind);
        behind = (writer){runs_of(tables->writes, tables->written_bytes), to + at.to, stage, continues, NULL};
    }
    while (behind.runs.next < behind.runs.end)
        write_turn(&behind, movers);
    return CERIA_OK;
}

static void stream_piece(const mover_set *movers, char *to, const char *from, size_t bytes,
                         const char *later) {
    __builtin_prefetch(to + bytes - 1, 1);
    for (size_t done = 0; done < bytes;) {
        const size_t turn = smaller(bytes - done, TURN_BYTES - into_line(to + done)),
                     ahead = done + LONG_ELEMENT / 2;
        for (size_t i = ahead; i < ahead + turn; i += LINE_BYTES)
            __builtin_prefetch(i < bytes ? from + i : later + (i - bytes), 0, 2);
        stream_bytes(movers, to + done, from + done, turn);
        done += turn;
    }
}

/* Long elements are runs already. They are shared out in pieces. */
static void copy_long_elements(const ceria_call *call, const box *copy, const mover_set *movers,
                               bool is_large, char *to, const char *from) {
    const size_t size = copy->element_bytes, pieces = divide_up(size, PIECE_BYTES);
    const size_t count = ceria__box_bytes(copy) / size * pieces, end = share_of(call, call->end, count);
    size_t piece = share_of(call, call->begin, count);
    odometer walk;
    start_odometer(&walk, copy, NULL, piece / pieces);
    for (size_t within = piece % pieces; piece < end; within = 0) {
        const size_t taken = smaller(pieces - within, end - piece), start = within * PIECE_BYTES;
        const size_t bytes = smaller(taken * PIECE_BYTES, size - start);
        const shift at = walk.at;
        advance(&walk);
        if (is_large)
            stream_piece(movers, to + at.to + start, from + at.from + start, bytes, from + walk.at.from);
        else
            memcpy(to + at.to + start, from + at.from + start, bytes);
        piece += taken;
    }
}

ceria_status ceria__copy_box_share(const ceria_call *call, const box *copy, size_t isa, char *to,
                                   const char *from) {
    const mover_set *const movers = mover_sets[isa];
    const bool is_large = ceria__box_bytes(copy) >= LARGE_BYTES;
    ceria_status status = CERIA_OK;
    if (copy->rank == 0 || copy->element_bytes >= LONG_ELEMENT)
        copy_long_elements(call, copy, movers, is_large, to, from);
    else
        status = copy_tiles(call, copy, movers, is_large, to, from);
    if (is_large)
        movers->end_stream();
    return status;
}

size_t ceria__box_parts(const box *copy, size_t workers) {
    const size_t bytes = ceria__box_bytes(copy);
    const size_t usual = smaller(bytes / LARGE_PART_BYTES, PARTS_PER_WORKER * workers);
    return workers == 1 ? 1 : greatest(1, greatest(usual, smaller(bytes / PART_BYTES, 2 * workers)));
}

bool ceria__copy_tiny_box(const box *copy, char *to, const char *from) {
    const size_t bytes = ceria__box_bytes(copy), count = bytes / copy->element_bytes;
    if (count > TINY_ELEMENTS || bytes > PART_BYTES)
        return false;
    odometer walk;
    start_odometer(&walk, copy, NULL, 0);
    for (size_t i = 0; i < count; i++, advance(&walk))
        memcpy(to + walk.at.to, from + walk.at.from, copy->element_bytes);
    return true;
}
