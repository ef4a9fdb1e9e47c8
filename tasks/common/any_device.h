/* Plans for "any" device. A plan's jobs and tables suit one device, so it chooses when it is made. */
#ifndef CERIA_TASKS_ANY_DEVICE_H
#define CERIA_TASKS_ANY_DEVICE_H

#include "plan.h"

/* The product of an array's lengths and its batch, where 0 stands for 1. */
double ceria__count_points(const size_t *shape, size_t rank, size_t batch);

/* As ceria__make_plan, for a family that computes much more than it copies. For "any" device, a plan of many
 * points goes to a GPU that has room for it and can run it. */
void *ceria__make_plan_by_size(ceria_scheduler *scheduler, const plan_family *family, size_t bytes,
                               const void *options, const char *device, double points, ceria_error *error);

#endif
