#include "fft/settings.h"

#include <ceria/task_init.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* ---- Values ---- */

/* Reads up to `most` finite numbers with commas between them. Returns how many, or 0 for any other text. */
static size_t parse_list(const char *text, double *numbers, size_t most) {
    for (size_t count = 0; count < most; count++) {
        char *end;
        numbers[count] = strtod(text, &end);
        if (end == text || !isfinite(numbers[count]) || (*end != ',' && *end != '\0'))
            return 0;
        if (*end == '\0')
            return count + 1;
        text = end + 1;
    }
    return 0;
}

/* Returns `count` if the name is not there. */
static size_t find_name(const char *name, const char *const *names, size_t count) {
    size_t index = 0;
    while (index < count && (!names[index] || strcmp(name, names[index]) != 0))
        index++;
    return index;
}

static ceria_filter_options *choose_band(fft_settings *settings, ceria_band band) {
    settings->filter_count++;
    settings->filter.band = band;
    return &settings->filter;
}

static const char *set_cutoff(ceria_filter_options *filter, const char *value) {
    if (parse_list(value, &filter->cutoff, 1) && filter->cutoff > 0 && filter->cutoff <= 1)
        return NULL;
    return "a frequency in cycles per pixel, above 0 and at most 1";
}

static const char *set_two_cutoffs(ceria_filter_options *filter, const char *value) {
    double cutoffs[2];
    if (parse_list(value, cutoffs, 2) != 2 || cutoffs[0] <= 0 || cutoffs[0] >= cutoffs[1] || cutoffs[1] > 1)
        return "two frequencies C1,C2 in cycles per pixel, with 0 < C1 < C2 <= 1";
    filter->cutoff = cutoffs[0];
    filter->upper_cutoff = cutoffs[1];
    return NULL;
}

static const char *set_sigma(ceria_filter_options *filter, const char *value) {
    return parse_list(value, &filter->sigma, 1) && filter->sigma > 0 ? NULL : "a size in pixels, above 0";
}

/* ---- Options ---- */

static const char *set_blur(void *settings, const char *value) {
    return set_sigma(choose_band(settings, CERIA_LOW_PASS), value);
}

static const char *set_flatten(void *settings, const char *value) {
    return set_sigma(choose_band(settings, CERIA_FLATTEN), value);
}

static const char *set_sharpen(void *settings, const char *value) {
    ceria_filter_options *const filter = choose_band(settings, CERIA_SHARPEN);
    double numbers[2] = {0, 1};
    if (!parse_list(value, numbers, 2) || numbers[0] <= 0 || numbers[1] <= 0)
        return "a size in pixels and optionally an amount, both above 0, such as 2 or 2,1.5";
    filter->sigma = numbers[0];
    filter->amount = numbers[1];
    return NULL;
}

static const char *set_high_pass(void *settings, const char *value) {
    return set_cutoff(choose_band(settings, CERIA_HIGH_PASS), value);
}

static const char *set_low_pass(void *settings, const char *value) {
    return set_cutoff(choose_band(settings, CERIA_LOW_PASS), value);
}

static const char *set_band_pass(void *settings, const char *value) {
    return set_two_cutoffs(choose_band(settings, CERIA_BAND_PASS), value);
}

static const char *set_band_stop(void *settings, const char *value) {
    return set_two_cutoffs(choose_band(settings, CERIA_BAND_STOP), value);
}

static const char *add_notch(void *context, const char *value) {
    fft_settings *const settings = context;
    double numbers[3] = {0};
    const size_t count = parse_list(value, numbers, 3);
    if (count < 2 || fabs(numbers[0]) > 0.5 || fabs(numbers[1]) > 0.5 || (count == 3 && numbers[2] <= 0))
        return "FX,FY in cycles per pixel, each from -0.5 to 0.5, and optionally a radius above 0";
    if (numbers[0] == 0 && numbers[1] == 0)
        return "a frequency other than zero, which is the picture's brightness";
    if (settings->notch_count == MAX_NOTCHES)
        return "to be given at most 256 times";
    settings->filter_count += settings->notch_count == 0;
    settings->notches[settings->notch_count++] = (notch){numbers[0], numbers[1], numbers[2]};
    return NULL;
}

