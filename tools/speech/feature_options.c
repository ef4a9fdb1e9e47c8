#include "speech/feature_options.h"

#include <string.h>

static bool is_same_name(const char *spelt, const char *name) {
    while (*spelt && (*spelt == '-' ? '_' : *spelt) == *name)
        spelt++, name++;
    return !*spelt && !*name;
}

static bool find_option(ceria_feature feature, const char *name, ceria_speech_option *option) {
    const ceria_speech_options preset = ceria_speech_preset(feature);
    for (size_t i = 0; ceria_speech_describe(&preset, i, option); i++)
        if (is_same_name(name, option->name))
            return true;
    return false;
}

/* A bit for each feature that has the option with this meaning and default. */
static unsigned features_with(const ceria_speech_option *option) {
    unsigned features = 0;
    ceria_speech_option other;
    for (ceria_feature feature = 0; ceria_feature_name(feature); feature++)
        if (find_option(feature, option->name, &other) && strcmp(other.value, option->value) == 0 &&
            strcmp(other.meaning, option->meaning) == 0)
            features |= 1U << feature;
    return features;
}

static bool is_rate(const char *name) {
    return is_same_name(name, "sr") || is_same_name(name, "sample_frequency");
}

static void list_option(FILE *text, const ceria_speech_option *option) {
    char spelling[NAME_BYTES + sizeof option->values];
    snprintf(spelling, sizeof spelling, "%s=%s", option->name, option->values);
    for (char *at = spelling; (at = strchr(at, '_'));)
        *at = '-';
    enum { COLUMN = 30 };
    fprintf(text, "  --%-*s%s%*s %s (%s)\n", COLUMN, spelling, strlen(spelling) > COLUMN ? "\n" : "",
            strlen(spelling) > COLUMN ? COLUMN + 4 : 0, "", option->meaning,
            is_rate(option->name) ? "the file's" : option->value);
}

static void list_group(FILE *text, unsigned features) {
    const ceria_speech_options preset = ceria_speech_preset((ceria_feature)__builtin_ctz(features));
    bool has_heading = false;
    ceria_speech_option option;
    for (size_t i = 0; ceria_speech_describe(&preset, i, &option); i++) {
        if (features_with(&option) != features)
            continue;
        for (ceria_feature feature = 0; !has_heading && ceria_feature_name(feature); feature++)
            if (features >> feature & 1)
                fprintf(text, "%s%s%s", feature == preset.feature ? "\nOptions of " : ", ",
                        ceria_feature_name(feature), features >> feature == 1 ? ":\n" : "");
        has_heading = true;
        list_option(text, &option);
    }
}

void list_feature_options(FILE *text) {
    for (unsigned features = (2U << CERIA_WHISPER_LOGMEL) - 1; features > 0; features--)
        list_group(text, features);
}

static bool takes(ceria_feature feature, const char *name, const char *value, ceria_status status) {
    ceria_speech_options trial = ceria_speech_preset(feature);
    return ceria_speech_set(&trial, name, value, NULL) == status;
}

/* Returns how many words are an option of some feature: --NAME=VALUE, --NAME VALUE, or a flag alone. */
static int take_option(char *const *words, given_option *given) {
    const size_t length = strncmp(words[0], "--", 2) == 0 ? strcspn(words[0] + 2, "=") : 0;
    if (length == 0 || length >= sizeof given->name)
        return 0;
    snprintf(given->name, sizeof given->name, "%.*s", (int)length, words[0] + 2);
    ceria_feature feature = 0;
    while (ceria_feature_name(feature) && takes(feature, given->name, "", CERIA_NOT_FOUND))
        feature++;
    if (!ceria_feature_name(feature))
        return 0;
    if (words[0][2 + length] == '=') {
        given->value = words[0] + 2 + length + 1;
        return 1;
    }
    const bool is_flag = takes(feature, given->name, "true", CERIA_OK);
    const bool has_value = words[1] && (!is_flag || takes(feature, given->name, words[1], CERIA_OK));
    given->value = has_value ? words[1] : is_flag ? "true" : "";
    return 1 + has_value;
}

int take_feature_options(int argc, char **argv, given_option *given) {
    int kept = 1;
    bool has_ended = false;
    for (int i = 1; i < argc;) {
        has_ended |= strcmp(argv[i], "--") == 0;
        const int taken = has_ended ? 0 : take_option(argv + i, given);
        given += taken > 0;
        i += taken;
        if (!taken)
            argv[kept++] = argv[i++];
    }
    argv[kept] = NULL;
    given->name[0] = '\0';
    return kept;
}

/* Options that only some files' rates suit are no wrong usage. */
static bool suits_some_rate(ceria_speech_options features) {
    for (unsigned rate = 1000; rate <= MOST_RATE; rate *= 2) {
        features.sr = rate;
        if (ceria_speech_check(&features, NULL) == CERIA_OK)
            return true;
    }
    return false;
}

ceria_status choose_feature(feature_choice *choice, const char *name, ceria_error *error) {
    ceria_feature feature = 0;
    while (ceria_feature_name(feature) && strcmp(ceria_feature_name(feature), name) != 0)
        feature++;
    if (!ceria_feature_name(feature))
        return ceria_set_error(error, CERIA_INVALID, "'%s' is not a feature", name);
    *choice = (feature_choice){.options = ceria_speech_preset(feature),
                               .has_rate = feature == CERIA_WHISPER_LOGMEL};
    return CERIA_OK;
}

ceria_status set_feature_option(feature_choice *choice, const char *name, const char *value,
                                ceria_error *error) {
    choice->has_rate |= is_rate(name);
    choice->options.db |=
        choice->options.feature == CERIA_LIBROSA_MELSPECTROGRAM &&
        (is_same_name(name, "top_db") || is_same_name(name, "ref") || is_same_name(name, "amin"));
    return ceria_speech_set(&choice->options, name, value, error);
}

ceria_status check_feature(const feature_choice *choice, ceria_error *error) {
    if (choice->options.sr > MOST_RATE)
        return ceria_set_error(error, CERIA_INVALID, "the rate may be at most %d Hz", MOST_RATE);
    return !choice->has_rate && suits_some_rate(choice->options)
               ? CERIA_OK
               : ceria_speech_check(&choice->options, error);
}
