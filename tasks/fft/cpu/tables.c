/* Fills the tables of a planned pass. An inverse is a forward transform with its input backwards, or with
 * real and imaginary parts swapped, or with the opposite chirp. */
#include "fft/roots.h"
#include "plan.h"

static complex_table take_table(const cpu_axis *plan, arena *memory, size_t count, size_t lanes) {
    const size_t bytes = real_bytes(plan->pass.precision);
    return (complex_table){arena_take(memory, round_up(count, lanes), 2 * bytes), bytes, lanes};
}

/* Which reals a line has: both parts of each value in turn, or one part of all and then the other. */
typedef enum parts { BOTH_PARTS, ONE_PART } parts;

typedef struct port_map {
    const uint32_t *slot; /* of each value; that of value `length` is the one after the transform's */
    size_t length;
    parts parts;
    bool swaps;
    size_t first, places;
} port_map;

static void tabulate_port(port *side, const fft_plan *fft, port_map map, arena *memory) {
    uint32_t *const place = arena_take(memory, map.places, sizeof *place);
    side->place = place;
    side->places = map.places;
    for (size_t i = 0; place && i < map.places; i++) {
        const size_t r = map.first + i, part = map.parts == BOTH_PARTS ? r % 2 : r >= map.length;
        const size_t value = map.parts == BOTH_PARTS ? r / 2 : r - part * map.length;
        place[i] = (uint32_t)(2 * (value < map.length
                                       ? map.slot[side->is_backwards && value ? map.length - value : value]
                                       : fft->slots) +
                              (part ^ map.swaps));
    }
}

/* -i exp(-2 pi i k / length), from k = 1 on. */
static void tabulate_untanglers(cpu_axis *plan, size_t lanes, arena *memory) {
    const size_t length = plan->pass.length, count = length / 4;
    const complex_table table = take_table(plan, memory, count, lanes);
    if (table.values)
        ceria__put_roots(table, 0, 1, (root_series){4 * length, length + 4, 4, count});
    plan->untanglers = table.values;
}

static void tabulate_last_twiddles(const cpu_axis *plan, line_sweep *lines, arena *memory) {
    if (!lines->out.is_fused)
        return;
    const fft_stage *const stage = &lines->fft.stages.stage[lines->fft.stages.count - 1];
    const complex_table table = take_table(plan, memory, (stage->radix - 1) * stage->groups, 1);
    for (size_t i = 1; table.values && i < stage->radix; i++)
        ceria__put_scaled_roots(table, i - 1, stage->radix - 1,
                                (root_series){lines->fft.length, 0, i, stage->groups}, lines->out.scale);
    lines->last_twiddles = table.values;
}

static void tabulate_lanes(cpu_axis *plan, arena *memory) {
    const axis_pass *const pass = &plan->pass;
    line_sweep *const lines = &plan->first;
    const fft_plan *const fft = &lines->fft;
    const bool is_inverse = pass->kind == AXIS_REAL_INVERSE, goes_back = pass->kind == AXIS_FILTER;
    port_map in = {fft->sample_slot, fft->length, BOTH_PARTS, is_inverse, 0, 2 * fft->length};
    port_map out = {
        goes_back ? fft->sample_slot : fft->bin_slot, fft->length,     BOTH_PARTS, is_inverse || goes_back,
        pass->out_first * lines->out.width,           lines->out.count};
    if (is_halved(pass)) {
        tabulate_untanglers(plan, 1, memory);
        lines->out.scale = is_inverse ? pass->scale : pass->scale / 2;
        in.swaps = false;
    } else {
        in.parts = lines->in.width == 1 ? ONE_PART : BOTH_PARTS;
        out.parts = lines->out.width == 1 ? ONE_PART : BOTH_PARTS;
    }
    if (pass->kind == AXIS_REAL_INVERSE)
        in.places = 2 * (pass->length / 2 + 1);
    lines->in.is_backwards = pass->kind == AXIS_INVERSE;
    tabulate_last_twiddles(plan, lines, memory);
    tabulate_port(&lines->in, fft, in, memory);
    tabulate_port(&lines->out, fft, out, memory);
    if (pass->kind == AXIS_FILTER)
        tabulate_port(&plan->factors, fft, (port_map){fft->bin_slot, fft->length, .places = 2 * fft->length},
                      memory);
}

