/* Starting the logs, as the options and the environment ask, and ending them with the reports. */
#ifndef CERIA_TRACER_H
#define CERIA_TRACER_H

#include "log.h"

/* Call this after making the workers, and before opening devices or starting threads. */
ceria_status ceria__start_tracing(ceria_scheduler *scheduler, const ceria_options *options,
                                  unsigned max_devices, ceria_error *error);

/* Returns NULL if `tracer` is NULL. */
ceria__log *ceria__log_for_device(ceria__tracer *tracer, unsigned number, const char *name);

/* These two accept NULL, and are for a scheduler whose threads have stopped. */
void ceria__write_reports(ceria__tracer *tracer);
void ceria__free_tracer(ceria__tracer *tracer);

#endif
