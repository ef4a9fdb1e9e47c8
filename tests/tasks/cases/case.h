/* One line of a cases.txt, as the function of its `op` sees it. A call that finds a fault ends the case there
 * and does not return. Memory from these calls lasts until the case ends. */
#ifndef TESTS_CASES_CASE_H
#define TESTS_CASES_CASE_H

#include "files/npy_header.h"

#include <ceria.h>
#include <setjmp.h>

enum { MAX_CASE_FIELDS = 128 };

typedef struct reference_case {
    ceria_scheduler *scheduler; /* its default device is the one under test */
    const char *device;
    ceria_error error; /* for the library's calls: case_ok(c, ceria_...(..., &c->error)) */

    /* The driver's own. */
    const char *folder;
    struct {
        const char *key, *value;
    } fields[MAX_CASE_FIELDS];
    size_t field_count;
    struct case_block *blocks;
    jmp_buf end;
} reference_case;

typedef struct case_op {
    const char *name; /* a family's table ends with a NULL name */
    void (*run)(reference_case *c);
} case_op;

_Noreturn void case_fail(reference_case *c, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails with the message in `c->error` unless the status is CERIA_OK. */
void case_ok(reference_case *c, ceria_status status);

/* Zeros. Never NULL, even for none. */
void *case_memory(reference_case *c, size_t count, size_t item_bytes);

/* ---- Fields ---- */

bool case_has(const reference_case *c, const char *key);
const char *case_text(reference_case *c, const char *key);
double case_real(reference_case *c, const char *key);
int64_t case_integer(reference_case *c, const char *key);
size_t case_size(reference_case *c, const char *key);
bool case_flag(reference_case *c, const char *key);

/* The field's place among `choices`, which end with NULL. */
size_t case_choice(reference_case *c, const char *key, const char *const *choices);

/* Lists may be empty. */
const char *const *case_list(reference_case *c, const char *key, size_t *count);
const int64_t *case_integers(reference_case *c, const char *key, size_t *count);

/* ---- Arrays ---- */

/* In C order. `type` is "f4", "f8", "i2", "i4" or "u1". */
typedef struct case_array {
    const char *name, *type;
    size_t axes, shape[NPY_MAX_AXES];
    size_t count, bytes; /* of all its items */
    void *data;
} case_array;

/* The path of a file in the case's folder. */
const char *case_path(reference_case *c, const char *file);

/* Reads a .npy file of the folder, which must have that type unless `type` is NULL. */
case_array case_load(reference_case *c, const char *file, const char *type);

/* The same for the file that a field names. */
case_array case_input(reference_case *c, const char *key, const char *type);

/* An array of zeros, for a result. */
case_array case_result(reference_case *c, const char *type, size_t axes, const size_t *shape);

/* Fails unless the shapes agree and each |got - want| <= atol + rtol * |want|. Integers must be equal. */
void case_compare(reference_case *c, case_array got, case_array want, double atol, double rtol);

/* Compares with the file that a field names, within the line's `atol` and `rtol`. */
void case_expect(reference_case *c, case_array got, const char *key);

/* ---- For the driver ---- */

/* Cuts `line` into the case's fields. */
void case_parse(reference_case *c, char *line);
void case_free_memory(reference_case *c);

#endif
