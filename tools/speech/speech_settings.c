#include "speech/speech_settings.h"

#include "files/formats.h"
#include "speech/feature_options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_CHANNELS = 1024, NOTES_BYTES = 8192 };

static const char *set_picture(void *settings, const char *value) {
    const picture_format *const format = find_output_format(value);
    ((speech_settings *)settings)->picture = value;
    return *value && format ? NULL : "a name that ends in " PICTURE_EXTENSIONS;
}

static const char *set_key(void *settings, const char *value) {
    ((speech_settings *)settings)->key = value;
    return *value && !strpbrk(value, " \t\r\n") ? NULL : "a name without spaces";
}

static const char *set_channel(void *settings, const char *value) {
    unsigned channel = 0;
    const bool is_read = parse_number(value, 0, MOST_CHANNELS - 1, &channel);
    ((speech_settings *)settings)->reading.channel = (int)channel;
    return is_read ? NULL : "a number from 0 to 1023";
}

static raw_layout *raw_layout_of(void *settings) {
    sound_options *const reading = &((speech_settings *)settings)->reading;
    reading->is_raw = true;
    return &reading->raw;
}

#define RAW_FORMATS "s16le, s24le, s32le, f32le, f64le, the same with be, u8, s8, alaw or mulaw"

static const char *set_raw_format(void *settings, const char *value) {
    static const struct {
        const char *name;
        int encoding;
        unsigned bytes;
    } formats[] = {{"s16", SF_FORMAT_PCM_16, 2}, {"s24", SF_FORMAT_PCM_24, 3}, {"s32", SF_FORMAT_PCM_32, 4},
                   {"f32", SF_FORMAT_FLOAT, 4},  {"f64", SF_FORMAT_DOUBLE, 8}, {"u8", SF_FORMAT_PCM_U8, 1},
                   {"s8", SF_FORMAT_PCM_S8, 1},  {"alaw", SF_FORMAT_ALAW, 1},  {"mulaw", SF_FORMAT_ULAW, 1}};
    raw_layout *const raw = raw_layout_of(settings);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (strncasecmp(value, formats[i].name, strlen(formats[i].name)) != 0)
            continue;
        const char *order = value + strlen(formats[i].name);
        order += *order == '_';
        raw->encoding =
            formats[i].encoding | (strcasecmp(order, "be") == 0 ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
        raw->sample_bytes = formats[i].bytes;
        if (!*order || strcasecmp(order, "le") == 0 || strcasecmp(order, "be") == 0)
            return NULL;
    }
    return RAW_FORMATS;
}

static const char *set_raw_rate(void *settings, const char *value) {
    return parse_count(value, MOST_RATE, &raw_layout_of(settings)->rate) ? NULL : "a whole number of Hz";
}

static const char *set_raw_channels(void *settings, const char *value) {
    return parse_count(value, MOST_CHANNELS, &raw_layout_of(settings)->channels) ? NULL
                                                                                 : "a number from 1 to 1024";
}

static const command_option options[] = {
    {"picture", "FILE", "also draw the features, with their axes", .set = set_picture},
    {"channel", "N", "use this channel, counted from 0; default: the mean of all", .set = set_channel},
    {"allow-cut", NULL, "read a cut-off or damaged file as far as it goes",
     .flag = offsetof(speech_settings, reading.allows_cut)},
    {"key", "NAME", "the entry's name in an .ark file; default: INPUT's name", .set = set_key},
    {"raw", NULL, "INPUT has no header; the next three options describe it",
     .flag = offsetof(speech_settings, reading.is_raw)},
    {"raw-format", "TYPE", "s16le (default), f32le, ...", .set = set_raw_format},
    {"raw-rate", "HZ", "default: the feature's own rate", .set = set_raw_rate},
    {"raw-channels", "N", "default 1", .set = set_raw_channels},
};

static char notes[NOTES_BYTES];

