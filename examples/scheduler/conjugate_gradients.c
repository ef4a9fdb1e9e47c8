/* Solves Poisson's equation on the unit square, under a uniform load, by conjugate gradients. A step takes
 * three passes over the grid, because each dot product is accumulated by the pass that makes its vector. */
#include "arguments.h"
#include "opening.h"

#include <stdio.h>

/* clang-format off */

/* u is the solution, r its residual, and p the direction of the next step. */
CERIA_KERNEL(start, (OUT(double, r, OWN_ELEMENT), OUT(double, p, OWN_ELEMENT), ACCUMULATE(double, rr, add)), {
    const size_t i = y * width + x;
    r[i] = p[i] = 1.0 / (double)((width + 1) * (height + 1));
    *rr += r[i] * r[i];
});

CERIA_KERNEL(multiply, (IN(double, p, HALO(1)), OUT(double, q, OWN_ELEMENT, OVERWRITES),
                        ACCUMULATE(double, pq, add, OVERWRITES)), {
    const size_t i = y * width + x;
    q[i] = 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x + 1 < width ? p[i + 1] : 0) -
           (y > 0 ? p[i - width] : 0) - (y + 1 < height ? p[i + width] : 0);
    *pq += p[i] * q[i];
});

CERIA_KERNEL(advance, (IN(double, old_rr), IN(double, pq), IN(double, p, OWN_ELEMENT), IN(double, q, OWN_ELEMENT),
                       OUT(double, u, OWN_ELEMENT), OUT(double, r, OWN_ELEMENT),
                       ACCUMULATE(double, rr, add, OVERWRITES)), {
    const size_t i = y * width + x;
    u[i] += *old_rr / *pq * p[i];
    r[i] -= *old_rr / *pq * q[i];
    *rr += r[i] * r[i];
});

CERIA_KERNEL(turn, (IN(double, old_rr), IN(double, rr), IN(double, r, OWN_ELEMENT), OUT(double, p, OWN_ELEMENT)), {
    const size_t i = y * width + x;
    p[i] = r[i] + *rr / *old_rr * p[i];
});

/* clang-format on */

static double value_of(ceria_scheduler *s, ceria_view view) {
    ceria_error error;
    const double *const value = ceria_acquire(s, view, &error);
    if (!value)
        errx(1, "%s", error.message);
    return ceria_own_rows(view, 0).count ? *value : 0;
}

int main(int argc, char **argv) {
    const size_t n = count_argument(argc, argv, 1, 255, 4096, "conjugate-gradients [SIZE [DEVICE]]");
    ceria_error error;
    ceria_scheduler *const s = open_scheduler(&(ceria_options){.device = argc > 2 ? argv[2] : NULL}, &error);
    if (!s)
        errx(1, "%s", error.message);

    const size_t row_bytes = n * sizeof(double);
    const ceria_view u = ceria_alloc_spread(s, n, row_bytes, 0), r = ceria_alloc_spread(s, n, row_bytes, 0);
    const ceria_view p = ceria_alloc_spread(s, n, row_bytes, 0), q = ceria_alloc_spread(s, n, row_bytes, 0);
    const ceria_view pq = ceria_alloc(s, sizeof(double));
    const ceria_view norms[2] = {ceria_alloc(s, sizeof(double)), ceria_alloc(s, sizeof(double))};
    ceria_spawn(s, &(ceria_job){.task = &start, .out = {r, p, norms[0]}, .range = {n, n}});

    const double tolerance = 1e-16 * value_of(s, norms[0]);
    size_t steps = 0;
    for (; value_of(s, norms[steps % 2]) > tolerance; steps++) {
        const ceria_view old = norms[steps % 2], rr = norms[1 - steps % 2];
        ceria_spawn(s, &(ceria_job){.task = &multiply, .in = {p}, .out = {q, pq}, .range = {n, n}});
        ceria_spawn(
            s, &(ceria_job){.task = &advance, .in = {old, pq, p, q}, .out = {u, r, rr}, .range = {n, n}});
        ceria_spawn(s, &(ceria_job){.task = &turn, .in = {old, rr, r}, .out = {p}, .range = {n, n}});
    }

    const ceria_view middle = ceria_tile(u, n / 2 * sizeof(double), n / 2, sizeof(double), 1);
    const double centre = value_of(s, middle);
    if (ceria_own_rows(middle, 0).count)
        printf("centre %.7f after %zu steps\n", centre, steps);
    ceria_close(s);
}
