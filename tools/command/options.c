#include "command/options.h"

#include "config.h"
#include "files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OPTIONS = 64, EXIT_USAGE = 2 };

static const char *set_workers(void *run, const char *value) {
    return parse_count(value, 1024, &((run_options *)run)->workers) ? NULL : "a number from 1 to 1024";
}

static const char *set_device(void *run, const char *value) {
    ((run_options *)run)->device = strcmp(value, "auto") == 0 ? NULL : value;
    return *value ? NULL : "the name of a device";
}

static const char *set_repeats(void *run, const char *value) {
    return parse_count(value, 1000000, &((run_options *)run)->repeats) ? NULL : "a number from 1 to 1000000";
}

static const char *set_output_dir(void *run, const char *value) {
    ((run_options *)run)->output_dir = value;
    return *value ? NULL : "the name of a folder";
}

static const char *set_format(void *run, const char *value) {
    ((run_options *)run)->format = value;
    return *value && !strchr(value, '/') ? NULL : "an extension";
}

static const char *set_trace(void *run, const char *value) {
    ((run_options *)run)->trace = value;
    return *value ? NULL : "the name of a file";
}

static const char *set_dot(void *run, const char *value) {
    ((run_options *)run)->dot = value;
    return *value ? NULL : "the name of a file";
}

enum { BATCH_OPTIONS = 2 }; /* how many of the first shared options are for batches */

static const command_option shared_options[] = {
    {"output-dir", "DIR", "process several inputs, and write each result into DIR", .set = set_output_dir},
    {"format", "EXT", "give the files in DIR this extension and format", .set = set_format},
    {"cpu", "N", "use N threads; by default, all cores that are available", .set = set_workers},
    {"device", "NAME", "run on auto (default), cpu, opencl, opencl:1, ...", .set = set_device},
    {"repeat", "N", "compute N more times after the first, for --time", .set = set_repeats},
    {"time", NULL, "print the median time, as compute_ms=, on standard error",
     .flag = offsetof(run_options, print_time)},
    {"trace", "FILE", "write a timeline of the jobs, for Perfetto", .set = set_trace},
    {"dot", "FILE", "write the graph of the jobs, for Graphviz", .set = set_dot},
    {"help", NULL, "show this text", .set = NULL},
    {"version", NULL, "show the version", .set = NULL},
};

static size_t first_shared(const command *program) {
    return program->batch_operands ? 0 : BATCH_OPTIONS;
}

static size_t count_options(const command *program) {
    return program->option_count + sizeof shared_options / sizeof *shared_options - first_shared(program);
}

static const command_option *option_at(const command *program, size_t index) {
    return index < program->option_count
               ? &program->options[index]
               : &shared_options[first_shared(program) + index - program->option_count];
}

static _Noreturn void exit_after_printing(const command *program) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        exit(EXIT_SUCCESS);
    fprintf(stderr, "%s: standard output: %s\n", program->name, strerror(errno));
    exit(EXIT_FAILURE);
}

static _Noreturn void exit_with_help(const command *program) {
    printf("Usage: %s [OPTION]... %s\n", program->name, program->operands);
    if (program->other_operands)
        printf("  or:  %s [OPTION]... %s\n", program->name, program->other_operands);
    if (program->batch_operands)
        printf("  or:  %s [OPTION]... --output-dir DIR %s\n", program->name, program->batch_operands);
    printf("%s\n\n", program->summary);
    size_t widest = 0;
    for (size_t i = 0; i < count_options(program); i++) {
        const command_option *const option = option_at(program, i);
        const size_t width = strlen(option->name) + (option->value ? strlen(option->value) : 0);
        widest = width > widest ? width : widest;
    }
    for (size_t i = 0; i < count_options(program); i++) {
        const command_option *const option = option_at(program, i);
        printf("%s  --%s %-*s %s\n", i == program->option_count ? "\n" : "", option->name,
               (int)(widest + 1 - strlen(option->name)), option->value ? option->value : "", option->help);
    }
    printf("\n%s\n", program->notes);
    exit_after_printing(program);
}

static _Noreturn void exit_with_hint(const command *program) {
    fprintf(stderr, "Try '%s --help'.\n", program->name);
    exit(EXIT_USAGE);
}

