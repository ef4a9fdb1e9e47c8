/* The features' own options, which the library lists, on a command line. */
#ifndef EXAMPLES_SPEECH_FEATURE_OPTIONS_H
#define EXAMPLES_SPEECH_FEATURE_OPTIONS_H

#include <ceria/speech.h>
#include <stdio.h>

enum { MOST_RATE = 100000000, NAME_BYTES = 32 };

typedef struct given_option {
    char name[NAME_BYTES];
    const char *value;
} given_option;

/* For --help, in groups by the features that have them. */
void list_feature_options(FILE *text);

/* Moves them to `given`, which then ends with an empty name. Returns how many words are left. */
int take_feature_options(int argc, char **argv, given_option *given);

/* Applies them to the preset of that name. `rate` gets the one they demand, or 0 for the sound's own. */
ceria_status set_feature(const char *name, const given_option *given, ceria_speech_options *features,
                         double *rate, ceria_error *error);

#endif
