/* Derivatives of features over time. */
#ifndef CERIA_SPEECH_DELTAS_H
#define CERIA_SPEECH_DELTAS_H

#include "row_steps.h"

ceria_status ceria__check_deltas(const ceria_delta_options *options, ceria_error *error);

/* Says why a clip of so many frames is too short for them, if it is. */
ceria_status ceria__check_delta_frames(const ceria_delta_options *options, size_t frames, ceria_error *error);

/* The frames on either side that the deltas of a frame depend on, away from the clip's ends. */
size_t ceria__delta_reach(const ceria_delta_options *options);

/* Fills `count` rows from `first` on, to the right of their first `width` values. The ends of `rows` count as
 * the clip's. */
void ceria__spawn_deltas(const step_target *target, const ceria_delta_options *options, size_t width,
                         ceria_view rows, size_t first, size_t count);

#endif
