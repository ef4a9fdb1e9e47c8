/* Plans FIR filters and resampling, and counts their outputs. */
#include "convolution/fir.h"
#include "device/device_blocks.h"

#include <stdlib.h>

enum {
    CONVOLVED_REALS = 32 << 10, /* in a part */
    PLANE_REALS = 4 << 10,      /* that a part reads or writes of each plane */
    LEAST_PLANE_REALS = 512,
    MOST_BAND_TAPS = 256, /* from here on a band's table is much larger than the taps, and no quicker */
    MOST_EXACT_BANDS = 8,
    HALF_TAPS_PER_PHASE = 10 /* of SciPy's resampling filter */
};

/* A convolution by transforms takes as long as so many products for each real, and for each call. Sums of
 * more than MOST_SUMMED would also round more than it does. */
enum { TRANSFORM_PRODUCTS = 40, CALL_PRODUCTS = 12000, MOST_SUMMED = 112 };
static const double KAISER_BETA = 5;

/* ---- Counting ---- */

static size_t outputs_before(const fir_tables *fir, int64_t distance) {
    return distance > 0 ? (size_t)floor_divide(distance - 1, fir->down) + 1 : 0;
}

static signal_position measure(const signal_tables *tables, signal_block *block) {
    const fir_tables *const fir = &tables->fir;
    const signal_position from = block->from;
    const bool has_begun = from.has_begun || block->count;
    /* With fewer taps than `up`, the last sample gives fewer outputs than the others: so those wait. */
    const int64_t beyond = block->is_last || fir->overrun < 0 ? fir->overrun : 0;
    const int64_t end = ((int64_t)block->count - from.at) * (int64_t)fir->up + beyond;
    block->outputs = has_begun ? outputs_before(fir, end - place_of_output(fir, from.phase)) : 0;
    block->parts = block->outputs <= fir->part_outputs ? block->outputs > 0
                                                       : divide_up(block->outputs, fir->part_outputs);
    block->held = block->kept = tables->history;
    const size_t given = from.phase + block->outputs;
    const size_t periods = (size_t)floor_divide((int64_t)given, fir->period_outputs);
    return (signal_position){from.at + (int64_t)(periods * fir->period_inputs) - (int64_t)block->count,
                             (uint32_t)(given - periods * fir->period_outputs), has_begun};
}

static size_t room(const signal_tables *tables, size_t count) {
    return outputs_before(&tables->fir, (int64_t)(count * tables->fir.up) + llabs(tables->fir.overrun));
}

static const signal_kind filter_kind = {measure, room, ceria__filter_work_bytes, ceria__spawn_filter, false};

/* ---- Tables ---- */

typedef struct request {
    signal_tables tables;
    const double *taps; /* only while the plan is made */
    double gain;
    ceria_precision precision;
    bool is_host;
} request;

static double tap_of(const request *wanted, int64_t index, size_t part) {
    const fir_tables *const fir = &wanted->tables.fir;
    return index < 0 || (size_t)index >= fir->tap_count
               ? 0
               : wanted->gain *
                     wanted->taps[fir->has_complex_taps ? 2 * (size_t)index + part : (size_t)index];
}

/* What one real of a plane's input adds to one of its output. */
static double weight_of(const request *wanted, size_t output, int64_t input) {
    const fir_tables *const fir = &wanted->tables.fir;
    const int64_t sample = floor_divide(input, fir->in_parts);
    const int64_t tap = place_of_output(fir, output / fir->out_parts) - sample * (int64_t)fir->up;
    const bool is_imaginary = output % fir->out_parts,
               from_imaginary = input != sample * (int64_t)fir->in_parts;
    return is_imaginary == from_imaginary ? tap_of(wanted, tap, 0)
           : is_imaginary                 ? tap_of(wanted, tap, 1)
                                          : -tap_of(wanted, tap, 1);
}

/* The outputs of a row. The last band overlaps the one before, so that it ends with the table. */
static sample_range outputs_of_row(const signal_tables *tables, size_t row) {
    const size_t width = row_width(&tables->fir, tables->lanes);
    const size_t first = smaller(row * width, tables->fir.table_outputs - width);
    return (sample_range){first, first + width};
}

