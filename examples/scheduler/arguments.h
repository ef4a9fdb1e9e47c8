/* The command lines of the small examples, whose arguments are all optional. */
#ifndef EXAMPLES_SCHEDULER_ARGUMENTS_H
#define EXAMPLES_SCHEDULER_ARGUMENTS_H

#include <err.h>
#include <stdlib.h>

/* Exits with status 2 unless argument `index`, if there is one, is a whole number from 1 to `most`. */
static inline size_t count_argument(int argc, char **argv, int index, size_t fallback, size_t most,
                                    const char *usage) {
    if (index >= argc)
        return fallback;
    char *end;
    const long long count = strtoll(argv[index], &end, 10);
    if (*end || count < 1 || (size_t)count > most)
        errx(2, "'%s' is not a number from 1 to %zu\nUsage: %s", argv[index], most, usage);
    return (size_t)count;
}

#endif