const command speech_command = {
    .name = "ceria-speech",
    .operands = "FEATURE INPUT OUTPUT",
    .summary = "Computes features of sound, as librosa, Kaldi or Whisper would. FEATURE is\n"
               "librosa-melspectrogram, librosa-mfcc, kaldi-fbank, kaldi-mfcc, whisper-logmel or stft.",
    .notes = notes,
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .batch_operands = "FEATURE INPUT...",
    .formats_one_output = true};

static void write_notes(void) {
    FILE *const text = fmemopen(notes, sizeof notes - 1, "w");
    if (!text)
        return;
    fputs("INPUT is WAV, FLAC, Ogg, MP3 or any other format that libsndfile reads. The raw formats "
          "are\n" RAW_FORMATS ".\n"
          "The sound is resampled for Whisper, or if an option asks for another rate.\n"
          "OUTPUT is .npy, .csv, a Kaldi .ark, or .f32 for bare floats, with a row for each frame.\n"
          "'-' is standard input or output. Standard output is CSV unless you give --format. CSV and f32\n"
          "are written frame by frame, unless the feature needs the whole clip's maximum or mean.\n",
          text);
    list_feature_options(text);
    fputs("\nThe exit status is 0 for success, 1 for a failure, and 2 for wrong usage.", text);
    fclose(text);
}

static void check_files(speech_settings *settings) {
    const run_options *const run = &settings->run;
    if (run->output_dir && (settings->picture || settings->key))
        exit_with_usage(&speech_command, "--picture and --key are for one input, not for --output-dir");
    if (!run->output_dir && settings->input_count != 2)
        exit_with_usage(&speech_command, "an INPUT and an OUTPUT are needed, or inputs and --output-dir");
    if (!run->output_dir) {
        settings->output = settings->inputs[--settings->input_count];
        refuse_replacing(&speech_command, settings->inputs[0], settings->output);
        refuse_replacing(&speech_command, settings->inputs[0], settings->picture);
    }
    settings->format = run->format       ? format_named(run->format)
                       : run->output_dir ? AS_NPY
                                         : format_of_path(settings->output);
    if (settings->format == UNKNOWN_FORMAT)
        exit_with_usage(&speech_command, "'%s' has no known format; use " FEATURE_EXTENSIONS,
                        run->format ? run->format : settings->output);
    if (settings->picture && lead_to_one_file(settings->picture, settings->output))
        exit_with_usage(&speech_command, "--picture and OUTPUT are both %s", settings->output);
}

speech_settings read_speech_settings(int argc, char **argv) {
    speech_settings settings = {
        .reading = {.raw = {SF_FORMAT_PCM_16 | SF_ENDIAN_LITTLE, .sample_bytes = 2, .channels = 1},
                    .channel = ALL_CHANNELS}};
    given_option *const given = calloc((size_t)argc + 1, sizeof *given);
    if (!given)
        exit_with_usage(&speech_command, "there are too many arguments for the memory");
    argc = take_feature_options(argc, argv, given);
    for (int i = 1; i < argc && !notes[0]; i++)
        if (strncmp(argv[i], "-h", 2) == 0 || strncmp(argv[i], "--h", 3) == 0)
            write_notes();
    const int first = start_command(&speech_command, argc, argv, &settings, &settings.run);
    ceria_error error;
    const ceria_status status =
        first < argc ? set_feature(argv[first], given, &settings.features, &settings.reading.rate, &error)
                     : ceria_set_error(&error, CERIA_INVALID, "a FEATURE is needed");
    free(given);
    if (status != CERIA_OK)
        exit_with_usage(&speech_command, "%s", error.message);
    if (!settings.reading.raw.rate)
        settings.reading.raw.rate = (unsigned)settings.features.sr;
    settings.inputs = argv + first + 1;
    settings.input_count = (size_t)(argc - first - 1);
    check_files(&settings);
    return settings;
}
