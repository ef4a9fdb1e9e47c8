/* The picture of features, with its axes and its scale of colours. */
#ifndef TOOLS_SPEECH_PLOT_H
#define TOOLS_SPEECH_PLOT_H

#include "files/picture.h"
#include "speech/overview.h"

/* `hop` is in samples. Even after a failure, the caller frees the picture's samples. */
ceria_status plot_features(const overview *view, const ceria_speech_options *options, size_t hop,
                           picture *image, ceria_error *error);

#endif
