/* A large copy is a pipeline of three tiles. While one is moved into a stage, the next is fetched and the
 * last is written from the other stage, so memory is read and written all the time. Whole words need no
 * stage. */
#include "box_copy.h"

#include "common/isa.h"
#include "common/sizes.h"
#include "streaming.h"

#include <string.h>

enum {
    PART_BYTES = 32 << 10,
    LARGE_PART_BYTES = 2 << 20, /* a pipeline takes a tile to fill and another to drain */
    PARTS_PER_WORKER = 4,       /* each ends some lines that another begins */
    LONG_ELEMENT = 2048,
    PIECE_BYTES = 16 << 10, /* of a long element */
    HUGE_SCRATCH = 1 << 20, /* so much comes on huge pages, which makes a copy 7% faster */
    LEAST_TURNED_RUN = 256,
    TINY_ELEMENTS = 48
};

typedef struct vector_code {
    const copy_kernel_set *kernels;
    const streaming_loops *streaming;
} vector_code;

#define DECLARE_CODE(name, lanes)                                                                            \
    extern const copy_kernel_set ceria__copy_kernels_##name##_4;                                             \
    extern const streaming_loops ceria__streaming_##name##_4;
#define LIST_CODE(name, lanes) {&ceria__copy_kernels_##name##_4, &ceria__streaming_##name##_4},
INSTRUCTION_SETS(DECLARE_CODE)
static const vector_code code_of_sets[] = {INSTRUCTION_SETS(LIST_CODE)};

/* Walks over a box's elements, in the order of its axes. */
typedef struct odometer {
    const box *copy;
    size_t index[TILED_AXES];
    shift at;
} odometer;

static void start_odometer(odometer *walk, const box *copy, size_t first) {
    walk->copy = copy;
    walk->at = (shift){copy->from, copy->to};
    for (size_t i = 0; i < copy->rank; i++) {
        const box_axis *const step = &copy->axes[i];
        walk->index[i] = first ? first % step->extent : 0;
        first = first ? first / step->extent : 0;
        walk->at.from += (ptrdiff_t)walk->index[i] * step->from;
        walk->at.to += (ptrdiff_t)walk->index[i] * step->to;
    }
}

/* After the last place it returns to the first. */
static void advance(odometer *walk) {
    for (size_t i = 0; i < walk->copy->rank; i++) {
        const box_axis *const step = &walk->copy->axes[i];
        const bool wraps = ++walk->index[i] == step->extent;
        const ptrdiff_t moves = wraps ? 1 - (ptrdiff_t)step->extent : 1;
        walk->at = (shift){walk->at.from + moves * step->from, walk->at.to + moves * step->to};
        if (!wraps)
            return;
        walk->index[i] = 0;
    }
}

/* The first of `count` things that a call takes, or with its `end` the first that it leaves. */
static size_t share_of(const ceria_call *call, const size_t *bound, size_t count) {
    const size_t parts = call->range[0];
    return count / parts * bound[0] + smaller(count % parts, bound[0]);
}

/* One call's share of a route. */
typedef struct tile_copy {
    route way;
    size_t first, end; /* tiles */
    tile_tables tables[SIZES_OF_TILE];
    bool is_filled[SIZES_OF_TILE];
    char *stages, *table_room;
    char *slots; /* for each tile of a sweep: a line that says whether tails follow, and the tails */
    size_t slot_bytes, table_bytes;
} tile_copy;

static bool share_out_scratch(const ceria_call *call, tile_copy *state) {
    const route *const way = &state->way;
    state->table_bytes = ceria__table_bytes(way);
    state->slot_bytes = way->stage_bytes ? LINE_BYTES * (1 + points_in(&way->writes, way->tiles.extent)) : 0;
    const size_t bytes =
        2 * way->stage_bytes + way->sweep * state->slot_bytes + SIZES_OF_TILE * state->table_bytes;
    state->stages = ceria_scratch(call, greatest(way->stage_bytes ? HUGE_SCRATCH : 0, bytes));
    if (!state->stages)
        return false;
    state->slots = state->stages + 2 * way->stage_bytes;
    state->table_room = state->slots + way->sweep * state->slot_bytes;
    for (size_t slot = 0; way->stage_bytes && slot < way->sweep; slot++)
        state->slots[slot * state->slot_bytes] = false;
    memset(state->is_filled, 0, sizeof state->is_filled);
    return true;
}

static const tile_tables *tables_at(tile_copy *state, const tile_place *place) {
    const size_t size = place->size;
    if (!state->is_filled[size])
        ceria__fill_tables(&state->way, place->extent, state->table_room + size * state->table_bytes,
                           &state->tables[size]);
    state->is_filled[size] = true;
    return &state->tables[size];
}

/* Whether the tile in the same slot of the next sweep writes on from where this one's runs end. */
static bool is_continued(tile_copy *state, size_t tile, const tile_place *place) {
    const tile_tables *const tables = tables_at(state, place);
    if (tile + place->sweep >= state->end || tables->written_bytes < LINE_BYTES)
        return false;
    tile_place next;
    ceria__find_tile(&state->way, tile + place->sweep, &next);
    return next.slot == place->slot && next.at.to == place->at.to + (ptrdiff_t)tables->written_bytes &&
           tables_at(state, &next)->writes.count == tables->writes.count;
}

static char *stage_of(const tile_copy *state, size_t tile) {
    return state->stages + tile % 2 * state->way.stage_bytes + LINE_BYTES;
}

