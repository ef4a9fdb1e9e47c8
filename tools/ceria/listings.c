#include "commands.h"

#include <ceria/task_init.h>
#include <stdio.h>
#include <stdlib.h>

static ceria_scheduler *open_scheduler(void) {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(NULL, &error);
    if (!scheduler)
        fprintf(stderr, "ceria: %s\n", error.message);
    return scheduler;
}

static void print_size(const char *what, size_t bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < sizeof units / sizeof *units; unit++)
        size /= 1024;
    if (bytes)
        printf(", %.3g %s%s", size, units[unit], what);
}

static void print_device(const ceria_device_info *info, const ceria_error *problem, void *data) {
    (void)data;
    if (problem) {
        printf("%-10s not usable: %s\n", info->name, problem->message);
        return;
    }
    printf("%-10s %s: %s%zu unit%s", info->name, info->description, info->is_gpu ? "GPU, " : "",
           info->compute_units, info->compute_units == 1 ? "" : "s");
    print_size(info->shares_memory && !info->is_host ? " shared with the host" : "", info->memory_bytes);
    print_size(" a buffer", info->max_buffer_bytes < info->memory_bytes ? info->max_buffer_bytes : 0);
    puts(info->lacks_double ? ", no double" : "");
}

int list_devices(const char *unused) {
    (void)unused;
    ceria_scheduler *const scheduler = open_scheduler();
    ceria_list_devices(scheduler, print_device, NULL);
    const int status = scheduler ? EXIT_SUCCESS : EXIT_FAILURE;
    ceria_close(scheduler);
    return status;
}

static void print_arg(const ceria_arg *arg) {
    static const char *const roles[] = {[CERIA_INPUT] = "in",
                                        [CERIA_OUTPUT] = "out",
                                        [CERIA_PARAM] = "param",
                                        [CERIA_DETACHES] = "option",
                                        [CERIA_PURE] = "option"};
    static const struct {
        unsigned flag;
        const char *words;
    } flags[] = {
        {CERIA_OVERWRITES, "overwrites"},   {CERIA_IN_PLACE, "in place"},       {CERIA_OWN_ROWS, "own rows"},
        {CERIA_OWN_ELEMENT, "own element"}, {CERIA_OWN_SHARE, "own share"},     {CERIA_ATOMIC, "atomic"},
        {CERIA_ANY_ORDER, "any order"},     {CERIA_ACCUMULATES, "accumulates"}, {CERIA_LIST, "list"}};
    printf("  %-8s %s %s", roles[arg->role], arg->type ? arg->type : "bytes", arg->name);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (arg->flags & flags[i].flag)
            printf(", %s", flags[i].words);
    if (arg->halo)
        printf(", halo %u", arg->halo);
    putchar('\n');
}

typedef struct question {
    ceria_scheduler *scheduler;
    const ceria_task *task;
} question;

static void print_if_able(const ceria_device_info *info, const ceria_error *problem, void *data) {
    const question *const asked = data;
    if (!problem && ceria_has_body(asked->scheduler, info->name, asked->task))
        printf(" %s", info->name);
}

int list_tasks(const char *unused) {
    (void)unused;
    ceria_scheduler *const scheduler = open_scheduler();
    if (!scheduler)
        return EXIT_FAILURE;
    for (const ceria_task *const *task = ceria_task_init; *task; task++) {
        puts((*task)->name);
        for (size_t i = 0; i < (*task)->arg_count; i++)
            print_arg(&(*task)->args[i]);
        printf("  %-8s", "devices");
        ceria_list_devices(scheduler, print_if_able, &(question){scheduler, *task});
        putchar('\n');
    }
    ceria_close(scheduler);
    return EXIT_SUCCESS;
}
