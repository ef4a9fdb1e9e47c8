/* The input of the small examples that take files. */
#ifndef EXAMPLES_SCHEDULER_WHOLE_FILE_H
#define EXAMPLES_SCHEDULER_WHOLE_FILE_H

#include <ceria.h>
#include <err.h>
#include <stdio.h>
#include <sys/stat.h>

/* A new buffer with the bytes of a regular file. Exits with status 1 unless it has 1 to 2^29 of them. */
static inline ceria_view read_whole_file(ceria_scheduler *s, const char *path) {
    struct stat status;
    FILE *const file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status) != 0)
        err(1, "%s", path);
    if (!S_ISREG(status.st_mode) || status.st_size < 1 || status.st_size > 1 << 29)
        errx(1, "%s: not a regular file of 1 byte to 512 MiB", path);
    ceria_error error;
    const ceria_view view = ceria_alloc(s, (size_t)status.st_size);
    void *const bytes = ceria_acquire(s, view, &error);
    if (!bytes)
        errx(1, "%s", error.message);
    if (fread(bytes, view.row_bytes, 1, file) != 1)
        errx(1, "%s: cannot be read to its end", path);
    fclose(file);
    return view;
}

#endif
