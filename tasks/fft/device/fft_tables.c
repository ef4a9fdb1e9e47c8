/* Fills a device transform's tables. Everything is computed in double precision and rounded once. */
#include "fft_plan.h"

#include "fft/precise.h"

#include <stdlib.h>

enum {
    POINT_BYTES = 2 * sizeof(float),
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

static void fill_twiddles(float *table, size_t radix, size_t span) {
    for (size_t row = 0; row < twiddle_rows(radix); row++)
        for (size_t j = 0; j < span; j++)
            table = put_complex(table, root_of_unity(POWERS[row] * j, radix * span));
}

/* Bluestein: 2 j k = j^2 + k^2 - (k - j)^2. The response is the spectrum of the last term, divided by the
 * size, in the order that the first `outer_stages` of `radices` and then whole blocks leave it in. */
static bool fill_chirp(float *chirp, float *response, size_t length, size_t size, const size_t *radices,
                       size_t count, size_t outer_stages) {
    double complex *const values = calloc(size, sizeof *values);
    if (!values)
        return false;
    for (uint64_t j = 0; j < length; j++) {
        const double complex root = root_of_unity(j * j, 2 * length);
        put_complex(chirp + 2 * j, root);
        values[j] = values[j ? size - j : 0] = conj(root) / (double)size;
    }
    const bool done = ceria__fft_precisely(values, size, radices, count);
    for (size_t bin = 0; done && bin < size; bin++)
        put_complex(response + 2 * digit_reversed(bin, size, radices, outer_stages),
                    values[digit_reversed(bin, size, radices, count)]);
    free(values);
    return done;
}

static ceria_view take_points(size_t *used, size_t points) {
    const ceria_view part = {.offset = *used * POINT_BYTES, .row_bytes = points * POINT_BYTES};
    *used += divide_up(points, ALIGNED_POINTS) * ALIGNED_POINTS;
    return part;
}

/* Gives each part its offset and size, and returns the bytes of all. */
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
    return used * POINT_BYTES;
}

/* Makes a laid-out part a view, and returns its memory. */
static float *attach(ceria_view *part, ceria_view tables, float *memory) {
    float *const first = memory + part->offset / sizeof *memory;
    *part = ceria_slice(tables, part->offset, part->row_bytes);
    return first;
}

static bool fill(device_fft *fft, float *memory) {
    size_t radices[DEVICE_MAX_OUTER_STAGES + DEVICE_MAX_STAGES], count = 0;
    for (size_t span = fft->size; count < fft->outer_stages; count++) {
        radices[count] = fft->outer_radix[count];
        span /= radices[count];
        fill_twiddles(attach(&fft->outer_twiddles[count], fft->tables, memory), radices[count], span);
    }

    const device_line *const line = &fft->line;
    float *const tables = attach(&fft->line_tables, fft->tables, memory);
    for (size_t stage = 0, span = 1; stage < line->stages; span *= line->radix[stage++]) {
        radices[count++] = line->radix[stage];
        if (stage > 0)
            fill_twiddles(tables + 2 * (device_twiddles_at(line) + TWIDDLES_PER_SPAN * span),
                          line->radix[stage], span);
    }

    float *const chirp = attach(&fft->chirp, fft->tables, memory);
    float *const response = attach(&fft->response, fft->tables, memory);
    if (fft->size > fft->length)
        return fill_chirp(chirp, response, fft->length, fft->size, radices, count, fft->outer_stages);
    return line->size == line->length || fill_chirp(tables, tables + 2 * (size_t)line->size, line->length,
                                                    line->size, radices + fft->outer_stages, line->stages, 0);
}

ceria_status ceria__device_fft_tabulate(device_fft *fft, ceria_scheduler *scheduler, ceria_error *error) {
    fft->tables = ceria_alloc(scheduler, lay_out(fft));
    float *const memory = fft->tables.buffer ? ceria_acquire(scheduler, fft->tables, NULL) : NULL;
    if (memory && fill(fft, memory))
        return CERIA_OK;
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the tables of a transform of %zu points",
                           fft->length);
}
