/* Intel IPP. It has no short-time spectra, so those are the plain loops around its transforms. */
#include "signal_case.h"

#ifdef WITH_IPP
#include <ipp.h>
#include <stdlib.h>

typedef struct state {
    signal_case of;
    void *spec;
    Ipp8u *buffer;
    float *kept, *next; /* delay lines, which swap, or samples and sums */
    float *line, *bins, *powers;
    int held;
} state;

static float *zeros(int count) {
    float *const values = ippsMalloc_32f(count + 1);
    ippsZero_32f(values, count + 1);
    return values;
}

static state *start(const signal_case *of) {
    state *const made = malloc(sizeof *made);
    const int room = 2 * (of->size + (of->kind == ISTFT ? of->down : of->block)) + 2;
    *made = (state){*of, .kept = zeros(room), .next = zeros(room), zeros(room), zeros(room), zeros(room)};
    return made;
}

static void take_memory(state *made, int spec_bytes, int buffer_bytes) {
    made->spec = ippsMalloc_8u(spec_bytes + 1);
    made->buffer = ippsMalloc_8u(buffer_bytes + 1);
}

/* ---- Filters ---- */

#define FILTER(name, call, type)                                                                             \
    static void name(void *opaque, float *in, float *out) {                                                  \
        state *const at = opaque;                                                                            \
        float *const kept = at->kept;                                                                        \
        call((type *)in, (type *)out, at->of.block / at->of.down, at->spec, (type *)kept, (type *)at->next,  \
             at->buffer);                                                                                    \
        at->kept = at->next;                                                                                 \
        at->next = kept;                                                                                     \
    }
FILTER(filter_reals, ippsFIRSR_32f, Ipp32f)
FILTER(filter_complex, ippsFIRSR_32fc, Ipp32fc)
FILTER(filter_mixed, ippsFIRSR32f_32fc, Ipp32fc)
FILTER(resample_reals, ippsFIRMR_32f, Ipp32f)
FILTER(resample_mixed, ippsFIRMR32f_32fc, Ipp32fc)

static void *open_filter(const signal_case *of, block_function **run, IppAlgType algorithm) {
    if (of->kind != FIR)
        return NULL;
    state *const made = start(of);
    int spec, buffer;
    const bool is_mixed = of->is_complex && !of->has_complex_taps && algorithm == ippAlgDirect;
    if (is_mixed)
        ippsFIRSRGetSize32f_32fc(of->size, &spec, &buffer);
    else
        ippsFIRSRGetSize(of->size, of->is_complex ? ipp32fc : ipp32f, &spec, &buffer);
    take_memory(made, spec, buffer);
    if (is_mixed) {
        ippsFIRSRInit32f_32fc(of->values, of->size, algorithm, made->spec);
    } else if (of->is_complex) {
        ippsRealToCplx_32f(of->values, made->bins, (Ipp32fc *)made->line, of->size);
        ippsFIRSRInit_32fc((Ipp32fc *)(of->has_complex_taps ? of->values : made->line), of->size, algorithm,
                           made->spec);
    } else {
        ippsFIRSRInit_32f(of->values, of->size, algorithm, made->spec);
    }
    *run = is_mixed ? filter_mixed : of->is_complex ? filter_complex : filter_reals;
    return made;
}

static void *open_direct(const signal_case *of, block_function **run) {
    return open_filter(of, run, ippAlgDirect);
}

static void *open_by_fft(const signal_case *of, block_function **run) {
    return open_filter(of, run, ippAlgFFT);
}

static void *open_multirate(const signal_case *of, block_function **run) {
    if (of->kind != RESAMPLE)
        return NULL;
    state *const made = start(of);
    int spec, buffer;
    if (of->is_complex)
        ippsFIRMRGetSize32f_32fc(of->size, of->up, of->down, &spec, &buffer);
    else
        ippsFIRMRGetSize(of->size, of->up, of->down, ipp32f, &spec, &buffer);
    take_memory(made, spec, buffer);
    if (of->is_complex)
        ippsFIRMRInit32f_32fc(of->values, of->size, of->up, 0, of->down, 0, made->spec);
    else
        ippsFIRMRInit_32f(of->values, of->size, of->up, 0, of->down, 0, made->spec);
    *run = of->is_complex ? resample_mixed : resample_reals;
    return made;
}

/* It keeps no history: its caller does. */
static void resample_polyphase(void *opaque, float *in, float *out) {
    state *const at = opaque;
    double time = at->held / 2;
    int given;
    ippsCopy_32f(in, at->kept + at->held, at->of.block);
    ippsResamplePolyphaseFixed_32f(at->kept, at->of.block, out, 1, &time, &given, at->spec);
    ippsMove_32f(at->kept + at->of.block, at->kept, at->held);
}

static void *open_polyphase(const signal_case *of, block_function **run) {
    if (of->kind != RESAMPLE || of->is_complex)
        return NULL;
    state *const made = start(of);
    const int length = of->size / of->up; /* the taps for each output */
    int spec, height;
    ippsResamplePolyphaseFixedGetSize_32f(of->down, of->up, length, &spec, &made->held, &height,
                                          ippAlgHintFast);
    take_memory(made, spec, 0);
    ippsResamplePolyphaseFixedInit_32f(of->down, of->up, length, 1, 5, made->spec, ippAlgHintFast);
    *run = resample_polyphase;
    return made;
}

