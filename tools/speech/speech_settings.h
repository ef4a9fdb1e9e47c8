/* What ceria-speech's command line says. */
#ifndef TOOLS_SPEECH_SETTINGS_H
#define TOOLS_SPEECH_SETTINGS_H

#include "command/options.h"
#include "speech/feature_file.h"
#include "speech/sound.h"

enum { MOST_CONFIGS = 16 };

typedef struct speech_settings {
    run_options run;
    ceria_speech_options features; /* but for the sound's own rate and type of sample */
    sound_options reading;
    const char *picture, *key;
    const char *configs[MOST_CONFIGS];
    size_t config_count;
    bool pads_or_trims;

    char *const *inputs;
    size_t input_count;
    bool is_batch;               /* there is a list, --output-dir, or more than one input */
    const char *list, *segments; /* the wav.scp and its segments file, or NULL */
    bool allows_commands;
    bool is_permissive; /* sounds that fail do not change the exit status */

    const char *output; /* without --output-dir */
    const char *index;  /* the script file of ark,scp:, or NULL */
    feature_format format;
} speech_settings;

extern const command speech_command;

/* Exits after --help, --version or wrong usage. */
speech_settings read_speech_settings(int argc, char **argv);

#endif