static const char *set_kernel(void *context, const char *value) {
    fft_settings *const settings = context;
    settings->filter_count++;
    settings->kernel = value;
    return NULL;
}

static const char *set_shape(void *context, const char *value) {
    static const char *const names[] = {
        [CERIA_IDEAL] = "ideal", [CERIA_GAUSSIAN] = "gaussian", [CERIA_BUTTERWORTH] = "butterworth"};
    fft_settings *const settings = context;
    const size_t shape = find_name(value, names, COUNT(names));
    settings->filter.shape = (ceria_shape)shape;
    settings->has_shape = true;
    return shape < COUNT(names) ? NULL : "ideal, gaussian or butterworth";
}

static const char *set_edges(void *settings, const char *value) {
    static const char *const names[] = {
        [CERIA_EDGES_MIRROR] = "mirror", [CERIA_EDGES_WRAP] = "wrap", [CERIA_EDGES_ZERO] = "zero"};
    const size_t edges = find_name(value, names, COUNT(names));
    ((fft_settings *)settings)->filter.edges = (ceria_edges)edges;
    return edges < COUNT(names) ? NULL : "mirror, wrap or zero";
}

static const char *set_spectrum(void *settings, const char *value) {
    ((fft_settings *)settings)->spectrum = value;
    return NULL;
}

static const command_option options[] = {
    {"blur", "SIGMA", "blur with a Gaussian of SIGMA pixels", .set = set_blur},
    {"sharpen", "SIGMA[,AMOUNT]", "strengthen detail of about SIGMA pixels; AMOUNT is 1 by default",
     .set = set_sharpen},
    {"flatten", "SIGMA", "even out lighting that changes over more than SIGMA pixels", .set = set_flatten},
    {"notch", "FX,FY[,RADIUS]", "remove stripes of this frequency; may be repeated", .set = add_notch},
    {"high-pass", "C", "keep the frequencies from C up", .set = set_high_pass},
    {"low-pass", "C", "keep the frequencies below C", .set = set_low_pass},
    {"band-pass", "C1,C2", "keep the frequencies from C1 to C2", .set = set_band_pass},
    {"band-stop", "C1,C2", "remove the frequencies from C1 to C2", .set = set_band_stop},
    {"kernel", "FILE", "convolve with this picture or .npy array", .set = set_kernel},
    {"shape", "NAME", "shape of the cutoff: ideal (default), gaussian or butterworth", .set = set_shape},
    {"edges", "NAME", "beyond the edges: mirror (default), wrap, or zero for a kernel", .set = set_edges},
    {"stretch", NULL, "scale the result so that its largest value is white",
     .flag = offsetof(fft_settings, filter.stretch)},
    {"gray", NULL, "convert colour to grey first", .flag = offsetof(fft_settings, gray)},
    {"spectrum", "FILE", "draw the input's spectrum, and print its peaks as --notch options",
     .set = set_spectrum},
    {"classic", NULL, "run the high-pass as the six classic tasks, which is slow",
     .flag = offsetof(fft_settings, classic)},
};

const command fft_command = {
    .name = "ceria-fft",
    .operands = "INPUT OUTPUT",
    .other_operands = "--spectrum FILE INPUT",
    .batch_operands = "INPUT...",
    .summary = "Filter a picture in the frequency domain: blur it, sharpen it, even out its lighting or\n"
               "remove stripes. Give one filter. The default is --high-pass 0.125, which finds edges.",
    .notes = "A frequency is in cycles per pixel: stripes that repeat every 8 pixels have 0.125.\n"
             "INPUT may be PNM, .npy, TIFF, PNG, JPEG, WebP or HEIF. Every page is filtered.\n"
             "The extension of OUTPUT chooses its format:\n"
             "  " PICTURE_EXTENSIONS "\n"
             "'-' stands for standard input, or for PNM on standard output.",
    .options = options,
    .option_count = COUNT(options),
};

