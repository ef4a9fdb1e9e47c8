/* The right-looking tiled Cholesky factorisation as a graph. Each block is one tile, stored by columns. */
#include "graphs.h"
#include "measure.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

static graph made;
static int side;
static double *matrix; /* what the data starts as */

static double *tile(int block) {
    return (double *)(made.data + (size_t)block * made.block_bytes);
}

static int block_at(int row, int column) {
    return row * (row + 1) / 2 + column;
}

typedef enum operation { FACTOR, SOLVE, UPDATE_DIAGONAL, UPDATE } operation;
static operation *operations;

static void run_operation(int index) {
    const node *const self = &made.nodes[index];
    const double *const a = tile(self->reads[0]), *const b = tile(self->reads[1]);
    double *const c = tile(self->changes);
    const int n = side;
    if (operations[index] == UPDATE)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, n, n, n, -1, a, n, b, n, 1, c, n);
    else if (operations[index] == UPDATE_DIAGONAL)
        cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, n, n, -1, a, n, 1, c, n);
    else if (operations[index] == SOLVE)
        cblas_dtrsm(CblasColMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, n, n, 1, a, n, c, n);
    else if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, c, n) != 0)
        give_up("a tile is not positive definite");
}

/* No tile changes after it has been read, so a node follows just the last writers of its tiles. */
static void add(int *writers, operation kind, node next) {
    for (int i = 0; i < next.read_count; i++)
        next.after[next.after_count++] = writers[next.reads[i]] - 1;
    if (writers[next.changes])
        next.after[next.after_count++] = writers[next.changes] - 1;
    operations[made.count] = kind;
    made.nodes[made.count++] = next;
    writers[next.changes] = made.count;
}

static void fill_matrix(int tiles) {
    const size_t values = (size_t)side * (size_t)side;
    matrix = allocate((size_t)made.blocks * made.block_bytes);
    for (size_t i = 0; i < (size_t)made.blocks * values; i++)
        matrix[i] = (double)(i * 7919 % 1000) / 1000;
    for (int k = 0; k < tiles; k++)
        for (size_t i = 0; i < values; i += (size_t)side + 1)
            matrix[(size_t)block_at(k, k) * values + i] += tiles * side;
}

graph *make_cholesky(int tiles, int tile_side) {
    const size_t most = (size_t)tiles * (size_t)tiles * (size_t)tiles;
    side = tile_side;
    made = (graph){.nodes = allocate(most * sizeof(node)),
                   .run = run_operation,
                   .block_bytes = sizeof(double) * (size_t)side * (size_t)side,
                   .blocks = block_at(tiles, 0)};
    made.data = allocate((size_t)made.blocks * made.block_bytes);
    operations = allocate(most * sizeof *operations);
    int *const writers = allocate((size_t)made.blocks * sizeof *writers); /* plus 1 */
    for (int k = 0; k < tiles; k++) {
        add(writers, FACTOR, (node){.changes = block_at(k, k)});
        for (int i = k + 1; i < tiles; i++)
            add(writers, SOLVE,
                (node){.reads = {block_at(k, k)}, .read_count = 1, .changes = block_at(i, k)});
        for (int i = k + 1; i < tiles; i++)
            for (int j = k + 1; j <= i; j++)
                add(writers, i == j ? UPDATE_DIAGONAL : UPDATE,
                    (node){.reads = {block_at(i, k), block_at(j, k)},
                           .read_count = i == j ? 1 : 2,
                           .changes = block_at(i, j)});
    }
    fill_matrix(tiles);
    return &made;
}

void reset_cholesky(void) {
    memcpy(made.data, matrix, (size_t)made.blocks * made.block_bytes);
}

void check_cholesky(void) {
    const size_t bytes = (size_t)made.blocks * made.block_bytes;
    const void *const result = memcpy(allocate(bytes), made.data, bytes);
    reset_cholesky();
    for (int index = 0; index < made.count; index++)
        run_operation(index);
    if (memcmp(result, made.data, bytes) != 0)
        give_up("the Cholesky factor is wrong");
}
