#include "fft/notch.h"

#include <math.h>
#include <stdlib.h>

/* The default is wide enough for stripes that do not fit the picture a whole number of times. It narrows for
 * a low frequency, where it would reach the picture's own strongest content. */
static double radius_of(const notch *self) {
    return self->radius > 0 ? self->radius : fmin(0.01, hypot(self->fx, self->fy) / 4);
}

/* The Gaussian's factor along one axis. Frequencies that differ by 1 are the same. */
static float bell(size_t bin, size_t side, double centre, double radius) {
    const double distance = remainder((double)bin / (double)side - centre, 1) / radius;
    return fabs(distance) < 6 ? (float)exp(-distance * distance / 2) : 0;
}

static void cut_notch(float *mask, float *factors, size_t width, size_t height, notch centre) {
    const size_t columns = width / 2 + 1;
    for (size_t x = 0; x < columns; x++)
        factors[x] = bell(x, width, centre.fx, centre.radius);
    for (size_t y = 0; y < height; y++) {
        const float depth = bell(y, height, centre.fy, centre.radius);
        for (size_t x = 0; depth > 0 && x < columns; x++)
            mask[y * columns + x] *= 1 - depth * factors[x];
    }
}

ceria_convolution *plan_notches(ceria_scheduler *scheduler, const notch *notches, size_t count, size_t width,
                                size_t height, ceria_error *error) {
    const size_t columns = width / 2 + 1;
    float *const factors = malloc(columns * sizeof *factors);
    if (!factors) {
        ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
        return NULL;
    }
    const ceria_view view = ceria_alloc(scheduler, height * columns * sizeof(float));
    float *const mask = ceria_acquire(scheduler, view, error);
    ceria_convolution *plan = NULL;
    if (mask) {
        for (size_t i = 0; i < height * columns; i++)
            mask[i] = 1;
        for (const notch *one = notches; one < notches + count; one++) {
            cut_notch(mask, factors, width, height, (notch){one->fx, one->fy, radius_of(one)});
            cut_notch(mask, factors, width, height, (notch){-one->fx, -one->fy, radius_of(one)});
        }
        mask[0] = 1;
        plan = ceria_mask_plan(scheduler, &(ceria_mask_options){.shape = {height, width}}, view, error);
    }
    ceria_free(scheduler, view);
    free(factors);
    return plan;
}
