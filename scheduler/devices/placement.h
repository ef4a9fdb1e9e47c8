/* Jobs for "any" device. */
#ifndef CERIA_PLACEMENT_H
#define CERIA_PLACEMENT_H

#include "dispatch.h"

/* Returns false if the job is left for the CPU. */
bool ceria__run_anywhere(ceria__worker *worker, ceria__attempt *attempt, ceria_status *status);

#endif
