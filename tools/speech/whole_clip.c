#include "speech/whole_clip.h"

#include "files/bytes.h"

#include <stdlib.h>

ceria_status wrap_clip(whole_clip *clip, ceria_scheduler *scheduler, const ceria_speech *plan,
                       ceria_error *error) {
    clip->frames = ceria_speech_frames(plan, clip->count);
    clip->width = ceria_speech_width(plan);
    clip->hop = ceria_speech_hop(plan);
    const size_t bytes = clip->frames * clip->width * sizeof(float);
    if (!(clip->features = allocate_bytes(bytes, error)))
        return error->status;
    clip->in = ceria_wrap(scheduler, clip->samples, clip->count * bytes_per_sample(&clip->input));
    clip->out = ceria_wrap(scheduler, clip->features, bytes);
    ceria_name_buffer(clip->in, "samples");
    ceria_name_buffer(clip->out, "features");
    return CERIA_OK;
}

ceria_status save_clip(const whole_clip *clip, const speech_settings *settings, feature_target target,
                       ceria_error *error) {
    destination to;
    const ceria_status status =
        open_destination(&to, settings, &clip->input, target, clip->width, clip->hop, error);
    return close_destination(&to, settings, (ceria_frames){clip->features, clip->frames}, status, error);
}

void clear_clip(whole_clip *clip) {
    close_sound(&clip->input);
    recycle_bytes(clip->samples);
    recycle_bytes(clip->features);
}
