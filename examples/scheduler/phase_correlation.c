/* Finds how far the second of two pictures is shifted from the first. Library calls and kernels are spawned
 * alike, and on a device only the peak comes back. A picture is rows of grey bytes, with no header. */
#include "arguments.h"
#include "whole_file.h"

#include <ceria/fft.h>
#include <ceria/reduce.h>
#include <math.h>

/* clang-format off */

CERIA_HELPERS(bins, typedef struct { float re, im; } bin;);

CERIA_KERNEL(widen, (IN(uint8_t, pixels, OWN_ELEMENT), OUT(float, values, OWN_ELEMENT, OVERWRITES)), {
    values[x] = pixels[x];
});

/* Leaves only the difference of the phases, whose inverse transform is a peak at the shift. */
CERIA_KERNEL(compare_phases, (USES(bins), IN(bin, first, OWN_ELEMENT), OUT(bin, second, OWN_ELEMENT)), {
    const bin a = first[x], b = second[x];
    const float re = b.re * a.re + b.im * a.im, im = b.im * a.re - b.re * a.im;
    const float size = hypotf(re, im) + 1e-20F;
    second[x].re = re / size;
    second[x].im = im / size;
});

/* clang-format on */

static const char usage[] = "phase-correlation WIDTH FIRST SECOND [DEVICE]";

static void transform(ceria_scheduler *s, ceria_fft_options options, ceria_view in, ceria_view out) {
    ceria_error error;
    ceria_fft *const plan = ceria_fft_plan(s, &options, &error);
    if (!plan || ceria_fft_spawn(plan, in, out, &error) != CERIA_OK)
        errx(1, "%s", error.message);
    ceria_fft_free(plan); /* its jobs still run */
}

/* Past the middle, a shift is one in the other direction. */
static long signed_shift(size_t place, size_t length) {
    return (long)place - (place > length / 2 ? (long)length : 0);
}

int main(int argc, char **argv) {
    if (argc < 4 || argc > 5)
        errx(2, "Usage: %s", usage);
    const size_t width = count_argument(argc, argv, 1, 0, 1 << 29, usage);
    ceria_error error;
    ceria_scheduler *const s = ceria_open(&(ceria_options){.device = argv[4]}, &error);
    if (!s)
        errx(1, "%s", error.message);
    const ceria_view pictures[2] = {read_whole_file(s, argv[2]), read_whole_file(s, argv[3])};
    const size_t pixels = pictures[0].row_bytes, height = pixels / width, count = height * (width / 2 + 1);
    if (pixels % width || pictures[1].row_bytes != pixels)
        errx(1, "the pictures need the same number of whole rows of %zu bytes", width);

    const ceria_view values = ceria_alloc(s, pixels * sizeof(float));
    const ceria_view spectra[2] = {ceria_alloc(s, count * sizeof(bin)), ceria_alloc(s, count * sizeof(bin))};
    for (size_t i = 0; i < 2; i++) {
        ceria_spawn(s, &(ceria_job){.task = &widen, .in = {pictures[i]}, .out = {values}, .range = {pixels}});
        transform(s, (ceria_fft_options){.shape = {height, width}, .kind = CERIA_REAL_FORWARD}, values,
                  spectra[i]);
    }
    ceria_spawn(
        s, &(ceria_job){.task = &compare_phases, .in = {spectra[0]}, .out = {spectra[1]}, .range = {count}});
    transform(s, (ceria_fft_options){.shape = {height, width}, .kind = CERIA_REAL_INVERSE}, spectra[1],
              values);

    ceria_found_f32 peak;
    const ceria_reduce_options highest = {.reduction = &ceria_maximum_index_f32, .extent = {pixels}};
    if (ceria_reduce_spawn(s, &highest, &values, ceria_wrap(s, &peak, sizeof peak), &error) != CERIA_OK ||
        ceria_wait_all(s, &error) != CERIA_OK)
        errx(1, "%s", error.message);
    printf("right %ld, down %ld, peak %.2f\n", signed_shift(peak.index % width, width),
           signed_shift(peak.index / width, height), peak.value);
    ceria_close(s);
}
