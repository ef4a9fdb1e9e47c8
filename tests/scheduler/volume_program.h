/* Random programs of stencils on boxes of three volumes, and what a sequential run of one gives. */
#ifndef TESTS_SCHEDULER_VOLUME_PROGRAM_H
#define TESTS_SCHEDULER_VOLUME_PROGRAM_H

#include <ceria.h>

enum { VOLUMES = 3, MOST_VOLUME_STEPS = 16 };

/* A box of uint32_t, before there is a scheduler. Each list has x first. */
typedef struct box {
    size_t volume, first[3], extent[3];
    size_t plane_rows; /* with which the buffer is seen as a volume */
} box;

typedef struct volume_step {
    const ceria_task *task;
    box in, out;
    size_t range[3];
    uint32_t salt;
    const char *device;
    bool is_child;
} volume_step;

typedef struct volume_program {
    size_t extent[3], cells; /* of each volume */
    size_t count;
    volume_step steps[MOST_VOLUME_STEPS];
} volume_program;

typedef struct volume_style {
    const char *const *devices; /* to draw from */
    size_t device_count;
    bool has_one_kernel; /* and one shape of work-group, because each costs an OpenCL device a build */
} volume_style;

/* A 27-point footprint, from a box with ghosts to one without. Its parameter is a uint32_t. */
extern const ceria_task *const ghost_stencil;

void make_volume_program(volume_program *made, uint64_t seed, volume_style style);

void spawn_volume_steps(ceria_scheduler *scheduler, const volume_program *program,
                        const ceria_view buffers[VOLUMES]);

/* Runs the steps one by one on `cells`. The buffers give only the shapes of the views. */
void run_volume_steps(const volume_program *program, const ceria_view buffers[VOLUMES],
                      uint32_t *const cells[VOLUMES]);

#endif
