#include "signal_trials.h"

#include "support/random.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Drawing ---- */

/* From 1 to `most`, with each order of magnitude as likely as the next. */
static size_t lopsided(uint64_t *seed, size_t most) {
    return (size_t)pow((double)most + 0.999, random_fraction(seed));
}

static bool one_in(uint64_t *seed, size_t count) {
    return random_below(seed, count) == 0;
}

static double signed_fraction(uint64_t *seed) {
    return 2 * random_fraction(seed) - 1;
}

/* These three return the multiplications for each input of a channel. */
static size_t draw_filter(trial *drawn, uint64_t *seed) {
    const bool keeps_rate = drawn->kind == FIR && one_in(seed, 3);
    ceria_fir_options *const fir = &drawn->fir;
    fir->up = keeps_rate || one_in(seed, 3) ? 1 : lopsided(seed, 200);
    fir->down = keeps_rate || one_in(seed, 4) ? 1 : lopsided(seed, 200);
    fir->tap_count = lopsided(seed, MOST_VALUES / 2);
    fir->has_complex_taps = one_in(seed, 4);
    fir->no_tail = one_in(seed, 2);
    for (size_t i = 0; i < MOST_VALUES; i++)
        drawn->values[i] = signed_fraction(seed);
    return (fir->tap_count + 4 * fir->up) / fir->down + 2;
}

/* Poles come as near as 0.001 to the unit circle, and may be real. */
static size_t draw_biquads(trial *drawn, uint64_t *seed) {
    drawn->biquads.section_count = lopsided(seed, 18);
    for (size_t i = 0; i < drawn->biquads.section_count; i++) {
        double *const section = drawn->values + 6 * i;
        const double radius = 1 - pow(0.001, random_fraction(seed)), other = signed_fraction(seed);
        const bool is_real = one_in(seed, 4);
        section[0] = 0.5 + random_fraction(seed);
        section[1] = 2 * signed_fraction(seed);
        section[2] = signed_fraction(seed);
        section[3] = 1;
        section[4] = is_real ? -radius - other : -2 * radius * cos(M_PI * other);
        section[5] = radius * (is_real ? other : radius);
    }
    return 10 * drawn->biquads.section_count;
}

static size_t draw_spectrum(trial *drawn, uint64_t *seed) {
    ceria_spectrum_options *const options = &drawn->spectrum;
    options->length = one_in(seed, 2) ? (size_t)2 << random_below(seed, 7) : lopsided(seed, 150);
    options->hop = one_in(seed, 2) ? (options->length + 1) / 2 : 1 + random_below(seed, options->length);
    options->fft_length = options->length + (one_in(seed, 4) ? lopsided(seed, 40) : 0);
    options->rate = (double)lopsided(seed, 48000);
    options->scaling = CERIA_SPECTRUM_AMPLITUDE + random_below(seed, 3);
    options->detrend = options->length > 2 && one_in(seed, 2) ? CERIA_DETREND_MEAN : CERIA_DETREND_NONE;
    options->no_boundary = one_in(seed, 3);
    options->no_padding = one_in(seed, 3);
    for (size_t i = 0; i < options->length; i++)
        drawn->values[i] = 0.5 + 0.5 * random_fraction(seed);
    return options->length * options->fft_length / (drawn->kind == ISTFT ? 1 : options->hop);
}

static double rounded(const trial *of, double value) {
    return of->format.precision == CERIA_DOUBLE ? value : (float)value;
}

void draw_trial(trial *drawn, trial_kind kind, uint64_t seed, ceria_precision precision, size_t work) {
    *drawn = (trial){seed, kind, .format = {.precision = precision}};
    drawn->format.channels = one_in(&seed, 2) ? 1 : lopsided(&seed, 36);
    drawn->format.is_complex = one_in(&seed, 3);
    const size_t cost = (kind <= RESAMPLE  ? draw_filter
                         : kind == BIQUADS ? draw_biquads
                                           : draw_spectrum)(drawn, &seed);
    for (size_t i = 0; i < MOST_VALUES; i++)
        drawn->values[i] = rounded(drawn, drawn->values[i]);
    const size_t most = work / cost / drawn->format.channels + 3;
    drawn->count = one_in(&seed, 3) ? lopsided(&seed, most) - 1 : most / 2 + random_below(&seed, most / 2);
    if (kind == WELCH)
        drawn->count += drawn->spectrum.length;
}

