/* What ceria-speech's command line says. */
#ifndef EXAMPLES_SPEECH_SETTINGS_H
#define EXAMPLES_SPEECH_SETTINGS_H

#include "command/options.h"
#include "speech/feature_file.h"
#include "speech/sound.h"

typedef struct speech_settings {
    run_options run;
    ceria_speech_options features; /* but for the sound's own rate and type of sample */
    sound_options reading;
    const char *picture, *key;

    char *const *inputs;
    size_t input_count;
    const char *output; /* without --output-dir */
    feature_format format;
} speech_settings;

extern const command speech_command;

/* Exits after --help, --version or wrong usage. */
speech_settings read_speech_settings(int argc, char **argv);

#endif
