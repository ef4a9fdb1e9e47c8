#include "speech/shell_command.h"

#include "files/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Unlike popen(), this does not pass on our standard input, or the signals that we ignore or block. */
static int spawn_shell(char *text, int output, pid_t *process) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawn(process, "/bin/sh", &actions, &attributes, (char *[]){"sh", "-c", text, NULL},
                              environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

int start_shell_command(const char *entry, pid_t *process) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    char *const text = strndup(entry, strlen(entry) - 1);
    const int failure = text ? spawn_shell(text, ends[1], process) : ENOMEM;
    free(text);
    close(ends[1]);
    if (!failure)
        return ends[0];
    close(ends[0]);
    *process = 0;
    errno = failure;
    return -1;
}

ceria_status wait_for_shell_command(pid_t process, ceria_error *error) {
    int status;
    while (waitpid(process, &status, 0) < 0)
        if (errno != EINTR)
            return report_errno(error);
    if (WIFSIGNALED(status))
        return ceria_set_error(error, CERIA_FAILED, "the command was ended by signal %d", WTERMSIG(status));
    return status == 0 ? CERIA_OK
                       : ceria_set_error(error, CERIA_FAILED, "the command failed with status %d",
                                         WEXITSTATUS(status));
}
