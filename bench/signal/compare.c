/* Times pushes against IPP and liquid-dsp, after checking that they give the same results. Prints lines for
 * peers/report.awk, with milliseconds for a million values of the input signal.
 * Usage: compare quick|thorough BLOCK CASE... */
#include "peers/contest.h"
#include "signal_case.h"

#include <ceria/signal.h>
#include <err.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_SAMPLES = 2560, MOST_CHANNELS = 64, MOST_VALUES = 1 << 16 };

static signal_case current;
static size_t blocks;              /* in one timed run, so that it has some frames */
static size_t in_reals, out_reals; /* of one channel in one block */
static float *interleaved, *planar, *out;

static signal_case read_case(const char *name, int block) {
    static const char *const kinds[] = {"fir:", "resample:", "biquads:", "stft:", "istft:", "welch:"};
    signal_case of = {FIR, .up = 1, .down = 1, .channels = 1};
    while (of.kind < WELCH && strncmp(name, kinds[of.kind], strlen(kinds[of.kind])) != 0)
        of.kind++;
    if (strncmp(name, kinds[of.kind], strlen(kinds[of.kind])) != 0)
        errx(2, "There is no case '%s'", name);
    char *rest;
    of.size = (int)strtol(name + strlen(kinds[of.kind]), &rest, 10);
    if (*rest == '/')
        of.down = (int)strtol(rest + 1, &rest, 10);
    if (*rest == 'x')
        of.channels = (int)strtol(rest + 1, &rest, 10);
    of.has_complex_taps = strcmp(rest, ":complex-taps") == 0;
    of.is_complex = of.has_complex_taps || strcmp(rest, ":complex") == 0;
    if (of.kind == RESAMPLE) {
        of.up = of.size;
        of.size = 20 * (of.up > of.down ? of.up : of.down) + 1;
    }
    if ((*rest && !of.is_complex) || of.up < 1 || of.down < 1 || of.size < 1 || of.size > MOST_VALUES / 6 ||
        of.channels < 1 || of.channels > MOST_CHANNELS || block < 1)
        errx(2, "There is no case '%s'", name);
    /* The peers resample only whole periods. */
    const int periods = (block + of.down / 2) / of.down + (2 * block < of.down);
    of.block = of.kind == RESAMPLE ? periods * of.down : of.kind == ISTFT ? periods : block;
    return of;
}

static ceria_signal *plan_case(ceria_scheduler *scheduler, double *milliseconds) {
    static double values[MOST_VALUES];
    static _Alignas(64) float rounded[MOST_VALUES];
    const size_t size = (size_t)current.size;
    ceria_error error;
    const ceria_status status =
        current.kind <= RESAMPLE  ? ceria_firwin(&(ceria_passband){.cutoff = {0.1}},
                                                 size << current.has_complex_taps, NULL, values, &error)
        : current.kind == BIQUADS ? ceria_butter(&(ceria_passband){.cutoff = {0.1}}, 2 * size, values, &error)
                                  : ceria_get_window(CERIA_HANN, size, true, values, &error);
    if (status != CERIA_OK)
        errx(1, "%s", error.message);
    for (size_t i = 0; i < MOST_VALUES; i++)
        values[i] = rounded[i] = (float)values[i];
    current.values = rounded;

    const ceria_signal_format format = {(size_t)current.channels, current.is_complex, CERIA_FLOAT};
    const ceria_fir_options fir = {
        format,         values, size, current.has_complex_taps, (size_t)current.up, (size_t)current.down,
        .no_tail = true};
    const ceria_spectrum_options spectrum = {format,
                                             size,
                                             (size_t)current.down,
                                             .scaling = CERIA_SPECTRUM_UNSCALED,
                                             .detrend = CERIA_DETREND_NONE,
                                             .no_boundary = true};
    const double start = omp_get_wtime();
    ceria_signal *const plan =
        current.kind <= RESAMPLE ? ceria_fir_plan(scheduler, &fir, &error)
        : current.kind == BIQUADS
            ? ceria_biquad_plan(scheduler, &(ceria_biquad_options){format, values, size, NULL}, &error)
        : current.kind == STFT  ? ceria_stft_plan(scheduler, &spectrum, &error)
        : current.kind == ISTFT ? ceria_istft_plan(scheduler, &spectrum, &error)
                                : ceria_welch_plan(scheduler, &spectrum, &error);
    *milliseconds = 1e3 * (omp_get_wtime() - start);
    if (!plan)
        errx(1, "%s", error.message);
    return plan;
}

static size_t given; /* by Ceria's last block */

