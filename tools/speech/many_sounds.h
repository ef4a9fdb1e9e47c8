/* ceria-speech --output-dir. */
#ifndef EXAMPLES_SPEECH_MANY_SOUNDS_H
#define EXAMPLES_SPEECH_MANY_SOUNDS_H

#include "speech/speech_settings.h"

/* Returns the exit status. */
int extract_many(const speech_settings *settings);

#endif
