/* The version of Ceria. docs/versions.md says what may change from one version to the next. */
#ifndef CERIA_VERSION_H
#define CERIA_VERSION_H

#include <ceria/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of these headers. configure.ac reads these three lines. */
#define CERIA_VERSION_MAJOR 0
#define CERIA_VERSION_MINOR 2
#define CERIA_VERSION_PATCH 0

/* Versions as numbers that can be compared: `#if CERIA_VERSION >= CERIA_MAKE_VERSION(0, 2, 0)`. */
#define CERIA_MAKE_VERSION(major, minor, patch) ((major)*10000 + (minor)*100 + (patch))
#define CERIA_VERSION CERIA_MAKE_VERSION(CERIA_VERSION_MAJOR, CERIA_VERSION_MINOR, CERIA_VERSION_PATCH)

/* The version of the library that is running, as such a number and as text such as "0.2.0". */
CERIA_API unsigned ceria_version(void);
CERIA_API const char *ceria_version_string(void);

#ifdef __cplusplus
}
#endif
#endif