/* ---- Checks across options ---- */

static void choose_method(const command *program, fft_settings *settings) {
    ceria_filter_options *const filter = &settings->filter;
    if (settings->filter_count > 1)
        exit_with_usage(program, "give only one of --blur, --sharpen, --flatten, --notch, --high-pass, "
                                 "--low-pass, --band-pass, --band-stop and --kernel");
    if (settings->filter_count == 0)
        filter->cutoff = 0.125;
    if (settings->has_shape && filter->cutoff == 0)
        exit_with_usage(program,
                        "--shape goes only with --high-pass, --low-pass, --band-pass and --band-stop");
    if (settings->classic &&
        (filter->cutoff == 0 || filter->band != CERIA_HIGH_PASS || filter->shape != CERIA_IDEAL))
        exit_with_usage(program, "--classic can compute only the ideal high-pass");
    settings->method = settings->classic       ? BY_CLASSIC_TASKS
                       : settings->kernel      ? BY_KERNEL
                       : settings->notch_count ? BY_NOTCHES
                                               : BY_FILTER_PLAN;

    const bool always_wraps = settings->classic || settings->notch_count;
    if (filter->edges == CERIA_EDGES_DEFAULT)
        filter->edges = always_wraps ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR;
    if (filter->edges == CERIA_EDGES_ZERO && !settings->kernel)
        exit_with_usage(program, "--edges zero goes only with --kernel");
    if (always_wraps && filter->edges != CERIA_EDGES_WRAP)
        exit_with_usage(program, "%s always wraps around the edges, so it cannot go with --edges mirror",
                        settings->classic ? "--classic" : "--notch");
}

static const picture_format *format_of(const command *program, const char *path) {
    const picture_format *const format = find_output_format(path);
    if (!format)
        exit_with_usage(program, "%s: unknown extension; use " PICTURE_EXTENSIONS, path);
    return format;
}

static void take_file_names(const command *program, fft_settings *settings, char **names, int count) {
    if (count != 2 && (count != 1 || !settings->spectrum))
        exit_with_usage(program, "needs two file names, INPUT and OUTPUT, but got %d", count);
    settings->input = names[0];
    if (count == 2) {
        settings->output = names[1];
        settings->output_format = format_of(program, settings->output);
        refuse_replacing(program, settings->kernel, settings->output);
    } else if (settings->filter_count || settings->classic || settings->run.repeats ||
               settings->run.print_time) {
        exit_with_usage(program, "a filter, --repeat and --time need an OUTPUT; --spectrum draws the input");
    }
    if (!settings->spectrum)
        return;
    refuse_replacing(program, settings->input, settings->spectrum);
    refuse_replacing(program, settings->kernel, settings->spectrum);
    settings->spectrum_format = format_of(program, settings->spectrum);
    if (settings->output && lead_to_one_file(settings->spectrum, settings->output))
        exit_with_usage(program, "--spectrum and OUTPUT are both %s", settings->output);
}

fft_settings read_settings(const command *program, int argc, char **argv) {
    fft_settings settings = {0};
    const int first = start_command(program, argc, argv, &settings, &settings.run);
    settings.run.tasks = ceria_task_init;
    choose_method(program, &settings);
    if (!settings.run.output_dir) {
        take_file_names(program, &settings, argv + first, argc - first);
        return settings;
    }
    if (settings.spectrum)
        exit_with_usage(program, "--spectrum names one file, so it cannot go with --output-dir");
    settings.inputs = argv + first;
    settings.input_count = (size_t)(argc - first);
    return settings;
}