ceria_signal *plan_trial(ceria_scheduler *scheduler, const trial *of, const char *device) {
    ceria_fir_options fir = of->fir;
    ceria_biquad_options biquads = of->biquads;
    ceria_spectrum_options spectrum = of->spectrum;
    fir.format = biquads.format = spectrum.format = of->format;
    fir.device = biquads.device = spectrum.device = device;
    fir.taps = biquads.sections = spectrum.window = of->values;
    ceria_error error;
    ceria_signal *const plan = of->kind == FIR        ? ceria_fir_plan(scheduler, &fir, &error)
                               : of->kind == RESAMPLE ? ceria_resample_plan(scheduler, &fir, &error)
                               : of->kind == BIQUADS  ? ceria_biquad_plan(scheduler, &biquads, &error)
                               : of->kind == STFT     ? ceria_stft_plan(scheduler, &spectrum, &error)
                               : of->kind == ISTFT    ? ceria_istft_plan(scheduler, &spectrum, &error)
                                                      : ceria_welch_plan(scheduler, &spectrum, &error);
    ck_assert_msg(plan, "%s", error.message);
    return plan;
}

/* ---- Checking ---- */

typedef struct checker {
    ceria_scheduler *scheduler;
    const trial *of;
    const ceria_signal *plan;
    ceria_signal_state *state;
    char *in;
    size_t real_bytes, length;
    reals expected;
    long double allowed; /* sum of squared errors */
} checker;

typedef struct way {
    bool is_stream, spawns, is_in_place;
} way;

/* Check logs each assertion that passes, which takes longer than a block. */
#define require(condition, ...) ((condition) ? (void)0 : (void)ck_abort_msg(__VA_ARGS__))

static long double squared_error(reals expected, const long double *values) {
    long double sum = 0;
    for (size_t i = 0; i < expected.count; i++) {
        const long double difference = expected.values[i] - (values ? values[i] : 0);
        sum += difference * difference;
    }
    return sum;
}

/* Rounding grows with the root of a sum's terms. Biquads may have twice the error of the usual recurrence in
 * float, and 30 times in double, as docs/signal.md says. On a few samples, errors are more a matter of
 * chance. */
static long double find_allowed_error(const checker *with, const long double *in) {
    const trial *const of = with->of;
    const bool is_double = of->format.precision == CERIA_DOUBLE;
    const long double epsilon = is_double ? DBL_EPSILON : FLT_EPSILON;
    const long double usual = epsilon * epsilon * squared_error(with->expected, NULL);
    if (of->kind != BIQUADS) {
        const size_t terms = of->kind <= RESAMPLE             ? of->fir.tap_count / of->fir.up
                             : of->kind == WELCH && is_double ? of->count / of->spectrum.hop
                                                              : of->spectrum.length / of->spectrum.hop;
        return usual * (9 + (long double)terms / 8) * (with->expected.count < 20 ? 400 : 1);
    }
    const reals plain = define_rounded_biquads(of, in);
    const long double error = squared_error(with->expected, plain.values);
    free(plain.values);
    return (error + usual) * (is_double ? 900 : of->count < 4000 ? 64 : 4);
}

/* Each array is allocated with just its own bytes, so that a sanitizer sees any access past them. */
static size_t take_block(const checker *with, way how, size_t first, size_t count, bool is_flush, char *to) {
    const size_t in_bytes = count * ceria_signal_input_bytes(with->plan),
                 each = ceria_signal_output_bytes(with->plan);
    const size_t room = how.is_stream ? ceria_signal_room(with->plan, count) : with->length;
    const size_t out_bytes = how.is_in_place && in_bytes > room * each ? in_bytes : room * each;
    char *const out = memset(malloc(out_bytes + !out_bytes), 0x7f, out_bytes);
    char *const in = how.is_in_place ? out : malloc(in_bytes + !in_bytes);
    memcpy(in, with->in + first * ceria_signal_input_bytes(with->plan), in_bytes);
    size_t given = room;
    ceria_error error;
    ceria_status status;
    if (how.spawns) {
        const ceria_view out_view = ceria_wrap(with->scheduler, out, out_bytes + !out_bytes);
        const ceria_view in_view =
            how.is_in_place ? out_view : ceria_wrap(with->scheduler, in, in_bytes + !in_bytes);
        status = !how.is_stream ? ceria_signal_spawn(with->plan, in_view, count, out_view, &error)
                 : is_flush     ? ceria_signal_spawn_flush(with->state, out_view, &given, &error)
                            : ceria_signal_spawn_push(with->state, in_view, count, out_view, &given, &error);
        status = status ? status : ceria_wait_all(with->scheduler, &error);
        ceria_free(with->scheduler, out_view);
        ceria_free(with->scheduler, how.is_in_place ? (ceria_view){0} : in_view);
    } else {
        status = !how.is_stream ? ceria_signal_run(with->plan, in, count, out, &error)
                 : is_flush     ? ceria_signal_flush(with->state, out, &given, &error)
                                : ceria_signal_push(with->state, in, count, out, &given, &error);
    }
    require(status == CERIA_OK, "%s", error.message);
    require(given <= room && given <= with->length, "%zu outputs, with room for %zu", given, room);
    for (size_t i = how.is_in_place && in_bytes > given * each ? in_bytes : given * each; i < out_bytes; i++)
        require(out[i] == 0x7f, "seed %llu wrote past its outputs", (unsigned long long)with->of->seed);
    memcpy(to, out, given * each);
    if (in != out)
        free(in);
    free(out);
    return given;
}

