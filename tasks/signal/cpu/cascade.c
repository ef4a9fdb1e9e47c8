/* Cascades of biquads. Where channels fill a vector, each lane runs the usual recurrence. Any other channel
 * goes two vectors of samples at a time through a few sections at once, as products with matrices. Only the
 * last of those products waits for the step before. */
#include "common/planes.h"
#include "scratch.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

/* ---- Channels across the lanes ---- */

enum { SECTIONS_AT_ONCE = 4 };

INLINE void run_sections(const real *coefficients, reals *kept, size_t sections, const real *in, real *out,
                         size_t width, size_t count) {
    reals states[2 * SECTIONS_AT_ONCE], weights[5 * SECTIONS_AT_ONCE];
    UNROLL for (size_t i = 0; i < 2 * sections; i++) {
        states[i] = kept[i];
    }
    UNROLL for (size_t i = 0; i < 5 * sections; i++) {
        weights[i] = broadcast(coefficients[i]);
    }
    for (size_t at = 0; at < count * width; at += width) {
        reals x = load_reals(in + at);
        UNROLL for (size_t i = 0; i < sections; i++) {
            const reals *const w = weights + 5 * i, y = w[0] * x + states[2 * i];
            states[2 * i] = (w[1] * x + states[2 * i + 1]) - w[3] * y;
            states[2 * i + 1] = w[2] * x - w[4] * y;
            x = y;
        }
        store_reals(x, out + at);
    }
    UNROLL for (size_t i = 0; i < 2 * sections; i++) {
        kept[i] = states[i];
    }
}

static void run_across(const cascade_tables *cascade, reals *states, const real *in, real *out, size_t width,
                       size_t count) {
    for (size_t first = 0; first < cascade->sections; first += SECTIONS_AT_ONCE, in = out) {
        const real *const coefficients = (const real *)cascade->direct + 5 * first;
        UNROLL for (size_t sections = 1; sections <= SECTIONS_AT_ONCE; sections++) {
            if (sections == smaller(cascade->sections - first, SECTIONS_AT_ONCE))
                run_sections(coefficients, states + 2 * first, sections, in, out, width, count);
        }
    }
}

/* ---- Samples along the lanes ---- */

enum { STEP = 2 * LANES };
#define OTHER_OF_PAIR(i) ((i) ^ 1)

/* Rounding moves the poles, which a sharp resonance would show. So the states also get what was lost. */
static void run_steps(const reals *matrices, size_t sections, reals *kept, const real *in, real *out,
                      size_t count) {
    const reals *const to_output = matrices + (size_t)INPUT_TO_OUTPUT * LANES;
    const reals *const to_state = matrices + (size_t)INPUT_TO_STATE * LANES;
    const reals *const from_state = matrices + (size_t)STATE_TO_OUTPUT * LANES;
    const reals *const feedback = matrices + (size_t)STATE_TO_STATE * LANES;
    const reals *const losses = matrices + (size_t)ROUNDING_LOSS * LANES;
    reals states = *kept;
    for (size_t at = 0; at < count; at += STEP) {
        reals first = {0}, second = {0}, carried = {0}, even = {0}, odd = {0};
        UNROLL for (size_t j = 0; j < LANES; j++) {
            const reals early = broadcast(in[at + j]), late = broadcast(in[at + LANES + j]);
            const reals column = in_register(to_output[j]);
            first += column * early;
            second += column * late;
            carried += to_output[LANES + j] * early;
            even += to_state[j] * early;
            odd += to_state[LANES + j] * late;
        }
        second += carried;
        even += losses[0] * states;
        odd += losses[1] * SHUFFLE(states, states, OTHER_OF_PAIR);
        for (size_t i = 0; i < 2 * sections; i += 2) {
            const reals one = broadcast(((const real *)kept)[i]),
                        other = broadcast(((const real *)kept)[i + 1]);
            even += feedback[i] * one;
            odd += feedback[i + 1] * other;
            first += from_state[2 * i] * one + from_state[2 * i + 2] * other;
            second += from_state[2 * i + 1] * one + from_state[2 * i + 3] * other;
        }
        *kept = states = even + odd;
        store_reals(first, out + at);
        store_reals(second, out + at + LANES);
    }
}

