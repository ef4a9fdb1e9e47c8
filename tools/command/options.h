/* The command line of every signal-processing program. */
#ifndef EXAMPLES_COMMAND_OPTIONS_H
#define EXAMPLES_COMMAND_OPTIONS_H

#include "command/counts.h"

#include <stddef.h>

/* What the options that all programs share say. */
typedef struct run_options {
    unsigned workers;   /* 0: what the machine allows */
    const char *device; /* NULL: auto */
    unsigned repeats;   /* 0: one run, with no warm-up */
    bool print_time;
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
} command;

/* The first call of a program. Sets the process up, gives `settings` to the command's own options, and
 * returns the index of the first operand. Exits after --help, --version or wrong usage. */
int start_command(const command *program, int argc, char **argv, void *settings, run_options *run);

/* Says what is wrong with the command line, and exits with status 2. */
_Noreturn void exit_with_usage(const command *program, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Exits if a report would be written where `output` will be. A file that exists is safe anyway. */
void refuse_report_at(const command *program, const run_options *run, const char *output);

/* Exits if `output` would replace `input`, of which it is no new version. Either may be NULL. */
void refuse_replacing(const command *program, const char *input, const char *output);

#endif