static writer writer_of(tile_copy *state, size_t tile, const tile_place *place, char *to) {
    const tile_tables *const tables = tables_at(state, place);
    char *const slot = state->slots + place->slot * state->slot_bytes;
    const writer made = {.next = tables->writes.at,
                         .end = tables->writes.at + tables->writes.count,
                         .bytes = tables->written_bytes,
                         .to = to + place->at.to,
                         .stage = stage_of(state, tile),
                         .tails = slot + LINE_BYTES,
                         .continues = *slot,
                         .is_continued = is_continued(state, tile, place)};
    *slot = (char)made.is_continued;
    return made;
}

static void move_tiles(tile_copy *state, const streaming_loops *streaming, char *to, const char *from) {
    const route *const way = &state->way;
    tile_place places[2];
    ceria__find_tile(way, state->first, &places[state->first % 2]);
    writer behind = {0};
    reader ahead = {0};
    for (size_t tile = state->first; tile < state->end; tile++) {
        tile_place *const place = &places[tile % 2], *const next = &places[1 - tile % 2];
        const tile_tables *const tables = tables_at(state, place);
        const shift at = place->at;
        if (tile + 1 < state->end) {
            ceria__find_tile(way, tile + 1, next);
            const tile_tables *const later = tables_at(state, next);
            const bool reads_on = next->at.from == at.from + (ptrdiff_t)tables->read_bytes;
            ahead.later = reads_on ? later->new_lines : later->all_lines;
            ahead.later_from = from + next->at.from;
        }
        if (way->method == BY_WORDS)
            streaming->move_words(tables, to + at.to, from + at.from, &ahead);
        else
            streaming->move_tile(tables, way->stage_bytes ? stage_of(state, tile) : to + at.to,
                                 from + at.from, &ahead, &behind);
        if (way->stage_bytes)
            behind = writer_of(state, tile, place, to);
    }
    streaming->drain(&behind);
}

/* Transposers read forwards. So where a picture is rotated, its rows are written from the last to the first,
 * if they are long enough to be runs. */
static const box *read_forwards(const box *copy, box *turned) {
    for (size_t i = 1; i < copy->rank; i++)
        if (copy->axes[i].from == -(ptrdiff_t)copy->element_bytes && copy->axes[i].to >= LEAST_TURNED_RUN) {
            *turned = *copy;
            ceria__turn_axis(turned, &turned->axes[i]);
            return turned;
        }
    return copy;
}

static ceria_status copy_tiles(const ceria_call *call, const box *copy, const vector_code *code,
                               bool is_large, char *to, const char *from) {
    tile_copy state; /* it is large, and mostly not read */
    box turned;
    state.way.copy = read_forwards(copy, &turned);
    state.way.kernels = code->kernels;
    state.way.is_large = is_large;
    ceria__choose_route(&state.way, to);
    state.first = share_of(call, call->begin, state.way.tiles.tiles);
    state.end = share_of(call, call->end, state.way.tiles.tiles);
    if (state.first == state.end)
        return CERIA_OK;
    if (!share_out_scratch(call, &state))
        return CERIA_NO_MEMORY;
    move_tiles(&state, code->streaming, to, from);
    return CERIA_OK;
}

/* Long elements are runs already. They are shared out in pieces. */
static void copy_long_elements(const ceria_call *call, const box *copy, const vector_code *code,
                               bool is_large, char *to, const char *from) {
    const size_t size = copy->element_bytes, pieces = divide_up(size, PIECE_BYTES);
    const size_t count = ceria__box_bytes(copy) / size * pieces, end = share_of(call, call->end, count);
    size_t piece = share_of(call, call->begin, count);
    odometer walk;
    start_odometer(&walk, copy, piece / pieces);
    for (size_t within = piece % pieces; piece < end; within = 0) {
        const size_t taken = smaller(pieces - within, end - piece), start = within * PIECE_BYTES;
        const size_t bytes = smaller(taken * PIECE_BYTES, size - start);
        const shift at = walk.at;
        advance(&walk);
        if (is_large)
            code->streaming->copy_piece(to + at.to + start, from + at.from + start, bytes,
                                        from + walk.at.from);
        else
            memcpy(to + at.to + start, from + at.from + start, bytes);
        piece += taken;
    }
}

ceria_status ceria__copy_box_share(const ceria_call *call, const box *copy, size_t isa, char *to,
                                   const char *from) {
    const vector_code *const code = &code_of_sets[isa];
    /* From this size on, the source and the result hardly stay in the cache together. */
    const bool is_large = ceria__box_bytes(copy) >= last_cache_bytes() / 8 * 5;
    ceria_status status = CERIA_OK;
    if (copy->rank == 0 || copy->element_bytes >= LONG_ELEMENT)
        copy_long_elements(call, copy, code, is_large, to, from);
    else
        status = copy_tiles(call, copy, code, is_large, to, from);
    if (is_large)
        code->streaming->end();
    return status;
}

size_t ceria__box_parts(const box *copy, size_t workers) {
    const size_t bytes = ceria__box_bytes(copy);
    const size_t usual = smaller(bytes / LARGE_PART_BYTES, PARTS_PER_WORKER * workers);
    return workers == 1 ? 1 : greatest(1, greatest(usual, smaller(bytes / PART_BYTES, 2 * workers)));
}

bool ceria__is_tiny_box(const box *copy) {
    const size_t bytes = ceria__box_bytes(copy);
    return bytes <= PART_BYTES && bytes <= TINY_ELEMENTS * copy->element_bytes;
}

void ceria__copy_tiny_box(const box *copy, char *to, const char *from) {
    const size_t count = ceria__box_bytes(copy) / copy->element_bytes;
    odometer walk;
    start_odometer(&walk, copy, 0);
    for (size_t i = 0; i < count; i++, advance(&walk))
        memcpy(to + walk.at.to, from + walk.at.from, copy->element_bytes);
}
