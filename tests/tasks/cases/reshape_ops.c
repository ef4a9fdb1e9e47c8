/* The op `reshape`. Its arrays are [count][elem] bytes, and its strides and offsets count elements. */
#include "families.h"

#include <ceria/reshape.h>
#include <string.h>

enum { UNTOUCHED = 0xA5, GUARD_BYTES = 64 };

static const char *key_of(reference_case *c, const char *array, const char *suffix) {
    const size_t bytes = strlen(array) + strlen(suffix) + 1;
    char *const key = case_memory(c, bytes, 1);
    snprintf(key, bytes, "%s%s", array, suffix);
    return key;
}

/* Returns the list's whole length, though only CERIA_MAX_AXES values are kept. */
static size_t read_list(reference_case *c, const char *key, int64_t unit, int64_t *values) {
    size_t count;
    const int64_t *const given = case_integers(c, key, &count);
    for (size_t i = 0; i < count && i < CERIA_MAX_AXES; i++)
        if (__builtin_mul_overflow(given[i], unit, &values[i]))
            case_fail(c, "%s is beyond 64 bits in bytes", key);
    return count;
}

static case_array read_strided(reference_case *c, const char *name, ceria_strided *array) {
    const case_array bytes = case_input(c, name, "u1");
    const int64_t element = bytes.axes == 2 ? (int64_t)bytes.shape[1] : case_integer(c, "elem");
    *array = (ceria_strided){.has_strides = true, .element_bytes = (uint64_t)element};
    array->rank = read_list(c, key_of(c, name, "_shape"), 1, array->extent);
    int64_t offset[CERIA_MAX_AXES];
    if (read_list(c, key_of(c, name, "_strides"), element, array->stride) != array->rank ||
        read_list(c, key_of(c, name, "_offset"), element, offset) != 1)
        case_fail(c, "%s needs one offset, and a stride for each extent", name);
    array->offset = offset[0];
    return bytes;
}

static void read_order(reference_case *c, ceria_reshape_options *options) {
    int64_t order[CERIA_MAX_AXES] = {0};
    options->has_order = true;
    options->order_length = (uint32_t)read_list(c, "order", 1, order);
    for (size_t i = 0; i < CERIA_MAX_AXES; i++)
        options->order[i] = order[i] == (int32_t)order[i] ? (int32_t)order[i] : INT32_MAX;
}

static void expect_refusal(reference_case *c, const ceria_reshape_options *options, const void *source,
                           const void *pad) {
    const char *const fault = key_of(c, case_text(c, "error"), ":");
    uint8_t result[GUARD_BYTES], before[GUARD_BYTES];
    memcpy(result, memset(before, UNTOUCHED, sizeof before), sizeof result);
    if (!ceria_check_reshape(options, NULL) ||
        ceria_reshape(c->scheduler, options, source, pad, result, &c->error) != CERIA_INVALID)
        case_fail(c, "the call is not refused");
    if (strncmp(c->error.message, fault, strlen(fault)) != 0)
        case_fail(c, "the error should be \"%s\", but is \"%s\"", case_text(c, "error"), c->error.message);
    if (memcmp(result, before, sizeof result) != 0)
        case_fail(c, "the refused call has written");
}

/* By views, which the library checks: a damaged case must not make it read beyond a file's data. */
static void reshape_views(reference_case *c, const ceria_reshape_options *options, case_array source,
                          case_array pad, case_array result) {
    ceria_reshaper *const plan = ceria_reshape_plan(c->scheduler, options, &c->error);
    case_ok(c, plan ? CERIA_OK : c->error.status);
    const ceria_view views[] = {ceria_wrap_const(c->scheduler, source.data, source.bytes),
                                ceria_wrap_const(c->scheduler, pad.data, pad.bytes),
                                ceria_wrap(c->scheduler, result.data, result.bytes)};
    const ceria_status status = ceria_reshape_spawn(plan, views[0], views[1], views[2], &c->error);
    ceria_reshape_free(plan);
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        ceria_free(c->scheduler, views[i]);
    case_ok(c, status);
    case_ok(c, ceria_wait_all(c->scheduler, &c->error));
}

static void reshape(reference_case *c) {
    ceria_reshape_options options = {.rank = 0};
    const case_array source = read_strided(c, "src", &options.source);
    const case_array pad = case_has(c, "pad") ? read_strided(c, "pad", &options.pad) : (case_array){0};
    if (options.source.element_bytes != case_size(c, "elem"))
        case_fail(c, "%s does not have elements of %zu bytes", source.name, case_size(c, "elem"));
    options.rank = read_list(c, "shape", 1, options.shape);
    if (case_has(c, "order"))
        read_order(c, &options);
    if (case_has(c, "error")) {
        expect_refusal(c, &options, source.data, pad.data);
        return;
    }
    case_ok(c, ceria_check_reshape(&options, &c->error) ? CERIA_INVALID : CERIA_OK);
    size_t shape[2] = {1, options.source.element_bytes};
    for (size_t i = 0; i < options.rank; i++)
        shape[0] *= (size_t)options.shape[i];
    const case_array result = case_result(c, "u1", 2, shape);
    memset(result.data, UNTOUCHED, result.bytes);
    reshape_views(c, &options, source, pad, result);
    case_expect(c, result, "out");
}

const case_op reshape_ops[] = {{"reshape", reshape}, {NULL, NULL}};
