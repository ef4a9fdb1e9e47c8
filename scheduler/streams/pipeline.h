/* What closing a scheduler needs of its pipelines. */
#ifndef CERIA_PIPELINE_H
#define CERIA_PIPELINE_H

#include <ceria.h>

/* Cancels and finishes all pipelines. If called from a pipeline's own function, it records an error and
 * returns false. */
bool ceria__end_pipelines(ceria_scheduler *scheduler);

#endif
