/* The backends that are compiled into the library. */
#ifndef CERIA_BACKENDS_BUILTIN_H
#define CERIA_BACKENDS_BUILTIN_H

#include <ceria/backend.h>

/* Ends with NULL. */
extern const ceria_backend *const ceria__builtin_backends[];

#endif
