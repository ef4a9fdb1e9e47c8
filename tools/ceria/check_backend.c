/* Runs the checks in a child process, so that a backend that crashes or hangs gets a report too. */
#include "commands.h"
#include "harness.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_FOR_A_CHECK = 120 };

/* An operand of the form NAME or NAME:INDEX is a device. Anything else is the path of a plug-in. */
static const ceria_backend *load(const char *operand, size_t *index, ceria_error *error) {
    const size_t length = strcspn(operand, ":./");
    const char *const number = operand[length] == ':' ? operand + length + 1 : operand + length;
    const bool is_name = !number[strspn(number, "0123456789")];
    char *name = NULL;
    if ((is_name ? asprintf(&name, "%.*s", (int)length, operand)
                 : asprintf(&name, "%s%s", strchr(operand, '/') ? "" : "./", operand)) < 0) {
        ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
        return NULL;
    }
    *index = is_name ? strtoul(number, NULL, 10) : 0;
    const ceria_backend *const backend = ceria_load_backend(name, error);
    free(name);
    return backend;
}

static bool set_up(harness *it, const char *operand) {
    const ceria_backend *const backend = it->backend = load(operand, &it->index, &it->error);
    if (!backend || !harness_called(it, "describe", backend->describe(it->index, &it->info, &it->error)) ||
        !harness_called(it, "open",
                        backend->open(it->index, &ceria_backend_services, &it->device, &it->error)))
        return false;
    if (harness_called(it, "allocate", backend->allocate(it->device, HARNESS_BYTES, &it->memory, &it->error)))
        return true;
    backend->close(it->device);
    return false;
}

static void finish_all(harness *it) {
    for (unsigned queue = 0; queue < CERIA_QUEUES; queue++)
        it->backend->finish(it->device, queue, &(ceria_error){0});
}

static int run_checks(const char *operand) {
    static harness it;
    alarm(SECONDS_FOR_A_CHECK);
    if (!set_up(&it, operand)) {
        fprintf(stderr, "ceria: %s\n", it.error.message);
        return EXIT_FAILURE;
    }
    printf("%s:%zu, %.127s\n", it.backend->name, it.index, it.info.description);
    int passed = 0, failed = 0;
    for (const harness_check *check = harness_checks; check->name; check++) {
        printf("%-32s", check->name);
        fflush(stdout);
        alarm(SECONDS_FOR_A_CHECK);
        if (check->applies && !check->applies(&it)) {
            puts("not offered");
            continue;
        }
        it.is_declined = false;
        const bool is_good = harness_scramble(&it) && check->run(&it);
        if (it.is_declined) {
            puts("not offered");
        } else {
            printf("%s%s\n", is_good ? "ok" : "FAILED: ", is_good ? "" : it.error.message);
            ++*(is_good ? &passed : &failed);
        }
        finish_all(&it);
    }
    it.backend->release(it.device, it.memory);
    it.backend->close(it.device);
    printf("%d passed, %d failed\n", passed, failed);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int check_backend(const char *operand) {
    const pid_t child = fork();
    if (child == 0)
        return run_checks(operand);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) {
        fprintf(stderr, "ceria: the checks could not be run: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    if (WIFEXITED(status))
        return WEXITSTATUS(status) ? EXIT_FAILURE : EXIT_SUCCESS;
    if (WTERMSIG(status) == SIGALRM)
        printf("FAILED: no answer in %d seconds\n", SECONDS_FOR_A_CHECK);
    else
        printf("FAILED: the backend crashed (%s)\n", strsignal(WTERMSIG(status)));
    return EXIT_FAILURE;
}
