/* Read this file as a sequential program: the result is the same as if the jobs ran one by one. Each job
 * lists the buffers that it reads and writes. From those lists the scheduler finds the order, shares each
 * range among its workers, or moves the data to a device and keeps it there.
 *
 * No spawn is checked here, because a spawn that fails also makes the next wait fail. */
#include "classic.h"

#include <ceria/classic.h>
#include <ceria/ranks.h>
#include <complex.h>
#include <math.h>

typedef enum { FORWARD, INVERSE } direction;

/* The rows are padded, so that the values of one column do not all fall into the same cache set. */
static ceria_view make_matrix(ceria_scheduler *scheduler, size_t n) {
    const size_t row_bytes = n * sizeof(float complex), pitch = row_bytes + 64;
    return ceria_tile(ceria_alloc_spread(scheduler, n, pitch, 0), 0, 0, row_bytes, n);
}

classic_filter make_classic_filter(ceria_scheduler *scheduler, size_t n, double cutoff) {
    const double radius = fmin(cutoff, 1) * (double)n;
    return (classic_filter){
        .scheduler = scheduler,
        .n = n,
        .radius_squared = (unsigned)ceil(radius * radius),
        .values = make_matrix(scheduler, n),
        .spare = make_matrix(scheduler, n),
        .spin = ceria_alloc(scheduler, n / 2 * sizeof(float complex)),
    };
}

void free_classic_filter(const classic_filter *filter) {
    ceria_free(filter->scheduler, filter->values);
    ceria_free(filter->scheduler, filter->spare);
    ceria_free(filter->scheduler, filter->spin);
}

/* Transforms every row of `from` into `to`. */
static void spawn_pass(const classic_filter *filter, direction way, ceria_view from, ceria_view to) {
    ceria_scheduler *const s = filter->scheduler;
    const size_t n = filter->n;

    ceria_spawn(s, &(ceria_job){.name = "BIT_REVERSE", .in = {from}, .out = {to}, .range = {n, n}});
    for (unsigned stage = 1; n >> stage > 0; stage++)
        ceria_spawn(s, &(ceria_job){.name = "BUTTERFLY",
                                    .in = {to, filter->spin},
                                    .out = {to},
                                    .params = &(ceria_butterfly_params){stage, way == INVERSE},
                                    .range = {n / 2, n}});
    if (way == INVERSE)
        ceria_spawn(s, &(ceria_job){.name = "NORMALIZATION", .in = {to}, .out = {to}, .range = {n, n}});
}

/* One job for each MPI rank, which then fetches only the columns that become its rows. Without MPI, that is
 * a single job. */
static void spawn_transpose(const classic_filter *filter, ceria_view from, ceria_view to) {
    const size_t rank_count = ceria_rank_count(filter->scheduler), n = filter->n,
                 size = sizeof(float complex);
    for (size_t rank = 0; rank < rank_count; rank++) {
        const ceria_rows rows = ceria_even_share(n, rank, rank_count);
        ceria_spawn(filter->scheduler,
                    &(ceria_job){.name = "TRANSPOSE",
                                 .in = {ceria_tile(from, rows.first * size, 0, rows.count * size, n)},
                                 .out = {ceria_tile(to, 0, rows.first, n * size, rows.count)},
                                 .range = {n, rows.count, 1}});
    }
}

void spawn_classic_filter(const classic_filter *filter) {
    ceria_scheduler *const s = filter->scheduler;
    const size_t n = filter->n;
    const ceria_view a = filter->values, b = filter->spare;

    ceria_spawn(s, &(ceria_job){.name = "SPIN_FACT", .out = {filter->spin}, .range = {n / 2}});

    spawn_pass(filter, FORWARD, a, b);
    spawn_transpose(filter, b, a);
    spawn_pass(filter, FORWARD, a, b);

    ceria_spawn(s, &(ceria_job){.name = "HIGH_PASS_FILTER",
                                .in = {b},
                                .out = {b},
                                .params = &(ceria_high_pass_filter_params){filter->radius_squared},
                                .range = {n, n}});

    spawn_pass(filter, INVERSE, b, a);
    spawn_transpose(filter, a, b);
    spawn_pass(filter, INVERSE, b, a);
}
