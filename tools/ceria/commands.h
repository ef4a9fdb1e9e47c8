/* The subcommands of `ceria`. Each returns the exit status. */
#ifndef TOOLS_CERIA_COMMANDS_H
#define TOOLS_CERIA_COMMANDS_H

int list_devices(const char *unused);
int list_tasks(const char *unused);

/* A plug-in's file, or a backend's name with an optional :INDEX. */
int check_backend(const char *operand);

#endif
