/* Loads a library when a file first needs it. Linking it instead would slow the start of every run. */
#ifndef TOOLS_FILES_SHARED_LIBRARY_H
#define TOOLS_FILES_SHARED_LIBRARY_H

#include <ceria/status.h>
#include <stddef.h>

/* Given a list macro FUNCTIONS(X), `struct { FUNCTIONS(FUNCTION_POINTER) }` is a table of those functions,
 * and `FUNCTIONS(FUNCTION_NAME)` is the string of names that fills it. */
#define FUNCTION_POINTER(function) __typeof__(function) *(function);
#define FUNCTION_NAME(function) #function "\0"

/* The library stays loaded. */
ceria_status load_library(const char *file, const char *names, void *table, ceria_error *error);

/* Makes the error for a format whose library this build or this machine lacks. `cause` is NULL for the build.
 */
ceria_status report_missing_library(const char *format, const char *library, const ceria_error *cause,
                                    ceria_error *error);

#endif
