/* Plans cascades of biquads. */
#include "cascade_noise.h"
#include "signal_plan.h"

#include <math.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 8 << 10, LEAST_CHUNK = 4 * MOST_LANES, COEFFICIENTS = 5 };
static signal_position measure(const signal_tables *tables, signal_block *block) {
    (void)tables;
    block->outputs = block->count;
    return block->from;
}

static size_t room(const signal_tables *tables, size_t count) {
    (void)tables;
    return count;
}

static const signal_kind cascade_kind = {.measure = measure, .room = room};

typedef struct request {
    signal_tables tables;
    const section *sections; /* only while the plan is made */
    signal_tables along;     /* has the precision and the lanes of the matrices */
} request;

/* ---- Matrices ---- */

typedef struct exact_section {
    long double b0, middle, spread, gain1, gain2;
} exact_section;

static exact_section balance(section given) {
    const long double middle = -given.a1 / 2, gain1 = given.b1 - given.a1 * given.b0;
    return (exact_section){given.b0, middle, middle * middle - given.a2, gain1,
                           given.b2 - given.a2 * given.b0 + middle * gain1};
}

static long double step(const exact_section *sections, size_t count, long double *states, long double x) {
    for (const exact_section *at = sections; at < sections + count; at++, states += 2) {
        const long double s1 = states[0], s2 = states[1];
        states[0] = at->middle * s1 + s2 + at->gain1 * x;
        states[1] = at->spread * s1 + at->middle * s2 + at->gain2 * x;
        x = at->b0 * x + s1;
    }
    return x;
}

static void put_column(const signal_tables *tables, void *group, size_t column, const long double *values) {
    for (size_t lane = 0; lane < tables->lanes; lane++)
        put_real(tables, group, column * tables->lanes + lane, (double)values[lane]);
}

static double rounding_loss(const signal_tables *tables, long double value) {
    const double kept = (double)value;
    return (double)(value - (tables->real_bytes == sizeof(double) ? kept : (double)(float)kept));
}

/* Each column is the response to one input or one state. */
static void fill_group(const signal_tables *tables, const section *given, size_t count, void *group) {
    exact_section sections[MOST_LANES / 2];
    for (size_t i = 0; i < count; i++)
        sections[i] = balance(given[i]);
    const size_t lanes = tables->lanes, steps = 2 * lanes;
    long double states[MOST_LANES] = {0}, padded[3 * MOST_LANES] = {0}, *const response = padded + lanes;
    for (size_t i = 0; i < steps; i++) {
        response[i] = step(sections, count, states, i == 0);
        put_column(tables, group, INPUT_TO_STATE * lanes + steps - 1 - i, states);
    }
    for (size_t i = 0; i < steps; i++)
        put_column(tables, group, INPUT_TO_OUTPUT * lanes + i, response + i / lanes * lanes - i % lanes);

    for (size_t state = 0; state < 2 * count; state++) {
        for (size_t i = 0; i < lanes; i++)
            states[i] = i == state;
        for (size_t i = 0; i < steps; i++)
            response[i] = step(sections, count, states, 0);
        put_column(tables, group, STATE_TO_OUTPUT * lanes + 2 * state, response);
        put_column(tables, group, STATE_TO_OUTPUT * lanes + 2 * state + 1, response + lanes);
        put_column(tables, group, STATE_TO_STATE * lanes + state, states);
        const size_t losses = ROUNDING_LOSS * lanes * lanes, other = state ^ 1;
        put_real(tables, group, losses + state, rounding_loss(tables, states[state]));
        put_real(tables, group, losses + lanes + other, rounding_loss(tables, states[other]));
    }
}

static bool fill_tables(void *opaque, arena *memory) {
    request *const wanted = opaque;
    const signal_tables *const tables = &wanted->tables;
    cascade_tables *const cascade = &wanted->tables.cascade;
    const size_t lanes = wanted->along.lanes,
                 group_bytes = vectors_in_group(lanes) * lanes * wanted->along.real_bytes;
    void *const direct = arena_take(memory, cascade->sections * COEFFICIENTS, tables->real_bytes);
    balanced_section *const balanced = arena_take(memory, cascade->sections, sizeof *balanced);
    char *const matrices = arena_take(memory, cascade->groups, group_bytes);
    cascade->direct = direct;
    cascade->balanced = balanced;
    cascade->matrices = matrices;
    for (size_t i = 0; direct && i < cascade->sections; i++) {
        const section given = wanted->sections[i];
        const long double values[COEFFICIENTS] = {given.b0, given.b1, given.b2, given.a1, given.a2};
        for (size_t j = 0; j < COEFFICIENTS; j++)
            put_real(tables, direct, i * COEFFICIENTS + j, (double)values[j]);
        const exact_section exact = balance(given);
        balanced[i] = (balanced_section){(double)exact.b0, (double)exact.middle, (double)exact.spread,
                                         (double)exact.gain1, (double)exact.gain2};
    }
    for (size_t group = 0, first = 0; direct && group < cascade->groups; group++, first += lanes / 2)
        fill_group(&wanted->along, wanted->sections + first, smaller(cascade->sections - first, lanes / 2),
                   matrices + group * group_bytes);
    return true;
}