static void run_biquads(void *opaque, float *in, float *out) {
    const state *const at = opaque;
    ippsIIR_32f(in, out, at->of.block, at->spec);
}

static void *open_biquads(const signal_case *of, block_function **run, bool is_form_one) {
    if (of->kind != BIQUADS || of->is_complex)
        return NULL;
    state *const made = start(of);
    int bytes;
    (is_form_one ? ippsIIRGetStateSize_BiQuad_DF1_32f : ippsIIRGetStateSize_BiQuad_32f)(of->size, &bytes);
    (is_form_one ? ippsIIRInit_BiQuad_DF1_32f : ippsIIRInit_BiQuad_32f)(
        (IppsIIRState_32f **)&made->spec, of->values, of->size, NULL, ippsMalloc_8u(bytes));
    *run = run_biquads;
    return made;
}

static void *open_form_one(const signal_case *of, block_function **run) {
    return open_biquads(of, run, true);
}

static void *open_form_two(const signal_case *of, block_function **run) {
    return open_biquads(of, run, false);
}

/* ---- Spectra ---- */

static void transform_frame(state *at, const float *samples, float *out) {
    const signal_case *const of = &at->of;
    float *const bins = of->kind == WELCH ? at->bins : out;
    if (of->is_complex) {
        ippsMul_32f32fc(of->values, (const Ipp32fc *)samples, (Ipp32fc *)at->line, of->size);
        ippsDFTFwd_CToC_32fc((Ipp32fc *)at->line, (Ipp32fc *)bins, at->spec, at->buffer);
    } else {
        ippsMul_32f(of->values, samples, at->line, of->size);
        ippsDFTFwd_RToCCS_32f(at->line, bins, at->spec, at->buffer);
    }
    if (of->kind == WELCH) {
        const int count = of->is_complex ? of->size : of->size / 2 + 1;
        ippsPowerSpectr_32fc((Ipp32fc *)bins, at->line, count);
        ippsAdd_32f_I(at->line, at->powers, count);
    }
}

/* Only the frames that began in an earlier block are read from a copy. */
static void analyse(void *opaque, float *in, float *out) {
    state *const at = opaque;
    const int parts = at->of.is_complex ? 2 : 1, length = at->of.size, block = at->of.block;
    int first = -at->held;
    ippsCopy_32f(in, at->kept + at->held * parts, (block < length ? block : length) * parts);
    for (; first + length <= block;
         first += at->of.down, out += at->of.is_complex ? 2 * length : length / 2 * 2 + 2)
        transform_frame(at, first < 0 ? at->kept + (at->held + first) * parts : in + first * parts, out);
    if (first > -at->held && first < block)
        ippsMove_32f(first < 0 ? at->kept + (at->held + first) * parts : in + first * parts, at->kept,
                     (block - first) * parts);
    at->held = block - first;
}

static void synthesise(void *opaque, float *in, float *out) {
    state *const at = opaque;
    const int length = at->of.size, hop = at->of.down;
    for (int frame = 0; frame < at->of.block; frame++, in += length / 2 * 2 + 2, out += hop) {
        ippsDFTInv_CCSToR_32f(in, at->line, at->spec, at->buffer);
        ippsAddProduct_32f(at->line, at->powers, at->kept, length);
        ippsCopy_32f(at->kept, out, hop);
        ippsMove_32f(at->kept + hop, at->kept, length); /* zeros follow the sums */
    }
}

static void *open_spectrum(const signal_case *of, block_function **run) {
    if (of->kind < STFT || (of->kind == ISTFT && of->is_complex))
        return NULL;
    state *const made = start(of);
    int spec, setup, buffer;
    (of->is_complex ? ippsDFTGetSize_C_32fc : ippsDFTGetSize_R_32f)(of->size, IPP_FFT_NODIV_BY_ANY,
                                                                    ippAlgHintNone, &spec, &setup, &buffer);
    take_memory(made, spec, buffer > setup ? buffer : setup);
    if (of->is_complex)
        ippsDFTInit_C_32fc(of->size, IPP_FFT_NODIV_BY_ANY, ippAlgHintNone, made->spec, made->buffer);
    else
        ippsDFTInit_R_32f(of->size, IPP_FFT_NODIV_BY_ANY, ippAlgHintNone, made->spec, made->buffer);
    for (int i = 0; of->kind == ISTFT && i < of->size; i++) {
        float weight = 0;
        for (int j = i % of->down; j < of->size; j += of->down)
            weight += of->values[j] * of->values[j];
        made->powers[i] = of->values[i] / weight / (float)of->size;
    }
    *run = of->kind == ISTFT ? synthesise : analyse;
    return made;
}

const method ipp_methods[] = {{"ipp-direct", open_direct, false},
                              {"ipp-fft", open_by_fft, false},
                              {"ipp-multirate", open_multirate, false},
                              {"ipp-polyphase", open_polyphase, true},
                              {"ipp-form-1", open_form_one, false},
                              {"ipp-form-2", open_form_two, false},
                              {"ipp", open_spectrum, false},
                              {0}};
#else
const method ipp_methods[] = {{0}};
#endif
