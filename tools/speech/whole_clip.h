/* A sound and its features, each all in memory. */
#ifndef TOOLS_SPEECH_WHOLE_CLIP_H
#define TOOLS_SPEECH_WHOLE_CLIP_H

#include "speech/extraction.h"

typedef struct whole_clip {
    sound input;
    void *samples;
    size_t count;
    float *features;
    size_t frames, width, hop;
    ceria_view in, out;
} whole_clip;

/* Makes room for the features of the samples that were read, and wraps both. */
ceria_status wrap_clip(whole_clip *clip, ceria_scheduler *scheduler, const ceria_speech *plan,
                       ceria_error *error);

ceria_status save_clip(const whole_clip *clip, const speech_settings *settings, feature_target target,
                       ceria_error *error);

/* After its views have been freed, or their scheduler closed. */
void clear_clip(whole_clip *clip);

#endif
