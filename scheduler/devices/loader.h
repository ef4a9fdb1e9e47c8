/* Finds and checks backends. ceria_load_backend is here too. */
#ifndef CERIA_LOADER_H
#define CERIA_LOADER_H

#include <ceria/backend.h>

enum { CERIA__MAX_BACKEND_NAME = 24 };

/* Refuses a table of another version, or one that lacks a required entry. `origin` names it in the error. */
ceria_status ceria__check_backend(const ceria_backend *backend, const char *origin, ceria_error *error);

/* A copy of a checked table, with NULL for the entries that its version lacks. */
ceria_backend ceria__whole_table(const ceria_backend *backend);

/* Gets the NAME of each NAME.so once. With a `problem`, `name` is a folder that is not searched. */
typedef void ceria__plugin_visitor(const char *name, const ceria_error *problem, void *context);
void ceria__visit_plugins(ceria__plugin_visitor *visit, void *context);

#endif
