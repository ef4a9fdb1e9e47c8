/* Factors a symmetric matrix as L L' by tiles, with one BLAS or LAPACK call a job. The loops are those of
 * the sequential algorithm, and the scheduler finds the graph from the tiles that each job names. */
#include "arguments.h"

#include <cblas.h>
#include <ceria.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>

/* LAPACK stores a matrix by columns, so the rows of a view are the columns of its tile. */
#define ROWS(tile) (int)((tile).row_bytes / sizeof(double))
#define COLUMNS(tile) (int)(tile).rows
#define MATRIX(tile) (tile).data, (int)((tile).pitch / sizeof(double))

static ceria_status factor_tile(const ceria_call *call) {
    const ceria_span a = call->out[0];
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', ROWS(a), MATRIX(a)) != 0)
        return ceria_set_error(call->error, CERIA_FAILED, "the matrix is not positive definite");
    return CERIA_OK;
}

static ceria_status solve_tile(const ceria_call *call) {
    const ceria_span l = call->in[0], a = call->out[0];
    cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, ROWS(a), COLUMNS(a), 1,
                MATRIX(l), MATRIX(a));
    return CERIA_OK;
}

static ceria_status update_tile(const ceria_call *call) {
    const ceria_span left = call->in[0], right = call->in[1], a = call->out[0];
    if (left.data == right.data) /* on the diagonal, where half is enough */
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, ROWS(a), COLUMNS(left), -1, MATRIX(left), 1,
                    MATRIX(a));
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, ROWS(a), COLUMNS(a), COLUMNS(left), -1,
                    MATRIX(left), MATRIX(right), 1, MATRIX(a));
    return CERIA_OK;
}

/* Each task takes as many of these as it needs. */
static const ceria_arg tiles[] = {{CERIA_OUTPUT, "a", .size = sizeof(double)},
                                  {CERIA_INPUT, "left", .size = sizeof(double)},
                                  {CERIA_INPUT, "right", .size = sizeof(double)}};
static const ceria_task factor = {"factor", tiles, 1, .run = factor_tile};
static const ceria_task solve = {"solve", tiles, 2, .run = solve_tile};
static const ceria_task update = {"update", tiles, 3, .run = update_tile};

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

int main(int argc, char **argv) {
    static const char usage[] = "cholesky [SIZE [TILE [PERCENT]]]";
    const size_t n = count_argument(argc, argv, 1, 2000, 40000, usage);
    const size_t side = count_argument(argc, argv, 2, 256, 40000, usage);
    const double correlation = (double)count_argument(argc, argv, 3, 99, 100, usage) / 100;

    /* The covariance of a signal in which each sample has that correlation with the last. */
    double *const a = calloc(n * n, sizeof *a);
    if (!a)
        err(1, "the matrix");
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++)
            a[j * n + i] = j == 0 ? pow(correlation, (double)i) : a[i - j];

    openblas_set_num_threads(1); /* the jobs are the parallelism */
    ceria_error error;
    ceria_scheduler *const s = ceria_open(NULL, &error);
    if (!s)
        errx(1, "%s", error.message);
    spawn_cholesky(s, ceria_matrix(ceria_wrap(s, a, n * n * sizeof *a), n * sizeof *a), side);
    const ceria_status status = ceria_wait_all(s, &error);
    ceria_close(s);

    double log_determinant = 0;
    for (size_t i = 0; i < n; i++)
        log_determinant += 2 * log(a[i * n + i]);
    free(a);
    if (status != CERIA_OK)
        errx(1, "%s", error.message);
    printf("log determinant %.9f\n", log_determinant);
}
