/* Files that appear whole or not at all: the scheduler's reports, and the outputs of the programs, which
 * compile this file too. So it uses nothing else of Ceria. Every failure sets errno. */
#ifndef CERIA_OUTPUT_FILE_H
#define CERIA_OUTPUT_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Lets a program remove named temporary files when a signal ends it. Paths are from malloc(). */
typedef struct ceria__path_registry {
    bool (*take)(char *path); /* false if it has no room */
    void (*release)(char *path);
} ceria__path_registry;

/* The stream leads to a temporary file in the target's folder, or straight to a pipe, a device or a
 * descriptor. Where the file system allows it, the temporary file has no name, so nothing can leave it
 * behind.
 */
typedef struct ceria__output_file {
    FILE *stream;
    const char *name; /* for messages */
    char *target;     /* NULL without a temporary file; otherwise the stream can seek */
    char *temporary;  /* the temporary file's name, if it has one */
    const ceria__path_registry *registry;
} ceria__output_file;

enum { CERIA__DESCRIPTOR_PATH_BYTES = 64 };

/* The descriptor that a path such as "-" or /dev/fd/3 stands for, or -1. */
int ceria__descriptor_named(const char *path);

/* The name under which a process of this machine can open or link one of our open files. */
const char *ceria__path_of_descriptor(int descriptor, char path[CERIA__DESCRIPTOR_PATH_BYTES]);

/* False for a descriptor, a pipe or a device. */
bool ceria__is_replaceable(const char *path);

/* The absolute path at which a write to `path` would land, for free(). Only its folder need exist. */
char *ceria__resolve_path(const char *path);

/* `registry` may be NULL. Close the output even if this fails. */
bool ceria__open_output(ceria__output_file *output, const char *path, const ceria__path_registry *registry);

/* Gives the temporary file a hidden name, unless it has one. */
bool ceria__name_temporary(ceria__output_file *output);

/* True if everything has been written without an error. */
bool ceria__flush_output(const ceria__output_file *output);

/* Makes a flushed temporary file the target. */
bool ceria__commit_output(ceria__output_file *output);

/* Zeroes the output, which may be zeroed already, and discards it unless it was committed. */
void ceria__close_output(ceria__output_file *output);

#endif