/* A band has a vector for each input, or pair of them. A row of dot products has one for each of them, for
 * each vector of inputs. */
static void fill_rows(request *wanted, arena *memory) {
    signal_tables *const tables = &wanted->tables;
    fir_tables *const fir = &tables->fir;
    const size_t lanes = tables->lanes, parts = fir->has_pairs ? 2 : 1;
    const size_t sums = row_width(fir, lanes) / parts;
    int32_t *const starts = arena_take(memory, fir->rows, sizeof *starts);
    void *const weights = arena_take(memory, fir->rows * fir->span * sums, tables->real_bytes);
    fir->starts = starts;
    fir->weights = weights;
    for (size_t row = 0; starts && row < fir->rows; row++) {
        const sample_range outputs = outputs_of_row(tables, row);
        const int64_t end =
            (newest_input(fir, (outputs.end - 1) / fir->out_parts) + 1) * (int64_t)fir->in_parts;
        starts[row] = (int32_t)(end - (int64_t)fir->span);
        for (size_t j = 0; j < fir->span; j++) {
            for (size_t i = 0; i < sums; i++) {
                const size_t output = i * parts + j % parts;
                const size_t at = fir->method == BY_BANDS ? j / parts * lanes + output
                                                          : (j / lanes * sums + i) * lanes + j % lanes;
                put_real(tables, weights, row * fir->span * sums + at,
                         weight_of(wanted, outputs.first + output, starts[row] + (int64_t)j));
            }
        }
    }
}

static void fill_sums(request *wanted, arena *memory) {
    fir_tables *const fir = &wanted->tables.fir;
    void *const weights = arena_take(memory, fir->span, wanted->tables.real_bytes);
    fir->weights = weights;
    for (size_t i = 0; weights && i < fir->span; i++)
        put_real(&wanted->tables, weights, i,
                 tap_of(wanted, (int64_t)(i / fir->out_parts), i % fir->out_parts));
}

static fir_needs needs_of(const request *wanted, size_t size) {
    static const size_t blocks[CONVOLUTION_SIZES] = {128, 1024, SIZE_MAX};
    const fir_tables *const fir = &wanted->tables.fir;
    const size_t planes = fir->planes / (fir->sizes[size].is_by_channel ? wanted->tables.channels : 1);
    return (fir_needs){fir->tap_count, planes, smaller(blocks[size], fir->part_outputs) * planes,
                       wanted->precision, fir->in_parts == 2};
}

static bool fill_convolutions(request *wanted, arena *memory) {
    signal_tables *const tables = &wanted->tables;
    fir_tables *const fir = &tables->fir;
    char *const taps = arena_take(memory, fir->out_parts * fir->tap_count, tables->real_bytes);
    for (size_t i = 0; taps && i < fir->out_parts * fir->tap_count; i++)
        put_real(tables, taps, i, tap_of(wanted, (int64_t)(i % fir->tap_count), i / fir->tap_count));
    for (size_t size = 0; size < CONVOLUTION_SIZES; size++) {
        const fir_needs needs = needs_of(wanted, size);
        const size_t bytes = ceria__fir_sizes(&needs).plan_bytes;
        for (size_t i = 0; i < fir->out_parts / fir->in_parts; i++) {
            void *const room = arena_take(memory, 1, bytes);
            if (room && !(fir->sizes[size].plans[i] =
                              ceria__fir_make(&needs, taps + i * fir->tap_count * tables->real_bytes, room)))
                return false;
        }
    }
    return true;
}

static bool fill_tables(void *opaque, arena *memory) {
    request *const wanted = opaque;
    if (!wanted->is_host)
        return true;
    if (wanted->tables.fir.method != BY_CONVOLUTION) {
        fill_rows(wanted, memory);
        return true;
    }
    fill_sums(wanted, memory);
    return wanted->tables.fir.most_summed == SIZE_MAX || fill_convolutions(wanted, memory);
}

