/* ceria-speech on a list or on several files, into an archive or into --output-dir. */
#ifndef TOOLS_SPEECH_MANY_SOUNDS_H
#define TOOLS_SPEECH_MANY_SOUNDS_H

#include "speech/speech_settings.h"

/* Returns the exit status. */
int extract_many(const speech_settings *settings);

#endif
