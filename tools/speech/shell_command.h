/* A shell command whose output is a sound, as a wav.scp may have. */
#ifndef TOOLS_SPEECH_SHELL_COMMAND_H
#define TOOLS_SPEECH_SHELL_COMMAND_H

#include <ceria/status.h>
#include <sys/types.h>

/* Starts `entry`, without the '|' at its end. Returns the descriptor of its output, or -1 with errno set. */
int start_shell_command(const char *entry, pid_t *process);

/* Waits for it, and fails if it did. Close the descriptor first. `error` may be NULL. */
ceria_status wait_for_shell_command(pid_t process, ceria_error *error);

#endif
