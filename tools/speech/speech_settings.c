#include "speech/speech_settings.h"

#include "files/formats.h"
#include "speech/feature_options.h"
#include "speech/kaldi_config.h"
#include "speech/specifiers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_CHANNELS = 1024, NOTES_BYTES = 12288, WHISPER_SAMPLES = 30 * 16000 };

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

static const char *set_config(void *opaque, const char *value) {
    speech_settings *const settings = opaque;
    if (settings->config_count == MOST_CONFIGS)
        return "to be given at most 16 times";
    settings->configs[settings->config_count++] = value;
    return *value ? NULL : "the name of a file";
}

static const char *set_segments(void *settings, const char *value) {
    ((speech_settings *)settings)->segments = value;
    return *value ? NULL : "the name of a file";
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
    {"config", "FILE", "read the feature's options from FILE, as Kaldi does", .set = set_config},
    {"segments", "FILE", "cut the recordings of scp:LIST into these utterances", .set = set_segments},
    {"allow-commands", NULL, "run the entries of scp:LIST that end in '|', with the shell",
     .flag = offsetof(speech_settings, allows_commands)},
    {"pad-or-trim", NULL, "make the sound 30 s long, which gives Whisper's 3000 frames",
     .flag = offsetof(speech_settings, pads_or_trims)},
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
    .formats_one_output = true,
    .other_operands = "FEATURE scp:LIST ark:FILE"};

static void write_notes(void) {
    FILE *const text = fmemopen(notes, sizeof notes - 1, "w");
    if (!text)
        return;
    fputs(
        "INPUT is WAV, FLAC, Ogg, MP3 or any other format that libsndfile reads. With FFmpeg's libraries\n"
        "it may also be m4a, MP4, AAC, WebM or Matroska. The raw formats are\n" RAW_FORMATS ".\n"
        "The sound is resampled for Whisper, or if an option asks for another rate.\n"
        "OUTPUT is .npy, .csv, a Kaldi .ark, or .f32 for bare floats, with a row for each frame.\n"
        "'-' is standard input or output. Standard output is CSV unless you give --format. CSV and f32\n"
        "are written frame by frame, unless the feature needs the whole clip's maximum or mean.\n"
        "scp:LIST reads a Kaldi wav.scp, with a key and a file on each line. Its sounds, or several INPUTs,\n"
        "go into --output-dir or into one archive: ark:FILE, ark:- for standard output, ark,t:FILE for "
        "text,\n"
        "or ark,scp:FILE,INDEX for a list of where the entries are as well.\n",
        text);
    list_feature_options(text);
    fputs("\nThe exit status is 0 for success, 1 for a failure, and 2 for wrong usage.", text);
    fclose(text);
}

/* ---- Inputs and outputs ---- */

static void read_inputs(speech_settings *settings) {
    for (size_t i = 0; i < settings->input_count; i++) {
        specifier input;
        ceria_error error;
        if (parse_input_specifier(settings->inputs[i], &input, &error) != CERIA_OK)
            exit_with_usage(&speech_command, "%s", error.message);
        if (input.script && settings->input_count > 1)
            exit_with_usage(&speech_command, "%s must be the only INPUT", settings->inputs[i]);
        settings->list = input.script;
        settings->is_permissive = input.script && input.is_permissive;
    }
    if (settings->segments && !settings->list)
        exit_with_usage(&speech_command,
                        "--segments needs the list of recordings as INPUT, such as scp:wav.scp");
    settings->is_batch = settings->run.output_dir || settings->list || settings->input_count > 1;
}

static void read_output(speech_settings *settings, char *word) {
    const char *const format = settings->run.format;
    specifier output = {.archive = NULL};
    ceria_error error;
    if (word && parse_output_specifier(word, &output, &error) != CERIA_OK)
        exit_with_usage(&speech_command, "%s", error.message);
    settings->output = output.archive ? output.archive : word;
    settings->index = output.script;
    settings->format = output.archive ? (output.is_text ? AS_TEXT_ARK : AS_ARK)
                       : format       ? format_named(format)
                       : word         ? format_of_path(word)
                                      : AS_NPY;
    if (output.archive && format && format_named(format) != AS_ARK)
        exit_with_usage(&speech_command, "OUTPUT is an archive, so --format cannot be %s", format);
    if (settings->format == UNKNOWN_FORMAT)
        exit_with_usage(&speech_command, "'%s' has no known format; use " FEATURE_EXTENSIONS,
                        format ? format : word);
}

