#include "commands.h"

#include <config.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static int show_help(const char *unused) {
    (void)unused;
    puts("Usage: ceria COMMAND\n"
         "List the devices and tasks that Ceria can use, or test a backend.\n\n"
         "Commands:\n"
         "  devices               List the devices. If a backend cannot be used, say why.\n"
         "  tasks                 List the library's tasks, their arguments, and the\n"
         "                        devices that can run each.\n"
         "  check-backend FILE    Run the conformance tests on a backend. FILE is a\n"
         "                        plug-in's file, or a device name such as opencl:1.\n\n"
         "Options:\n"
         "  --help                Show this help.\n"
         "  --version             Show the version.\n\n"
         "To load plug-ins from more folders, set CERIA_BACKEND_PATH to their absolute\n"
         "paths, separated by colons.");
    return EXIT_SUCCESS;
}

static int show_version(const char *unused) {
    (void)unused;
    puts("ceria (Ceria) " PACKAGE_VERSION);
    return EXIT_SUCCESS;
}

static int complain(const char *word, const char *problem) {
    fprintf(stderr, "ceria: %s %s\nTry 'ceria --help'.\n", word, problem);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*run)(const char *operand);
        int operands;
    } commands[] = {
        {"devices", list_devices, 0}, {"tasks", list_tasks, 0}, {"check-backend", check_backend, 1},
        {"--help", show_help, 0},     {"-h", show_help, 0},     {"--version", show_version, 0}};
    if (argc < 2)
        return complain("a command", "is needed");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(argv[1], commands[i].name) != 0)
            continue;
        const bool asks_for_help = argc == 3 && strcmp(argv[2], "--help") == 0;
        if (argc - 2 != commands[i].operands && !asks_for_help)
            return complain(argv[1], commands[i].operands ? "needs one file or name" : "takes no operand");
        const int status = asks_for_help ? show_help(NULL) : commands[i].run(argv[2]);
        if (fflush(stdout) == 0 && !ferror(stdout))
            return status;
        fprintf(stderr, "ceria: standard output: %s\n", strerror(errno));
        return EXIT_FAILURE;
    }
    return complain(argv[1], "is not a command");
}