/* As [phase][tap], from the newest input back. */
static ceria_status fill_device_taps(ceria_signal *plan, const request *wanted, ceria_error *error) {
    const fir_tables *const fir = &wanted->tables.fir;
    const size_t count = fir->up * fir->phase_taps * fir->out_parts;
    void *const taps = ceria__make_device_values(plan, count * wanted->tables.real_bytes, error);
    for (size_t i = 0; taps && i < count; i++) {
        const size_t phase = i / fir->out_parts / fir->phase_taps, tap = i / fir->out_parts % fir->phase_taps;
        put_real(&wanted->tables, taps, i,
                 tap_of(wanted, (int64_t)(phase + tap * fir->up), i % fir->out_parts));
    }
    return taps ? CERIA_OK : error->status;
}

/* ---- Methods ---- */

static void plan_sums(signal_tables *tables) {
    fir_tables *const fir = &tables->fir;
    const size_t width = tables->channels * tables->parts, products = fir->tap_count * fir->in_parts;
    if (fir->tap_count > MOST_SUMMED || (width > tables->lanes && !fir->has_complex_taps))
        return;
    fir->most_summed =
        products <= TRANSFORM_PRODUCTS ? SIZE_MAX : CALL_PRODUCTS / (products - TRANSFORM_PRODUCTS) / width;
    fir->span = round_up(fir->tap_count * fir->out_parts, 2);
    tables->history += divide_up(2 * tables->lanes, width);
}

/* Returns false if the taps are too long for it. */
static bool plan_convolution(request *wanted) {
    signal_tables *const tables = &wanted->tables;
    fir_tables *const fir = &tables->fir;
    tables->history = fir->tap_count - 1;
    plan_sums(tables);
    fir->part_outputs =
        round_up(greatest(CONVOLVED_REALS / (tables->channels * tables->parts), 8 * fir->tap_count),
                 2 * (size_t)MOST_LANES);
    size_t most = 0;
    bool splits = false;
    for (size_t size = 0; fir->most_summed < SIZE_MAX && size < CONVOLUTION_SIZES; size++) {
        fir_needs needs = needs_of(wanted, size);
        fir->sizes[size].least_outputs = size ? smaller(needs.block / needs.channels / 2, 4096) : 0;
        fir_sizes sizes = ceria__fir_sizes(&needs);
        if (sizes.mixes_channels && tables->channels > 1) {
            splits = fir->sizes[size].is_by_channel = true;
            needs = needs_of(wanted, size);
            sizes = ceria__fir_sizes(&needs);
        }
        if (!sizes.plan_bytes)
            return false;
        most = greatest(most, sizes.scratch_bytes);
    }
    tables->scratch_bytes = most + tables->history * tables->in_bytes + 4 * (size_t)SCRATCH_ALIGNMENT;
    tables->scratch_per_unit = tables->in_bytes * (fir->out_parts > fir->in_parts ? 3 : 1);
    if (splits) { /* both sides as planes */
        tables->scratch_bytes +=
            tables->history * tables->in_bytes + tables->lanes * (tables->in_bytes + tables->out_bytes);
        tables->scratch_per_unit = 2 * tables->in_bytes + tables->out_bytes;
    }
    return true;
}

