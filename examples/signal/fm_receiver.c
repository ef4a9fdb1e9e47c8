/* Receives an FM broadcast in mono. It reads I/Q samples of one byte for each part, at 1.2 MHz, and writes
 * 16-bit sound at 48 kHz:
 *
 *     rtl_sdr -f 98.5M -s 1200000 - | fm-receiver | aplay -r 48000 -f S16_LE */
#include <ceria/signal.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>

enum { RADIO_RATE = 1200000, STATION_RATE = 240000, SOUND_RATE = 48000, BLOCK = 12000 };
enum { STATION_TAPS = 101, SOUND_TAPS = 201 };
static const double DEVIATION = 75000;   /* Hz, at full volume */
static const double DE_EMPHASIS = 50e-6; /* seconds; 75e-6 in the Americas */

enum { SELECT_STATION, SELECT_SOUND, LOWER_TREBLE, FILTERS };
static ceria_signal *plans[FILTERS];
static ceria_signal_state *states[FILTERS];

static ceria_signal *plan_decimator(ceria_scheduler *s, bool is_complex, double rate, double new_rate,
                                    double cutoff, size_t tap_count, ceria_error *error) {
    double taps[SOUND_TAPS];
    const ceria_passband band = {.cutoff = {cutoff}, .rate = rate};
    if (ceria_firwin(&band, tap_count, NULL, taps, error) != CERIA_OK)
        return NULL;
    const ceria_fir_options options = {.format = {.is_complex = is_complex},
                                       .taps = taps,
                                       .tap_count = tap_count,
                                       .down = (size_t)(rate / new_rate)};
    return ceria_fir_plan(s, &options, error);
}

static ceria_status open_filters(ceria_scheduler *s, ceria_error *error) {
    const double pole = exp(-1 / (DE_EMPHASIS * SOUND_RATE));
    const double section[6] = {1 - pole, 0, 0, 1, -pole, 0};
    const ceria_biquad_options treble = {.sections = section, .section_count = 1};
    plans[SELECT_STATION] = plan_decimator(s, true, RADIO_RATE, STATION_RATE, 110000, STATION_TAPS, error);
    plans[SELECT_SOUND] = plan_decimator(s, false, STATION_RATE, SOUND_RATE, 16000, SOUND_TAPS, error);
    plans[LOWER_TREBLE] = ceria_biquad_plan(s, &treble, error);
    for (int i = 0; i < FILTERS; i++) {
        states[i] = plans[i] ? ceria_signal_open(plans[i], error) : NULL;
        if (!states[i])
            return error->status;
    }
    return CERIA_OK;
}

/* The sound is the station's frequency, which is the change in phase from one sample to the next. */
static void demodulate(const float complex *radio, size_t count, float *sound) {
    static float complex previous;
    for (size_t i = 0; i < count; i++) {
        sound[i] = cargf(radio[i] * conjf(previous)) * (float)(STATION_RATE / (2 * M_PI * DEVIATION));
        previous = radio[i];
    }
}

/* Each filter works in place, and replaces `count` with the number of its outputs. */
static ceria_status receive(ceria_error *error) {
    static unsigned char bytes[BLOCK][2];
    static float complex radio[BLOCK];
    static float sound[BLOCK];
    static int16_t samples[BLOCK];
    size_t count;
    while ((count = fread(bytes, sizeof *bytes, BLOCK, stdin)) > 0) {
        for (size_t i = 0; i < count; i++)
            radio[i] = ((float)bytes[i][0] - 127.5F) + ((float)bytes[i][1] - 127.5F) * I;
        if (ceria_signal_push(states[SELECT_STATION], radio, count, radio, &count, error) != CERIA_OK)
            return error->status;
        demodulate(radio, count, sound);
        if (ceria_signal_push(states[SELECT_SOUND], sound, count, sound, &count, error) != CERIA_OK ||
            ceria_signal_push(states[LOWER_TREBLE], sound, count, sound, &count, error) != CERIA_OK)
            return error->status;
        for (size_t i = 0; i < count; i++)
            samples[i] = (int16_t)lrintf(32767 * fmaxf(-1, fminf(1, sound[i])));
        if (fwrite(samples, sizeof *samples, count, stdout) != count || fflush(stdout) != 0)
            return ceria_set_error(error, CERIA_FAILED, "cannot write the sound");
    }
    return ferror(stdin) ? ceria_set_error(error, CERIA_FAILED, "cannot read the samples") : CERIA_OK;
}

int main(void) {
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 1}, &error);
    const bool ok = s && open_filters(s, &error) == CERIA_OK && receive(&error) == CERIA_OK;
    if (!ok)
        fprintf(stderr, "fm-receiver: %s\n", error.message);
    for (int i = 0; i < FILTERS; i++) {
        ceria_signal_close(states[i]);
        ceria_signal_free(plans[i]);
    }
    ceria_close(s);
    return ok ? 0 : 1;
}