static void refuse_overwriting(const speech_settings *settings) {
    const char *const outputs[] = {settings->output, settings->index, settings->picture};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        refuse_report_at(&speech_command, &settings->run, outputs[i]);
        refuse_replacing(&speech_command, settings->list ? settings->list : settings->inputs[0], outputs[i]);
        refuse_replacing(&speech_command, settings->segments, outputs[i]);
        for (size_t j = 0; j < settings->config_count; j++)
            refuse_replacing(&speech_command, settings->configs[j], outputs[i]);
        for (size_t j = 0; j < i; j++)
            if (outputs[i] && outputs[j] && lead_to_one_file(outputs[i], outputs[j]))
                exit_with_usage(&speech_command, "%s are both %s",
                                i == 2 ? "--picture and OUTPUT" : "the archive and its index", outputs[j]);
    }
}

static void check_files(speech_settings *settings) {
    const run_options *const run = &settings->run;
    if (settings->input_count < (run->output_dir ? 1 : 2))
        exit_with_usage(&speech_command, "an INPUT and an OUTPUT are needed, or inputs and --output-dir");
    char *const output = run->output_dir ? NULL : settings->inputs[--settings->input_count];
    read_inputs(settings);
    if (settings->is_batch && (settings->picture || settings->key || run->repeats || run->print_time))
        exit_with_usage(&speech_command, "--picture, --key, --repeat and --time are for one input");
    read_output(settings, output);
    if (settings->is_batch && output && settings->format != AS_ARK && settings->format != AS_TEXT_ARK)
        exit_with_usage(&speech_command,
                        "several sounds need --output-dir, or an archive such as ark:feats.ark");
    refuse_overwriting(settings);
}

/* ---- The feature ---- */

/* Besides the feature's own, a file may have the few options of Kaldi's programs that have a meaning here. */
static ceria_status set_from_config(speech_settings *settings, feature_choice *choice, const char *name,
                                    const char *value, ceria_error *error) {
    if (strcmp(name, "allow-downsample") == 0 || strcmp(name, "allow-upsample") == 0)
        return !value || strcasecmp(value, "true") == 0
                   ? CERIA_OK
                   : ceria_set_error(error, CERIA_INVALID,
                                     "%s must be true: --sample-frequency always resamples", name);
    if (strcmp(name, "channel") == 0 && value) {
        settings->reading.channel = ALL_CHANNELS;
        const char *const expected = strcmp(value, "-1") == 0 ? NULL : set_channel(settings, value);
        return expected
                   ? ceria_set_error(error, CERIA_INVALID, "channel takes %s, not \"%s\"", expected, value)
                   : CERIA_OK;
    }
    const ceria_status status = set_feature_option(choice, name, value ? value : "true", error);
    return status == CERIA_INVALID && !value
               ? ceria_set_error(error, status, "%s needs a value after an '='", name)
               : status;
}

static ceria_status read_config(speech_settings *settings, feature_choice *choice, const char *path,
                                ceria_error *error) {
    text_lines lines;
    char *name, *value;
    ceria_error cause;
    ceria_status status = read_lines(&lines, path, error);
    while (status == CERIA_OK && (status = next_config_option(&lines, &name, &value, error)) == CERIA_OK &&
           name)
        if (set_from_config(settings, choice, name, value, &cause) != CERIA_OK)
            status = report_line(&lines, error, "%s", cause.message);
    free(lines.text);
    return status;
}

/* The command line counts for more than a configuration file, wherever --config stands. */
static ceria_status set_feature(speech_settings *settings, const char *name, const given_option *given,
                                ceria_error *error) {
    const int channel = settings->reading.channel;
    feature_choice choice;
    if (choose_feature(&choice, name, error) != CERIA_OK)
        return error->status;
    for (size_t i = 0; i < settings->config_count; i++)
        if (read_config(settings, &choice, settings->configs[i], error) != CERIA_OK)
            return error->status;
    for (; given->name[0]; given++)
        if (set_feature_option(&choice, given->name, given->value, error) != CERIA_OK)
            return error->status;
    if (settings->pads_or_trims && choice.options.feature != CERIA_WHISPER_LOGMEL)
        return ceria_set_error(error, CERIA_INVALID, "--pad-or-trim is for whisper-logmel");
    settings->features = choice.options;
    settings->reading.rate = choice.has_rate ? choice.options.sr : 0;
    settings->reading.fixed_length = settings->pads_or_trims ? WHISPER_SAMPLES : 0;
    if (channel != ALL_CHANNELS)
        settings->reading.channel = channel;
    return check_feature(&choice, error);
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
    const ceria_status status = first < argc ? set_feature(&settings, argv[first], given, &error)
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
