/* tests/reference: runs the cases of folders on each device. */
#include "families.h"

#include <ceria/task_init.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 64, WRONG_USAGE = 2 };

static const char usage[] = "Usage: reference [--device NAME] [--only TEXT] FOLDER...\n"
                            "Runs every case of FOLDER/cases.txt on each device, and counts each run.\n"
                            "  --device NAME  on this device alone\n"
                            "  --only TEXT    only the lines that contain TEXT\n";

typedef struct run {
    const char *only;
    ceria_device_info devices[MAX_DEVICES];
    size_t device_count, passed, failed;
} run;

static void run_op(reference_case *c) {
#define LIST_OPS(family) family,
    static const case_op *const families[] = {CASE_FAMILIES(LIST_OPS) NULL};
    const char *const name = case_text(c, "op");
    for (const case_op *const *family = families; *family; family++)
        for (const case_op *op = *family; op->name; op++)
            if (strcmp(op->name, name) == 0) {
                op->run(c);
                return;
            }
    case_fail(c, "the op \"%s\" is unknown", name);
}

static bool passes(reference_case *c, char *line) {
    if (setjmp(c->end))
        return false;
    case_parse(c, line);
    case_text(c, "name");
    run_op(c);
    case_ok(c, ceria_wait_all(c->scheduler, &c->error));
    return true;
}

static void run_line(run *all, reference_case *c, char *line, size_t number) {
    if (passes(c, line)) {
        all->passed++;
    } else {
        all->failed++;
        printf("FAILED %s/cases.txt:%zu: %s on %s: %s\n", c->folder, number,
               case_has(c, "name") ? case_text(c, "name") : "a case", c->device, c->error.message);
        ceria_wait_all(c->scheduler, NULL); /* its jobs may still use its memory */
    }
    case_free_memory(c);
}

/* Without a byte-order mark, blanks before it, or the line's end. */
static char *trimmed(char *line) {
    static const char mark[] = "\xEF\xBB\xBF";
    if (strncmp(line, mark, sizeof mark - 1) == 0)
        line += sizeof mark - 1;
    size_t length = strlen(line);
    while (length && strchr("\r\n", line[length - 1]))
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

/* Returns what kept the folder from being run, or NULL. */
static const char *run_folder(run *all, ceria_scheduler *scheduler, const char *device, const char *folder) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/cases.txt", folder) >= (int)sizeof path)
        return strerror(ENAMETOOLONG);
    FILE *const stream = fopen(path, "r");
    if (!stream)
        return strerror(errno);
    char *text = NULL;
    size_t room = 0, cases = 0;
    const char *problem = NULL;
    ssize_t length;
    for (size_t number = 1; !problem && (length = getline(&text, &room, stream)) >= 0; number++) {
        if (strlen(text) != (size_t)length)
            problem = "it is not text in ASCII or UTF-8";
        char *const line = trimmed(text);
        if (problem || !*line || *line == '#')
            continue;
        cases++;
        reference_case c = {.scheduler = scheduler, .device = device, .folder = folder};
        if (strstr(line, all->only))
            run_line(all, &c, line, number);
    }
    if (ferror(stream))
        problem = strerror(errno);
    free(text);
    fclose(stream);
    return problem || cases ? problem : "it has no cases";
}

static void run_device(run *all, const char *device, char *const *folders) {
    ceria_error error;
    ceria_device_info info;
    const size_t passed = all->passed, failed = all->failed;
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.tasks = ceria_task_init, .device = device}, &error);
    if (!scheduler || ceria_find_device(scheduler, device, &info, &error) != CERIA_OK) {
        printf("FAILED %s: %s\n", device, error.message);
        all->failed++;
    } else {
        for (; *folders; folders++) {
            const char *const problem = run_folder(all, scheduler, device, *folders);
            if (problem)
                printf("FAILED %s/cases.txt: %s\n", *folders, problem);
            all->failed += problem != NULL;
        }
        printf("%s (%s): %zu right, %zu wrong\n", device, info.description, all->passed - passed,
               all->failed - failed);
    }
    ceria_close(scheduler);
}

static void note_device(const ceria_device_info *info, const ceria_error *problem, void *data) {
    run *const all = data;
    if (problem)
        printf("%s is passed over: %s\n", info->name, problem->message);
    else if (all->device_count < MAX_DEVICES)
        all->devices[all->device_count++] = *info;
}

static void run_each_device(run *all, char *const *folders) {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(NULL, &error);
    if (scheduler)
        ceria_list_devices(scheduler, note_device, all);
    else
        printf("FAILED: %s\n", error.message), all->failed++;
    ceria_close(scheduler);
    for (size_t i = 0; i < all->device_count; i++)
        run_device(all, all->devices[i].name, folders);
}

int main(int argc, char **argv) {
    static run all = {.only = ""};
    const char *device = NULL;
    int next = 1;
    for (; next + 1 < argc; next += 2)
        if (strcmp(argv[next], "--device") == 0)
            device = argv[next + 1];
        else if (strcmp(argv[next], "--only") == 0)
            all.only = argv[next + 1];
        else
            break;
    if (next >= argc || argv[next][0] == '-') {
        const bool is_asked = next < argc && strcmp(argv[next], "--help") == 0;
        fputs(usage, is_asked ? stdout : stderr);
        return is_asked ? EXIT_SUCCESS : WRONG_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (device)
        run_device(&all, device, argv + next);
    else
        run_each_device(&all, argv + next);
    printf("%zu passed, %zu failed\n", all.passed, all.failed);
    return all.passed > 0 && all.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
