/* ceria-wavelet: dual-tree complex wavelet transforms and denoising. docs/ceria-wavelet.md is its manual. */
#include "files/formats.h"
#include "wavelet/manifest.h"
#include "wavelet/wavelet_settings.h"

#include <stdlib.h>
#include <string.h>

static const char *set_levels(void *settings, const char *value) {
    unsigned count = 0;
    const bool is_good = parse_number(value, 0, MAX_STORED_LEVELS, &count);
    ((wavelet_settings *)settings)->transform.levels = count ? (int)count : CERIA_NO_LEVELS;
    return is_good ? NULL : "a number from 0 to 48";
}

static const char *set_biort(void *settings, const char *value) {
    ceria_biort set;
    ((wavelet_settings *)settings)->transform.biort = value;
    return ceria_find_biort(value, &set, NULL) ? "antonini, legall, near_sym_a or near_sym_b" : NULL;
}

static const char *set_qshift(void *settings, const char *value) {
    ceria_qshift set;
    ((wavelet_settings *)settings)->transform.qshift = value;
    return ceria_find_qshift(value, &set, NULL) ? "qshift_06, qshift_a, qshift_b, qshift_c or qshift_d"
                                                : NULL;
}

static const char *set_ext_mode(void *settings, const char *value) {
    unsigned *const mode = &((wavelet_settings *)settings)->transform.ext_mode;
    return parse_count(value, 8, mode) && *mode % 4 == 0 ? NULL : "4 or 8";
}

static const char *set_picture(void *settings, const char *value) {
    ((wavelet_settings *)settings)->picture = value;
    return has_picture_extension(value) ? NULL : "a name that ends in " PICTURE_EXTENSIONS;
}

static const char *set_gains(void *settings, const char *value) {
    ((wavelet_settings *)settings)->gains = value;
    return NULL;
}

static const char *set_sigma(void *target, const char *value) {
    wavelet_settings *const settings = target;
    char *end;
    settings->has_sigma = true;
    settings->sigma = strtof(value, &end);
    return end > value && !*end && settings->sigma >= 0 && settings->sigma <= 1e18F
               ? NULL
               : "a number from 0 to 1e18";
}

static const command_option options[] = {
    {"levels", "N", "forward, denoise: the number of levels. The default is 3 for forward",
     .set = set_levels},
    {"biort", "SET", "forward: antonini, legall, near_sym_a (default) or near_sym_b", .set = set_biort},
    {"qshift", "SET", "forward: qshift_06, qshift_a (default), qshift_b, qshift_c or qshift_d",
     .set = set_qshift},
    {"ext-mode", "N", "forward in 3-D: pad levels to multiples of 4 (default) or 8", .set = set_ext_mode},
    {"extend", NULL, "forward: accept odd lengths in 1-D and 3-D",
     .flag = offsetof(wavelet_settings, transform.extend)},
    {"picture", "FILE", "forward: also draw the subbands into FILE", .set = set_picture},
    {"gray", NULL, "forward, denoise: convert colour to grey first",
     .flag = offsetof(wavelet_settings, gray)},
    {"gains", "FILE", "inverse: multiply the subbands by this .npy array of [subband][level]",
     .set = set_gains},
    {"sigma", "S", "denoise: the noise's standard deviation. By default it is estimated", .set = set_sigma},
    {"stretch", NULL, "inverse, denoise: scale the result to fill the output's range",
     .flag = offsetof(wavelet_settings, stretch)},
};

const command wavelet_command = {
    .name = "ceria-wavelet",
    .operands = "forward INPUT DIR | inverse DIR OUTPUT | denoise INPUT OUTPUT",
    .summary = "Remove noise from a picture or signal, or compute its dual-tree complex wavelet transform.",
    .notes = "INPUT is a picture, a stack of pictures, or a .npy array. 'forward' writes the\n"
             "coefficients into DIR as lo.npy, hi1.npy, ..., in python-dtcwt's layout.\n"
             "'inverse' turns such a folder back into a picture or an array.\n"
             "The extension of OUTPUT chooses its format:\n" PICTURE_EXTENSIONS ".\n"
             "A .npy output is float32, and a TIFF has the input's sample type.\n"
             "'-' is standard input or output. The output is then PNM, or .npy in 1-D and 3-D.",
    .options = options,
    .option_count = sizeof options / sizeof *options,
    .batch_operands = "denoise INPUT...",
};

enum { FORWARD = 1, INVERSE = 2, DENOISE = 4 };

static const struct action {
    const char *name, *operands;
    unsigned bit;
    command_work *run;
} actions[] = {
    {"forward", "INPUT and DIR", FORWARD, run_forward},
    {"inverse", "DIR and OUTPUT", INVERSE, run_inverse},
    {"denoise", "INPUT and OUTPUT", DENOISE, run_denoise},
};

static const struct action *find_action(const char *name) {
    for (size_t i = 0; name && i < sizeof actions / sizeof *actions; i++)
        if (strcmp(name, actions[i].name) == 0)
            return &actions[i];
    exit_with_usage(&wavelet_command, "the first word must be forward, inverse or denoise");
}

static void refuse_other_options(const wavelet_settings *settings, const struct action *action) {
    const struct {
        const char *name;
        bool is_given;
        unsigned actions;
    } uses[] = {
        {"levels", settings->transform.levels, FORWARD | DENOISE},
        {"biort", settings->transform.biort, FORWARD},
        {"qshift", settings->transform.qshift, FORWARD},
        {"ext-mode", settings->transform.ext_mode, FORWARD},
        {"extend", settings->transform.extend, FORWARD},
        {"picture", settings->picture, FORWARD},
        {"gray", settings->gray, FORWARD | DENOISE},
        {"gains", settings->gains, INVERSE},
        {"sigma", settings->has_sigma, DENOISE},
        {"stretch", settings->stretch, INVERSE | DENOISE},
        {"output-dir", settings->run.output_dir, DENOISE},
    };
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (uses[i].is_given && !(uses[i].actions & action->bit))
            exit_with_usage(&wavelet_command, "--%s does not go with %s", uses[i].name, action->name);
}

int main(int argc, char **argv) {
    wavelet_settings settings = {0};
    const int first = start_command(&wavelet_command, argc, argv, &settings, &settings.run);
    const struct action *const action = find_action(argv[first]);
    refuse_other_options(&settings, action);
    settings.operands = argv + first + 1;
    settings.operand_count = (size_t)(argc - first - 1);
    if (settings.run.output_dir)
        return denoise_many(&settings);

    if (settings.operand_count != 2)
        exit_with_usage(&wavelet_command, "%s needs two names, %s, and got %zu", action->name,
                        action->operands, settings.operand_count);
    if (action->bit != FORWARD && !has_picture_extension(settings.operands[1]))
        exit_with_usage(&wavelet_command, "%s: unknown extension; use " PICTURE_EXTENSIONS,
                        settings.operands[1]);
    const char *const folder = action->bit == DENOISE ? NULL : settings.operands[action->bit == FORWARD];
    if (folder && (!*folder || strcmp(folder, "-") == 0))
        exit_with_usage(&wavelet_command, "DIR must be a folder, not '%s'", folder);
    refuse_replacing(&wavelet_command, settings.operands[0], settings.picture);
    refuse_replacing(&wavelet_command, settings.gains, settings.operands[1]);
    return run_command(&wavelet_command, &settings.run, action->run, &settings);
}
