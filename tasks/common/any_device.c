#include "any_device.h"

#include <ceria/native.h>
#include <ceria/ranks.h>

enum {
    POINTS_WORTH_A_GPU = 1 << 22, /* the CPU then takes milliseconds: far longer than the launches */
    BYTES_PER_POINT = 24,         /* an input, an output and working memory, of complex floats */
};

double ceria__count_points(const size_t *shape, size_t rank, size_t batch) {
    double points = batch ? (double)batch : 1;
    for (size_t axis = 0; axis < rank; axis++)
        points *= shape[axis] ? (double)shape[axis] : 1;
    return points;
}

/* Ranks must spawn the same jobs, whatever devices their machines have. */
void *ceria__make_plan_by_size(ceria_scheduler *scheduler, const plan_family *family, size_t bytes,
                               const void *options, const char *device, double points, ceria_error *error) {
    const double needed = points * BYTES_PER_POINT;
    ceria_device_info gpu;
    void *plan = NULL;
    if (scheduler && points >= POINTS_WORTH_A_GPU && needed < (double)PTRDIFF_MAX &&
        ceria_rank_count(scheduler) == 1 && ceria_find_any_gpu(scheduler, device, &gpu) &&
        ceria_check_device_memory(scheduler, gpu.name, (size_t)needed, NULL) == CERIA_OK)
        plan = ceria__make_plan(scheduler, family, bytes, options, gpu.name, NULL);
    return plan ? plan : ceria__make_plan(scheduler, family, bytes, options, device, error);
}
