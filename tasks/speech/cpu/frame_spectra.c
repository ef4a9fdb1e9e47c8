#include "frame_spectra.h"

#include "fft/cpu/line/butterflies.h"
#include "fft/cpu/line/stages.h"
#include "fft/cpu/line/transform.h"

enum { MAX_REAL_RADIX = 32 };

/* The lines' points in one column. */
typedef struct column {
    point *points;
    size_t pitch, radix;
} column;

/* Stores bin `k` of `n` points, which are what is left of the column after folding it. */
INLINE void put_bin(column to, size_t k, size_t n, point bin) {
    to.points[(2 * k <= n ? k : n - k) * (to.radix / n) * to.pitch] = 2 * k <= n ? bin : conjugate(bin);
}

/* Samples are loaded as late as they can be, since they would more than fill the registers. */
INLINE reals value_at(const reals *x, size_t n, column from, size_t row) {
    const point *const both = from.points + row / 2 * from.pitch;
    return n < from.radix ? x[row] : in_register(row % 2 ? both->im : both->re);
}

/* Finishes the odd bins of `n` real points, and leaves the n / 2 whose transform is the even bins. The odd
 * ones are the bins first, first + 4, ... and their mirrors. With `first` a quarter of n, its rotations are
 * free. */
INLINE void fold(reals *x, size_t n, column to) {
    const size_t quarter = n / 4, first = quarter % 2 ? quarter : 1;
    point odd[MAX_REAL_RADIX / 4], bins[MAX_REAL_RADIX / 4];
    UNROLL for (size_t j = 0; j < quarter; j++) {
        const reals a = value_at(x, n, to, j), c = value_at(x, n, to, j + 2 * quarter);
        x[j] = a + c;
        const reals b = value_at(x, n, to, j + quarter), d = value_at(x, n, to, j + 3 * quarter);
        x[j + quarter] = b + d;
        odd[j] = rotated((point){a - c, d - b}, j * first % n, n);
    }
    const size_t outer = quarter == 8 ? 4 : quarter;
    butterfly((inputs){odd, 1, .weights = IN_REGISTERS}, outer, quarter / outer, bins, 1);
    UNROLL for (size_t m = 0; m < quarter; m++) {
        put_bin(to, (first + 4 * m) % n, n, bins[m]);
    }
}

/* The bins first, first + 2, ... of 2 * `odd` points, from `x`, their halves' sums or differences. */
INLINE void finish_real(const reals *x, size_t odd, size_t first, column to) {
    reals total = x[0];
    UNROLL for (size_t j = 1; j <= odd / 2; j++) {
        total += x[j] + x[odd - j];
    }
    put_bin(to, first, 2 * odd, (point){total, (reals){0}});
    UNROLL for (size_t k = 1; k <= odd / 2; k++) {
        point bin = {x[0], -(reals){0}};
        UNROLL for (size_t j = 1; j <= odd / 2; j++) {
            bin.re += (x[j] + x[odd - j]) * (real)cosine_of_turn(j * k, odd);
            bin.im += (x[odd - j] - x[j]) * (real)sine_of_turn(j * k, odd);
        }
        put_bin(to, first + 2 * k, 2 * odd, bin);
    }
}

INLINE void real_butterfly(column to) {
    const size_t radix = to.radix, odd = radix % 5 ? 1 : 5;
    reals x[MAX_REAL_RADIX / 2], sums[5], differences[5];
    if (radix == 1) {
        to.points->im = (reals){0};
        return;
    }
    fold(x, radix, to);
    if (radix == 32) {
        fold(x, 16, to);
        fold(x, 8, to);
        fold(x, 4, to);
    }
    UNROLL for (size_t j = 0; j < odd; j++) {
        sums[j] = x[j] + x[j + odd];
        differences[j] = j % 2 ? x[j + odd] - x[j] : x[j] - x[j + odd];
    }
    finish_real(sums, odd, 0, to);
    finish_real(differences, odd, odd, to);
}

#define DEFINE_COLUMNS(radix)                                                                                \
    static void columns_of_##radix(const frame_plan *plan, reals *places, prefetcher *ahead) {               \
        const size_t pitch = plan->pitch;                                                                    \
        for (size_t i = 0; i < plan->columns; i++) {                                                         \
            prefetch_some(ahead, radix);                                                                     \
            real_butterfly((column){(point *)(places + plan->column_place[i]), pitch, radix});               \
        }                                                                                                    \
    }
REAL_RADICES(DEFINE_COLUMNS)

INLINE void square(point *to, point bin) {
    to->re = bin.re * bin.re + bin.im * bin.im;
}

#define DEFINE_SQUARING(radix, outer, inner)                                                                 \
    static void squaring_stage_of_##radix(point *x, size_t groups, const real *twiddles) {                   \
        for (; groups > 0; groups--, x += (radix), twiddles += 2 * (radix)-2)                                \
            butterfly_to((inputs){x, 1, BY_TWIDDLES, .twiddles = twiddles}, outer, inner,                    \
                         (outputs){x, 1, .squares = true});                                                  \
    }
SQUARING_RADICES(DEFINE_SQUARING)

#define SQUARING_ENTRY(radix, outer, inner) [radix] = squaring_stage_of_##radix,

static void square_line(const frame_plan *plan, point *line, const real *twiddles, prefetcher *ahead) {
    static void (*const stages[])(point *, size_t, const real *) = {SQUARING_RADICES(SQUARING_ENTRY)};
    const size_t middle = plan->middle_radix, last = plan->last_radix;
    if (middle > 1) {
        const fft_stage stage = {.radix = middle, .part = last};
        const sweep where = {.points = line,
                             .stride = last,
                             .count = last,
                             .groups = 1,
                             .twiddles = twiddles,
                             .is_down = true,
                             .is_twiddled = true};
        run_stage(&stage, &where, ahead);
    }
    stages[last](line, middle, twiddles + 2 * (middle - 1));
}

static void transform_line(const fft_plan *plan, point *line, const real *twiddles, bool squares,
                           prefetcher *ahead) {
    for (size_t i = 1; i < plan->length; i++)
        line[plan->sample_slot[i]] = product(line[plan->sample_slot[i]], spread(twiddles + 2 * (i - 1)));
    transform_samples(plan, line, ahead);
    for (size_t i = 0; squares && i < plan->length; i++)
        square(line + plan->bin_slot[i], line[plan->bin_slot[i]]);
}

#define COLUMNS_ENTRY(radix) [radix] = columns_of_##radix,

void transform_frames(const frame_plan *plan, reals *places, bool squares, prefetcher *ahead) {
    static void (*const columns[])(const frame_plan *, reals *, prefetcher *) = {REAL_RADICES(COLUMNS_ENTRY)};
    columns[plan->radix](plan, places, ahead);
    for (size_t i = 0; i < plan->lines; i++) {
        point *const line = (point *)places + i * plan->pitch;
        const real *const twiddles = plan->twiddles + 2 * i * (plan->columns - 1);
        if (plan->last_radix)
            square_line(plan, line, twiddles, ahead);
        else
            transform_line(&plan->general, line, twiddles, squares, ahead);
    }
}
