/* Filters, resampling and short-time spectra, for whole signals and for streams that come in blocks. The
 * results are those of scipy.signal. docs/signal.md has the details.
 *
 * A member that you leave at 0 has its default. Every `error` argument may be NULL. */
#ifndef CERIA_SIGNAL_H
#define CERIA_SIGNAL_H

#include <ceria/fft.h>
#include <ceria/window.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CERIA_MAX_SIGNAL_CHANNELS = 1 << 16,
    CERIA_MAX_TAPS = 1 << 22,
    CERIA_MAX_RATE_FACTOR = 1 << 17, /* for `up` and `down` */
    CERIA_MAX_SECTIONS = 1024,
    CERIA_MAX_SEGMENT = 1 << 22, /* points in a frame's transform */
    CERIA_MAX_BUTTER_ORDER = 64
};

/* A signal is an array [sample][channel], so its channels are interleaved. One *sample* has a value for each
 * channel, and a complex value is a real part followed by an imaginary part. */
typedef struct ceria_signal_format {
    size_t channels; /* 0 means 1 */
    bool is_complex;
    ceria_precision precision; /* of the input and the output */
} ceria_signal_format;

/* A plan of any of the six kinds below. Any number of threads may use it at once, also in bodies, callbacks
 * and recordings. docs/plans.md gives the rules that all plans share. Making one copies the options and their
 * arrays, and returns NULL on failure. */
typedef struct ceria_signal ceria_signal;

/* Frees a plan. Close its states first, and its scheduler afterwards. Jobs that were already spawned still
 * run. Accepts NULL. */
CERIA_API void ceria_signal_free(ceria_signal *plan);

/* ---- FIR filters and resampling ---- */

typedef struct ceria_fir_options {
    ceria_signal_format format; /* of the input */
    const double *taps;
    size_t tap_count;
    bool has_complex_taps; /* each tap is two doubles, and the output is complex even if the input is not */
    size_t up, down;       /* the rate is multiplied by up / down; 0 means 1 */
    bool no_tail;          /* end the output where the input ends, as lfilter does */
    const char *device;    /* NULL means the scheduler's default */
} ceria_fir_options;

/* upfirdn(taps, x, up, down): puts up - 1 zeros after each sample, filters, and keeps one sample in `down`.
 * With `no_tail` and no change of rate, it is lfilter(taps, 1, x). */
CERIA_API ceria_signal *ceria_fir_plan(ceria_scheduler *scheduler, const ceria_fir_options *options,
                                       ceria_error *error);

/* resample_poly(x, up, down): n samples give ceil(n * up / down), without the filter's delay. Leave out the
 * taps to get SciPy's filter. Taps that you give are its `window` array. `no_tail` is ignored. */
CERIA_API ceria_signal *ceria_resample_plan(ceria_scheduler *scheduler, const ceria_fir_options *options,
                                            ceria_error *error);

/* ---- Cascades of biquads ---- */

typedef struct ceria_biquad_options {
    ceria_signal_format format;
    const double *sections; /* b0, b1, b2, a0, a1 and a2 of each; all six are divided by a0 */
    size_t section_count;
    const char *device; /* must exist, but a recurrence always runs on the CPU */
} ceria_biquad_options;

/* sosfilt(sections, x). It takes subnormal numbers as 0. */
CERIA_API ceria_signal *ceria_biquad_plan(ceria_scheduler *scheduler, const ceria_biquad_options *options,
                                          ceria_error *error);

/* ---- Spectra ---- */

typedef enum ceria_spectrum_scaling {
    CERIA_SPECTRUM_DEFAULT,   /* as in SciPy: density for Welch's method, and otherwise amplitude */
    CERIA_SPECTRUM_AMPLITUDE, /* SciPy's "spectrum": bins are divided by the window's sum */
    CERIA_SPECTRUM_DENSITY,   /* its "psd" or "density": by sqrt(rate * the sum of the window's squares) */
    CERIA_SPECTRUM_UNSCALED
} ceria_spectrum_scaling;

/* By default, as in SciPy, Welch's method takes out each frame's mean and the STFT does not. */
typedef enum ceria_detrend { CERIA_DETREND_DEFAULT, CERIA_DETREND_NONE, CERIA_DETREND_MEAN } ceria_detrend;

/* A real signal has fft_length / 2 + 1 bins. A complex one has fft_length, in the order of ceria_fft. */
typedef struct ceria_spectrum_options {
    ceria_signal_format format; /* of the signal, also for the inverse */
    size_t length;              /* samples in a frame, SciPy's nperseg; default 256 */
    size_t hop;                 /* from one frame to the next, at most `length`; default: half, rounded up */
    size_t fft_length;          /* zeros pad a frame to this; default: `length` */
    const double *window;       /* `length` values; default: a periodic Hann window */
    double rate;                /* samples a second, for a density; default 1 */
    ceria_spectrum_scaling scaling;
    ceria_detrend detrend; /* the inverse ignores it */

    /* Welch's method always does without these two. */
    bool no_boundary; /* do not put length / 2 zeros at each end, or for the inverse, do not cut them off */
    bool no_padding;  /* drop an incomplete last frame, instead of filling it with zeros */
    const char *device;
} ceria_spectrum_options;

/* stft(x). The output is complex [frame][channel][bin], and is counted in frames. */
CERIA_API ceria_signal *ceria_stft_plan(ceria_scheduler *scheduler, const ceria_spectrum_options *options,
                                        ceria_error *error);

