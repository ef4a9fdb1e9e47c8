/* Levels whose rows are too short to fill vectors. Each tile is copied with its last axis exchanged for a
 * long one, goes through the usual code as a level of its own, and has its results copied back. */
#include "common/sizes.h"
#include "tiles.h"

#include <string.h>

enum { LINE_FLOATS = 16 };

/* ---- Subbands ---- */

/* A subband is a real array, by its band along each axis, packed with i or -i along each. The last axis
 * always has i, so where it would get -i the subband is the conjugate of one with all signs reversed. */
typedef struct subband_kind {
    bool is_high[AXES], is_negative[AXES];
} subband_kind;

static subband_kind kind_of(size_t rank, size_t subband) {
    if (rank == 2) {
        const size_t angle = smaller(subband, 5 - subband);
        return (subband_kind){{false, angle != 2, angle != 0}, {false, subband > 2, false}};
    }
    const size_t array = subband / 4 + 1;
    return (subband_kind){{array & 2, array & 1, array & 4}, {subband & 2, subband & 1, false}};
}

/* For each subband, which one it is with the axes exchanged. That goes both ways. */
typedef struct subband_map {
    size_t count;
    uint8_t other[MAX_SUBBANDS];
    uint64_t sign[MAX_SUBBANDS]; /* the bit that makes the conjugate */
} subband_map;

static void exchange(bool values[AXES], size_t axis) {
    const bool last = values[COLUMNS];
    values[COLUMNS] = values[axis];
    values[axis] = last;
}

static subband_map map_subbands(size_t rank, size_t axis) {
    subband_map map = {.count = subbands_in(rank)};
    for (size_t subband = 0; subband < map.count; subband++) {
        subband_kind kind = kind_of(rank, subband);
        exchange(kind.is_high, axis);
        exchange(kind.is_negative, axis);
        const bool is_conjugate = kind.is_negative[COLUMNS];
        for (size_t other = AXES - rank; other < AXES; other++)
            kind.is_negative[other] ^= is_conjugate;
        memcpy(&map.sign[subband], (float[]){0, is_conjugate ? -0.0F : 0}, sizeof *map.sign);
        for (size_t other = 0; other < map.count; other++) {
            const subband_kind candidate = kind_of(rank, other);
            if (memcmp(&candidate, &kind, sizeof kind) == 0)
                map.other[subband] = (uint8_t)other;
        }
    }
    return map;
}

/* ---- A tile as a level ---- */

static size_t turned(const tiled_level *level, size_t axis) {
    return axis == COLUMNS ? level->long_axis : axis == level->long_axis ? COLUMNS : axis;
}

typedef struct turned_tile {
    tiled_level level;
    size_t start[AXES];         /* its first position, along the axes of the whole level */
    size_t offsets[ARRAYS + 1]; /* in the scratch memory: of its arrays, and of what is left */
} turned_tile;

static size_t around(const tiled_level *level) {
    return divide_up(level->step.margin, level->direction == FORWARD ? level->step.hop : 2);
}

static size_t spaced(size_t floats) {
    return (divide_up(floats, LINE_FLOATS) | 1) * LINE_FLOATS;
}

/* It has the positions around the tile too, as far as there are any. At the level's ends it is mirrored as
 * the level is. */
static void turn_tile(const tiled_level *level, tile at, turned_tile *result) {
    tiled_level *const own = &result->level;
    level_shape *const shape = &own->shape;
    size_t low[AXES];
    for (size_t axis = 0; axis < AXES; axis++) {
        const size_t to = turned(level, axis),
                     start = at.first[axis] - smaller(at.first[axis], around(level));
        const size_t end = smaller(at.end[axis] + around(level), (size_t)level->shape.positions[axis]);
        const padded_line line = level->shape.fine[axis];
        const bool is_filtered = axis + level->rank >= AXES;
        const size_t hop = is_filtered ? level->step.hop : 1, before = start ? 0 : (size_t)line.before;
        const size_t stop = smaller(hop * end, (size_t)(line.before + line.length));
        result->start[axis] = start;
        own->part.first[to] = at.first[axis] - start;
        own->part.end[to] = at.end[axis] - start;
        shape->positions[to] = (int64_t)(end - start);
        shape->fine[to] = (padded_line){(int64_t)(stop - hop * start - before), (int64_t)before,
                                        (int64_t)(hop * (end - start))};
        low[to] = is_filtered ? 2 * (end - start) : 1;
    }
    shape->fine_pitch[ROWS] = (int64_t)spaced((size_t)shape->fine[COLUMNS].length);
    shape->fine_pitch[PLANES] = shape->fine_pitch[ROWS] * shape->fine[ROWS].length;
    shape->low_pitch[ROWS] = (int64_t)spaced(low[COLUMNS]);
    shape->low_pitch[PLANES] = shape->low_pitch[ROWS] * (int64_t)low[ROWS];
    const int64_t floats[ARRAYS] = {shape->fine_pitch[PLANES] * shape->fine[PLANES].length,
                                    shape->low_pitch[PLANES] * (int64_t)low[PLANES],
                                    shape->positions[PLANES] * shape->positions[ROWS] *
                                        shape->positions[COLUMNS] * (int64_t)(2 * subbands_in(level->rank))};
    result->offsets[0] = 0;
    for (size_t array = 0; array < ARRAYS; array++)
        result->offsets[array + 1] = result->offsets[array] + round_up((size_t)floats[array], LINE_FLOATS);
    ceria__choose_wavelet_tiles(own, 1);
}

