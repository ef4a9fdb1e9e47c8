/* Loads a case's arrays, and compares results with them. */
#include "case.h"
#include "files/bytes.h"

#include <math.h>
#include <string.h>

#define ITEM_READER(name, type)                                                                              \
    static double name(const void *items, size_t i) {                                                        \
        return ((const type *)items)[i];                                                                     \
    }
ITEM_READER(read_f4, float)
ITEM_READER(read_f8, double)
ITEM_READER(read_i2, int16_t)
ITEM_READER(read_i4, int32_t)
ITEM_READER(read_u1, uint8_t)

static const struct item_kind {
    const char *code;
    size_t bytes;
    double (*read)(const void *items, size_t i);
} kinds[] = {
    {"f4", 4, read_f4}, {"f8", 8, read_f8}, {"i2", 2, read_i2}, {"i4", 4, read_i4}, {"u1", 1, read_u1}};

static const struct item_kind *find_kind(const char *code) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].code, code) == 0)
            return &kinds[i];
    return NULL;
}

/* Fills all but the name and the data. */
static ceria_status describe(case_array *array, const char *type, size_t axes, const size_t *shape,
                             ceria_error *error) {
    const struct item_kind *const kind = find_kind(type);
    if (!kind)
        return ceria_set_error(error, CERIA_INVALID, "the type '%s' is none of f4, f8, i2, i4 and u1", type);
    *array = (case_array){.type = kind->code, .axes = axes, .bytes = kind->bytes};
    for (size_t axis = 0; axis < axes; axis++) {
        array->shape[axis] = shape[axis];
        if (__builtin_mul_overflow(array->bytes, shape[axis], &array->bytes))
            return ceria_set_error(error, CERIA_INVALID, "the array is too large");
    }
    array->count = array->bytes / kind->bytes;
    return CERIA_OK;
}

case_array case_result(reference_case *c, const char *type, size_t axes, const size_t *shape) {
    case_array array = {0};
    case_ok(c, describe(&array, type, axes, shape, &c->error));
    array.name = "the result";
    array.data = case_memory(c, array.bytes, 1);
    return array;
}

const char *case_path(reference_case *c, const char *file) {
    const size_t bytes = strlen(c->folder) + strlen(file) + sizeof "/";
    char *const path = case_memory(c, bytes, 1);
    snprintf(path, bytes, "%s/%s", c->folder, file);
    return path;
}

static ceria_status read_description(FILE *stream, const char *type, case_array *array, ceria_error *error) {
    npy_header header;
    ceria_status status = read_npy_header(stream, &header, error);
    if (status != CERIA_OK)
        return status;
    if (header.is_fortran || (header.is_swapped && header.type[1] != '1'))
        return ceria_set_error(error, CERIA_INVALID,
                               "the array is not in C order and this machine's byte order");
    if (type && strcmp(type, header.type) != 0)
        return ceria_set_error(error, CERIA_INVALID, "the type is '%s', not '%s'", header.type, type);
    status = describe(array, header.type, header.axes, header.shape, error);
    return status == CERIA_OK ? expect_bytes(stream, array->bytes, error) : status;
}

case_array case_load(reference_case *c, const char *file, const char *type) {
    case_array array = {0};
    FILE *const stream = fopen(case_path(c, file), "rb");
    ceria_status status =
        stream ? read_description(stream, type, &array, &c->error) : report_errno(&c->error);
    if (status == CERIA_OK) {
        array.data = case_memory(c, array.bytes, 1);
        status = read_bytes(stream, array.data, array.bytes, &c->error);
    }
    if (stream)
        fclose(stream);
    if (status != CERIA_OK || !array.type)
        case_fail(c, "%s: %s", file, c->error.message);
    array.name = file;
    return array;
}

case_array case_input(reference_case *c, const char *key, const char *type) {
    return case_load(c, case_text(c, key), type);
}

static const char *spell_shape(reference_case *c, const case_array *array) {
    const size_t room = NPY_MAX_AXES * sizeof "18446744073709551615,";
    char *const text = case_memory(c, room, 1);
    for (size_t axis = 0, length = 0; axis < array->axes; axis++)
        length +=
            (size_t)snprintf(text + length, room - length, "%s%zu", axis ? "," : "", array->shape[axis]);
    return text;
}

void case_compare(reference_case *c, case_array got, case_array want, double atol, double rtol) {
    if (got.axes != want.axes || memcmp(got.shape, want.shape, got.axes * sizeof *got.shape) != 0)
        case_fail(c, "%s has the shape [%s], and the result [%s]", want.name, spell_shape(c, &want),
                  spell_shape(c, &got));
    const struct item_kind *const got_kind = find_kind(got.type), *const want_kind = find_kind(want.type);
    if (!got_kind || !want_kind)
        case_fail(c, "cannot compare '%s' with '%s'", got.type, want.type);
    const bool has_tolerance = want.type[0] == 'f';
    size_t wrong = 0, first = 0;
    for (size_t i = got.count; i-- > 0;) {
        const double a = got_kind->read(got.data, i), b = want_kind->read(want.data, i);
        if (a != b && !(has_tolerance && isfinite(b) && fabs(a - b) <= atol + rtol * fabs(b)))
            wrong++, first = i;
    }
    if (wrong)
        case_fail(c, "%s: %zu of %zu values differ; number %zu is %.9g, not %.9g", want.name, wrong,
                  got.count, first, got_kind->read(got.data, first), want_kind->read(want.data, first));
}

void case_expect(reference_case *c, case_array got, const char *key) {
    const case_array want = case_input(c, key, NULL);
    const bool has_tolerance = want.type[0] == 'f';
    case_compare(c, got, want, has_tolerance ? case_real(c, "atol") : 0,
                 has_tolerance ? case_real(c, "rtol") : 0);
}
