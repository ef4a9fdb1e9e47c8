/* Whole numbers as people type them. */
#ifndef TOOLS_COMMAND_COUNTS_H
#define TOOLS_COMMAND_COUNTS_H

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

static inline bool parse_number(const char *text, unsigned least, unsigned most, unsigned *result) {
    char *end;
    const unsigned long number = strtoul(text, &end, 10);
    *result = (unsigned)number;
    return isdigit((unsigned char)*text) && !*end && number >= least && number <= most;
}

static inline bool parse_count(const char *text, unsigned most, unsigned *count) {
    return parse_number(text, 1, most, count);
}

#endif