/* ---- Copying ---- */

typedef struct strided {
    float *first;
    size_t stride[AXES];
} strided;

static inline __attribute__((always_inline)) void move_subbands(const subband_map *map, size_t count,
                                                                float *to, const float *from) {
#pragma GCC unroll 6
    for (size_t subband = 0; subband < count; subband++) {
        uint64_t value;
        memcpy(&value, from + 2 * (size_t)map->other[subband], sizeof value);
        value ^= map->sign[subband];
        memcpy(to + 2 * subband, &value, sizeof value);
    }
}

/* Copies floats, or with a `map` the subbands of positions. The last axis is the long one. */
static void copy_box(const size_t count[AXES], strided to, strided from, const subband_map *given) {
    const subband_map map = given ? *given : (subband_map){.count = 0};
    const size_t length = count[COLUMNS], to_step = to.stride[COLUMNS], from_step = from.stride[COLUMNS];
    for (size_t plane = 0; plane < count[PLANES]; plane++)
        for (size_t row = 0; row < count[ROWS]; row++) {
            float *const target = to.first + plane * to.stride[PLANES] + row * to.stride[ROWS];
            const float *const source = from.first + plane * from.stride[PLANES] + row * from.stride[ROWS];
            if (map.count == MAX_SUBBANDS) {
                for (size_t i = 0; i < length; i++)
                    move_subbands(&map, MAX_SUBBANDS, target + i * to_step, source + i * from_step);
            } else if (map.count) {
                for (size_t i = 0; i < length; i++)
                    move_subbands(&map, subbands_in(2), target + i * to_step, source + i * from_step);
            } else {
#pragma GCC unroll 4
                for (size_t i = 0; i < length; i++)
                    target[i * to_step] = source[i * from_step];
            }
        }
}

static size_t stride_in(const tiled_level *level, size_t array, size_t axis) {
    const level_shape *const shape = &level->shape;
    if (array != SUBBANDS)
        return axis == COLUMNS ? 1 : (size_t)(array == FINE ? shape->fine_pitch : shape->low_pitch)[axis];
    size_t stride = 2 * subbands_in(level->rank);
    for (size_t inner = axis + 1; inner < AXES; inner++)
        stride *= (size_t)shape->positions[inner];
    return stride;
}

/* Where a position's values start along an axis. Padding has none. */
static size_t index_in(const tiled_level *level, size_t array, size_t axis, size_t position) {
    if (array == SUBBANDS || axis + level->rank < AXES)
        return position;
    if (array == LOWPASS)
        return 2 * position;
    const padded_line line = level->shape.fine[axis];
    const size_t padded = level->step.hop * position;
    return smaller(padded - smaller(padded, (size_t)line.before), (size_t)line.length);
}

/* An input comes with what is around the tile, and an output leaves without. */
static void copy_array(const tiled_level *level, const turned_tile *piece, size_t array, bool is_input,
                       float *whole, float *scratch, const subband_map *map) {
    const tiled_level *const own = &piece->level;
    strided outer = {.first = whole}, inner = {.first = scratch + piece->offsets[array]};
    size_t count[AXES];
    for (size_t axis = 0; axis < AXES; axis++) {
        const size_t other = turned(level, axis), first = is_input ? 0 : own->part.first[axis],
                     end = is_input ? (size_t)own->shape.positions[axis] : own->part.end[axis];
        count[axis] = index_in(own, array, axis, end) - index_in(own, array, axis, first);
        inner.stride[axis] = stride_in(own, array, axis);
        outer.stride[axis] = stride_in(level, array, other);
        inner.first += inner.stride[axis] * index_in(own, array, axis, first);
        outer.first += outer.stride[axis] * index_in(level, array, other, piece->start[other] + first);
    }
    copy_box(count, is_input ? inner : outer, is_input ? outer : inner, array == SUBBANDS ? map : NULL);
}

ceria_status ceria__run_turned_tiles(const ceria_call *call, void *const arrays[ARRAYS]) {
    const tiled_level *const level = call->params;
    const tile_code *const code = &ceria__wavelet_code(level->isa)->tiles[level->direction];
    const subband_map map = map_subbands(level->rank, level->long_axis);
    turned_tile piece = {.level = *level};
    piece.level.long_axis = COLUMNS;
    piece.level.is_large = false;
    for (size_t subband = 0; subband < map.count; subband++)
        piece.level.shape.gains[subband] = level->shape.gains[map.other[subband]];

    for (size_t index = call->begin[0]; index < call->end[0]; index++) {
        turn_tile(level, tile_at(level, index), &piece);
        float *const scratch = tile_scratch(call, piece.offsets[ARRAYS] + code->scratch_floats(&piece.level));
        if (!scratch)
            return no_scratch(call);
        void *own_arrays[ARRAYS];
        for (size_t array = 0; array < ARRAYS; array++) {
            own_arrays[array] = scratch + piece.offsets[array];
            if ((array == FINE) == (level->direction == FORWARD))
                copy_array(level, &piece, array, true, arrays[array], scratch, &map);
        }
        code->run(&piece.level, own_arrays, 0, count_tiles(&piece.level), scratch + piece.offsets[ARRAYS]);
        for (size_t array = 0; array < ARRAYS; array++)
            if ((array == FINE) != (level->direction == FORWARD))
                copy_array(level, &piece, array, false, arrays[array], scratch, &map);
    }
    return CERIA_OK;
}
