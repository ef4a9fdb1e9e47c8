/* Fills a device transform's tables. */
#include "fft_plan.h"

#include "fft/roots.h"

#include <stdlib.h>

enum {
    ALIGNED_POINTS = 16,   /* a GPU reads memory in aligned runs of 128 bytes */
    TWIDDLES_PER_SPAN = 8, /* as in run_stage() of line.cl */
};

/* The powers that twiddle() of butterfly.cl loads. */
static const size_t POWERS[] = {1, 2, 3, 4, 8, 12, 16};

static size_t twiddle_rows(size_t radix) {
    size_t rows = 0;
    while (rows < sizeof POWERS / sizeof *POWERS && POWERS[rows] < radix)
        rows++;
    return rows;
}

/* The table from value `index` on. */
static complex_table from(complex_table table, size_t index) {
    table.values = (char *)table.values + 2 * index * table.real_bytes;
    return table;
}

static void fill_twiddles(complex_table table, size_t radix, size_t span) {
    for (size_t row = 0; row < twiddle_rows(radix); row++)
        ceria__put_roots(table, row * span, 1, (root_series){radix * span, 0, POWERS[row], span});
}

/* Bluestein: 2 j k = j^2 + k^2 - (k - j)^2. The response is the spectrum of the last term, divided by the
 * size, in the order that the first `outer_stages` of `radices` and then whole blocks leave it in. */
static bool fill_chirp(complex_table chirp, complex_table response, size_t length, size_t size,
                       const size_t *radices, size_t count, size_t outer_stages) {
    double complex *const values = calloc(size, sizeof *values);
    if (!values)
        return false;
    for (uint64_t j = 0; j < length; j++) {
        const double complex root = root_of_unity(j * j, 2 * length);
        ceria__put_value(chirp, j, root);
        values[j] = values[j ? size - j : 0] = conj(root);
    }
    const bool done = ceria__fft_precisely(values, size, radices, count);
    for (size_t bin = 0; done && bin < size; bin++)
        ceria__put_value(response, digit_reversed(bin, size, radices, outer_stages),
                         values[digit_reversed(bin, size, radices, count)] / (double)size);
    free(values);
    return done;
}

/* Counts in points, until attach(). */
static ceria_view take_points(size_t *used, size_t points) {
    const ceria_view part = {.offset = *used, .row_bytes = points};
    *used += round_up(points, ALIGNED_POINTS);
    return part;
}

/* Gives each part its offset and size, and returns the points of all. */
static size_t lay_out(device_fft *fft) {
    const device_line *const line = &fft->line;
    const size_t last_radix = line->radix[line->stages - 1], last_span = line->size / last_radix;
    const bool is_chirped = fft->size > fft->length;
    size_t used = 0;
    fft->line_tables = take_points(&used, device_twiddles_at(line) +
                                              (TWIDDLES_PER_SPAN + twiddle_rows(last_radix)) * last_span);
    fft->chirp = take_points(&used, is_chirped ? fft->length : 1);
    fft->response = take_points(&used, is_chirped ? fft->size : 1);
    for (size_t stage = 0, span = fft->size; stage < fft->outer_stages; stage++) {
        span /= fft->outer_radix[stage];
        fft->outer_twiddles[stage] = take_points(&used, twiddle_rows(fft->outer_radix[stage]) * span);
    }
    return used;
}

/* Makes a laid-out part a view, and returns its memory. */
static complex_table attach(ceria_view *part, ceria_view tables, complex_table memory) {
    const size_t first = part->offset, point_bytes = 2 * memory.real_bytes;
    *part = ceria_slice(tables, first * point_bytes, part->row_bytes * point_bytes);
    return from(memory, first);
}

static bool fill(device_fft *fft, complex_table memory) {
    size_t radices[DEVICE_MAX_OUTER_STAGES + DEVICE_MAX_STAGES], count = 0;
    for (size_t span = fft->size; count < fft->outer_stages; count++) {
        radices[count] = fft->outer_radix[count];
        span /= radices[count];
        fill_twiddles(attach(&fft->outer_twiddles[count], fft->tables, memory), radices[count], span);
    }

    const device_line *const line = &fft->line;
    const complex_table tables = attach(&fft->line_tables, fft->tables, memory);
    for (size_t stage = 0, span = 1; stage < line->stages; span *= line->radix[stage++]) {
        radices[count++] = line->radix[stage];
        if (stage > 0)
            fill_twiddles(from(tables, device_twiddles_at(line) + TWIDDLES_PER_SPAN * span),
                          line->radix[stage], span);
    }

    const complex_table chirp = attach(&fft->chirp, fft->tables, memory);
    const complex_table response = attach(&fft->response, fft->tables, memory);
    if (fft->size > fft->length)
        return fill_chirp(chirp, response, fft->length, fft->size, radices, count, fft->outer_stages);
    return line->size == line->length || fill_chirp(tables, from(tables, line->size), line->length,
                                                    line->size, radices + fft->outer_stages, line->stages, 0);
}

ceria_status ceria__device_fft_tabulate(device_fft *fft, ceria_scheduler *scheduler, ceria_error *error) {
    const size_t real_bytes = fft->line.constraints.real_bytes;
    fft->tables = ceria_alloc(scheduler, 2 * real_bytes * lay_out(fft));
    /* A plan's first wait, which may bring the news of an earlier call that was refused. */
    ceria_error cause;
    void *const memory = ceria_acquire(scheduler, fft->tables, &cause);
    if (!memory)
        return ceria_set_error(error, cause.status, "%s", cause.message);
    if (fill(fft, (complex_table){memory, real_bytes, 1}))
        return CERIA_OK;
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the tables of a transform of %zu points",
                           fft->length);
}
