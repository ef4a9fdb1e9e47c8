/* Conjugate gradients in three passes, on the sparse matrix of a 2-D Laplacian. */
#include "race.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST = 700 * 700 };
static const double TOLERANCE = 1e-200; /* never reached, so that both sides do the same work */

static size_t n, steps;
static _Alignas(64) int starts[MOST + 1], columns[5 * MOST];
static _Alignas(64) double weights[5 * MOST], solution[MOST], residual[MOST], direction[MOST], product[MOST];
static double norms[2], curvature;

/* clang-format off */
/* Ceria { */
CERIA_TASK(multiply, (IN(int, start), IN(int, column), IN(double, weight), IN(double, p), OUT(double, q),
                      ACCUMULATE(double, pq, add, OVERWRITES), GRAIN(2048)), {
    double part = 0;
    for (size_t x = call->begin[0]; x < call->end[0]; x++) {
        double sum = 0;
        for (int e = start[x]; e < start[x + 1]; e++)
            sum += weight[e] * p[column[e]];
        q[x] = sum;
        part += sum * p[x];
    }
    return *pq += part, CERIA_OK;
});
CERIA_KERNEL(advance, (IN(double, old), IN(double, pq), IN(double, p), IN(double, q), OUT(double, u), OUT(double, r),
                       ACCUMULATE(double, rr, add, OVERWRITES)), {
    u[x] += *old / *pq * p[x];
    r[x] -= *old / *pq * q[x];
    *rr += r[x] * r[x];
});
CERIA_KERNEL(turn, (IN(double, rr), IN(double, old), IN(double, r), OUT(double, p)), { p[x] = r[x] + *rr / *old * p[x]; });

static void spawn_step(size_t i) {
    const ceria_view start = wrap(starts, sizeof starts), column = wrap(columns, sizeof columns),
                     weight = wrap(weights, sizeof weights), u = wrap(solution, n * 8), r = wrap(residual, n * 8),
                     p = wrap(direction, n * 8), q = wrap(product, n * 8), pq = wrap(&curvature, 8),
                     old = wrap(&norms[i], 8), rr = wrap(&norms[!i], 8);
    ceria_spawn(s, &(ceria_job){&multiply, .in = {start, column, weight, p}, .out = {q, pq}, .range = {n}});
    ceria_spawn(s, &(ceria_job){&advance, .in = {old, pq, p, q}, .out = {u, r, rr}, .range = {n}});
    ceria_spawn(s, &(ceria_job){&turn, .in = {rr, old, r}, .out = {p}, .range = {n}});
}

static void with_ceria(void) {
    for (size_t i = 0; i < steps && *(double *)ceria_acquire(s, wrap(&norms[i % 2], 8), NULL) >= TOLERANCE; i++)
        spawn_step(i % 2);
    wait_all();
}
/* } */
/* clang-format on */

static bool has_converged(size_t rounds, void *norm) {
    return *(const double *)norm < TOLERANCE || 2 * rounds == steps;
}

/* In place of the loop above. Its lines are not counted. */
static void with_replay(void) {
    ceria_record(s, NULL);
    spawn_step(0);
    spawn_step(1);
    ceria_graph *const graph = ceria_end_recording(s, NULL);
    ceria_replay(s, graph, &(ceria_replay_options){.until = has_converged, .until_data = norms});
    ceria_free_graph(s, graph);
    wait_all();
}

/* OpenMP { */
static void with_openmp(void) {
    double *const u = solution, *const r = residual, *const p = direction, *const q = product, old = norms[0];
    for (size_t step = 0; step < steps && old >= TOLERANCE; step++) {
        double pq = 0, rr = 0;
#pragma omp parallel for reduction(+ : pq)
        for (size_t x = 0; x < n; x++) {
            double sum = 0;
            for (int e = starts[x]; e < starts[x + 1]; e++)
                sum += weights[e] * p[columns[e]];
            q[x] = sum;
            pq += sum * p[x];
        }
        const double alpha = old / pq;
#pragma omp parallel for simd reduction(+ : rr)
        for (size_t x = 0; x < n; x++) {
            u[x] += alpha * p[x];
            r[x] -= alpha * q[x];
            rr += r[x] * r[x];
        }
        const double beta = rr / old;
#pragma omp parallel for simd
        for (size_t x = 0; x < n; x++)
            p[x] = r[x] + beta * p[x];
        old = rr;
    }
}
/* } */

static void reset(void) {
    norms[0] = 0;
    for (size_t x = 0; x < n; x++) {
        solution[x] = 0;
        residual[x] = direction[x] = fraction_of(x);
        norms[0] += residual[x] * residual[x];
    }
}

/* The residual must be that of the solution, and so orthogonal to it, as only true steps leave it. */
static bool is_right(void) {
    double along = 0, size = 0;
    for (size_t x = 0; x < n; x++) {
        double left = fraction_of(x);
        for (int e = starts[x]; e < starts[x + 1]; e++)
            left -= weights[e] * solution[columns[e]];
        if (!(fabs(left - residual[x]) < 1e-8))
            return false;
        along += left * solution[x];
        size += fraction_of(x) * solution[x];
    }
    return size > (double)n && fabs(along) < 1e-6 * size;
}

static void race_on(int side, size_t step_count) {
    n = (size_t)side * (size_t)side;
    steps = step_count;
    int count = 0;
    for (int x = 0; x < side * side; x++) {
        const int near[] = {x - side, x % side ? x - 1 : -1, x, (x + 1) % side ? x + 1 : -1, x + side};
        for (size_t i = 0; i < 5; i++) {
            columns[count] = near[i];
            weights[count] = near[i] == x ? 4 : -1;
            count += near[i] >= 0 && near[i] < side * side;
        }
        starts[x + 1] = count;
    }
    char name[40];
    snprintf(name, sizeof name, "gradients/%dx%d", side, side);
    run_race(&(race){name, reset, with_ceria, with_openmp, is_right});
    snprintf(name, sizeof name, "replayed/%dx%d", side, side);
    run_race(&(race){name, reset, with_replay, with_openmp, is_right});
}

void race_gradients(void) {
    race_on(64, 400);
    race_on(200, 200);
    race_on(700, 20);
}
