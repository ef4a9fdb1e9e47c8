/* The features' own options, which the library lists, on a command line. */
#ifndef TOOLS_SPEECH_FEATURE_OPTIONS_H
#define TOOLS_SPEECH_FEATURE_OPTIONS_H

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

typedef struct feature_choice {
    ceria_speech_options options;
    bool has_rate; /* the options demand one, and do not take the sound's own */
} feature_choice;

/* Starts from the preset of that name. */
ceria_status choose_feature(feature_choice *choice, const char *name, ceria_error *error);

ceria_status set_feature_option(feature_choice *choice, const char *name, const char *value,
                                ceria_error *error);

/* After the last option. */
ceria_status check_feature(const feature_choice *choice, ceria_error *error);

static inline bool is_kaldi(const ceria_speech_options *options) {
    return options->feature == CERIA_KALDI_FBANK || options->feature == CERIA_KALDI_MFCC;
}

#endif
