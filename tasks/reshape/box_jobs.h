/* The job that copies one box, on the CPU or on a device. */
#ifndef CERIA_RESHAPE_BOX_JOBS_H
#define CERIA_RESHAPE_BOX_JOBS_H

#include "box.h"

typedef struct box_place {
    ceria_scheduler *scheduler;
    ceria_device_info device;
    size_t isa;
} box_place;

/* `overwrites` promises that this job and those after it write all of `to`. */
void ceria__spawn_box(const box_place *place, const box *copy, ceria_view from, ceria_view to,
                      bool overwrites);

/* For a task body: copies within its own memory, as a child job, and waits. */
ceria_status ceria__run_box(const box_place *place, const box *copy, const char *from, char *to,
                            ceria_error *error);

#endif
