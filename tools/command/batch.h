/* Processes many files, and overlaps the reading, computing and writing of different ones. */
#ifndef TOOLS_COMMAND_BATCH_H
#define TOOLS_COMMAND_BATCH_H

#include "command/options.h"

#include <ceria.h>

enum { BATCH_VIEWS = 3 };

typedef struct batch_file {
    size_t index;
    const char *input, *output; /* without --output-dir there is no output */
    void *state;                /* the program's: `state_bytes`, zeroed */

    /* Buffers that `spawn` made for this file. `write` follows all jobs on them, and they are then freed. */
    ceria_view views[BATCH_VIEWS];

    /* Optional, for `spawn` to set. If one of its jobs fails and fills this, it is shown as it is. */
    const ceria_error *job_failure;

    /* For `finish` to set when it fails, if the other files would fail in the same way. */
    bool ends_batch;
} batch_file;

typedef ceria_status batch_step(batch_file *file, const void *settings, ceria_error *error);

/* After a step has failed, only `clear` runs for that file. Errors must name the file, except those of
 * `spawn`. */
typedef struct batch_steps {
    size_t state_bytes;
    batch_step *read; /* optional; in a job, beside those of other files */

    /* On the main thread, in the order of the files. It may keep plans in `plans`. It may also wait, and so
     * do all the work on a file too long for memory. */
    ceria_status (*spawn)(ceria_scheduler *scheduler, batch_file *file, const void *settings, void *plans,
                          ceria_error *error);
    batch_step *write; /* optional; in a job */

    /* Optional; after `write`, on the main thread and in the order of the files. It may wait. */
    ceria_status (*finish)(ceria_scheduler *scheduler, batch_file *file, ceria_error *error);

    void (*clear)(batch_file *file); /* optional; on the main thread */
    void (*free_plans)(void *plans); /* optional; before the scheduler is closed */
} batch_steps;

typedef struct batch {
    const command *program;
    const run_options *run;
    char *const *inputs;
    char *const *names; /* optional: the outputs' paths within the folder, without their extension */
    size_t count;
    const char *shared_input; /* optional: a file that is read for all of them */

    /* With its dot: what outputs get unless --format is given. NULL keeps each input's. */
    const char *extension;
    bool (*can_write)(const char *output); /* optional: whether a name has a known extension */
    const batch_steps *steps;
    const void *settings;
    void *plans;
    bool (*waits_for_encoder)(const char *output); /* optional: other threads write such a file */
    bool reuses_buffers; /* the steps take no blocks of many megabytes from the heap */
} batch;

/* The last call of a program. Exits after wrong usage, such as two inputs that give one output, before any
 * work. Otherwise reports each bad file, finishes the others, and returns the exit status. */
int run_batch(const batch *work);

/* The same for a program that has more to do afterwards. Bad files are only counted. */
ceria_status process_batch(const batch *work, size_t *failures, ceria_error *error);

/* Fails, and gives the count, unless `failures` is 0. */
ceria_status report_failures(const batch *work, size_t failures, ceria_error *error);

#endif
