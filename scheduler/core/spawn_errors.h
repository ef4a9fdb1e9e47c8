/* Calls that were refused, and have yet to fail a wait: the first for each thread. All zeros is none. */
#ifndef CERIA_SPAWN_ERRORS_H
#define CERIA_SPAWN_ERRORS_H

#include <ceria/task.h>

typedef struct ceria__spawn_error {
    struct ceria__spawn_error *next; /* the first is part of its scope, so one always fits */
    uint64_t thread;                 /* 0 if the entry is free */
    bool is_shared;                  /* another thread's wait for all has told of it */
    ceria_error reason;
} ceria__spawn_error;

void ceria__add_spawn_error(ceria__spawn_error *first, const ceria_error *reason);

/* Returns this thread's spawn error, and forgets it. A wait for all also tells, once, of those of other
 * threads, which may never wait themselves. */
ceria_status ceria__take_spawn_error(ceria__spawn_error *first, bool is_for_all, ceria_error *error);

/* Frees all but the first. */
void ceria__free_spawn_errors(ceria__spawn_error *first);

/* Makes `error` hold the status, and the task's name before its message. */
void ceria__name_failure(const ceria_task *task, ceria_status status, ceria_error *error);

/* Returns CERIA_INVALID, with the task's name before the message. */
ceria_status ceria__reject(const ceria_task *task, ceria_error *error, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));

#endif
