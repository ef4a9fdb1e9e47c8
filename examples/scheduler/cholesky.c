/* Factors a symmetric matrix as L L' by tiles, with one BLAS or LAPACK call a job. The loops are those of
 * the sequential algorithm, and the scheduler finds the graph from the tiles that each job names. */
#include "arguments.h"
#include "opening.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>

/* LAPACK stores a matrix by columns, so the rows of a view are the columns of its tile. */
static int rows_of(ceria_span tile) {
    return (int)(tile.row_bytes / sizeof(double));
}

static int columns_of(ceria_span tile) {
    return (int)tile.rows;
}

CERIA_TASK(factor, (OUT(double, a)), {
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', rows_of(call->out[0]), a, (int)a_pitch) != 0)
        return ceria_set_error(call->error, CERIA_FAILED, "the matrix is not positive definite");
    return CERIA_OK;
});

CERIA_TASK(solve, (IN(double, pivot), OUT(double, a)), {
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, rows_of(call->out[0]),
                columns_of(call->out[0]), 1, pivot, (int)pivot_pitch, a, (int)a_pitch);
    return CERIA_OK;
});

CERIA_TASK(update, (IN(double, left), IN(double, right), OUT(double, a)), {
    const int m = rows_of(call->out[0]), n = columns_of(call->out[0]), k = columns_of(call->in[0]);
    if (left == right) /* on the diagonal, where half is enough */
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, k, -1, left, (int)left_pitch, 1, a,
                    (int)a_pitch);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, m, n, k, -1, left, (int)left_pitch, right,
                    (int)right_pitch, 1, a, (int)a_pitch);
    return CERIA_OK;
});

static ceria_view tile_at(ceria_view matrix, size_t side, size_t row, size_t column) {
    const size_t n = matrix.rows, rows = side < n - row ? side : n - row;
    return ceria_tile(matrix, row * sizeof(double), column, rows * sizeof(double),
                      side < n - column ? side : n - column);
}

static void spawn_cholesky(ceria_scheduler *s, ceria_view a, size_t side) {
    for (size_t k = 0; k < a.rows; k += side) {
        const ceria_view pivot = tile_at(a, side, k, k);
        /* Everything else waits for these, so they go first. */
        ceria_spawn(s, &(ceria_job){.task = &factor, .out = {pivot}, .priority = 2});
        for (size_t i = k + side; i < a.rows; i += side)
            ceria_spawn(
                s,
                &(ceria_job){.task = &solve, .in = {pivot}, .out = {tile_at(a, side, i, k)}, .priority = 1});
        for (size_t j = k + side; j < a.rows; j += side)
            for (size_t i = j; i < a.rows; i += side)
                ceria_spawn(s, &(ceria_job){.task = &update,
                                            .in = {tile_at(a, side, i, k), tile_at(a, side, j, k)},
                                            .out = {tile_at(a, side, i, j)}});
    }
}

/* The covariance of a signal in which each sample has that correlation with the last. Over {1, columns}. */
CERIA_TASK(fill, (OUT(double, a, OWN_ROWS), PARAM(double, correlation)), {
    for (size_t j = call->begin[1]; j < call->end[1]; j++) {
        double power = 1;
        for (size_t i = j; i < call->range[1]; i++, power *= correlation)
            a[j * a_pitch + i] = power;
    }
    return CERIA_OK;
});

CERIA_KERNEL(take_diagonal, (IN(double, a, OWN_ROWS), OUT(double, diagonal, OWN_ELEMENT)),
             { diagonal[y] = a[y * a_pitch + y]; });

int main(int argc, char **argv) {
    static const char usage[] = "cholesky [SIZE [TILE [PERCENT]]]";
    const size_t n = count_argument(argc, argv, 1, 2000, 40000, usage);
    const size_t side = count_argument(argc, argv, 2, 256, 40000, usage);
    const double correlation = (double)count_argument(argc, argv, 3, 99, 100, usage) / 100;

    double *const diagonal = calloc(n, sizeof *diagonal);
    if (!diagonal)
        err(1, "the diagonal");
    openblas_set_num_threads(1); /* the jobs are the parallelism */
    ceria_error error;
    ceria_scheduler *const s = open_scheduler(NULL, &error);
    if (!s)
        errx(1, "%s", error.message);
    const bool speaks = ceria_rank(s) == 0;

    /* Ranks take the columns of tiles in turn, so that all have work until the end. */
    const ceria_view a = ceria_alloc_spread(s, n, n * sizeof(double), side);
    ceria_spawn(
        s, &(ceria_job){.task = &fill, .out = {a}, .params = &(fill_params){correlation}, .range = {1, n}});
    spawn_cholesky(s, a, side);
    ceria_spawn(s, &(ceria_job){.task = &take_diagonal,
                                .in = {a},
                                .out = {ceria_wrap(s, diagonal, n * sizeof *diagonal)},
                                .range = {1, n}});
    const ceria_status status = ceria_wait_all(s, &error);
    ceria_close(s);

    double log_determinant = 0;
    for (size_t i = 0; i < n; i++)
        log_determinant += 2 * log(diagonal[i]);
    free(diagonal);
    if (status != CERIA_OK)
        errx(1, "%s", error.message);
    if (speaks)
        printf("log determinant %.9f\n", log_determinant);
}
