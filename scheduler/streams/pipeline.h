/* What closing a scheduler needs of its pipelines. */
#ifndef CERIA_PIPELINE_H
#define CERIA_PIPELINE_H

#include <ceria.h>

/* Cancels and finishes them all. From one's own functions it refuses instead, and returns false. */
bool ceria__end_pipelines(ceria_scheduler *scheduler);

#endif
