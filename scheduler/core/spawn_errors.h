/* Spawn errors: errors of calls that return no status, such as ceria_spawn. Each thread's first is kept until
 * a wait reports it. All zeros is an empty list. */
#ifndef CERIA_SPAWN_ERRORS_H
#define CERIA_SPAWN_ERRORS_H

#include <ceria/task.h>

typedef struct ceria__spawn_error {
    struct ceria__spawn_error
        *next;       /* the first entry is part of its scope, so there is always room for one */
    uint64_t thread; /* 0 if the entry is free */
    bool is_shared;  /* another thread's ceria_wait_all has reported it */
    ceria_error reason;
} ceria__spawn_error;

void ceria__add_spawn_error(ceria__spawn_error *first, const ceria_error *reason);

/* Returns this thread's spawn error, and forgets it. With `is_for_all`, errors of other threads are also
 * reported, once, because those threads may never wait. */
ceria_status ceria__take_spawn_error(ceria__spawn_error *first, bool is_for_all, ceria_error *error);

/* Frees all but the first. */
void ceria__free_spawn_errors(ceria__spawn_error *first);

/* Sets the status in `error`, and puts the task's name before its message. */
void ceria__name_failure(const ceria_task *task, ceria_status status, ceria_error *error);

/* Returns CERIA_INVALID, with the task's name before the message. */
ceria_status ceria__reject(const ceria_task *task, ceria_error *error, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));

#endif
