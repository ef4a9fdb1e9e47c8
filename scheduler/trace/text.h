/* Names and numbers in reports. Nothing here depends on the locale. */
#ifndef CERIA_TEXT_H
#define CERIA_TEXT_H

#include "log.h"

#include <stdio.h>

typedef enum ceria__escaping { CERIA__PLAIN, CERIA__JSON, CERIA__DOT } ceria__escaping;

enum { CERIA__TEXT_BYTES = 6 * CERIA__NAME_BYTES }; /* the most that a name becomes */

/* The append functions return the new end of the text, which they need not terminate. */

/* Escapes a name for use inside quotes. Invalid UTF-8, and control characters outside JSON, become U+FFFD. */
char *ceria__append_text(char *end, const char *name, ceria__escaping escaping);
void ceria__put_text(FILE *file, const char *name, ceria__escaping escaping);

/* `number` divided by 10 to the power of `decimals`. */
char *ceria__append_number(char *end, uint64_t number, unsigned decimals);

/* Three digits or so, with a unit. */
typedef struct ceria__quantity {
    char text[32];
} ceria__quantity;
ceria__quantity ceria__format_time(uint64_t nanoseconds);
ceria__quantity ceria__format_bytes(uint64_t bytes);

#endif
