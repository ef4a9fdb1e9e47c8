#include "support/shell.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = BUILD_DIR "/tests/scratch-XXXXXX";
static char last_command[2048];

static void enter_folder(void) {
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    char *path;
    ck_assert_int_gt(asprintf(&path, BUILD_DIR ":" BUILD_DIR "/examples:%s", getenv("PATH")), 0);
    ck_assert(setenv("PATH", path, 1) == 0 && setenv("SOURCE", SOURCE_DIR, 1) == 0);
    free(path);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

/* Not reached after a failure, whose files stay to be looked at. */
static void remove_folder(void) {
    ck_assert(chdir(BUILD_DIR) == 0 && nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
}

void use_scratch_folder(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
}

static void take_text(FILE *file, char *text, size_t capacity) {
    rewind(file);
    text[fread(text, 1, capacity - 1, file)] = '\0';
    fclose(file);
}

shell_result shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(last_command, sizeof last_command, format, arguments);
    va_end(arguments);
    ck_assert_int_lt(length, sizeof last_command);

    FILE *const out = tmpfile(), *const err = tmpfile();
    ck_assert(out && err);
    const pid_t child = fork();
    if (child == 0) {
        if (freopen("/dev/null", "r", stdin) && dup2(fileno(out), STDOUT_FILENO) >= 0 &&
            dup2(fileno(err), STDERR_FILENO) >= 0)
            execl("/bin/sh", "sh", "-c", last_command, (char *)NULL);
        _exit(127);
    }
    int status = 0;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child);

    shell_result result = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)};
    take_text(out, result.out, sizeof result.out);
    take_text(err, result.err, sizeof result.err);
    return result;
}

shell_result assert_exit(shell_result result, int status, const char *message) {
    ck_assert_msg(result.status == status && (message ? strstr(result.err, message) != NULL : !result.err[0]),
                  "`%.400s` should give status %d and \"%s\", but gave %d and \"%.1500s\"", last_command,
                  status, message ? message : "", result.status, result.err);
    return result;
}

void write_file(const char *path, const void *bytes, size_t count) {
    FILE *const file = fopen(path, "wb");
    ck_assert(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0);
}