/* Fewer samples than a step. */
static void run_rest(const cascade_tables *cascade, real *states, const real *in, real *out, size_t count) {
    double values[STEP];
    for (size_t i = 0; i < count; i++)
        values[i] = in[i];
    for (size_t number = 0; number < cascade->sections; number++, states += 2) {
        const balanced_section section = cascade->balanced[number];
        double s1 = states[0], s2 = states[1];
        for (size_t i = 0; i < count; i++) {
            const double x = values[i], next = section.middle * s1 + (section.gain1 * x + s2);
            s2 = section.spread * s1 + (section.middle * s2 + section.gain2 * x);
            values[i] = section.b0 * x + s1;
            s1 = next;
        }
        states[0] = (real)s1;
        states[1] = (real)s2;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = (real)values[i];
}

#define run_groups FOR_ISA(ceria__run_groups)
#define run_groups_of_doubles FOR_ISA_EXPANDED(ceria__run_groups, ISA, 8)
void run_groups_of_doubles(const cascade_tables *cascade, void *states, const double *in, double *out,
                           size_t count);

#if REAL_BYTES == 4
static
#endif
    void
    run_groups(const cascade_tables *cascade, void *states, const real *in, real *out, size_t count) {
    const size_t whole = count - count % STEP;
    for (size_t group = 0; whole && group < cascade->groups; group++)
        run_steps((const reals *)cascade->matrices + group * vectors_in_group(LANES),
                  smaller(cascade->sections - group * (LANES / 2), LANES / 2), (reals *)states + group,
                  group ? out : in, out, whole);
    if (whole < count)
        run_rest(cascade, states, in + whole, out + whole, count - whole);
}

static void run_along(const cascade_tables *cascade, reals *states, const real *in, real *out, size_t count) {
    enum { WIDENED = 256 };
    if (REAL_BYTES == 8 || !cascade->widens) {
        run_groups(cascade, states, in, out, count);
        return;
    }
    for (size_t first = 0; first < count; first += WIDENED) {
        const size_t length = smaller(WIDENED, count - first);
        _Alignas(VECTOR_BYTES) double values[WIDENED];
        for (size_t i = 0; i < length; i++)
            values[i] = in[first + i];
        run_groups_of_doubles(cascade, states, values, values, length);
        for (size_t i = 0; i < length; i++)
            out[first + i] = (real)values[i];
    }
}

/* ---- A block ---- */

static __attribute__((noinline)) void run_chunks(const signal_tables *tables, size_t total,
                                                 const signal_memory *memory) {
    const cascade_tables *const cascade = &tables->cascade;
    const size_t width = tables->channels * tables->parts;
    const plane_shape rest = {width - cascade->across, 1, width, cascade->chunk};
    real *const planes = (real *)memory->scratch;
    for (size_t first = 0; first < total; first += cascade->chunk) {
        const size_t count = smaller(cascade->chunk, total - first);
        const real *const in = (const real *)memory->in + first * width;
        real *const out = (real *)memory->out + first * width;
        reals *states = memory->own;
        for (size_t at = 0; at < cascade->across; at += LANES, states += 2 * cascade->sections)
            run_across(cascade, states, in + at, out + at, width, count);
        if (width == 1) {
            run_along(cascade, states, in, out, count);
        } else if (rest.planes) {
            split_planes(&rest, count, in + cascade->across, planes);
            for (size_t at = 0; at < rest.planes * rest.pitch; at += rest.pitch, states += cascade->groups)
                run_along(cascade, states, planes + at, planes + at, count);
            join_planes(&rest, count, planes, out + cascade->across);
        }
    }
}

/* After the input falls silent, the states decay to subnormal numbers and may stay there for ever. Many
 * processors are a hundred times slower on those, so they are taken as 0. */
void FOR_ISA(ceria__run_cascade)(const signal_tables *tables, const signal_block *block,
                                 const signal_memory *memory) {
#if defined __SSE__
    enum { FLUSH_RESULTS = 1 << 15, FLUSH_OPERANDS = 1 << 6 };
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | FLUSH_RESULTS | FLUSH_OPERANDS);
    run_chunks(tables, block->count, memory);
    _mm_setcsr(mode);
#elif defined __aarch64__
    enum { FLUSH_TO_ZERO = 1 << 24 };
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode | FLUSH_TO_ZERO) : "memory");
    run_chunks(tables, block->count, memory);
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
#else
    run_chunks(tables, block->count, memory);
#endif
}
