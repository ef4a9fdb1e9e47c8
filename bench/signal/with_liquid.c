/* liquid-dsp. Of the spectra it has only Welch's. */
#include "signal_case.h"

#ifdef WITH_LIQUID
#include <complex.h>
#include <liquid/liquid.h>
#include <stdlib.h>

typedef struct state {
    void *object;
    unsigned count;
} state;

static void *start(void *object, int count, block_function *function, block_function **run) {
    state *const made = malloc(sizeof *made);
    *made = (state){object, (unsigned)count};
    *run = function;
    return made;
}

#define BLOCK(name, call)                                                                                    \
    static void name(void *opaque, float *from, float *to) {                                                 \
        const state *const at = opaque;                                                                      \
        void *const in = from, *const out = to;                                                              \
        (void)out;                                                                                           \
        call;                                                                                                \
    }

#define METHODS(types)                                                                                       \
    BLOCK(filter_##types, firfilt_##types##_execute_block(at->object, in, at->count, out))                   \
    BLOCK(by_fft_##types, fftfilt_##types##_execute(at->object, in, out))                                    \
    BLOCK(decimate_##types, firdecim_##types##_execute_block(at->object, in, at->count, out))                \
    BLOCK(interpolate_##types, firinterp_##types##_execute_block(at->object, in, at->count, out))            \
    BLOCK(resample_##types, rresamp_##types##_execute_block(at->object, in, at->count, out))                 \
                                                                                                             \
    static void *open_##types(const signal_case *of, bool by_fft, block_function **run) {                    \
        void *const taps = of->values;                                                                       \
        const int count = of->block / of->down;                                                              \
        if (by_fft)                                                                                          \
            return start(fftfilt_##types##_create(taps, of->size, of->block), 0, by_fft_##types, run);       \
        if (of->kind == FIR)                                                                                 \
            return start(firfilt_##types##_create(taps, of->size), count, filter_##types, run);              \
        if (of->up == 1)                                                                                     \
            return start(firdecim_##types##_create(of->down, taps, of->size), count, decimate_##types, run); \
        if (of->down == 1)                                                                                   \
            return start(firinterp_##types##_create(of->up, taps, of->size), count, interpolate_##types,     \
                         run);                                                                               \
        return start(rresamp_##types##_create(of->up, of->down, of->size / 2 / of->up, taps), count,         \
                     resample_##types, run);                                                                 \
    }
METHODS(rrrf)
METHODS(crcf)
METHODS(cccf)

static void *open_filter(const signal_case *of, bool by_fft, block_function **run) {
    return (of->has_complex_taps ? open_cccf : of->is_complex ? open_crcf : open_rrrf)(of, by_fft, run);
}

static void *open_direct(const signal_case *of, block_function **run) {
    return of->kind <= RESAMPLE && (of->up == 1 || of->down == 1) ? open_filter(of, false, run) : NULL;
}

/* It rounds the taps down to whole phases. */
static void *open_rational(const signal_case *of, block_function **run) {
    return of->kind == RESAMPLE && of->up > 1 && of->down > 1 ? open_filter(of, false, run) : NULL;
}

static void *open_by_fft(const signal_case *of, block_function **run) {
    return of->kind == FIR && of->size <= of->block + 1 ? open_filter(of, true, run) : NULL;
}

BLOCK(run_biquads, iirfilt_rrrf_execute_block(at->object, in, at->count, out))

static void *open_biquads(const signal_case *of, block_function **run) {
    if (of->kind != BIQUADS || of->is_complex)
        return NULL;
    float *const b = malloc(6 * of->size * sizeof *b), *const a = b + 3 * of->size;
    for (int i = 0; i < 3 * of->size; i++) {
        b[i] = of->values[i / 3 * 6 + i % 3];
        a[i] = of->values[i / 3 * 6 + i % 3 + 3];
    }
    void *const made = start(iirfilt_rrrf_create_sos(b, a, of->size), of->block, run_biquads, run);
    free(b);
    return made;
}

BLOCK(add_powers, spgramf_write(at->object, in, at->count))

static void *open_welch(const signal_case *of, block_function **run) {
    return of->kind == WELCH && !of->is_complex
               ? start(spgramf_create(of->size, LIQUID_WINDOW_HANN, of->size, of->down), of->block,
                       add_powers, run)
               : NULL;
}

const method liquid_methods[] = {{"liquid", open_direct, false},     {"liquid", open_rational, true},
                                 {"liquid-fft", open_by_fft, false}, {"liquid", open_biquads, false},
                                 {"liquid", open_welch, true},       {0}};
#else
const method liquid_methods[] = {{0}};
#endif
