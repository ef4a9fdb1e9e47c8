/* The files of reports, which appear whole or not at all, and replace only earlier reports. */
#ifndef CERIA_REPORT_FILE_H
#define CERIA_REPORT_FILE_H

#include "../base/output_file.h"
#include "history.h"

typedef struct ceria__report_kind {
    const char *name, *beginning;
    ceria__report_writer *write;
} ceria__report_kind;

/* Resolves a path now, so that a later chdir does not affect it, and checks that it can be written. `given`
 * may be NULL. The caller frees `*path`, even after a failure. */
ceria_status ceria__resolve_report_path(const char *given, const ceria__report_kind *kind, char **path,
                                        ceria_error *error);

/* A `number` above 1, and a rank above 0, are inserted before the file's extension. */
ceria_status ceria__write_report(const ceria__history *history, const char *path, unsigned number,
                                 const ceria__report_kind *kind, ceria_error *error);

#endif
