/* Running programs as a user would, each test in an empty folder of its own. */
#ifndef TESTS_SHELL_H
#define TESTS_SHELL_H

#include "support/suite.h"

/* Gives every test of `tests` its folder, with the built programs on PATH and the checkout in $SOURCE. */
void use_scratch_folder(TCase *tests);

typedef struct shell_result {
    int status; /* as the shell's $? */
    char out[4096], err[4096];
} shell_result;

/* Runs a shell command made as by printf. */
shell_result shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails the test unless the command succeeds with nothing on standard error. */
#define assert_shell(...) assert_exit(shell(__VA_ARGS__), 0, NULL)

/* Fails the test unless the status is that, and standard error has `message`, or is empty for NULL. */
shell_result assert_exit(shell_result result, int status, const char *message);

void write_file(const char *path, const void *bytes, size_t count);

/* A string literal as its address and length, for literals with zeros in them. */
#define BYTES(literal) literal, sizeof(literal) - 1

#endif
