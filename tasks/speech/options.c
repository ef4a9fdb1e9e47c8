/* The presets, and their options by name. */
#include <ceria/speech.h>
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *ceria_feature_name(ceria_feature feature) {
    static const char *const names[] = {"stft",       "librosa-melspectrogram", "librosa-mfcc", "kaldi-fbank",
                                        "kaldi-mfcc", "whisper-logmel"};
    return (size_t)feature < sizeof names / sizeof *names ? names[feature] : NULL;
}

ceria_speech_options ceria_speech_preset(ceria_feature feature) {
    if (feature == CERIA_KALDI_FBANK || feature == CERIA_KALDI_MFCC)
        return (ceria_speech_options){.feature = feature,
                                      .sample_frequency = 16000,
                                      .window_type = CERIA_POVEY,
                                      .num_mel_bins = 23,
                                      .low_freq = 20,
                                      .num_ceps = 13,
                                      .cepstral_lifter = 22,
                                      .frame_length = 25,
                                      .frame_shift = 10,
                                      .preemphasis_coefficient = 0.97,
                                      .snip_edges = true,
                                      .remove_dc_offset = true,
                                      .round_to_power_of_two = true,
                                      .raw_energy = true,
                                      .use_energy = feature == CERIA_KALDI_MFCC,
                                      .use_power = true,
                                      .use_log_fbank = true,
                                      .deltas = {.mode = CERIA_DELTA_KALDI, .width = 9, .window = 2}};
    const bool is_whisper = feature == CERIA_WHISPER_LOGMEL;
    return (ceria_speech_options){.feature = feature,
                                  .sr = is_whisper ? 16000 : 22050,
                                  .n_mels = is_whisper ? 80 : 128,
                                  .n_mfcc = 20,
                                  .n_fft = is_whisper ? 400 : 2048,
                                  .hop_length = is_whisper ? 160 : 512,
                                  .center = true,
                                  .pad_mode = is_whisper ? CERIA_PAD_REFLECT : CERIA_PAD_CONSTANT,
                                  .norm = CERIA_NORM_SLANEY,
                                  .power = feature == CERIA_STFT ? 0 : 2,
                                  .decibels = {.ref = 1, .amin = 1e-10, .top_db = 80},
                                  .deltas = {.width = 9, .window = 2}};
}

enum {
    STFT = 1 << CERIA_STFT,
    MELS = 1 << CERIA_LIBROSA_MELSPECTROGRAM,
    MFCC = 1 << CERIA_LIBROSA_MFCC,
    FBANK = 1 << CERIA_KALDI_FBANK,
    CEPS = 1 << CERIA_KALDI_MFCC,
    WHISPER = 1 << CERIA_WHISPER_LOGMEL,
    LIBROSA = MELS | MFCC,
    KALDI = FBANK | CEPS,
    FITTED = STFT | LIBROSA | WHISPER,
    ALL = FITTED | KALDI
};

typedef enum value_kind { FLAG, COUNT, NUMBER, CHOICE } value_kind;

typedef struct named_option {
    const char *name;
    size_t offset;
    value_kind kind;
    unsigned features;
    const char *words; /* of a choice, in the order of its enum; of a number, the word for infinity */
    const char *meaning;
} named_option;

_Static_assert(sizeof(ceria_window) == sizeof(unsigned), "a choice is stored as an unsigned");

#define MEMBER(member) #member, offsetof(ceria_speech_options, member)
#define WITHIN(group, member)                                                                                \
#member, offsetof(ceria_speech_options, group.member) /* NOLINT(bugprone-macro-parentheses) */
#define DELTA(member) "delta_" #member, offsetof(ceria_speech_options, deltas.member)

