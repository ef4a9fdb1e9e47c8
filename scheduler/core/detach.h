/* Jobs that end after their body has returned: ceria_detach and ceria_complete. */
#ifndef CERIA_DETACH_H
#define CERIA_DETACH_H

#include "features.h"

ceria__job_runner ceria__run_detachable_job;

#endif
