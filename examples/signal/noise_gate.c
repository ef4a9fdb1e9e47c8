/* Takes steady noise out of a WAV file, whose first half second must have only that noise. In each frame, the
 * bins that are not well above the noise are turned down. A file of any length needs the same memory.
 *
 * Usage: noise-gate NOISY.wav CLEAN.wav */
#include <ceria/signal.h>
#include <complex.h>
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LENGTH = 1024, HOP = LENGTH / 4, BINS = LENGTH / 2 + 1, BLOCK = 16 * HOP };
static const float THRESHOLD = 8;     /* times the power of the noise */
static const float LEAST_GAIN = 0.1F; /* silencing a bin altogether makes the rest warble */

enum { WELCH, STFT, ISTFT, PLANS };
static ceria_signal *plans[PLANS];
static ceria_signal_state *states[PLANS];
static SNDFILE *in, *out;
static SF_INFO info;
static float *samples, *noise; /* [sample][channel] and [channel][bin] */
static float complex *frames;  /* [frame][channel][bin] */

static bool is_same_file(const char *path, const char *other_path) {
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static ceria_status open_files(const char *in_path, const char *out_path, ceria_error *error) {
    in = sf_open(in_path, SFM_READ, &info);
    if (!in)
        return ceria_set_error(error, CERIA_FAILED, "%s: %s", in_path, sf_strerror(NULL));
    if (is_same_file(in_path, out_path))
        return ceria_set_error(error, CERIA_INVALID, "the output would overwrite the input");
    SF_INFO same_format = info;
    out = sf_open(out_path, SFM_WRITE, &same_format);
    if (!out)
        return ceria_set_error(error, CERIA_FAILED, "%s: %s", out_path, sf_strerror(NULL));
    sf_command(out, SFC_SET_CLIPPING, NULL, SF_TRUE);
    return CERIA_OK;
}

static ceria_status open_plans(ceria_scheduler *s, ceria_error *error) {
    const ceria_spectrum_options options = {.format = {.channels = (size_t)info.channels},
                                            .length = LENGTH,
                                            .hop = HOP,
                                            .scaling = CERIA_SPECTRUM_UNSCALED,
                                            .detrend = CERIA_DETREND_NONE};
    plans[WELCH] = ceria_welch_plan(s, &options, error);
    plans[STFT] = ceria_stft_plan(s, &options, error);
    plans[ISTFT] = ceria_istft_plan(s, &options, error);
    for (int i = 0; i < PLANS; i++) {
        states[i] = plans[i] ? ceria_signal_open(plans[i], error) : NULL;
        if (!states[i])
            return error->status;
    }
    const size_t most_frames = ceria_signal_room(plans[STFT], BLOCK);
    noise = malloc(ceria_signal_output_bytes(plans[WELCH]));
    frames = calloc(most_frames, ceria_signal_output_bytes(plans[STFT]));
    samples = calloc(ceria_signal_room(plans[ISTFT], most_frames), ceria_signal_output_bytes(plans[ISTFT]));
    return noise && frames && samples ? CERIA_OK : ceria_set_error(error, CERIA_NO_MEMORY, "out of memory");
}

static ceria_status measure_noise(ceria_error *error) {
    for (int done = 0; done < info.samplerate / 2; done += HOP) {
        const size_t count = (size_t)sf_readf_float(in, samples, HOP);
        if (ceria_signal_push(states[WELCH], samples, count, noise, NULL, error) != CERIA_OK)
            return error->status;
    }
    size_t spectra;
    if (ceria_signal_flush(states[WELCH], noise, &spectra, error) != CERIA_OK)
        return error->status;
    if (spectra == 0)
        return ceria_set_error(error, CERIA_INVALID, "the sound is too short to measure its noise");
    if (sf_seek(in, 0, SEEK_SET) != 0)
        return ceria_set_error(error, CERIA_FAILED, "cannot read the sound again: %s", sf_strerror(in));
    return CERIA_OK;
}

static void gate(size_t frame_count) {
    const size_t frame_bins = (size_t)info.channels * BINS;
    for (size_t i = 0; i < frame_count * frame_bins; i++) {
        const float power = crealf(frames[i]) * crealf(frames[i]) + cimagf(frames[i]) * cimagf(frames[i]);
        /* Welch's spectrum of a real signal includes the negative frequencies, which doubles it. */
        if (power < THRESHOLD * noise[i % frame_bins] / 2)
            frames[i] *= LEAST_GAIN;
    }
}

static ceria_status clean(ceria_error *error) {
    sf_count_t owed = 0; /* samples read but not yet written; the last frame's padding comes on top */
    for (bool has_ended = false; !has_ended;) {
        size_t count = (size_t)sf_readf_float(in, samples, BLOCK);
        owed += (sf_count_t)count;
        has_ended = count == 0;
        if (has_ended ? ceria_signal_flush(states[STFT], frames, &count, error)
                      : ceria_signal_push(states[STFT], samples, count, frames, &count, error))
            return error->status;
        gate(count);
        if (ceria_signal_push(states[ISTFT], frames, count, samples, &count, error) ||
            (has_ended &&
             ceria_signal_flush(states[ISTFT], samples + count * (size_t)info.channels, NULL, error)))
            return error->status;
        const sf_count_t ready = has_ended ? owed : (sf_count_t)count;
        if (sf_writef_float(out, samples, ready) != ready)
            return ceria_set_error(error, CERIA_FAILED, "cannot write the sound: %s", sf_strerror(out));
        owed -= ready;
    }
    return CERIA_OK;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "Usage: noise-gate NOISY.wav CLEAN.wav\n");
        return 2;
    }
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.workers = 1}, &error);
    const bool ok = s && open_files(argv[1], argv[2], &error) == CERIA_OK &&
                    open_plans(s, &error) == CERIA_OK && measure_noise(&error) == CERIA_OK &&
                    clean(&error) == CERIA_OK;
    if (!ok)
        fprintf(stderr, "noise-gate: %s\n", error.message);
    for (int i = 0; i < PLANS; i++) {
        ceria_signal_close(states[i]);
        ceria_signal_free(plans[i]);
    }
    free(samples);
    free(noise);
    free(frames);
    sf_close(in);
    sf_close(out);
    ceria_close(s);
    return ok ? 0 : 1;
}
