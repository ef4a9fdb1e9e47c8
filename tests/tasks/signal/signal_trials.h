/* Seeded random cases of the signal plans, checked against their definitions in long double. */
#ifndef TESTS_SIGNAL_TRIALS_H
#define TESTS_SIGNAL_TRIALS_H

#include <ceria/signal.h>

typedef enum trial_kind { FIR, RESAMPLE, BIQUADS, STFT, ISTFT, WELCH, TRIAL_KINDS } trial_kind;

enum { MOST_VALUES = 2048 };

typedef struct trial {
    uint64_t seed;
    trial_kind kind;
    ceria_signal_format format;
    ceria_fir_options fir;
    ceria_biquad_options biquads;
    ceria_spectrum_options spectrum; /* with no member left to its default */
    double values[MOST_VALUES];      /* the taps, the sections or the window, rounded to the precision */
    size_t count;
} trial;

/* A short trial has about `work` multiplications in its definition. */
void draw_trial(trial *drawn, trial_kind kind, uint64_t seed, ceria_precision precision, size_t work);

ceria_signal *plan_trial(ceria_scheduler *scheduler, const trial *of, const char *device);

/* The whole signal and a stream in random blocks, each run and spawned, and in place where that is allowed.
 */
void check_trial(ceria_scheduler *scheduler, const trial *of, const char *device);

typedef struct reals {
    long double *values; /* for free() */
    size_t count;
} reals;

size_t reals_in_input(const trial *of);

reals define_output(const trial *of, const long double *in);

/* The recurrence of SciPy's sosfilt, with each operation rounded to the trial's precision. */
reals define_rounded_biquads(const trial *of, const long double *in);

#endif
