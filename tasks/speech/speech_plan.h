/* What whole clips and feeds share. */
#ifndef CERIA_SPEECH_PLAN_H
#define CERIA_SPEECH_PLAN_H

#include "front_step.h"

/* Of one job. */
static const size_t MOST_SAMPLES = (size_t)1 << 40, MOST_FRAMES = INT32_MAX;

/* The working memory that ceria__spawn_plain needs. */
size_t ceria__plain_work_bytes(const ceria_speech *plan, size_t frames);

/* Spawns the front and back steps of clips that have frames. `out` is a matrix. */
void ceria__spawn_plain(const ceria_speech *plan, const clip_list *clips, ceria_view samples, ceria_view work,
                        ceria_view out);

static inline plan_port samples_port(const ceria_speech *plan, size_t samples) {
    return (plan_port){.name = "array of samples", samples * sample_bytes_of(plan), sample_bytes_of(plan)};
}

static inline plan_port features_port(const ceria_speech *plan, size_t frames) {
    return (plan_port){
        .name = "array of features", frames * ceria_speech_width(plan) * sizeof(float), sizeof(float)};
}

/* Part of a sample counts as one, so that such a view is refused as too small. */
static inline size_t samples_in(const ceria_speech *plan, ceria_view view) {
    return divide_up(view.rows * view.row_bytes, sample_bytes_of(plan));
}

#endif
