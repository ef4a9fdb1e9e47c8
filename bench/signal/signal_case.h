/* One case of the benchmark, and the peers' ways to run it. Every call exits on failure. */
#ifndef BENCH_SIGNAL_CASE_H
#define BENCH_SIGNAL_CASE_H

#include <stdbool.h>
#include <stddef.h>

typedef enum case_kind { FIR, RESAMPLE, BIQUADS, STFT, ISTFT, WELCH } case_kind;

typedef struct signal_case {
    case_kind kind;
    int size;     /* taps, sections, or samples in a frame */
    int up, down; /* for spectra, `down` is the hop */
    int channels;
    bool is_complex, has_complex_taps;
    int block;     /* samples, or for the inverse frames */
    float *values; /* the taps, the sections or the window */
} signal_case;

/* Takes one block of one channel, since the peers want their channels apart. */
typedef void block_function(void *state, float *in, float *out);

typedef struct method {
    const char *name;
    void *(*open)(const signal_case *of, block_function **run); /* NULL if it cannot do the case */
    bool has_own_design; /* its filter or window is only as long as the case's, so its results differ */
} method;

/* Each list ends with a NULL name. */
extern const method ipp_methods[], liquid_methods[];

#endif
