/* Each lane transforms a line of its own. The maps read and write adjacent columns where they are. */
#include "fft/cpu/line/transform.h"
#include "steps.h"

typedef enum map_way { WITHIN_SLOTS, FROM_SAMPLES, TO_SAMPLES } map_way;

/* Sample j of group g is `stride` j + min(`step` g, `last`) reals after the start. */
typedef struct samples {
    real *start;
    size_t stride, step, last;
} samples;

typedef struct slots {
    point *start;
    size_t pitch, groups;
} slots;

INLINE void apply_term(const map_term *term, const real *given, size_t values, map_way way, slots lines,
                       samples rows) {
    real weights[PAIR_WEIGHTS], *row[4];
    point *slot[2];
    UNROLL for (size_t i = 0; i < 4 * values; i++) {
        weights[i] = given[i];
    }
    UNROLL for (size_t i = 0; i < values; i++) {
        slot[i] = lines.start + term->slot[i];
    }
    UNROLL for (size_t i = 0; i < 2 * values; i++) {
        row[i] = way == WITHIN_SLOTS ? NULL : rows.start + term->sample[i] * rows.stride;
    }
    for (size_t group = 0; group < lines.groups; group++) {
        const size_t at = smaller(group * rows.step, rows.last);
        point in[2];
        UNROLL for (size_t i = 0; i < values; i++) {
            in[i] = way == FROM_SAMPLES
                        ? (point){load_reals(row[2 * i] + at), load_reals(row[2 * i + 1] + at)}
                        : slot[i][group * lines.pitch];
            in[i] = (point){in_register(in[i].re), in_register(in[i].im)};
        }
        UNROLL for (size_t i = 0; i < values; i++) {
            const point out =
                values == 2 ? paired(in[i], in[1 - i], weights + 4 * i) : single(in[0], weights);
            if (way == TO_SAMPLES) {
                store_reals(out.im, row[2 * i + 1] + at);
                store_reals(out.re, row[2 * i] + at);
            } else {
                slot[i][group * lines.pitch] = out;
            }
        }
    }
}

INLINE void apply_terms(cosine_map map, map_way way, slots lines, samples rows) {
    const real *weights = map.weights;
    for (size_t t = 0; t < map.pairs; t++, weights += PAIR_WEIGHTS)
        apply_term(&map.terms[t], weights, 2, way, lines, rows);
    for (size_t t = map.pairs; t < map.pairs + map.singles; t++, weights += SINGLE_WEIGHTS)
        apply_term(&map.terms[t], weights, 1, way, lines, rows);
}

static void map_slots(const cosine_map *map, slots lines) {
    if (lines.groups == 1)
        apply_terms(*map, WITHIN_SLOTS, (slots){lines.start, 0, 1}, (samples){0});
    else
        apply_terms(*map, WITHIN_SLOTS, lines, (samples){0});
}

static void map_from(const cosine_map *map, slots lines, samples rows) {
    apply_terms(*map, FROM_SAMPLES, lines, rows);
}

static bool reaches_columns(const cosine_map *map, const line_set *set) {
    return set->distance == 1 && map->pairs + map->singles;
}

static samples columns_of(const port *side, const line_set *set) {
    return (samples){set->start[0], side->stride, LANES, set->last};
}

static void enter(const cpu_axis *plan, const line_set *from, slots lines) {
    const cosine_map *const map = &plan->cosines.before;
    const line_sweep *const sweep = &plan->first;
    if (reaches_columns(map, from)) {
        map_from(map, lines, columns_of(&sweep->in, from));
        return;
    }
    load_lines(&sweep->in, from, (reals *)lines.start, sweep->group_points);
    if (map->is_staged)
        map_from(
            map, lines,
            (samples){(real *)(lines.start + sweep->fft.slots), LANES, lines.pitch * 2 * LANES, SIZE_MAX});
    else
        map_slots(map, lines);
}

static void leave(const cpu_axis *plan, slots lines, const line_set *to) {
    const cosine_map *const map = &plan->cosines.after;
    const line_sweep *const sweep = &plan->first;
    if (reaches_columns(map, to)) {
        apply_terms(*map, TO_SAMPLES, lines, columns_of(&sweep->out, to));
        return;
    }
    map_slots(map, lines);
    store_lines(&sweep->out, (reals *)lines.start, sweep->group_points, to);
}

void run_cosines_in_lanes(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end) {
    const line_sweep *const sweep = &plan->first;
    for (size_t index = begin; index < end; index++) {
        unit_lines unit;
        find_lines(sweep, memory, index, &unit);
        const slots lines = {memory->scratch, plan->cosines.line_points,
                             unit.in.groups * plan->cosines.channels};
        region needed[2];
        prefetcher own = {0};
        if (sweep->prefetches && !plan->cosines.is_short) {
            needed[0] = memory->from == memory->to ? (region){0} : region_of(&sweep->out, &unit.out, 0);
            needed[1] = index + 1 < sweep->units ? region_of(&sweep->in, &unit.in, 1) : (region){0};
            own = prefetch_over(lines.groups * fft_points_visited(&sweep->fft), needed, 2);
        }
        prefetcher *const ahead = own_or_given(&own, memory);
        if (plan->cosines.is_short && run_short_cosines(plan, &unit, ahead))
            continue;
        enter(plan, &unit.in, lines);
        for (size_t group = 0; group < lines.groups; group++)
            transform_samples(&sweep->fft, lines.start + group * lines.pitch, ahead);
        leave(plan, lines, &unit.out);
    }
}