static void run_ceria(const void *state) {
    ceria_error error;
    for (size_t i = 0; i < blocks; i++)
        if (ceria_signal_push((ceria_signal_state *)state, interleaved, (size_t)current.block, out, &given,
                              &error))
            errx(1, "%s", error.message);
}

typedef struct peer {
    const method *how;
    block_function *run;
    void *states[MOST_CHANNELS];
} peer;

static void run_peer(const void *context) {
    const peer *const who = context;
    for (size_t i = 0; i < blocks; i++)
        for (int channel = 0; channel < current.channels; channel++)
            who->run(who->states[channel], planar + channel * in_reals, out + channel * out_reals);
}

/* Of one channel, in an input or an output that has all channels. */
static size_t reals_in(size_t bytes) {
    return bytes / sizeof(float) / (size_t)current.channels;
}

/* Compares the later half of the last block's outputs, in the first channel. */
static void check_peer(const peer *who, const float *expected, size_t each) {
    double error = 0, size = 0;
    run_peer(who);
    for (size_t i = given / 2 * each; i < given * each; i++) {
        const double wanted = expected[i / each * each * (size_t)current.channels + i % each];
        error += (out[i] - wanted) * (out[i] - wanted);
        size += wanted * wanted;
    }
    if (!who->how->has_own_design && !(error <= 1e-6 * size))
        errx(1, "%s gives other results", who->how->name);
}

static void time_case(ceria_scheduler *scheduler, const char *name, int block, pace how) {
    current = read_case(name, block);
    double plan_milliseconds;
    ceria_signal *const plan = plan_case(scheduler, &plan_milliseconds);
    const size_t channels = (size_t)current.channels, each_in = reals_in(ceria_signal_input_bytes(plan));
    const size_t each_out = reals_in(ceria_signal_output_bytes(plan));
    const size_t samples = (size_t)current.block * (current.kind == ISTFT ? (size_t)current.down : 1);
    blocks = (LEAST_SAMPLES + samples - 1) / samples;
    in_reals = (size_t)current.block * each_in;
    out_reals = (ceria_signal_room(plan, (size_t)current.block) * each_out + 79) / 16 * 16;
    const size_t in_bytes = channels * in_reals * sizeof(float),
                 out_bytes = channels * out_reals * sizeof(float);
    char *const memory = allocate_huge(2 * (in_bytes + out_bytes) + 8192);
    out = (float *)memory;
    float *const expected = out + channels * out_reals;
    interleaved = expected + channels * out_reals + 272;
    planar = interleaved + (channels * in_reals + 15) / 16 * 16;
    for (size_t i = 0; i < channels * in_reals; i++)
        planar[i / each_in % channels * in_reals + i / each_in / channels * each_in + i % each_in] =
            interleaved[i] = (float)(drand48() - 0.5);

    ceria_signal_state *const state = ceria_signal_open(plan, NULL);
    run_ceria(state);
    memcpy(expected, out, out_bytes);
    static peer peers[MAX_CONTENDERS];
    contender contenders[MAX_CONTENDERS] = {{.run = run_ceria, .context = state}};
    size_t count = 1;
    for (size_t library = 0; library < 2; library++) {
        for (const method *way = library ? liquid_methods : ipp_methods; way->name; way++) {
            peer *const who = &peers[count];
            who->how = way;
            for (size_t channel = 0; channel < channels; channel++)
                who->states[channel] = way->open(&current, &who->run);
            if (!who->states[0])
                continue;
            check_peer(who, expected, each_out);
            contenders[count++] = (contender){.run = run_peer, .context = who};
        }
    }
    time_contenders(contenders, count, how);
    const double scale = 1e6 / (double)(blocks * samples * channels);
    for (size_t i = count > 1; i < count; i++)
        printf("%s %d %s %g %g %g\n", i ? peers[i].how->name : "none", block, name,
               scale * contenders[0].milliseconds, i ? scale * contenders[i].milliseconds : 1e9,
               plan_milliseconds);
    ceria_signal_close(state);
    ceria_signal_free(plan);
    free(memory);
}

int main(int argc, char **argv) {
    if (argc < 4)
        errx(2, "Usage: compare quick|thorough BLOCK CASE...");
    ceria_scheduler *const scheduler = open_workers(1);
    for (int i = 3; i < argc; i++)
        time_case(scheduler, argv[i], (int)strtol(argv[2], NULL, 10),
                  strcmp(argv[1], "quick") == 0 ? QUICK : THOROUGH);
    ceria_close(scheduler);
    return 0;
}