void exit_with_usage(const command *program, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program->name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit_with_hint(program);
}

void refuse_report_at(const command *program, const run_options *run, const char *output) {
    const char *const reports[] = {run->trace ? run->trace : getenv("CERIA_TRACE"),
                                   run->dot ? run->dot : getenv("CERIA_DOT")};
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++)
        if (output && reports[i] && *reports[i] && lead_to_one_file(reports[i], output))
            exit_with_usage(program, "%s cannot hold a report as well", output);
}

static bool would_replace(const char *input, const char *output) {
    struct stat file, target;
    if (strcmp(input, "-") != 0)
        return stat(input, &file) == 0 && S_ISREG(file.st_mode) && lead_to_one_file(input, output);
    return fstat(STDIN_FILENO, &file) == 0 && S_ISREG(file.st_mode) && strcmp(output, "-") != 0 &&
           stat(output, &target) == 0 && file.st_dev == target.st_dev && file.st_ino == target.st_ino;
}

void refuse_replacing(const command *program, const char *input, const char *output) {
    if (input && output && would_replace(input, output))
        exit_with_usage(program, "the output %s would replace the input %s", output, input);
}

/* A file that we open must not get the descriptor of a closed standard stream. /dev/null takes it instead,
 * opened in the wrong direction so that using the stream still fails. */
static void hold_closed_streams(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* Kaldi's names, such as ark:FILE, may hide one. */
static bool is_stream(const char *path) {
    struct stat file;
    const char *const colon = path ? strchr(path, ':') : NULL;
    return path && (lead_to_one_file(path, "-") || (colon && is_stream(colon + 1)) ||
                    (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)));
}

int start_command(const command *program, int argc, char **argv, void *settings, run_options *run) {
    hold_closed_streams();
    guard_outputs();

    /* Distinct values make getopt refuse an ambiguous abbreviation. */
    enum { FIRST_VALUE = 256 };
    struct option table[MAX_OPTIONS + 1] = {{0}};
    for (size_t i = 0; i < count_options(program) && i < MAX_OPTIONS; i++) {
        const command_option *const option = option_at(program, i);
        table[i] = (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                                   FIRST_VALUE + (int)i};
    }

    const char *files[MAX_OPTIONS] = {0}; /* that the program's own options name */
    *run = (run_options){0};
    argv[0] = (char *)program->name; /* for getopt's messages */
    for (int found; (found = getopt_long(argc, argv, "h", table, NULL)) != -1;) {
        if (found == '?')
            exit_with_hint(program);
        const size_t index = (size_t)(found - FIRST_VALUE);
        const command_option *const option = found == 'h' ? NULL : option_at(program, index);
        if (!option || strcmp(option->name, "help") == 0)
            exit_with_help(program);
        if (strcmp(option->name, "version") == 0) {
            printf("%s (Ceria) %s\n", program->name, PACKAGE_VERSION);
            exit_after_printing(program);
        }
        void *const target = index < program->option_count ? settings : run;
        if (!option->value)
            *(bool *)((char *)target + option->flag) = true;
        const char *const expected = option->value ? option->set(target, optarg) : NULL;
        if (index < program->option_count && option->value && strcmp(option->value, "FILE") == 0)
            files[index] = optarg;
        if (expected)
            exit_with_usage(program, "--%s needs %s, not '%s'", option->name, expected, optarg);
    }
    if (run->format && !run->output_dir && !program->formats_one_output)
        exit_with_usage(program,
                        "--format goes with --output-dir; otherwise OUTPUT's extension is the format");
    if (run->output_dir && (run->repeats || run->print_time))
        exit_with_usage(program, "--repeat and --time are for one input, not for --output-dir");
    for (size_t i = 0; i < MAX_OPTIONS; i++) {
        refuse_report_at(program, run, files[i]);
        run->uses_streams |= is_stream(files[i]);
    }
    for (int i = optind; !run->output_dir && i < argc; i++)
        run->uses_streams |= is_stream(argv[i]);
    refuse_report_at(program, run, run->output_dir ? run->output_dir : optind < argc ? argv[argc - 1] : NULL);
    return optind;
}
