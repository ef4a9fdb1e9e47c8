/* Multiplies matrices tile by tile with CLBlast: first A A, and then that product by A again. Only A goes to
 * the device, and only the last product comes back.
 *
 * Usage: tiled-gemm [DEVICE] */
#define CL_TARGET_OPENCL_VERSION 120
#include <ceria/native.h>
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>

enum { TILE = 64, TILES = 3, SIDE = TILE * TILES };

static const ceria_arg gemm_args[] = {{.role = CERIA_INPUT, .name = "a", .size = sizeof(float)},
                                      {.role = CERIA_INPUT, .name = "b", .size = sizeof(float)},
                                      {.role = CERIA_OUTPUT, .name = "c", .size = sizeof(float)}};
static const ceria_task gemm = {.name = "gemm", .args = gemm_args, .arg_count = 3};

/* c += a b. CLBlast counts offsets and pitches in elements. */
static ceria_status gemm_on_opencl(void *queue, const ceria_launch *job, ceria_error *error) {
    const ceria_device_view *a = &job->in[0];
    const ceria_device_view *b = &job->in[1];
    const ceria_device_view *c = &job->out[0];
    const size_t unit = sizeof(float);
    cl_command_queue commands = queue;
    const CLBlastStatusCode code = CLBlastSgemm(
        CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, c->rows, c->row_bytes / unit, b->rows,
        1, a->memory, (size_t)a->offset / unit, a->pitch / unit, b->memory, (size_t)b->offset / unit,
        b->pitch / unit, 1, c->memory, (size_t)c->offset / unit, c->pitch / unit, &commands, NULL);
    if (code != CLBlastSuccess)
        return ceria_set_error(error, CERIA_DEVICE_ERROR, "CLBlast gave error %d", (int)code);
    return CERIA_OK;
}

static ceria_view tile_of(ceria_view matrix, size_t row, size_t column) {
    const size_t tile_bytes = TILE * sizeof(float);
    return ceria_tile(ceria_matrix(matrix, SIDE * sizeof(float)), column * tile_bytes, row * TILE, tile_bytes,
                      TILE);
}

static void spawn_product(ceria_scheduler *scheduler, ceria_view a, ceria_view b, ceria_view c) {
    for (size_t i = 0; i < TILES; i++)
        for (size_t j = 0; j < TILES; j++)
            for (size_t k = 0; k < TILES; k++)
                ceria_spawn(scheduler, &(ceria_job){.task = &gemm,
                                                    .in = {tile_of(a, i, k), tile_of(b, k, j)},
                                                    .out = {tile_of(c, i, j)}});
}

static const float *cube(ceria_scheduler *scheduler, const float *matrix, ceria_error *error) {
    if (ceria_set_native_body(scheduler, NULL, &gemm, gemm_on_opencl, error) != CERIA_OK)
        return NULL;
    const size_t bytes = sizeof(float[SIDE][SIDE]);
    const ceria_view a = ceria_wrap_const(scheduler, matrix, bytes);
    const ceria_view square = ceria_alloc(scheduler, bytes);
    const ceria_view result = ceria_alloc(scheduler, bytes);
    spawn_product(scheduler, a, a, square);
    spawn_product(scheduler, square, a, result);
    ceria_free(scheduler, a);
    ceria_free(scheduler, square);
    return ceria_acquire(scheduler, result, error);
}

/* With ones on and above the diagonal of A, the cube has (d + 1)(d + 2) / 2 at d places above it. */
static size_t count_wrong(const float *result) {
    size_t wrong = 0;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            const int d = column - row;
            const int expected = d < 0 ? 0 : (d + 1) * (d + 2) / 2;
            wrong += result[row * SIDE + column] != (float)expected;
        }
    return wrong;
}

int main(int argc, char **argv) {
    static float matrix[SIDE * SIDE];
    for (size_t row = 0; row < SIDE; row++)
        for (size_t column = row; column < SIDE; column++)
            matrix[row * SIDE + column] = 1;

    ceria_error error;
    ceria_scheduler *scheduler =
        ceria_open(&(ceria_options){.device = argc > 1 ? argv[1] : "opencl"}, &error);
    const float *result = scheduler ? cube(scheduler, matrix, &error) : NULL;
    if (!result) {
        fprintf(stderr, "tiled-gemm: %s\n", error.message);
        ceria_close(scheduler);
        return EXIT_FAILURE;
    }
    const size_t wrong = count_wrong(result);
    printf("%zu of %d elements are wrong\n", wrong, SIDE * SIDE);
    ceria_close(scheduler);
    CLBlastClearCache();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
