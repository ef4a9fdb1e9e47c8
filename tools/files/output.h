/* Output files that appear whole or not at all. Errors name the file. */
#ifndef EXAMPLES_FILES_OUTPUT_H
#define EXAMPLES_FILES_OUTPUT_H

#include <ceria/status.h>
#include <stdbool.h>
#include <stdio.h>

/* The stream leads to a draft beside the target, or straight to a pipe or a device. */
typedef struct output_file {
    FILE *stream;
    const char *name; /* for messages */
    char *target, *draft;
} output_file;

/* Makes interruptions remove the drafts, and makes a closed pipe or a size limit an error, not a signal. */
void guard_outputs(void);

/* True if what is written to one path would replace, or run into, what is written to the other. */
bool lead_to_one_file(const char *path, const char *other);

/* "-" is standard output. */
ceria_status open_output(output_file *output, const char *path, ceria_error *error);

/* Opens the draft that another process made for `path`, to write part of it. An interruption removes it, and
 * so does close_outputs(), which must be given a failure. */
ceria_status join_output(output_file *output, const char *path, const char *draft, ceria_error *error);

/* Ends a set of outputs, of which some may be zeroed or have failed to open. If `status` is CERIA_OK and all
 * were written in full, they replace their targets. Returns the first failure. */
ceria_status close_outputs(output_file *outputs, size_t count, ceria_status status, ceria_error *error);

#endif
