/* Takes filter-bank energies through SREC's integer stages to 8-bit features, and back to see what was lost.
 *
 * Usage: eight_bit_features [DEVICE] */
#include <ceria/fixed_point.h>
#include <ceria/speech.h>
#include <ceria/task_init.h>
#include <math.h>
#include <stdio.h>

enum { RATE = 16000, SAMPLES = 1200, FRAMES = 6, BANDS = 23, MIDDLE = 128 };

/* A step of a feature is this many of the logarithms' 1024ths. */
static const double STEP = 512;

/* And a step of a band's level, as it comes back. */
static const double LEVEL_STEP = 128;

/* A rising tone in faint noise. */
static void make_sound(int16_t *samples) {
    uint32_t noise = 1;
    for (int i = 0; i < SAMPLES; i++) {
        const double time = (double)i / RATE;
        noise = noise * 1664525 + 1013904223;
        samples[i] =
            (int16_t)(3000 * sin(2 * M_PI * time * (300 + 20000 * time)) + (double)(noise >> 24) - 128);
    }
}

/* Each frame's energies become integers that share an exponent, as a fixed-point filter bank gives them. */
static void to_fixed_point(float energies[FRAMES][BANDS], int32_t integers[FRAMES][BANDS], int32_t *shifts) {
    for (int frame = 0; frame < FRAMES; frame++) {
        float most = 1;
        for (int band = 0; band < BANDS; band++)
            most = fmaxf(most, energies[frame][band]);
        shifts[frame] = ilogbf(most) - 29;
        for (int band = 0; band < BANDS; band++)
            integers[frame][band] = (int32_t)lroundf(ldexpf(energies[frame][band], -shifts[frame]));
    }
}

/* The cosine transform, whose inverse is its transpose. */
static ceria_status make_matrix(bool is_inverse, int32_t *factors, unsigned *shift, ceria_error *error) {
    double real[BANDS * BANDS];
    for (int q = 0; q < BANDS; q++)
        for (int m = 0; m < BANDS; m++) {
            const double weight = sqrt((q ? 2.0 : 1.0) / BANDS) * cos(M_PI * q * (m + 0.5) / BANDS);
            real[is_inverse ? m * BANDS + q : q * BANDS + m] =
                is_inverse ? weight * STEP / LEVEL_STEP : weight / STEP;
        }
    return ceria_fixed_matrix(real, BANDS, factors, shift, error);
}

static struct {
    int32_t energies[FRAMES][BANDS], shifts[FRAMES], floors[BANDS], offsets[BANDS];
    int32_t forward[BANDS * BANDS], backward[BANDS * BANDS];
    int32_t logs[FRAMES][BANDS], features[FRAMES][BANDS], levels[FRAMES][BANDS];
} data;

#define WRAP(scheduler, array) ceria_wrap(scheduler, array, sizeof(array))

static ceria_status find_energies(ceria_scheduler *s, ceria_error *error) {
    int16_t samples[SAMPLES];
    float energies[FRAMES][BANDS];
    ceria_speech_options options = ceria_speech_preset(CERIA_KALDI_FBANK);
    options.sample = CERIA_SOUND_S16;
    options.use_log_fbank = false;
    options.device = "cpu";
    make_sound(samples);
    ceria_speech *const plan = ceria_speech_plan(s, &options, error);
    if (!plan)
        return error->status;
    const ceria_status status = ceria_speech_run(plan, samples, SAMPLES, (float *)energies, error);
    ceria_speech_free(plan);
    if (status == CERIA_OK)
        to_fixed_point(energies, data.energies, data.shifts);
    return status;
}

static ceria_status compute(ceria_scheduler *s, ceria_error *error) {
    ceria_linear_transform_params there = {.do_shift = true}, back = {.do_shift = true};
    if (find_energies(s, error) || make_matrix(false, data.forward, &there.shift, error) ||
        make_matrix(true, data.backward, &back.shift, error))
        return error->status;
    for (int band = 0; band < BANDS; band++) {
        data.floors[band] = 1;
        data.offsets[band] = band ? MIDDLE : 0; /* the first coefficient is never negative */
    }

    const ceria_view logs = WRAP(s, data.logs), features = WRAP(s, data.features),
                     offsets = WRAP(s, data.offsets);
    ceria_spawn(s, &(ceria_job){.name = "MEL_LOG_LOOKUP",
                                .in = {WRAP(s, data.energies), WRAP(s, data.floors), WRAP(s, data.shifts),
                                       ceria_log_table(s)},
                                .out = {logs},
                                .range = {BANDS, FRAMES}});
    ceria_spawn(s, &(ceria_job){.name = "LINEAR_TRANSFORM",
                                .in = {logs, WRAP(s, data.forward), offsets},
                                .out = {features},
                                .params = &there,
                                .range = {BANDS, FRAMES}});
    ceria_spawn(s, &(ceria_job){.name = "INVERSE_TRANSFORM",
                                .in = {features, WRAP(s, data.backward), offsets},
                                .out = {WRAP(s, data.levels)},
                                .params = &back,
                                .range = {BANDS, FRAMES}});
    return ceria_wait_all(s, error);
}

static void print_frame(int frame) {
    double lost = 0;
    for (int i = 0; i < BANDS; i++) {
        printf("%02x", (uint8_t)data.features[frame][i]);
        lost = fmax(lost, fabs(data.levels[frame][i] * LEVEL_STEP - data.logs[frame][i]));
    }
    printf("  every band comes back within %.1f dB\n", lost / 1024 * 10 / M_LN10);
}

int main(int argc, char **argv) {
    ceria_error error;
    ceria_scheduler *const s =
        ceria_open(&(ceria_options){.tasks = ceria_task_init, .device = argc > 1 ? argv[1] : NULL}, &error);
    const ceria_status status = s ? compute(s, &error) : error.status;
    ceria_close(s);
    if (status != CERIA_OK) {
        fprintf(stderr, "eight_bit_features: %s\n", error.message);
        return 1;
    }
    for (int frame = 0; frame < FRAMES; frame++)
        print_frame(frame);
    return 0;
}
