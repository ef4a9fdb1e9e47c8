#include "fft/settings.h"

#include <ceria/task_init.h>
#include <stdlib.h>
#include <string.h>

/* Reads a cutoff that ends with `end`, and returns what follows, or NULL. */
static const char *parse_cutoff(const char *text, char end, double *cutoff) {
    char *rest;
    *cutoff = strtod(text, &rest);
    return *rest == end && *cutoff > 0 && *cutoff <= 1 ? rest + 1 : NULL;
}

static const char *set_band(fft_settings *settings, ceria_band band, const char *value) {
    ceria_filter_options *const filter = &settings->filter;
    filter->band = band;
    settings->band_count++;
    if (band != CERIA_BAND_PASS)
        return parse_cutoff(value, '\0', &filter->cutoff) ? NULL : "cycles a pixel, above 0 and at most 1";
    const char *const upper = parse_cutoff(value, ',', &filter->cutoff);
    if (upper && parse_cutoff(upper, '\0', &filter->upper_cutoff) && filter->cutoff < filter->upper_cutoff)
        return NULL;
    return "C1,C2 in cycles a pixel, with 0 < C1 < C2 <= 1";
}

static const char *set_high_pass(void *settings, const char *value) {
    return set_band(settings, CERIA_HIGH_PASS, value);
}

static const char *set_low_pass(void *settings, const char *value) {
    return set_band(settings, CERIA_LOW_PASS, value);
}

static const char *set_band_pass(void *settings, const char *value) {
    return set_band(settings, CERIA_BAND_PASS, value);
}

static const char *set_shape(void *settings, const char *value) {
    static const char *const names[] = {
        [CERIA_IDEAL] = "ideal", [CERIA_GAUSSIAN] = "gaussian", [CERIA_BUTTERWORTH] = "butterworth"};
    for (size_t shape = 0; shape < sizeof names / sizeof *names; shape++)
        if (strcmp(value, names[shape]) == 0) {
            ((fft_settings *)settings)->filter.shape = (ceria_shape)shape;
            return NULL;
        }
    return "ideal, gaussian or butterworth";
}

static const char *set_spectrum(void *settings, const char *value) {
    ((fft_settings *)settings)->spectrum = value;
    return NULL;
}

static const char *set_kernel(void *settings, const char *value) {
    ((fft_settings *)settings)->kernel = value;
    return NULL;
}

static const command_option options[] = {
    {"high-pass", "C", "keep frequencies from C cycles a pixel up; default: 0.125", .set = set_high_pass},
    {"low-pass", "C", "keep frequencies below C", .set = set_low_pass},
    {"band-pass", "C1,C2", "keep frequencies from C1 up to C2", .set = set_band_pass},
    {"shape", "NAME", "of the cutoff: ideal (default), gaussian or butterworth", .set = set_shape},
    {"stretch", NULL, "scale the result to the full range", .flag = offsetof(fft_settings, filter.stretch)},
    {"gray", NULL, "convert colour to grey first", .flag = offsetof(fft_settings, gray)},
    {"spectrum", "FILE", "also draw the input's centred log spectrum", .set = set_spectrum},
    {"kernel", "FILE", "convolve with this picture or .npy instead, without wrap-around", .set = set_kernel},
    {"classic", NULL, "use the six classic tasks (square, a power of two)",
     .flag = offsetof(fft_settings, classic)},
};

const command fft_command = {
    .name = "ceria-fft",
    .operands = "INPUT OUTPUT",
    .batch_operands = "INPUT...",
    .summary = "Filters a picture by its frequencies, of which the finest stripes have 0.5.",
    .notes = "INPUT is PNM, .npy, PNG, JPEG or TIFF, whatever its name. The extension of OUTPUT\n"
             "chooses its format: " PICTURE_EXTENSIONS ".\n"
             "A .npy file gets the signed result as float32. '-' is standard input, or PNM on\n"
             "standard output.",
    .options = options,
    .option_count = sizeof options / sizeof *options,
};

static const picture_format *format_of(const command *program, const char *path) {
    const picture_format *const format = find_output_format(path);
    if (!format)
        exit_with_usage(program, "%s: unknown extension; use " PICTURE_EXTENSIONS, path);
    return format;
}

fft_settings read_settings(const command *program, int argc, char **argv) {
    fft_settings settings = {.filter.cutoff = 0.125, .filter.edges = CERIA_EDGES_WRAP};
    const int first = start_command(program, argc, argv, &settings, &settings.run);
    settings.run.tasks = ceria_task_init;
    if (argc - first != 2 && !settings.run.output_dir)
        exit_with_usage(program, "needs two file names, INPUT and OUTPUT, and got %d", argc - first);
    if (settings.band_count > 1)
        exit_with_usage(program, "give only one of --high-pass, --low-pass and --band-pass");
    if (settings.classic && (settings.filter.band != CERIA_HIGH_PASS || settings.filter.shape != CERIA_IDEAL))
        exit_with_usage(program, "--classic has only the ideal high-pass");
    if (settings.kernel && (settings.band_count || settings.filter.shape != CERIA_IDEAL || settings.classic))
        exit_with_usage(program, "--kernel takes the place of a band, --shape and --classic");
    if (settings.run.output_dir) {
        if (settings.spectrum)
            exit_with_usage(program, "--spectrum names one file, so it cannot go with --output-dir");
        settings.inputs = argv + first;
        settings.input_count = (size_t)(argc - first);
        return settings;
    }

    settings.input = argv[first];
    settings.output = argv[first + 1];
    settings.output_format = format_of(program, settings.output);
    refuse_replacing(program, settings.kernel, settings.output);
    if (settings.spectrum) {
        refuse_replacing(program, settings.input, settings.spectrum);
        refuse_replacing(program, settings.kernel, settings.spectrum);
        settings.spectrum_format = format_of(program, settings.spectrum);
        if (lead_to_one_file(settings.spectrum, settings.output))
            exit_with_usage(program, "--spectrum and OUTPUT are both %s", settings.output);
    }
    return settings;
}
