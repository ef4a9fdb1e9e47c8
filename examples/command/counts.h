/* Whole numbers as people type them. */
#ifndef EXAMPLES_COMMAND_COUNTS_H
#define EXAMPLES_COMMAND_COUNTS_H

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

/* Reads one from 1 to `most`. */
static inline bool parse_count(const char *text, unsigned most, unsigned *count) {
    char *end;
    const unsigned long number = strtoul(text, &end, 10);
    *count = (unsigned)number;
    return isdigit((unsigned char)*text) && !*end && number >= 1 && number <= most;
}

#endif
