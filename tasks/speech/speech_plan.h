/* What whole clips and feeds share. */
#ifndef CERIA_SPEECH_PLAN_H
#define CERIA_SPEECH_PLAN_H

#include "front_step.h"

/* Of one job. */
static const size_t MOST_SAMPLES = (size_t)1 << 40, MOST_FRAMES = INT32_MAX;

/* Spawns the front and back steps of clips that have frames. `out` is a matrix. */
void ceria__spawn_plain(const ceria_speech *plan, const clip_list *clips, sample_source samples,
                        ceria_view out);

/* Turns a view without gaps into its first `bytes`. */
ceria_status ceria__take_bytes(const char *role, size_t bytes, size_t alignment, ceria_view *view,
                               ceria_error *error);

static inline ceria_status ceria__no_speech_plan(ceria_error *error) {
    ceria_set_error(error, CERIA_INVALID, "there is no plan or feed: making it failed");
    return CERIA_INVALID;
}

/* Part of a sample counts as one, so that such a view is refused as too small. */
static inline size_t samples_in(const ceria_speech *plan, ceria_view view) {
    return divide_up(view.rows * view.row_bytes, sample_bytes_of(plan));
}

#endif
