/* Streams the steps of a 7-point stencil through a device that holds a seventh of the two cubes. */
#include "groups.h"

#include <math.h>
#include <stdlib.h>

enum { INNER = 384, SIDE = INNER + 2, CELLS = SIDE * SIDE * SIDE, STEPS = 16, DEVICE_BYTES = 64 << 20 };

/* clang-format off */
CERIA_KERNEL(diffuse, (IN(float, old, VOLUME, HALO(1), GHOSTS), OUT(float, next, VOLUME, OWN_ELEMENT, OVERWRITES)), {
    const size_t row = old_pitch, plane = old_plane_pitch, i = (z + 1) * plane + (y + 1) * row + x + 1;
    const float around = old[i - 1] + old[i + 1] + old[i - row] + old[i + row] + old[i - plane] + old[i + plane];
    next[z * next_plane_pitch + y * next_pitch + x] = 0.4F * old[i] + 0.1F * around;
});
/* clang-format on */

typedef struct diffusion {
    ceria_scheduler *scheduler;
    const char *device;
    float *cells[2];
    ceria_view cubes[2];
} diffusion;

static void run_steps(const void *context) {
    const diffusion *const it = context;
    for (size_t i = 0; i < STEPS; i++) {
        const ceria_view next =
            ceria_box(it->cubes[1 - i % 2], sizeof(float), 1, 1, INNER * sizeof(float), INNER, INNER);
        ceria_spawn(it->scheduler, &(ceria_job){.task = &diffuse,
                                                .in = {it->cubes[i % 2]},
                                                .out = {next},
                                                .range = {INNER, INNER, INNER},
                                                .device = it->device});
    }
    wait_for_all(it->scheduler);
}

void time_streamed_volume(void) {
    ceria_scheduler *const scheduler = open_scheduler((ceria_options){.device_memory = DEVICE_BYTES});
    diffusion runs[2] = {{scheduler, "cpu"}, {scheduler, "opencl"}};
    contender all[2];
    for (size_t i = 0; i < 2; i++) {
        for (size_t cube = 0; cube < 2; cube++) {
            runs[i].cells[cube] = allocate_huge(CELLS * sizeof(float));
            runs[i].cubes[cube] =
                ceria_volume(ceria_wrap(scheduler, runs[i].cells[cube], CELLS * sizeof(float)),
                             SIDE * sizeof(float), SIDE);
        }
        for (size_t cell = 0; cell < CELLS; cell++)
            runs[i].cells[0][cell] = (float)(cell % 251) / 251;
        run_steps(&runs[i]);
        all[i] = (contender){.run = run_steps, .context = &runs[i]};
    }
    for (size_t i = 0; i < CELLS; i++)
        if (!(fabsf(runs[0].cells[0][i] - runs[1].cells[0][i]) < 1e-5F))
            errx(1, "the streamed volume gave a wrong result");
    time_contenders(all, 2, QUICK);
    ceria_close(scheduler);
    for (size_t i = 0; i < 4; i++)
        free(runs[i / 2].cells[i % 2]);
    printf("\n%d steps on %d^3, ms: through 64 MiB %.0f, on the CPU %.0f\n", STEPS, INNER,
           all[1].milliseconds, all[0].milliseconds);
}
