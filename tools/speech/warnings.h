/* What the user should know of a result that is written all the same. For the main thread only. */
#ifndef TOOLS_SPEECH_WARNINGS_H
#define TOOLS_SPEECH_WARNINGS_H

#include "speech/sound.h"

/* For a sound that has been read. It may have been closed. */
void warn_about_sound(const sound *input);

void warn_about_bands(const ceria_speech_options *options);

/* For a sound whose rate is not that of the batch's first. */
void warn_about_rate(const sound *input, double first_rate, const ceria_speech_options *options);

#endif
