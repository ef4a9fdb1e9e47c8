/* Output files that appear whole or not at all. Errors name the file. */
#ifndef TOOLS_FILES_OUTPUT_H
#define TOOLS_FILES_OUTPUT_H

#include "../../scheduler/base/output_file.h"

#include <ceria/status.h>
#include <limits.h>

typedef ceria__output_file output_file;

/* Turns the signals for a closed pipe and for a file size limit into write errors. */
void guard_outputs(void);

/* True if what is written to one path would replace, or run into, what is written to the other. */
bool lead_to_one_file(const char *path, const char *other);

/* "-" is standard output, and /dev/fd/N is that descriptor. */
ceria_status open_output(output_file *output, const char *path, ceria_error *error);

/* Gives the name under which other processes can join the output, or "" for a pipe or a device. Unless they
 * are all `on_one_machine`, the temporary file needs a name in its folder for that. */
ceria_status share_output(output_file *output, bool on_one_machine, char name[PATH_MAX], ceria_error *error);

/* Opens the temporary file that another process shares for `path`, to write part of it. Only that process
 * puts it in place: here, give close_outputs() a failure. */
ceria_status join_output(output_file *output, const char *path, const char *shared_name, ceria_error *error);

/* Ends a set of outputs, of which some may be zeroed or have failed to open. If `status` is CERIA_OK and all
 * were written in full, they replace their targets. Returns the first failure. */
ceria_status close_outputs(output_file *outputs, size_t count, ceria_status status, ceria_error *error);

#endif
