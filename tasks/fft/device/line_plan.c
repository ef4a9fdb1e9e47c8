#include "line_plan.h"

#include <math.h>

enum {
    MAX_SIZE = 1 << 14,
    /* With more slots, or in larger groups, a GPU runs out of registers. */
    FEW_SLOTS = 16,
    EASY_SLOTS = 20,
    MAX_SLOTS = 32,
    MAX_GROUP = 512, /* for floats */
    GOOD_GROUP = 128,
    CHIRP_FACTOR = 7, /* the greatest in the sizes that are tried for Bluestein's convolution */
    /* More would leave a compute unit too few groups to hide their waits. */
    MAX_LOCAL_BYTES = 48 << 10,
    DRIVER_LOCAL_BYTES = 64, /* some drivers keep a little for themselves */
    BANK_BYTES = 128,        /* local memory serves this much at once, if no two items share a bank */
};

static bool is_smooth(size_t length, size_t greatest_factor) {
    for (size_t factor = 2; factor <= greatest_factor; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

/* The least size from `size` on that is a power of two times a small, cheap radix. */
static size_t common_size(size_t size) {
    size_t unit = 1;
    while (size > 16 * unit)
        unit *= 2;
    const size_t count = divide_up(size, unit);
    return (count + (count == 11 || count == 13)) * unit;
}

/* The convolution wraps around harmlessly in 2 length - 2 points, as the chirp is even. */
size_t ceria__device_chirp_size(size_t length) {
    return common_size(2 * length - 2);
}

/* ---- Radices and items ---- */

typedef struct search {
    size_t max_items;
    device_line trial, best;
    double best_cost;
} search;

/* Roughly the instructions for each point of a stage, with its twiddles and its exchange. */
static double stage_cost(size_t radix) {
    static const unsigned char butterfly[DEVICE_MAX_RADIX + 1] = {0,  0, 2,  4,  4,  7,  6,  9,  7,  10, 9,
                                                                  13, 8, 15, 11, 11, 10, 19, 13, 21, 11};
    return 16 + butterfly[radix];
}

static void try_items(search *state, size_t items) {
    device_line *const line = &state->trial;
    double cost = 0;
    size_t slots = 0;
    for (size_t stage = 0; stage < line->stages; stage++) {
        const size_t radix = line->radix[stage], used = divide_up(line->size / radix, items) * radix;
        cost += (double)(used * items) * stage_cost(radix);
        slots = used > slots ? used : slots;
    }
    /* Fewer slots mean more items to hide latency with, and less code to compile. */
    cost *= 1 + (double)slots * (slots > EASY_SLOTS ? 0.02 : 0.008);
    if (items > state->max_items || slots > MAX_SLOTS || cost >= state->best_cost)
        return;
    line->items = (uint16_t)items;
    line->slots = (uint16_t)slots;
    state->best = *line;
    state->best_cost = cost;
}

/* Tries every way to make `rest` of falling radices. The largest goes first, where it needs no twiddles. */
static void try_radices(search *state, size_t stage, size_t rest, size_t largest) {
    device_line *const line = &state->trial;
    if (rest == 1 && stage > 0) {
        line->stages = (uint16_t)stage;
        for (size_t i = 0; i < stage; i++)
            for (size_t rounds = 1; rounds * line->radix[i] <= MAX_SLOTS; rounds++)
                try_items(state, divide_up(line->size / line->radix[i], rounds));
    } else if (stage < DEVICE_MAX_STAGES) {
        for (size_t radix = smaller(largest, rest); radix >= (rest > 1 ? 2 : 1); radix--)
            if (rest % radix == 0) {
                line->radix[stage] = (uint16_t)radix;
                try_radices(state, stage + 1, rest / radix, radix);
                line->radix[stage] = 0;
            }
    }
}

/* ---- Local memory ---- */

static size_t cell_bytes(const device_line *line) {
    return (size_t)line->constraints.real_bytes * (line->split ? 1 : 2);
}

static size_t resident_lines(const device_line *line) {
    return divide_up(line->lines, line->line_turns);
}

static size_t resident_points(const device_line *line) {
    return line->line_turns > line->lines ? line->size / 2 : line->size;
}

/* Leaves room for padding. An odd multiple of banks / lines gives the same bin of each line its own bank. */
static bool fit_cells(device_line *line, size_t local_bytes) {
    const size_t points = resident_points(line);
    const size_t unit = divide_up(BANK_BYTES / cell_bytes(line), line->lines);
    const size_t pitch = (divide_up(points + points / 16, unit) | 1) * unit;
    line->line_pitch = (uint16_t)pitch;
    return resident_lines(line) * pitch * cell_bytes(line) + DRIVER_LOCAL_BYTES <= local_bytes;
}

/* Items with few slots can do with half the registers, which is worth it where columns then waste less of
 * each sector. */
static size_t most_items(const device_line *line, size_t lines, const ceria_device_info *device) {
    const bool may_crowd = line->constraints.across && line->slots <= EASY_SLOTS &&
                           lines * 2 * line->constraints.real_bytes <= SECTOR_BYTES;
    const size_t crowd = 2 * (size_t)line->max_group_size * FEW_SLOTS / greatest(line->slots, FEW_SLOTS);
    return smaller(device->max_group_size, may_crowd ? crowd : line->max_group_size);
}

/* See half_of() of line.cl. */
static bool has_even_halves(const device_line *line) {
    bool is_even = line->size == line->length && line->stages > 1;
    for (size_t stage = 0; stage < line->stages; stage++) {
        const size_t radix = line->radix[stage], butterflies = line->size / radix;
        is_even &= butterflies % line->items == 0 && (stage == 0 || radix % 2 == 0) &&
                   (stage + 1 == line->stages || butterflies / line->items % 2 == 0);
    }
    return is_even;
}

/* Halves need spare registers. A device that cannot run more than our largest group has none left then. */
static bool gains_from_turns(const device_line *line, size_t lines, const ceria_device_info *device) {
    if (!line->constraints.may_take_turns)
        return false;
    return line->constraints.across ? lines > 1 && lines * 2 * line->constraints.real_bytes == SECTOR_BYTES
                                    : lines == 1 && has_even_halves(line) &&
                                          (line->items < MAX_GROUP || device->max_group_size > MAX_GROUP);
}

static bool fit_group(device_line *line, const ceria_device_info *device, size_t local_bytes) {
    size_t lines = 1;
    while ((lines < line->constraints.lines || lines * line->items < GOOD_GROUP) &&
           2 * lines * line->items <= most_items(line, 2 * lines, device))
        lines *= 2;
    for (; lines > 0; lines /= 2) {
        for (size_t shortage = 0; shortage < (gains_from_turns(line, lines, device) ? 3U : 2U); shortage++) {
            line->lines = (uint16_t)lines;
            line->split = shortage > 0;
            line->line_turns = shortage > 1 ? 2 : 1;
            if (fit_cells(line, local_bytes))
                return true;
        }
    }
    return false;
}

/* The turns that local memory takes when each item of a group touches its first point of `stage`, whose
 * earlier stages have finished transforms of `span` points. This mirrors cell_at() of line.cl. */
static size_t bank_turns(const device_line *line, size_t stage, size_t span, int pitch) {
    const size_t banks = BANK_BYTES / cell_bytes(line), items = (size_t)line->items * line->lines;
    const size_t bin_step = pitch > 0 ? 1 : (size_t)-pitch, part_step = pitch > 0 ? (size_t)pitch : 1;
    const bool across = line->constraints.across;
    const size_t width = across ? line->lines : line->items;
    size_t turns = 0;
    for (size_t first = 0; first < smaller(items, GOOD_GROUP); first += banks) {
        size_t users[BANK_BYTES / sizeof(float)] = {0}, most = 0;
        for (size_t item = first; item < smaller(first + banks, items); item++) {
            const size_t j = across ? item / width : item % width,
                         which = across ? item % width : item / width;
            const size_t cell = which * line->line_pitch + j % span * bin_step + j / span * part_step;
            if (which < resident_lines(line) && j < line->size / line->radix[stage] &&
                ++users[cell & (banks - 1)] > most)
                most++;
        }
        turns += most;
    }
    return turns;
}

/* Gives each exchange the orientation and padding with the fewest bank conflicts on its two sides. */
static void choose_pitches(device_line *line) {
    for (size_t stage = 0, span = 1; stage + 1 < line->stages; span *= line->radix[stage++]) {
        const size_t bins = span * line->radix[stage], parts = resident_points(line) / bins;
        size_t fewest = SIZE_MAX;
        for (size_t trial = 0; trial < 2 * (BANK_BYTES / cell_bytes(line)); trial++) {
            const bool by_bins = trial % 2;
            const size_t run = (by_bins ? parts : bins) + trial / 2;
            if (run * (by_bins ? bins : parts) > line->line_pitch)
                continue;
            const int pitch = by_bins ? -(int)run : (int)run;
            const size_t turns =
                bank_turns(line, stage, span, pitch) + bank_turns(line, stage + 1, bins, pitch);
            if (turns < fewest) {
                fewest = turns;
                line->pitch[stage] = (int16_t)pitch;
            }
        }
    }
}

bool ceria__device_plan_line(size_t length, device_constraints constraints, const ceria_device_info *device,
                             device_line *line) {
    const size_t local_bytes = smaller(device->local_bytes, MAX_LOCAL_BYTES);
    const size_t max_items =
        smaller(device->max_group_size, MAX_GROUP * sizeof(float) / constraints.real_bytes);
    const bool is_direct = is_smooth(length, DEVICE_MAX_RADIX);
    const size_t least = is_direct ? length : 2 * length - 2;
    const size_t most = smaller(is_direct ? length : least + least / 3, MAX_SIZE);

    double best_cost = INFINITY;
    for (size_t size = least; size <= most; size++) {
        if (!is_direct && (size % 4 || !is_smooth(size, CHIRP_FACTOR)))
            continue;
        search state = {.max_items = max_items,
                        .trial = {.constraints = constraints,
                                  .max_group_size = (uint16_t)max_items,
                                  .length = (uint16_t)length,
                                  .size = (uint16_t)size},
                        .best_cost = best_cost};
        try_radices(&state, 0, size, DEVICE_MAX_RADIX);
        if (state.best_cost < best_cost && fit_group(&state.best, device, local_bytes)) {
            best_cost = state.best_cost;
            *line = state.best;
        }
    }
    if (isinf(best_cost))
        return false;
    choose_pitches(line);
    return true;
}