/* istft(frames): undoes the STFT with the same options. The input is counted in frames. A window and a hop
 * that leave some samples with no weight are refused. */
CERIA_API ceria_signal *ceria_istft_plan(ceria_scheduler *scheduler, const ceria_spectrum_options *options,
                                         ceria_error *error);

/* welch(x): the mean power of the frames. The output is one real array [channel][bin], which counts as 1. A
 * stream gives it when it is flushed. A signal that is shorter than a frame has none, and is refused by
 * ceria_signal_run and ceria_signal_spawn. */
CERIA_API ceria_signal *ceria_welch_plan(ceria_scheduler *scheduler, const ceria_spectrum_options *options,
                                         ceria_error *error);

/* ---- Whole signals ----
 * Inputs and outputs are counted in samples, or in frames where the plan says so.
 *
 * The output may be the input itself for biquads, and for a filter whose output is no larger than its input:
 * `up` is at most `down`, and it does not turn real values into complex ones. Otherwise they may not overlap.
 * This holds for blocks too. */

/* The bytes of one input and of one output. These and the next return 0 for a NULL plan. */
CERIA_API size_t ceria_signal_input_bytes(const ceria_signal *plan);
CERIA_API size_t ceria_signal_output_bytes(const ceria_signal *plan);

/* How many outputs a whole signal of `count` inputs gives. An empty signal gives none. */
CERIA_API size_t ceria_signal_length(const ceria_signal *plan, size_t count);

/* Spawns the jobs for a whole signal, and returns without waiting. The views are byte ranges, and may be
 * longer than needed. A wrong one gives CERIA_INVALID, and fails your next wait too. */
CERIA_API ceria_status ceria_signal_spawn(const ceria_signal *plan, ceria_view in, size_t count,
                                          ceria_view out, ceria_error *error);

/* The same on plain memory. It returns when `out` holds the result. It is not ordered with jobs, and waits
 * for none. */
CERIA_API ceria_status ceria_signal_run(const ceria_signal *plan, const void *in, size_t count, void *out,
                                        ceria_error *error);

/* ---- Streams ---- */

/* What one stream keeps between its blocks. The outputs of all its pushes and a flush are those of the whole
 * signal, to rounding, however it is cut. Use it from one thread at a time. A refused call changes nothing.
 */
typedef struct ceria_signal_state ceria_signal_state;

/* Returns NULL on failure. */
CERIA_API ceria_signal_state *ceria_signal_open(const ceria_signal *plan, ceria_error *error);

/* Jobs that were already spawned still run. Accepts NULL. */
CERIA_API void ceria_signal_close(ceria_signal_state *state);

/* The most outputs that a push of `count` inputs and a flush can give together, anywhere in a stream. */
CERIA_API size_t ceria_signal_room(const ceria_signal *plan, size_t count);

/* Takes a block of `count` inputs, writes the outputs that it completes, and stores their number in `*given`,
 * unless that is NULL. Biquads and FIR filters that keep the rate give exactly `count`.
 *
 * With a plan for the CPU, a push, a flush and a reset run on the calling thread, allocate nothing, take no
 * lock and make no system call. The exception is a state that has had jobs: a push waits for those first. */
CERIA_API ceria_status ceria_signal_push(ceria_signal_state *state, const void *in, size_t count, void *out,
                                         size_t *given, ceria_error *error);

/* Ends the signal, writes its remaining outputs, and resets the state. */
CERIA_API ceria_status ceria_signal_flush(ceria_signal_state *state, void *out, size_t *given,
                                          ceria_error *error);

/* Forgets the signal so far, so that the next block starts a new one. If the state has had jobs, this spawns
 * one more. Accepts NULL. */
CERIA_API void ceria_signal_reset(ceria_signal_state *state);

/* A push and a flush that only spawn jobs, as a pipeline's `compute` does. `*given` is known at once.
 *
 * Each replay of a recorded push takes the stream's next block, and gives as many outputs. So a push is
 * refused in a recording if a later one of its size would differ: see docs/signal.md. */
CERIA_API ceria_status ceria_signal_spawn_push(ceria_signal_state *state, ceria_view in, size_t count,
                                               ceria_view out, size_t *given, ceria_error *error);
CERIA_API ceria_status ceria_signal_spawn_flush(ceria_signal_state *state, ceria_view out, size_t *given,
                                                ceria_error *error);

/* ---- Designing filters ---- */

typedef enum ceria_response {
    CERIA_RESPONSE_LOWPASS,
    CERIA_RESPONSE_HIGHPASS,
    CERIA_RESPONSE_BANDPASS,
    CERIA_RESPONSE_BANDSTOP
} ceria_response;

typedef struct ceria_passband {
    ceria_response response;
    double cutoff[2]; /* the second is for the two kinds of band; each lies between 0 and half the rate */
    double rate;      /* default 2, which makes a cutoff a fraction of the Nyquist frequency */
} ceria_passband;

/* firwin(count, cutoff): stores the `count` taps of a windowed sinc, with a gain of 1 in its first passband.
 * `window` has `count` values, and may be `taps` itself. NULL means a symmetric Hamming window. A filter that
 * passes half the rate needs an odd count. */
CERIA_API ceria_status ceria_firwin(const ceria_passband *band, size_t count, const double *window,
                                    double *taps, ceria_error *error);

/* butter(order, cutoff, output="sos"): stores six values for each section of a Butterworth filter. There are
 * (order + 1) / 2 sections, or `order` for the two kinds of band. */
CERIA_API ceria_status ceria_butter(const ceria_passband *band, size_t order, double *sections,
                                    ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