static root_series twiddle_series(const cpu_axis *plan, size_t column) {
    const size_t rows = plan->first.fft.length, length = rows * plan->second.fft.length;
    return (root_series){length, 0, plan->first.in.is_backwards ? length - column : column, rows};
}

static void tabulate_twiddles(cpu_axis *plan, arena *memory) {
    const size_t rows = plan->first.fft.length, columns = plan->second.fft.length, lanes = plan->isa.lanes;
    const size_t fine_columns = plan->fine_groups * lanes,
                 coarse_groups = divide_up(columns, fine_columns) - 1;
    const complex_table fine = take_table(plan, memory, fine_columns * rows, lanes);
    const complex_table coarse = take_table(plan, memory, coarse_groups * rows, 1);
    plan->fine_twiddles = fine.values;
    plan->coarse_twiddles = coarse.values;
    for (size_t group = 0; fine.values && group < plan->fine_groups; group++)
        for (size_t lane = 0; lane < lanes; lane++)
            ceria__put_roots(fine, group * lanes * rows + lane, lanes,
                             twiddle_series(plan, start_of_group(group, lanes, columns) + lane));
    for (size_t group = 0; coarse.values && group < coarse_groups; group++)
        ceria__put_roots(coarse, group * rows, 1,
                         twiddle_series(plan, start_of_group(group + 1, lanes, columns)));
}

/* As Bluestein's method in fft/tables.c. The square is kept modulo 2n, where it cannot overflow. */
static void tabulate_chirp(cpu_axis *plan, size_t padded, double scale, arena *memory) {
    const size_t length = plan->complex_length;
    const complex_table chirp = take_table(plan, memory, length, 1),
                        sequence = take_table(plan, memory, padded, 1);
    plan->chirp = chirp.values;
    plan->response = sequence.values;
    const double gain = scale / (double)padded, mirrored_gain = length % 2 ? -gain : gain;
    for (uint64_t j = 0, square = 0; chirp.values && j < length;
         square = (square + 2 * j++ + 1) % (2 * length)) {
        const double complex forward = root_of_unity(square, 2 * length);
        const double complex root = is_inverse_kind(plan->pass.kind) ? conj(forward) : forward;
        ceria__put_value(chirp, j, conj(root));
        ceria__put_value(sequence, j ? padded - j : 0, gain * root);
        if (j + 1 < length)
            ceria__put_value(sequence, padded - j - length, mirrored_gain * root);
    }
}

static void tabulate_matrix(cpu_axis *plan, arena *memory) {
    const fft_plan *const down = &plan->first.fft, *const across = &plan->second.fft;
    tabulate_last_twiddles(plan, &plan->second, memory);
    tabulate_twiddles(plan, memory);
    tabulate_port(&plan->first.in, down,
                  (port_map){down->sample_slot, down->length, .places = 2 * down->length}, memory);
    tabulate_port(&plan->second.out, across,
                  (port_map){across->bin_slot, across->length, .places = 2 * across->length}, memory);
}

bool ceria__axis_tabulate(cpu_axis *plan, arena *memory) {
    if ((plan->route != ROUTE_INTERLEAVED && !ceria__fft_tabulate(&plan->first.fft, memory)) ||
        (plan->route == ROUTE_MATRIX && !ceria__fft_tabulate(&plan->second.fft, memory)))
        return false;
    if (plan->route == ROUTE_LANES) {
        tabulate_lanes(plan, memory);
        return true;
    }
    if (plan->padded_length != plan->complex_length)
        tabulate_chirp(plan, plan->padded_length, scale_of_complex(&plan->pass), memory);
    if (untangles_in_a_step(plan))
        tabulate_untanglers(plan, plan->isa.lanes, memory);
    if (plan->route == ROUTE_MATRIX)
        tabulate_matrix(plan, memory);
    else
        ceria__interleaved_tabulate(&plan->interleaved, memory);
    return true;
}