/* ---- Options ---- */

static int exponent_of_gain(section of) {
    int exponent;
    frexpl(fmaxl(fabsl(of.b0), fmaxl(fabsl(of.b1), fabsl(of.b2))), &exponent);
    return exponent;
}

/* Designs put all their gain in one section, where it may be too small for a float. Sharing it out in powers
 * of two changes no rounding. */
static void share_gain(section *sections, size_t count) {
    int total = 0;
    for (size_t i = 0; i < count; i++)
        total += exponent_of_gain(sections[i]);
    for (size_t i = 0; i < count; i++) {
        const int share = total / (int)(count - i);
        const long double factor = ldexpl(1, share - exponent_of_gain(sections[i]));
        sections[i].b0 *= factor;
        sections[i].b1 *= factor;
        sections[i].b2 *= factor;
        total -= share;
    }
}

static void lay_out(request *wanted, size_t count) {
    signal_tables *const tables = &wanted->tables;
    const size_t width = tables->channels * tables->parts, along = width % tables->lanes;
    const size_t chunk = round_up(divide_up(CHUNK_BYTES, tables->in_bytes), LEAST_CHUNK);
    const bool widens = along && tables->real_bytes == sizeof(float) && count > 1 &&
                        ceria__is_noisy_along_lanes(wanted->sections, count, tables->lanes);
    wanted->along =
        (signal_tables){.real_bytes = tables->real_bytes << widens, .lanes = tables->lanes >> widens};
    const size_t groups = along ? divide_up(2 * count, wanted->along.lanes) : 0;
    tables->cascade = (cascade_tables){count, groups, width - along, chunk, .widens = widens};
    tables->own_bytes = (2 * count * (width - along) + along * groups * tables->lanes) * tables->real_bytes;
    tables->scratch_bytes = SCRATCH_ALIGNMENT + (width > 1 ? along * chunk * tables->real_bytes : 0);
}

static ceria_status check_sections(const ceria_biquad_options *options, ceria_error *error) {
    if (ceria__check_option("section_count", options->section_count, 1, CERIA_MAX_SECTIONS, error) ||
        ceria__check_values("sections", options->sections, 6 * options->section_count, error))
        return CERIA_INVALID;
    for (size_t i = 0; i < options->section_count; i++)
        if (options->sections[6 * i + 3] == 0)
            return ceria_set_error(error, CERIA_INVALID, "a0 of section %zu is 0", i);
    return CERIA_OK;
}

static ceria_status build(void *opaque, const void *given, ceria_error *error) {
    ceria_signal *const plan = opaque;
    const ceria_biquad_options *const options = given;
    const size_t count = options->section_count;
    const size_t width = greatest(options->format.channels, 1) * (options->format.is_complex ? 2 : 1);
    /* Channels that fill half of the widest vector get a narrower one, and fill that. */
    const size_t half_lanes = MOST_LANES / 2 * sizeof(float) / real_bytes(options->format.precision);
    request wanted;
    signal_tables *const tables = &wanted.tables;
    const signal_steps *steps;
    if (ceria__start_tables(&options->format,
                            width >= half_lanes && width < 2 * half_lanes ? half_lanes : MOST_LANES, tables,
                            &steps, error) != CERIA_OK ||
        check_sections(options, error) != CERIA_OK ||
        ceria_find_device(plan->base.scheduler, "cpu", &plan->base.device, error) != CERIA_OK)
        return CERIA_INVALID;
    section *const sections = malloc(count * sizeof *sections);
    if (!sections)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for %zu sections", count);
    for (size_t i = 0; i < count; i++) {
        const double *const row = options->sections + 6 * i;
        const long double a0 = row[3];
        sections[i] = (section){row[0] / a0, row[1] / a0, row[2] / a0, row[4] / a0, row[5] / a0};
    }
    share_gain(sections, count);
    wanted.sections = sections;

    lay_out(&wanted, count);
    tables->run_serial = steps->run_cascade;
    plan->kind = &cascade_kind;
    plan->overlap = PORTS_APART_OR_IN_PLACE;
    const ceria_status status = ceria__keep_tables(plan, tables, sizeof wanted, fill_tables, error);
    free(sections);
    return status;
}

ceria_signal *ceria_biquad_plan(ceria_scheduler *scheduler, const ceria_biquad_options *options,
                                ceria_error *error) {
    static const plan_family family = {"a cascade of biquads", build, ceria__destroy_signal_plan};
    return ceria__make_plan(scheduler, &family, sizeof(ceria_signal), options,
                            options ? options->device : NULL, error);
}
