/* Undoes a Gaussian blur by the method of Richardson and Lucy. One round, which is two of the library's
 * convolutions and two kernels, is recorded once and then replayed. A picture is rows of grey bytes, with no
 * header. */
#include "arguments.h"
#include "whole_file.h"

#include <ceria/convolution.h>
#include <math.h>
#include <stdio.h>

enum { SIGMA = 2, RADIUS = 3 * SIGMA, TAPS = 2 * RADIUS + 1 };

/* clang-format off */

CERIA_KERNEL(start_grey, (OUT(float, estimate, OWN_ELEMENT, OVERWRITES)), { estimate[x] = 128; });

CERIA_KERNEL(divide_into, (IN(uint8_t, observed, OWN_ELEMENT), OUT(float, blurred, OWN_ELEMENT)), {
    blurred[x] = (float)observed[x] / fmaxf(blurred[x], 1e-3F);
});

CERIA_KERNEL(multiply, (IN(float, factors, OWN_ELEMENT), OUT(float, estimate, OWN_ELEMENT)), {
    estimate[x] *= factors[x];
});

/* clang-format on */

static const char usage[] = "deconvolve WIDTH PICTURE ROUNDS [DEVICE] >RESULT";

/* The method also needs the reversed blur, which for a Gaussian is the same. */
static ceria_convolution *plan_blur(ceria_scheduler *s, size_t width, size_t height, ceria_error *error) {
    float bell[TAPS], sum = 0, weights[TAPS * TAPS];
    for (int i = 0; i < TAPS; i++) {
        bell[i] = expf((float)((i - RADIUS) * (i - RADIUS)) / (-2 * SIGMA * SIGMA));
        sum += bell[i];
    }
    for (int i = 0; i < TAPS * TAPS; i++)
        weights[i] = bell[i / TAPS] * bell[i % TAPS] / (sum * sum);

    const ceria_convolution_options options = {
        .shape = {height, width}, .kernel_shape = {TAPS, TAPS}, .edges = CERIA_EDGES_MIRROR};
    const ceria_view kernel = ceria_wrap_const(s, weights, sizeof weights);
    ceria_convolution *const plan = ceria_convolution_plan(s, &options, kernel, error);
    ceria_free(s, kernel);
    return plan;
}

/* A refused spawn makes ceria_end_recording fail, so none is checked here. */
static ceria_graph *record_round(ceria_scheduler *s, const ceria_convolution *blur, ceria_view observed,
                                 ceria_view estimate, ceria_error *error) {
    const size_t pixels = observed.row_bytes;
    if (ceria_record(s, error) != CERIA_OK)
        return NULL;
    const ceria_view ratios = ceria_alloc(s, pixels * sizeof(float));
    const ceria_view factors = ceria_alloc(s, pixels * sizeof(float));
    ceria_convolution_spawn(blur, estimate, ratios, NULL);
    ceria_spawn(s, &(ceria_job){.task = &divide_into, .in = {observed}, .out = {ratios}, .range = {pixels}});
    ceria_convolution_spawn(blur, ratios, factors, NULL);
    ceria_spawn(s, &(ceria_job){.task = &multiply, .in = {factors}, .out = {estimate}, .range = {pixels}});
    ceria_free(s, ratios); /* the graph keeps both */
    ceria_free(s, factors);
    return ceria_end_recording(s, error);
}

int main(int argc, char **argv) {
    if (argc < 4 || argc > 5)
        errx(2, "Usage: %s", usage);
    const size_t width = count_argument(argc, argv, 1, 0, 1 << 29, usage);
    const size_t rounds = count_argument(argc, argv, 3, 0, 1000000, usage);
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.device = argv[4]}, &error);
    if (!s)
        errx(1, "%s", error.message);
    const ceria_view observed = read_whole_file(s, argv[2]);
    const size_t pixels = observed.row_bytes;
    if (!pixels || pixels % width)
        errx(1, "the picture needs one or more whole rows of %zu bytes", width);

    const ceria_view estimate = ceria_alloc(s, pixels * sizeof(float));
    ceria_convolution *const blur = plan_blur(s, width, pixels / width, &error);
    ceria_graph *const graph = blur ? record_round(s, blur, observed, estimate, &error) : NULL;
    if (!graph)
        errx(1, "%s", error.message);
    ceria_spawn(s, &(ceria_job){.task = &start_grey, .out = {estimate}, .range = {pixels}});
    ceria_replay(s, graph, &(ceria_replay_options){.rounds = rounds});

    const float *const result = ceria_acquire(s, estimate, &error);
    if (!result)
        errx(1, "%s", error.message);
    for (size_t i = 0; i < pixels; i++)
        putchar((int)lrintf(fminf(fmaxf(result[i], 0), 255)));
    ceria_convolution_free(blur);
    ceria_close(s);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(1, "standard output");
}
