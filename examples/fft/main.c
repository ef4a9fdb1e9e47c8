/* Usage: fft-filter INPUT.pgm OUTPUT.pgm
 * Cerium's FFT example: finds the edges in a picture with a high-pass filter. It runs the filter twice, with
 * the six classic tasks of classic.c and then with the library's tuned plan, and prints both times. */
#include "classic.h"
#include "pgm.h"

#include <ceria/filter.h>
#include <ceria/task_init.h>
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const double CUTOFF = 0.125; /* cycles a pixel */

static double milliseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

/* Prints both times and how far the results differ, and replaces the pixels with the second result. */
static ceria_status filter_twice(ceria_scheduler *s, uint8_t *pixels, size_t n, ceria_error *error) {
    const classic_filter classic = make_classic_filter(s, n, CUTOFF);
    const size_t pitch = classic.values.pitch / sizeof(float complex);
    float complex *values = ceria_acquire(s, classic.values, error);
    for (size_t i = 0; values && i < n * n; i++)
        values[i / n * pitch + i % n] = pixels[i];
    double start = milliseconds();
    spawn_classic_filter(&classic);
    values = values ? ceria_acquire(s, classic.values, error) : NULL;
    const double classic_time = milliseconds() - start;

    const ceria_filter_options options = {.picture = {.width = n, .height = n},
                                          .band = CERIA_HIGH_PASS,
                                          .cutoff = CUTOFF,
                                          .edges = CERIA_EDGES_WRAP};
    ceria_filter *const plan = values ? ceria_filter_plan(s, &options, error) : NULL;
    const ceria_view picture = ceria_wrap(s, pixels, n * n);
    start = milliseconds();
    const bool is_done = plan && ceria_filter_spawn(plan, picture, picture, error) == CERIA_OK &&
                         ceria_wait_all(s, error) == CERIA_OK;
    const double plan_time = milliseconds() - start;

    if (is_done) {
        float difference = 0;
        for (size_t i = 0; i < n * n; i++) {
            const float magnitude = fminf(fabsf(crealf(values[i / n * pitch + i % n])), 255);
            difference = fmaxf(difference, fabsf(roundf(magnitude) - (float)pixels[i]));
        }
        printf("six classic tasks: %.2f ms\n", classic_time);
        printf("tuned plan:        %.2f ms\n", plan_time);
        printf("largest difference between their pixels: %.0f\n", difference);
    }
    ceria_free(s, picture);
    ceria_filter_free(plan);
    free_classic_filter(&classic);
    return is_done ? CERIA_OK : error->status;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: fft-filter INPUT.pgm OUTPUT.pgm\n", stderr);
        return 2;
    }
    FILE *const file = fopen(argv[1], "rb");
    if (!file) {
        perror(argv[1]);
        return 1;
    }
    size_t n = 0;
    uint8_t *const pixels = read_pgm(file, &n);
    fclose(file);
    if (!pixels) {
        fprintf(stderr, "%s: not a square 8-bit PGM whose side is a power of two up to %d\n", argv[1],
                MAX_SIDE);
        return 1;
    }

    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.tasks = ceria_task_init}, &error);
    bool is_ok = s && filter_twice(s, pixels, n, &error) == CERIA_OK;
    ceria_close(s);
    if (!is_ok) {
        fprintf(stderr, "%s\n", error.message);
    } else if (!write_pgm(argv[2], pixels, n)) {
        perror(argv[2]);
        is_ok = false;
    }
    free(pixels);
    return is_ok ? 0 : 1;
}
