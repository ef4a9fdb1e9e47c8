/* A case's fields, its memory and its end. */
#include "case.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct case_block {
    struct case_block *next;
    max_align_t bytes[];
};

void case_fail(reference_case *c, const char *format, ...) {
    char message[sizeof c->error.message]; /* the arguments may point into the old one */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    ceria_set_error(&c->error, CERIA_FAILED, "%s", message);
    longjmp(c->end, 1);
}

void case_ok(reference_case *c, ceria_status status) {
    if (status != CERIA_OK)
        case_fail(c, "%s", c->error.message[0] ? c->error.message : ceria_status_text(status));
}

void *case_memory(reference_case *c, size_t count, size_t item_bytes) {
    size_t bytes;
    const bool fits = !__builtin_mul_overflow(count, item_bytes, &bytes) && bytes < PTRDIFF_MAX / 2;
    struct case_block *const block = fits ? calloc(1, sizeof *block + bytes) : NULL;
    if (!block)
        case_fail(c, "not enough memory for %zu items of %zu bytes", count, item_bytes);
    block->next = c->blocks;
    c->blocks = block;
    return block->bytes;
}

void case_free_memory(reference_case *c) {
    while (c->blocks) {
        struct case_block *const block = c->blocks;
        c->blocks = block->next;
        free(block);
    }
}

static const char *find_value(const reference_case *c, const char *key) {
    for (size_t i = 0; i < c->field_count; i++)
        if (strcmp(c->fields[i].key, key) == 0)
            return c->fields[i].value;
    return NULL;
}

void case_parse(reference_case *c, char *line) {
    static const char blanks[] = " \t";
    char *rest;
    for (char *key = strtok_r(line, blanks, &rest); key; key = strtok_r(NULL, blanks, &rest)) {
        char *const sign = strchr(key, '=');
        if (!sign || sign == key)
            case_fail(c, "\"%s\" is not key=value", key);
        *sign = '\0';
        if (case_has(c, key))
            case_fail(c, "\"%s\" is given twice", key);
        if (c->field_count == MAX_CASE_FIELDS)
            case_fail(c, "the line has more than %d fields", MAX_CASE_FIELDS);
        c->fields[c->field_count].key = key;
        c->fields[c->field_count++].value = sign + 1;
    }
}

bool case_has(const reference_case *c, const char *key) {
    return find_value(c, key) != NULL;
}

const char *case_text(reference_case *c, const char *key) {
    const char *const value = find_value(c, key);
    if (!value)
        case_fail(c, "the line has no \"%s\"", key);
    return value;
}

double case_real(reference_case *c, const char *key) {
    const char *const text = case_text(c, key);
    char *end;
    const double value = strtod(text, &end);
    if (end == text || *end)
        case_fail(c, "%s: \"%s\" is not a number", key, text);
    return value;
}

static int64_t parse_integer(reference_case *c, const char *key, const char *text) {
    char *end;
    errno = 0;
    const int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || errno)
        case_fail(c, "%s: \"%s\" is not a whole number of 64 bits", key, text);
    return value;
}

int64_t case_integer(reference_case *c, const char *key) {
    return parse_integer(c, key, case_text(c, key));
}

size_t case_size(reference_case *c, const char *key) {
    const int64_t value = case_integer(c, key);
    if (value < 0)
        case_fail(c, "%s is negative", key);
    return (size_t)value;
}

bool case_flag(reference_case *c, const char *key) {
    return case_choice(c, key, (const char *const[]){"0", "1", NULL});
}

size_t case_choice(reference_case *c, const char *key, const char *const *choices) {
    const char *const text = case_text(c, key);
    for (size_t i = 0; choices[i]; i++)
        if (strcmp(choices[i], text) == 0)
            return i;
    case_fail(c, "%s cannot be \"%s\"", key, text);
}

const char *const *case_list(reference_case *c, const char *key, size_t *count) {
    const char *const text = case_text(c, key);
    const size_t length = strlen(text);
    char *rest = length ? memcpy(case_memory(c, length + 1, 1), text, length + 1) : NULL;
    const char **const items = case_memory(c, length + 1, sizeof *items);
    for (*count = 0; rest; ++*count)
        items[*count] = strsep(&rest, ",");
    return items;
}

const int64_t *case_integers(reference_case *c, const char *key, size_t *count) {
    const char *const *const items = case_list(c, key, count);
    int64_t *const values = case_memory(c, *count, sizeof *values);
    for (size_t i = 0; i < *count; i++)
        values[i] = parse_integer(c, key, items[i]);
    return values;
}