static char *check_way(const checker *with, way how) {
    const trial *const of = with->of;
    const size_t each = ceria_signal_output_bytes(with->plan);
    char *const out = malloc(2 * with->length * each + 1);
    uint64_t seed = of->seed;
    size_t given = 0;
    for (size_t first = 0, count, blocks = 0; how.is_stream && first < of->count && given <= with->length;
         first += count) {
        count = ++blocks < 12 ? lopsided(&seed, of->count - first + 1) - 1 : of->count - first;
        given += take_block(with, how, first, count, false, out + given * each);
    }
    if (given <= with->length)
        given += take_block(with, how, 0, how.is_stream ? 0 : of->count, true, out + given * each);

    long double *const values = calloc(with->expected.count + 1, sizeof *values);
    for (size_t i = 0; given == with->length && i < with->expected.count; i++)
        values[i] = with->real_bytes == sizeof(double) ? ((double *)out)[i] : ((float *)out)[i];
    const long double error = squared_error(with->expected, values);
    require(
        given == with->length && error <= with->allowed,
        "kind %d, seed %llu, precision %d, way %d%d%d: %zu outputs of %zu, with %Lg times the allowed error",
        of->kind, (unsigned long long)of->seed, of->format.precision, how.is_stream, how.spawns,
        how.is_in_place, given, with->length, sqrtl(error / with->allowed));
    free(values);
    return out;
}

void check_trial(ceria_scheduler *scheduler, const trial *of, const char *device) {
    ceria_signal *const plan = plan_trial(scheduler, of, device);
    const size_t count = of->count * reals_in_input(of);
    const size_t bytes = of->format.precision == CERIA_DOUBLE ? sizeof(double) : sizeof(float);
    checker with = {scheduler,
                    of,
                    plan,
                    ceria_signal_open(plan, NULL),
                    malloc(count * bytes + 1),
                    bytes,
                    .length = ceria_signal_length(plan, of->count)};
    long double *const in = calloc(count + 1, sizeof *in);
    uint64_t seed = ~of->seed;
    for (size_t i = 0; i < count; i++) {
        in[i] = rounded(of, signed_fraction(&seed) + 0.25);
        if (bytes == sizeof(double))
            ((double *)with.in)[i] = (double)in[i];
        else
            ((float *)with.in)[i] = (float)in[i];
    }
    with.expected = define_output(of, in);
    with.allowed = find_allowed_error(&with, in);
    const size_t out_bytes = with.length * ceria_signal_output_bytes(plan);
    require(out_bytes == with.expected.count * bytes, "kind %d, seed %llu: %zu bytes for %zu reals", of->kind,
            (unsigned long long)of->seed, out_bytes, with.expected.count);

    const bool may_be_in_place =
        of->kind == BIQUADS || (of->kind <= RESAMPLE && of->fir.up <= of->fir.down &&
                                (of->format.is_complex || !of->fir.has_complex_taps));
    for (size_t i = 0; i < (may_be_in_place ? 4 : 2); i++) {
        char *const run = check_way(&with, (way){i % 2, false, i / 2});
        char *const spawned = check_way(&with, (way){i % 2, true, i / 2});
        require(i == 3 || memcmp(run, spawned, out_bytes) == 0, "seed %llu: a run and a spawn differ",
                (unsigned long long)of->seed);
        free(run);
        free(spawned);
    }
    ceria_signal_close(with.state);
    ceria_signal_free(plan);
    free(with.expected.values);
    free(with.in);
    free(in);
}
