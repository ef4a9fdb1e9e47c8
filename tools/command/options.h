/* The command line of every signal-processing program. */
#ifndef TOOLS_COMMAND_OPTIONS_H
#define TOOLS_COMMAND_OPTIONS_H

#include "command/counts.h"

#include <stddef.h>

/* The values of the options that all programs share. */
typedef struct run_options {
    unsigned workers;   /* 0: what the machine allows */
    const char *device; /* NULL: auto */
    unsigned repeats;   /* 0: one run, with no warm-up */
    bool print_time;
    bool uses_streams; /* an input or an output is a pipe or a device, so the work cannot be done twice */
    const char *trace, *dot;
    const char *output_dir, *format;       /* for batch.h */
    const struct ceria_task *const *tasks; /* set by a program whose jobs give their tasks by name */
} run_options;

typedef struct command_option {
    const char *name;
    const char *value; /* its name in --help, or NULL for a switch */
    const char *help;
    /* For an option with a value. Returns NULL, or what the value should have been. */
    const char *(*set)(void *settings, const char *value);
    size_t flag; /* for a switch: the offset in the settings of the bool that it sets */
} command_option;

typedef struct command {
    const char *name, *operands;
    const char *summary, *notes; /* before and after the options in --help */
    const command_option *options;
    size_t option_count;
    const char *batch_operands; /* those that go with --output-dir, or NULL if it has no such option */
    bool formats_one_output;    /* --format is for OUTPUT too */
    const char *other_operands; /* for a further line of the usage, or NULL */
} command;

/* The first call of a program. Sets the process up, gives `settings` to the command's own options, and
 * returns the index of the first operand. Exits after --help, --version or wrong usage. */
int start_command(const command *program, int argc, char **argv, void *settings, run_options *run);

/* Says what is wrong with the command line, and exits with status 2. */
_Noreturn void exit_with_usage(const command *program, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Exits if --trace or --dot names the same file as `output`. The scheduler protects files that exist. */
void refuse_report_at(const command *program, const run_options *run, const char *output);

/* Exits if `output` would replace `input`. Use it where the output is not a new version of that input. Either
 * may be NULL. */
void refuse_replacing(const command *program, const char *input, const char *output);

#endif
