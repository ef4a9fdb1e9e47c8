/* Lines that are rows are transposed, and adjacent columns only split into parts. The rest go value by value.
 */
#include "ports.h"

#include "common/shuffles.h"

typedef enum direction { LOAD, STORE } direction;

/* The last tile of a row overlaps the one before. */
INLINE void move_rows(direction way, port side, real *const start[LANES], reals *vectors) {
    const real scale = (real)side.scale;
    for (size_t next = 0; next < side.count; next += LANES) {
        const size_t at = smaller(next, side.count - LANES);
        void *rows[LANES];
        reals tile[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            rows[i] = start[i] + at;
            if (way == STORE)
                tile[i] = vectors[side.place[at + i]] * scale;
        }
        if (way == STORE) {
            store_transposed(tile, rows);
            continue;
        }
        load_transposed((const void *const *)rows, tile);
        UNROLL for (size_t i = 0; i < LANES; i++) {
            vectors[side.place[at + i]] = tile[i];
        }
    }
}

INLINE void move_columns(direction way, port side, real *row, size_t groups, size_t last, reals *vectors,
                         size_t group_points) {
    const real scale = (real)side.scale;
    for (size_t at = 0; at < side.count; at += 2, row += side.stride) {
        reals *re = vectors + side.place[at], *im = vectors + side.place[at + 1];
        for (size_t group = 0; group < groups; group++, re += 2 * group_points, im += 2 * group_points) {
            real *const values = row + 2 * smaller(group * LANES, last);
            if (way == STORE) {
                store_complex(scaled((point){*re, *im}, scale), values);
            } else {
                const point value = load_complex(values);
                *re = value.re;
                *im = value.im;
            }
        }
    }
}

INLINE void move_real_columns(direction way, port side, real *row, size_t groups, size_t last, reals *vectors,
                              size_t group_points) {
    const real scale = (real)side.scale;
    for (size_t at = 0; at < side.count; at++, row += side.stride) {
        reals *vector = vectors + side.place[at];
        for (size_t group = 0; group < groups; group++, vector += 2 * group_points) {
            unaligned_reals *const values = (unaligned_reals *)(row + smaller(group * LANES, last));
            if (way == STORE)
                *values = *vector * scale;
            else
                *vector = *values;
        }
    }
}

INLINE void move_singly(direction way, port side, real *const start[LANES], size_t width, reals *vectors) {
    const real scale = (real)side.scale;
    for (size_t at = 0, place = 0; at < side.count; at += width, place += side.stride) {
        reals *const re = vectors + side.place[at], *const im = vectors + side.place[at + width - 1];
        if (way == STORE && width == 2) {
            scatter_complex(scaled((point){*re, *im}, scale), start, place);
        } else if (way == STORE) {
            scatter_reals(*re * scale, start, place);
        } else if (width == 2) {
            const point value = gather_complex(start, place);
            *re = value.re;
            *im = value.im;
        } else {
            *re = gather_reals(start, place);
        }
    }
}

INLINE void move_lines(direction way, const port *side, const line_set *set, reals *vectors,
                       size_t group_points) {
    if (side->width == 2 && set->distance == 2) {
        if (set->groups == 1)
            move_columns(way, *side, set->start[0], 1, 0, vectors, 0);
        else
            move_columns(way, *side, set->start[0], set->groups, set->last, vectors, group_points);
        return;
    }
    if (side->width == 1 && set->distance == 1) {
        if (set->groups == 1)
            move_real_columns(way, *side, set->start[0], 1, 0, vectors, 0);
        else
            move_real_columns(way, *side, set->start[0], set->groups, set->last, vectors, group_points);
        return;
    }
    for (size_t group = 0; group < set->groups; group++, vectors += 2 * group_points) {
        real *start[LANES];
        UNROLL for (size_t lane = 0; lane < LANES; lane++) {
            start[lane] = set->start[lane] + offset_of_group(set, group);
        }
        if (side->stride == side->width && side->count >= LANES)
            move_rows(way, *side, start, vectors);
        else if (side->width == 2)
            move_singly(way, *side, start, 2, vectors);
        else
            move_singly(way, *side, start, 1, vectors);
    }
}

void load_lines(const port *side, const line_set *from, reals *vectors, size_t group_points) {
    move_lines(LOAD, side, from, vectors, group_points);
    for (size_t at = side->count; at < side->places; at++)
        for (size_t group = 0; group < from->groups; group++)
            vectors[2 * group * group_points + side->place[at]] = (reals){0};
}

void store_lines(const port *side, const reals *vectors, size_t group_points, const line_set *to) {
    move_lines(STORE, side, to, (reals *)vectors, group_points);
}
