#include "spawn_errors.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SPAWN_ERRORS = 256 };

/* Unlike a pthread_t, it is never given to a later thread. */
static uint64_t thread_number(void) {
    static _Atomic uint64_t last;
    static _Thread_local uint64_t own;
    return own ? own : (own = ++last);
}

void ceria__add_spawn_error(ceria__spawn_error *first, const ceria_error *reason) {
    ceria__spawn_error *spare = NULL, *shared = NULL;
    ceria__spawn_error *const rest = first->next;
    size_t count = 0;
    for (ceria__spawn_error *entry = first; entry; entry = entry->next, count++) {
        if (entry->thread == thread_number() && !entry->is_shared)
            return;
        if (!entry->thread || entry->thread == thread_number())
            spare = spare && spare->thread ? spare : entry;
        shared = entry->is_shared ? entry : shared;
    }
    if (!spare && count < MAX_SPAWN_ERRORS && (spare = malloc(sizeof *spare))) {
        spare->next = rest;
        first->next = spare;
    }
    spare = spare ? spare : shared;
    if (spare) /* without one, the errors already stored still fail the next ceria_wait_all */
        *spare = (ceria__spawn_error){spare->next, thread_number(), false, *reason};
}

ceria_status ceria__take_spawn_error(ceria__spawn_error *first, bool is_for_all, ceria_error *error) {
    const ceria__spawn_error *found = NULL;
    for (ceria__spawn_error *entry = first; entry; entry = entry->next) {
        if (entry->thread == thread_number()) {
            entry->thread = 0;
            found = entry;
        } else if (entry->thread && is_for_all && !entry->is_shared) {
            entry->is_shared = true;
            found = found ? found : entry;
        }
    }
    return found ? ceria_set_error(error, found->reason.status, "%s", found->reason.message) : CERIA_OK;
}

void ceria__free_spawn_errors(ceria__spawn_error *first) {
    for (ceria__spawn_error *entry = first->next, *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
}

void ceria__name_failure(const ceria_task *task, ceria_status status, ceria_error *error) {
    char name[96], cause[sizeof error->message];
    const int length = snprintf(name, sizeof name, "task \"%.80s\": ", task->name);
    snprintf(cause, sizeof cause, "%s", error->message[0] ? error->message : ceria_status_text(status));
    /* A backend, or a child with the same task, may have added the name already. */
    ceria_set_error(error, status, "%s%s", strncmp(cause, name, (size_t)length) == 0 ? "" : name, cause);
}

ceria_status ceria__reject(const ceria_task *task, ceria_error *error, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        ceria__name_failure(task, CERIA_INVALID, error);
    }
    return CERIA_INVALID;
}
