/* The task library's table of named tasks. */
#ifndef CERIA_TASK_INIT_H
#define CERIA_TASK_INIT_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Ends with NULL. Give it as ceria_options.tasks to spawn by name; by address, tasks need no table. */
CERIA_API extern const ceria_task *const ceria_task_init[];

#ifdef __cplusplus
}
#endif
#endif
