/* The steps after the bands, for LANES frames whose values are each a vector. */
#ifndef CERIA_SPEECH_FEATURE_ROWS_H
#define CERIA_SPEECH_FEATURE_ROWS_H

#include "cpu_steps.h"
#include "lane_math.h"

/* These three take the frames of `run` from `first` on. */

/* Replaces values by their logarithms, and notes their extremes if the run has a place for them. */
#define take_logs FOR_ISA(ceria__take_logs)
void take_logs(speech_log log, reals *values, size_t count, const frame_run *run, size_t first);

#define store_rows FOR_ISA(ceria__store_rows)
void store_rows(const reals *values, size_t width, const frame_run *run, size_t first);

/* Does the back step, but for its floor. `values` is two rows of scratch memory, and is used up. */
#define store_features FOR_ISA(ceria__store_features)
void store_features(const speech_back *back, reals *values, const frame_run *run, size_t first);

#define run_front FOR_ISA(ceria__run_front)
front_function run_front;

#endif
