#include "files/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PATHS = 256 };

/* Whoever takes a path out of here owns it, so a handler on another thread never reads a freed one. */
static char *_Atomic paths[MAX_PATHS];

static bool exchange_path(char *old, char *new) {
    for (size_t i = 0; i < MAX_PATHS; i++) {
        char *expected = old;
        if (atomic_compare_exchange_strong(&paths[i], &expected, new))
            return true;
    }
    return false;
}

static void remove_files_and_die(int number) {
    for (size_t i = 0; i < MAX_PATHS; i++) {
        const char *const path = atomic_exchange(&paths[i], NULL);
        if (path)
            unlink(path);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static bool ends_the_program(int number) {
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
    for (size_t i = 0; i < sizeof harmless / sizeof *harmless; i++)
        if (number == harmless[i])
            return false;
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

static void catch_signals(void) {
    for (int number = 1; number < NSIG; number++)
        if (ends_the_program(number))
            sigaction(number, &(struct sigaction){.sa_handler = remove_files_and_die}, NULL);
}

bool remove_on_signal(char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_signals);
    return exchange_path(NULL, path);
}

void release_signal_path(char *path) {
    if (exchange_path(path, NULL))
        free(path);
}