static const named_option table[] = {
    {MEMBER(sr), NUMBER, STFT | LIBROSA, NULL, "samples a second"},
    {MEMBER(n_fft), COUNT, STFT | LIBROSA, NULL, "points of the transform"},
    {MEMBER(hop_length), COUNT, STFT | LIBROSA, NULL, "samples from one frame to the next"},
    {MEMBER(win_length), COUNT, STFT | LIBROSA, NULL, "samples of the window; 0 means all of a frame"},
    {MEMBER(window), CHOICE, STFT | LIBROSA, "hann|hamming|povey|blackman|sine|boxcar", "the window"},
    {MEMBER(center), FLAG, STFT | LIBROSA, NULL, "add half a frame at each end"},
    {MEMBER(pad_mode), CHOICE, STFT | LIBROSA, "constant|reflect", "what is added there"},
    {MEMBER(power), NUMBER, LIBROSA, NULL, "the exponent of the magnitudes"},
    {MEMBER(power), NUMBER, STFT, NULL, "the exponent of the magnitudes; 0 keeps complex bins"},
    {MEMBER(n_mels), COUNT, LIBROSA | WHISPER, NULL, "mel bands"},
    {MEMBER(fmin), NUMBER, LIBROSA, NULL, "the lowest frequency, in Hz"},
    {MEMBER(fmax), NUMBER, LIBROSA, NULL, "the highest; 0 or less is added to half the rate"},
    {MEMBER(htk), FLAG, LIBROSA, NULL, "use HTK's mel scale, not Slaney's"},
    {MEMBER(norm), CHOICE, LIBROSA, "none|slaney", "slaney gives the filters equal areas"},
    {MEMBER(db), FLAG, MELS, NULL, "convert to decibels"},
    {WITHIN(decibels, ref), NUMBER, LIBROSA, "max", "the power that is 0 dB"},
    {WITHIN(decibels, amin), NUMBER, LIBROSA, NULL, "the least power, for decibels"},
    {WITHIN(decibels, top_db), NUMBER, LIBROSA, "none", "decibels kept below the clip's greatest"},
    {MEMBER(n_mfcc), COUNT, MFCC, NULL, "coefficients"},
    {MEMBER(lifter), NUMBER, MFCC, NULL, "the lifter; 0 means none"},
    {MEMBER(sample_frequency), NUMBER, KALDI, NULL, "samples a second"},
    {MEMBER(frame_length), NUMBER, KALDI, NULL, "milliseconds in a frame"},
    {MEMBER(frame_shift), NUMBER, KALDI, NULL, "milliseconds from one frame to the next"},
    {MEMBER(snip_edges), FLAG, KALDI, NULL, "keep only the frames that lie within the clip"},
    {MEMBER(dither), NUMBER, KALDI, NULL, "must be 0"},
    {MEMBER(remove_dc_offset), FLAG, KALDI, NULL, "subtract each frame's mean"},
    {MEMBER(preemphasis_coefficient), NUMBER, KALDI, NULL, "the share of the sample before to subtract"},
    {MEMBER(window_type), CHOICE, KALDI, "hanning|hamming|povey|blackman|sine|rectangular", "the window"},
    {MEMBER(round_to_power_of_two), FLAG, KALDI, NULL, "add zeros to a frame up to a power of two"},
    {MEMBER(num_mel_bins), COUNT, KALDI, NULL, "mel bands"},
    {MEMBER(low_freq), NUMBER, KALDI, NULL, "the lowest frequency, in Hz"},
    {MEMBER(high_freq), NUMBER, KALDI, NULL, "the highest; 0 or less is added to half the rate"},
    {MEMBER(use_energy), FLAG, KALDI, NULL, "put the frame's log energy first"},
    {MEMBER(raw_energy), FLAG, KALDI, NULL, "take the energy before pre-emphasis and the window"},
    {MEMBER(energy_floor), NUMBER, KALDI, NULL, "the least energy"},
    {MEMBER(htk_compat), FLAG, KALDI, NULL, "move the energy or coefficient 0 to the end"},
    {MEMBER(use_power), FLAG, FBANK, NULL, "square the magnitudes"},
    {MEMBER(use_log_fbank), FLAG, FBANK, NULL, "take logarithms"},
    {MEMBER(num_ceps), COUNT, CEPS, NULL, "coefficients"},
    {MEMBER(cepstral_lifter), NUMBER, CEPS, NULL, "the lifter; 0 means none"},
    {MEMBER(padding), COUNT, WHISPER, NULL, "zeros added after the clip"},
    {MEMBER(norm_means), FLAG, ALL, NULL, "give each feature a mean of 0 over the clip"},
    {MEMBER(norm_vars), FLAG, ALL, NULL, "give it that, and a variance of 1"},
    {DELTA(order), COUNT, ALL, NULL, "add deltas up to this order"},
    {DELTA(window), COUNT, KALDI, NULL, "frames on either side for the first order"},
    {DELTA(width), COUNT, FITTED, NULL, "frames that a delta is fitted to"},
    {DELTA(mode), CHOICE, FITTED, "interp|nearest", "deltas at the clip's ends"},
    /* Other spellings, which are not listed. */
    {"subtract_mean", offsetof(ceria_speech_options, norm_means), FLAG, KALDI, NULL, NULL},
    {WITHIN(deltas, order), COUNT, FITTED, NULL, NULL},
    {WITHIN(deltas, width), COUNT, FITTED, NULL, NULL},
    {WITHIN(deltas, mode), CHOICE, FITTED, "interp|nearest", NULL},
};
enum { OPTION_COUNT = sizeof table / sizeof *table };

static bool belongs(const named_option *option, ceria_feature feature) {
    return ceria_feature_name(feature) && option->features >> feature & 1;
}

