/* The transform of LANES real frames. */
#ifndef CERIA_SPEECH_FRAME_SPECTRA_H
#define CERIA_SPEECH_FRAME_SPECTRA_H

#include "common/prefetch.h"
#include "frame_plan.h"

/* From samples in their places to bins in theirs. If `squares`, a bin's real part becomes its squared
 * magnitude. Otherwise a bin that its line holds as a mirror is left conjugated. */
#define transform_frames FOR_ISA(ceria__transform_frames)
void transform_frames(const frame_plan *plan, reals *places, bool squares, prefetcher *ahead);

#endif