static size_t common_divisor(size_t a, size_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Bands need whole periods that fill whole vectors, or nearly. */
static size_t periods_for_bands(size_t period, size_t lanes) {
    size_t periods = 1;
    while (periods * period % lanes)
        periods++;
    if (periods * period <= MOST_EXACT_BANDS * lanes)
        return periods;
    for (periods = 1;
         periods * period < lanes || 8 * round_up(periods * period, lanes) > 9 * periods * period;)
        periods++;
    return periods;
}

static void plan_rows(signal_tables *tables) {
    fir_tables *const fir = &tables->fir;
    const bool has_bands = fir->method == BY_BANDS;
    fir->has_pairs = fir->planes == 2 && !fir->has_complex_taps;
    if (fir->has_pairs) {
        fir->planes = 1;
        fir->in_parts = fir->out_parts = 2;
    }
    const size_t period = fir->period_outputs * fir->out_parts, width = row_width(fir, tables->lanes);
    const size_t periods =
        has_bands ? periods_for_bands(period, width) : width / common_divisor(period, width);
    fir->table_outputs = periods * period;
    fir->table_inputs = periods * fir->period_inputs * fir->in_parts;
    fir->rows = divide_up(fir->table_outputs, width);
    size_t spread = 0;
    for (size_t row = 0; row < fir->rows; row++) {
        const sample_range outputs = outputs_of_row(tables, row);
        spread = greatest(spread, (size_t)(newest_input(fir, (outputs.end - 1) / fir->out_parts) -
                                           newest_input(fir, outputs.first / fir->out_parts)));
    }
    fir->span = round_up((spread + fir->phase_taps) * fir->in_parts, has_bands ? 1 : tables->lanes);
    tables->lookahead = spread;
    tables->history = fir->span / fir->in_parts;

    /* Eight tables at a time share their loads. */
    const size_t reals = greatest(PLANE_REALS / fir->planes, LEAST_PLANE_REALS);
    const size_t outputs = greatest(smaller(reals, reals * fir->up / fir->down), tables->lanes);
    const size_t shared = 8 * periods * fir->period_outputs;
    fir->part_outputs =
        has_bands && shared <= PLANE_REALS ? round_up(outputs, shared) : round_up(outputs, tables->lanes);

    /* The inputs, and then both sides as planes. */
    const size_t inputs_per_output = divide_up(fir->down, fir->up);
    tables->scratch_bytes = 2 * (tables->history + tables->lookahead + 1 + MOST_LANES) * tables->in_bytes +
                            MOST_LANES * tables->out_bytes + 3 * (size_t)SCRATCH_ALIGNMENT;
    tables->scratch_per_unit = inputs_per_output * tables->in_bytes;
    if (fir->planes > 1)
        tables->scratch_per_unit += inputs_per_output * tables->in_bytes + tables->out_bytes;
}

static ceria_status finish_plan(ceria_signal *plan, request *wanted, const signal_steps *steps,
                                ceria_error *error) {
    signal_tables *const tables = &wanted->tables;
    fir_tables *const fir = &tables->fir;
    const size_t common = common_divisor(fir->up, fir->down);
    fir->period_outputs = fir->up / common;
    fir->period_inputs = fir->down / common;
    fir->phase_taps = divide_up(fir->tap_count, fir->up);
    fir->in_parts = fir->has_complex_taps ? tables->parts : 1;
    fir->out_parts = fir->has_complex_taps ? 2 : 1;
    fir->planes = tables->channels * tables->parts / fir->in_parts;
    tables->out_bytes = fir->planes * fir->out_parts * tables->real_bytes;
    plan->kind = &filter_kind;
    plan->overlap =
        fir->up <= fir->down && tables->out_bytes == tables->in_bytes ? PORTS_APART_OR_IN_PLACE : PORTS_APART;

    wanted->is_host = plan->base.device.is_host;
    if (!wanted->is_host) {
        tables->history = fir->phase_taps;
        fir->part_outputs = SIZE_MAX;
        if (fill_device_taps(plan, wanted, error) != CERIA_OK)
            return error->status;
    } else if (fir->up == 1 && fir->down == 1 && plan_convolution(wanted)) {
        fir->method = BY_CONVOLUTION;
    } else {
        fir->method = fir->down < 3 * fir->up && fir->phase_taps < MOST_BAND_TAPS ? BY_BANDS : BY_DOTS;
        plan_rows(tables);
    }
    tables->run_parts = fir->method == BY_CONVOLUTION ? steps->convolve : steps->resample;
    tables->scratch_units = fir->part_outputs;
    return ceria__keep_tables(plan, tables, sizeof *wanted, fill_tables, error);
}

/* ---- Options ---- */

static ceria_status read_options(const ceria_fir_options *options, bool needs_taps, request *wanted,
                                 const signal_steps **steps, ceria_error *error) {
    *wanted = (request){.taps = options->taps, .gain = 1, .precision = options->format.precision};
    if (ceria__start_tables(&options->format, MOST_LANES, &wanted->tables, steps, error) != CERIA_OK)
        return CERIA_INVALID;
    wanted->tables.fir =
        (fir_tables){options->tap_count, greatest(options->up, 1), greatest(options->down, 1),
                     .has_complex_taps = options->has_complex_taps};
    if (needs_taps && (ceria__check_option("tap_count", options->tap_count, 1, CERIA_MAX_TAPS, error) ||
                       ceria__check_values("taps", options->taps,
                                           options->tap_count * (options->has_complex_taps ? 2 : 1), error)))
        return CERIA_INVALID;
    return CERIA_OK;
}

static ceria_status check_factors(const fir_tables *fir, ceria_error *error) {
    return ceria__check_option("up", fir->up, 1, CERIA_MAX_RATE_FACTOR, error) ||
                   ceria__check_option("down", fir->down, 1, CERIA_MAX_RATE_FACTOR, error)
               ? CERIA_INVALID
               : CERIA_OK;
}

static ceria_status build_filter(void *plan, const void *given, ceria_error *error) {
    const ceria_fir_options *const options = given;
    request wanted;
    const signal_steps *steps;
    fir_tables *const fir = &wanted.tables.fir;
    if (read_options(options, true, &wanted, &steps, error) != CERIA_OK ||
        check_factors(fir, error) != CERIA_OK)
        return CERIA_INVALID;
    fir->overrun = options->no_tail ? 0 : (int64_t)fir->tap_count - (int64_t)fir->up;
    return finish_plan(plan, &wanted, steps, error);
}

static ceria_status build_resampler(void *plan, const void *given, ceria_error *error) {
    const ceria_fir_options *const options = given;
    const bool has_taps = options->taps || options->tap_count || options->has_complex_taps;
    request wanted;
    const signal_steps *steps;
    if (read_options(options, has_taps, &wanted, &steps, error) != CERIA_OK)
        return CERIA_INVALID;
    fir_tables *const fir = &wanted.tables.fir;
    const size_t common = common_divisor(fir->up, fir->down);
    fir->up /= common;
    fir->down /= common;
    if (check_factors(fir, error) != CERIA_OK)
        return CERIA_INVALID;

    const size_t factor = greatest(fir->up, fir->down);
    double *designed = NULL;
    if (factor == 1) { /* SciPy then copies, whatever the filter */
        static const double one[] = {1, 0};
        wanted.taps = one;
        fir->tap_count = 1;
    } else if (!has_taps) {
        fir->tap_count = 2 * factor * HALF_TAPS_PER_PHASE + 1;
        if (!(wanted.taps = designed = malloc(fir->tap_count * sizeof *designed)))
            return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for %zu taps", fir->tap_count);
        ceria_kaiser_window(KAISER_BETA, fir->tap_count, false, designed, NULL);
        ceria_firwin(&(ceria_passband){.cutoff = {1 / (double)factor}}, fir->tap_count, designed, designed,
                     NULL);
    }
    wanted.gain = (double)fir->up;
    fir->delay = (fir->tap_count - 1) / 2;
    fir->overrun = (int64_t)fir->delay;
    const ceria_status status = finish_plan(plan, &wanted, steps, error);
    free(designed);
    return status;
}

ceria_signal *ceria_fir_plan(ceria_scheduler *scheduler, const ceria_fir_options *options,
                             ceria_error *error) {
    static const plan_family family = {"an FIR filter", build_filter, ceria__destroy_signal_plan};
    return ceria__make_plan(scheduler, &family, sizeof(ceria_signal), options,
                            options ? options->device : NULL, error);
}

ceria_signal *ceria_resample_plan(ceria_scheduler *scheduler, const ceria_fir_options *options,
                                  ceria_error *error) {
    static const plan_family family = {"resampling", build_resampler, ceria__destroy_signal_plan};
    return ceria__make_plan(scheduler, &family, sizeof(ceria_signal), options,
                            options ? options->device : NULL, error);
}
