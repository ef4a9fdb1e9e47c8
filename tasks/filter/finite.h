/* A NaN or an infinity spreads over the whole result, and pixels cannot show that. So a filter from floats to
 * pixels looks for them, and fails. Options here are checked and complete. */
#ifndef CERIA_FILTER_FINITE_H
#define CERIA_FILTER_FINITE_H

#include <ceria/filter.h>

/* The size of the check's working buffer, or 0 if the filter needs no check. */
size_t ceria__finite_check_bytes(const ceria_filter_options *options, const ceria_device_info *device);

/* Spawn this after the filter's own jobs. If it fails, `out` counts as the output of a failed job. */
void ceria__spawn_finite_check(ceria_scheduler *scheduler, const ceria_filter_options *options,
                               const ceria_device_info *device, ceria_view in, ceria_view work,
                               ceria_view out);

#endif