static bool is_named(const named_option *option, const char *name) {
    size_t i = 0;
    while (name[i] && option->name[i] == (name[i] == '-' ? '_' : name[i]))
        i++;
    return !name[i] && !option->name[i];
}

static const char *word_at(const char *words, unsigned index, size_t *length) {
    for (; words && index > 0; index--)
        words = (words = strchr(words, '|')) ? words + 1 : NULL;
    *length = words ? strcspn(words, "|") : 0;
    return words;
}

static bool read_word(const char *words, const char *text, unsigned *index) {
    size_t length;
    const char *word;
    for (unsigned i = 0; (word = word_at(words, i, &length)); i++)
        if (strlen(text) == length && strncasecmp(word, text, length) == 0) {
            *index = i;
            return true;
        }
    return false;
}

static bool read_flag(const char *text, bool *flag) {
    unsigned index;
    if (!read_word("0|1|false|true|no|yes|off|on|f|t", text, &index))
        return false;
    *flag = index % 2;
    return true;
}

static bool read_count(const char *text, size_t *count) {
    char *end;
    errno = 0;
    const unsigned long long value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || value > SIZE_MAX)
        return false;
    *count = (size_t)value;
    return true;
}

static bool read_number(const char *text, const char *infinity, double *number) {
    char *end;
    const double value = strtod(text, &end);
    const bool is_infinity = infinity && strcasecmp(text, infinity) == 0;
    if (!is_infinity && (end == text || *end || !isfinite(value)))
        return false;
    *number = is_infinity ? INFINITY : value;
    return true;
}

/* Numbers have a decimal point whatever the program's locale. */
static locale_t enter_plain_locale(void) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static void leave_plain_locale(locale_t former) {
    if (former)
        freelocale(uselocale(former));
}

static ceria_status read_value(const named_option *option, const char *name, const char *text, void *place,
                               ceria_error *error) {
    static const char *const wanted[] = {"true or false", "a whole number", "a number", ""};
    const locale_t former = enter_plain_locale();
    const bool is_read = option->kind == FLAG     ? read_flag(text, place)
                         : option->kind == COUNT  ? read_count(text, place)
                         : option->kind == NUMBER ? read_number(text, option->words, place)
                                                  : read_word(option->words, text, place);
    leave_plain_locale(former);
    return is_read
               ? CERIA_OK
               : ceria_set_error(error, CERIA_INVALID, "%s takes %s%s%s, not \"%s\"", name,
                                 wanted[option->kind], option->kind == NUMBER && option->words ? " or " : "",
                                 option->words ? option->words : "", text);
}

ceria_status ceria_speech_set(ceria_speech_options *options, const char *name, const char *value,
                              ceria_error *error) {
    if (!options || !name || !value || !ceria_feature_name(options->feature))
        return ceria_set_error(error, CERIA_INVALID, "an option needs a preset, a name and a value");
    for (const named_option *option = table; option < table + OPTION_COUNT; option++)
        if (belongs(option, options->feature) && is_named(option, name))
            return read_value(option, name, value, (char *)options + option->offset, error);
    return ceria_set_error(error, CERIA_NOT_FOUND, "%s has no option %s",
                           ceria_feature_name(options->feature), name);
}

static void write_value(const named_option *option, const void *place, char *text, size_t size) {
    size_t length;
    if (option->kind == FLAG) {
        snprintf(text, size, "%s", *(const bool *)place ? "true" : "false");
    } else if (option->kind == COUNT) {
        snprintf(text, size, "%zu", *(const size_t *)place);
    } else if (option->kind == NUMBER && !(option->words && isinf(*(const double *)place))) {
        const locale_t former = enter_plain_locale();
        snprintf(text, size, "%.15g", *(const double *)place);
        leave_plain_locale(former);
    } else {
        const char *const word =
            word_at(option->words, option->kind == CHOICE ? *(const unsigned *)place : 0, &length);
        snprintf(text, size, "%.*s", (int)length, word ? word : "");
    }
}

bool ceria_speech_describe(const ceria_speech_options *options, size_t index, ceria_speech_option *option) {
    static const char *const values[] = {"true|false", "N", "X", ""};
    for (const named_option *entry = table; entry < table + OPTION_COUNT; entry++) {
        if (!belongs(entry, options->feature) || !entry->meaning || index-- > 0)
            continue;
        *option = (ceria_speech_option){.name = entry->name, .meaning = entry->meaning};
        snprintf(option->values, sizeof option->values, "%s%s%s", values[entry->kind],
                 entry->kind == NUMBER && entry->words ? "|" : "", entry->words ? entry->words : "");
        write_value(entry, (const char *)options + entry->offset, option->value, sizeof option->value);
        return true;
    }
    return false;
}
