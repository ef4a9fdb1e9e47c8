#include <ceria/fixed_point.h>
#include <math.h>

/* clang-format off */

CERIA_HELPERS(fixed_arithmetic,
    enum { TABLE_BITS = 12, LOG_OF_TWO = 710 };

    static inline int64_t limited(int64_t value, int64_t least, int64_t most) {
        return value < least ? least : value > most ? most : value;
    }

    static inline int64_t saturated(int64_t value) {
        return limited(value, -INT32_MAX, INT32_MAX);
    }

    /* Halves round away from zero. The value is above INT64_MIN. */
    static inline int64_t shifted_down(int64_t value, uint64_t shift) {
        if (shift == 0 || shift > 63)
            return shift == 0 ? value : 0;
        const int64_t size = (int64_t)((((uint64_t)(value < 0 ? -value : value) >> (shift - 1)) + 1) >> 1);
        return value < 0 ? -size : size;
    }

    static inline int64_t shifted_up(int64_t value, uint64_t shift) {
        return saturated(value * ((int64_t)1 << (shift < 31 ? shift : 31)));
    }

    static inline int bits_beyond_table(int64_t value) {
        int excess = 0;
        for (int step = 16; step > 0; step /= 2)
            excess += value >> (TABLE_BITS + excess + step - 1) ? step : 0;
        return excess;
    }

    /* The sum is kept in two halves, so that it is exact whatever the order of its terms. */
    static inline int64_t row_product(CERIA_GLOBAL const int32_t *factors, CERIA_GLOBAL const int32_t *frame,
                                      CERIA_GLOBAL const int32_t *offsets, int subtracts, size_t count,
                                      unsigned shift) {
        int64_t high = 0, low = 0;
        for (size_t j = 0; j < count; j++) {
            const int64_t term = factors[j] * (subtracts ? saturated((int64_t)frame[j] - offsets[j]) : frame[j]);
            high += term >> 32;
            low += term & UINT32_MAX;
        }
        high += low >> 32;
        return shifted_down(saturated(high) * ((int64_t)1 << 32) + (low & UINT32_MAX), shift);
    }
);

/* clang-format on */

enum { TABLE_ENTRIES = (1 << TABLE_BITS) + 1 };

static ceria_status check_run(const ceria_call *call, size_t input, const char *name, size_t bytes) {
    return call->in[input].rows > 0 && call->in[input].row_bytes >= bytes
               ? CERIA_OK
               : ceria_set_error(call->error, CERIA_INVALID, "\"%s\" needs %zu bytes in a row", name, bytes);
}

static ceria_status check_lookup(const ceria_call *call) {
    return check_run(call, 1, "offsets", call->range[0] * sizeof(int32_t)) ||
                   check_run(call, 2, "shifts", call->range[1] * sizeof(int32_t)) ||
                   check_run(call, 3, "table", TABLE_ENTRIES * sizeof(int16_t))
               ? CERIA_INVALID
               : CERIA_OK;
}

/* The factors are a byte range, a matrix or a tile. */
static ceria_status check_transform(const ceria_call *call) {
    const ceria_span *const factors = &call->in[1];
    const size_t size = call->range[0], row = size * sizeof(int32_t);
    if (factors->rows > 1
            ? factors->rows < size || factors->row_bytes < row
            : factors->pitch < row || factors->rows * factors->row_bytes / factors->pitch < size)
        return ceria_set_error(call->error, CERIA_INVALID, "\"factors\" needs %zu rows of %zu bytes", size,
                               row);
    return check_run(call, 2, "offsets", row);
}

/* clang-format off */

CERIA_EXPORT_KERNEL(ceria_mel_log_lookup, "MEL_LOG_LOOKUP",
    (USES(fixed_arithmetic), CHECK(check_lookup),
     IN(int32_t, energies, OWN_ELEMENT), IN(int32_t, offsets), IN(int32_t, shifts), IN(int16_t, table),
     OUT(int32_t, logs, OVERWRITES, IN_PLACE, OWN_ELEMENT)), {
    const int64_t shift = shifts[y];
    const int64_t offset = shift > 0 ? shifted_down(offsets[x], (uint64_t)shift)
                                     : shifted_up(offsets[x], (uint64_t)-shift);
    const int64_t energy = limited(energies[y * energies_pitch + x] + offset, 1, INT32_MAX);
    const int excess = bits_beyond_table(energy);
    logs[y * logs_pitch + x] =
        (int32_t)saturated(LOG_OF_TWO * (shift + excess) + table[shifted_down(energy, (uint64_t)excess)]);
});

CERIA_EXPORT_KERNEL(ceria_linear_transform, "LINEAR_TRANSFORM",
    (USES(fixed_arithmetic), GRAIN(256), CHECK(check_transform),
     IN(int32_t, frames, OWN_ROWS), IN(int32_t, factors), IN(int32_t, offsets),
     OUT(int32_t, results, OVERWRITES, OWN_ELEMENT),
     PARAM(unsigned, shift), PARAM(int, do_shift)), {
    const int64_t sum =
        saturated(row_product(factors + x * factors_pitch, frames + y * frames_pitch, offsets, 0, width, shift));
    results[y * results_pitch + x] = (int32_t)(do_shift ? limited(sum + offsets[x], 0, 255) : sum);
});

CERIA_EXPORT_KERNEL(ceria_inverse_transform, "INVERSE_TRANSFORM",
    (USES(fixed_arithmetic), GRAIN(256), CHECK(check_transform),
     IN(int32_t, frames, OWN_ROWS), IN(int32_t, factors), IN(int32_t, offsets),
     OUT(int32_t, results, OVERWRITES, OWN_ELEMENT),
     PARAM(unsigned, shift), PARAM(int, do_shift)), {
    const int64_t sum =
        row_product(factors + x * factors_pitch, frames + y * frames_pitch, offsets, do_shift, width, shift);
    results[y * results_pitch + x] = (int32_t)(do_shift ? limited(sum, 0, 255) : saturated(sum));
});

/* clang-format on */

ceria_view ceria_log_table(ceria_scheduler *scheduler) {
    const ceria_view view = ceria_alloc(scheduler, TABLE_ENTRIES * sizeof(int16_t));
    int16_t *const table = view.buffer ? ceria_acquire(scheduler, view, NULL) : NULL;
    if (!table) {
        ceria_free(scheduler, view);
        return (ceria_view){0};
    }
    for (int i = 1; i < TABLE_ENTRIES; i++)
        table[i] = (int16_t)floor(1024 * log(i) + 0.5);
    return view;
}

ceria_status ceria_fixed_matrix(const double *real, size_t size, int32_t *factors, unsigned *shift,
                                ceria_error *error) {
    enum { MOST_SHIFT = 63 };
    double widest = 0;
    for (size_t row = 0; row < size; row++) {
        double sum = 0;
        for (size_t column = 0; column < size; column++)
            sum += fabs(real[row * size + column]);
        if (!(sum <= INT16_MAX))
            return ceria_set_error(error, CERIA_INVALID,
                                   "the magnitudes in row %zu of the matrix add up to %g, which is above %d",
                                   row, sum, INT16_MAX);
        widest = fmax(widest, sum);
    }
    int bits = 0;
    while (bits < MOST_SHIFT && ldexp(widest, bits + 1) <= INT16_MAX)
        bits++;
    for (size_t i = 0; i < size * size; i++)
        factors[i] = (int32_t)lround(ldexp(real[i], bits));
    *shift = (unsigned)bits;
    return CERIA_OK;
}
