/* Outputs appear whole or not at all, whatever ends the program. */
#include "files/output.h"
#include "support/shell.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool has_unnamed_files(void) {
    const int descriptor = open(".", O_TMPFILE | O_RDWR, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

static const struct {
    int number;
    bool is_named; /* as on a file system without O_TMPFILE */
} signals[] = {{SIGKILL, false}, {SIGTERM, false}, {SIGTERM, true},
               {SIGUSR1, true},  {SIGXCPU, true},  {SIGALRM, true}};

START_TEST(no_signal_leaves_a_temporary_file) {
    if (signals[_i].number == SIGKILL && !has_unnamed_files())
        return;
    write_file("old", BYTES("old"));
    const pid_t child = fork();
    if (child == 0) {
        output_file output;
        ceria_error error;
        char name[PATH_MAX];
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(signals[_i].number, SIG_DFL);
        if (open_output(&output, "old", &error) == CERIA_OK &&
            share_output(&output, !signals[_i].is_named, name, &error) == CERIA_OK &&
            fputs("new", output.stream) >= 0 && fflush(output.stream) == 0 && access(name, F_OK) == 0)
            raise(signals[_i].number);
        _exit(1);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == signals[_i].number);
    ck_assert_str_eq(assert_shell("ls -A; cat old").out, "old\nold");
}

/* Only root can give a file away, so others check with their own. */
START_TEST(a_replaced_file_keeps_its_owner_and_mode) {
    write_file("old", BYTES("old"));
    struct stat before, after;
    ck_assert(chown("old", 65534, 65533) == 0 || access("old", W_OK) == 0);
    ck_assert(chmod("old", 0640) == 0 && stat("old", &before) == 0);
    output_file output;
    ceria_error error;
    char name[PATH_MAX];
    assert_ok(open_output(&output, "old", &error), error);
    assert_ok(share_output(&output, _i, name, &error), error);
    fputs("new", output.stream);
    assert_ok(close_outputs(&output, 1, CERIA_OK, &error), error);
    ck_assert_int_eq(stat("old", &after), 0);
    ck_assert(after.st_uid == before.st_uid && after.st_gid == before.st_gid &&
              after.st_mode == before.st_mode);
    ck_assert_str_eq(assert_shell("ls -A; cat old").out, "old\nnew");
}

void add_tests(TCase *tests) {
    use_scratch_folder(tests);
    add_table_test(tests, no_signal_leaves_a_temporary_file, signals);
    tcase_add_loop_test(tests, a_replaced_file_keeps_its_owner_and_mode, 0, 2);
}
