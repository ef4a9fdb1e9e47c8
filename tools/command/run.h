/* Running a computation as the shared options ask. */
#ifndef TOOLS_COMMAND_RUN_H
#define TOOLS_COMMAND_RUN_H

#include "command/options.h"

#include <ceria.h>

/* A rough size of one run, from which `--device auto` decides. */
typedef struct workload {
    double core_seconds; /* on one fast core */
    size_t bytes;        /* in all buffers together */
} workload;

/* Translates the shared options. If ceria_close then cannot write a report, end_command fails. */
ceria_options scheduler_options(const run_options *run);

/* Opens a scheduler whose default device is the chosen one. Returns NULL on failure. */
ceria_scheduler *open_scheduler(const run_options *run, workload work, ceria_error *error);

/* Spawns one run's jobs. */
typedef ceria_status computation(void *context, ceria_error *error);

/* Spawns and waits as often as --repeat asks, and gives the median time of a run. */
ceria_status run_computation(ceria_scheduler *scheduler, const run_options *run, computation *spawn,
                             void *context, double *milliseconds, ceria_error *error);

/* All that a program does for one input, from opening it to closing its outputs. */
typedef ceria_status command_work(const void *settings, double *milliseconds, ceria_error *error);

/* Does the work, and then calls end_command. If the work fails on a GPU that `--device auto` chose, it is
 * done again on the CPU. */
int run_command(const command *program, const run_options *run, command_work *work, const void *settings);

/* The last call of a program. Prints the error or the time, and returns the exit status. */
int end_command(const command *program, const run_options *run, ceria_status status, double milliseconds,
                const ceria_error *error);

#endif
