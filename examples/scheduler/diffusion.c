/* Lets a warm spot fade in a cube with cold walls, by a 7-point stencil. One body runs on the CPU, where the
 * steps are fused, on a device, which may be too small for the cube, and on several MPI ranks. */
#include "arguments.h"
#include "opening.h"

#include <math.h>
#include <stdio.h>

/* clang-format off */

/* `old` is the whole cube, whose walls are the ghosts. `next` is only the inside. */
CERIA_KERNEL(diffuse, (IN(float, old, VOLUME, HALO(1), GHOSTS), OUT(float, next, VOLUME, OWN_ELEMENT, OVERWRITES)), {
    const size_t row = old_pitch, plane = old_plane_pitch;
    const size_t i = (z + 1) * plane + (y + 1) * row + x + 1;
    const float around = old[i - 1] + old[i + 1] + old[i - row] + old[i + row] + old[i - plane] + old[i + plane];
    next[z * next_plane_pitch + y * next_pitch + x] = 0.4F * old[i] + 0.1F * around;
});

CERIA_KERNEL(warm, (OUT(float, cells, VOLUME, OWN_ELEMENT, OVERWRITES)), {
    const float step = 3.14159265F / (float)(width + 1);
    cells[z * cells_plane_pitch + y * cells_pitch + x] =
        100 * sinf(step * (float)(x + 1)) * sinf(step * (float)(y + 1)) * sinf(step * (float)(z + 1));
});

/* clang-format on */

static const char usage[] = "diffusion [SIZE [STEPS [DEVICE]]]";

/* Each rank gets whole planes. */
static ceria_view make_cube(ceria_scheduler *s, size_t side) {
    const size_t row_bytes = side * sizeof(float);
    return ceria_volume(ceria_alloc_spread(s, side, side * row_bytes, 0), row_bytes, side);
}

/* The `count` cells along each axis that begin at `first`. */
static ceria_view inner_cube(ceria_view cube, size_t first, size_t count) {
    return ceria_box(cube, first * sizeof(float), first, first, count * sizeof(float), count, count);
}

int main(int argc, char **argv) {
    const size_t n = count_argument(argc, argv, 1, 127, 1024, usage);
    const size_t steps = count_argument(argc, argv, 2, 100, 1000000, usage);
    ceria_error error;
    ceria_scheduler *const s = open_scheduler(&(ceria_options){.device = argc > 3 ? argv[3] : NULL}, &error);
    if (!s)
        errx(1, "%s", error.message);

    const ceria_view cubes[2] = {make_cube(s, n + 2), make_cube(s, n + 2)};
    ceria_spawn(s,
                &(ceria_job){
                    .task = &warm, .out = {inner_cube(cubes[0], 1, n)}, .range = {n, n, n}, .device = "cpu"});
    for (size_t step = 0; step < steps; step++) {
        const ceria_view next = inner_cube(cubes[1 - step % 2], 1, n);
        ceria_spawn(
            s, &(ceria_job){.task = &diffuse, .in = {cubes[step % 2]}, .out = {next}, .range = {n, n, n}});
    }

    const ceria_view middle = inner_cube(cubes[steps % 2], n / 2 + 1, 1);
    const float *const centre = ceria_acquire(s, middle, &error);
    if (!centre)
        errx(1, "%s", error.message);
    if (ceria_own_rows(middle, 0).count)
        printf("centre %.3f\n", *centre);
    ceria_close(s);
}
