#include "files/output.h"

#include "files/bytes.h"
#include "files/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const ceria__path_registry removed_on_signal = {remove_on_signal, release_signal_path};

void guard_outputs(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static ceria_status report_output(const output_file *output, ceria_error *error) {
    return name_the_file(report_errno(error), output->name, error);
}

ceria_status open_output(output_file *output, const char *path, ceria_error *error) {
    return ceria__open_output(output, path, &removed_on_signal) ? CERIA_OK : report_output(output, error);
}

ceria_status share_output(output_file *output, bool on_one_machine, char name[PATH_MAX], ceria_error *error) {
    name[0] = '\0';
    if (!output->target)
        return CERIA_OK;
    if (!output->temporary && on_one_machine) {
        ceria__path_of_descriptor(fileno(output->stream), name);
        return CERIA_OK;
    }
    if (!ceria__name_temporary(output))
        return report_output(output, error);
    snprintf(name, PATH_MAX, "%s", output->temporary);
    return CERIA_OK;
}

ceria_status join_output(output_file *output, const char *path, const char *shared_name, ceria_error *error) {
    *output = (output_file){.name = path,
                            .target = strdup(path),
                            .temporary = strdup(shared_name),
                            .registry = &removed_on_signal};
    if (!output->target || !output->temporary || !remove_on_signal(output->temporary)) {
        free(output->temporary);
        output->temporary = NULL;
        errno = ENOMEM;
    } else if ((output->stream = fopen(shared_name, "r+be"))) {
        return CERIA_OK;
    }
    return report_output(output, error);
}

bool lead_to_one_file(const char *path, const char *other) {
    const int descriptor = ceria__descriptor_named(path), others = ceria__descriptor_named(other);
    if (descriptor >= 0 || others >= 0)
        return descriptor == others;
    char *const a = ceria__resolve_path(path), *const b = ceria__resolve_path(other);
    const char *const first = a ? a : path;
    const bool are_one = strcmp(first, b ? b : other) == 0 && strcmp(first, "/dev/null") != 0;
    free(a);
    free(b);
    return are_one;
}

ceria_status close_outputs(output_file *outputs, size_t count, ceria_status status, ceria_error *error) {
    for (output_file *output = outputs; output < outputs + count; output++)
        for (const output_file *earlier = outputs; earlier < output; earlier++)
            if (status == CERIA_OK && output->target && earlier->target &&
                lead_to_one_file(output->target, earlier->target))
                status =
                    ceria_set_error(error, CERIA_INVALID, "%s: two outputs lead to this file", output->name);

    for (output_file *output = outputs; output < outputs + count; output++)
        if (status == CERIA_OK && output->stream && !ceria__flush_output(output))
            status = report_output(output, error);

    for (output_file *output = outputs; output < outputs + count; output++) {
        if (status == CERIA_OK && output->stream && !ceria__commit_output(output))
            status = report_output(output, error);
        ceria__close_output(output);
    }
    return status;
}
