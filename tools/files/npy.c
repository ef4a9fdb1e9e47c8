#include "files/npy.h"

#include "files/bytes.h"

#include <stdlib.h>
#include <string.h>

/* Turns [last][first] into [first][last], in squares that use whole cache lines. Steps are in items. */
static inline __attribute__((always_inline)) void transpose(const char *from, size_t from_step, char *to,
                                                            size_t to_step, size_t first, size_t last,
                                                            size_t bytes) {
    enum { SIDE = 16 };
    for (size_t top = 0; top < first; top += SIDE)
        for (size_t left = 0; left < last; left += SIDE)
            for (size_t y = top; y < top + SIDE && y < first; y++)
                for (size_t x = left; x < left + SIDE && x < last; x++)
                    memcpy(to + (y * to_step + x) * bytes, from + (x * from_step + y) * bytes, bytes);
}

ceria_status undo_fortran_order(const npy_header *header, void **items, size_t count, size_t bytes,
                                ceria_error *error) {
    if (!header->is_fortran || header->axes < 2 || count == 0)
        return CERIA_OK;
    char *const result = allocate_bytes(count * bytes, error);
    if (!result)
        return CERIA_NO_MEMORY;
    const size_t first = header->shape[0], last = header->shape[header->axes - 1];
    for (size_t plane = 0; plane < count / first / last; plane++) {
        size_t place = 0;
        for (size_t axis = 1, rest = plane; axis + 1 < header->axes; rest /= header->shape[axis++])
            place = place * header->shape[axis] + rest % header->shape[axis];
        const char *const from = (const char *)*items + plane * first * bytes;
        char *const to = result + place * last * bytes;
        if (bytes == 1)
            transpose(from, count / last, to, count / first, first, last, 1);
        else if (bytes == 2)
            transpose(from, count / last, to, count / first, first, last, 2);
        else if (bytes == 4)
            transpose(from, count / last, to, count / first, first, last, 4);
        else
            transpose(from, count / last, to, count / first, first, last, 8);
    }
    free(*items);
    *items = result;
    return CERIA_OK;
}

size_t float_count(const npy_array *array) {
    size_t count = array->is_complex ? 2 : 1;
    for (size_t axis = 0; axis < array->axes; axis++)
        count *= array->shape[axis];
    return count;
}

static bool is_too_large(const npy_array *array) {
    uint64_t room = MAX_ARRAY_ITEMS < SIZE_MAX / 16 ? MAX_ARRAY_ITEMS : SIZE_MAX / 16;
    for (size_t axis = 0; axis < array->axes; axis++)
        room /= array->shape[axis] ? array->shape[axis] : 1;
    return room == 0;
}

static ceria_status read_floats(npy_input *input, float *floats, size_t count, ceria_error *error) {
    enum { PIECE = 1 << 14 }; /* stays in the cache from the read to the check */
    const number_type *const type = input->type;
    const bool is_float = type == sample_number_type(CERIA_F32);
    double *const values = allocate_bytes(2 * sizeof(double[PIECE]), error);
    ceria_status status = values ? CERIA_OK : CERIA_NO_MEMORY;
    for (size_t done = 0; status == CERIA_OK && done < count; done += PIECE) {
        const size_t length = smaller_size(count - done, PIECE);
        void *const items = is_float ? (void *)(floats + done) : values + PIECE;
        status = read_bytes(input->stream, items, length * type->bytes, error);
        if (status != CERIA_OK)
            break;
        if (input->header.is_swapped)
            swap_bytes(items, length, type->bytes);
        if (!is_float) {
            type->load(items, values, length);
            if (input->takes_offset && exceeds_float(type)) /* the first piece decides it */
                input->offset = choose_offset(widen_range(EMPTY_RANGE, values, length, 1));
            input->takes_offset = false;
            for (size_t i = 0; i < length; i++)
                floats[done + i] = (float)(values[i] - input->offset);
        }
        status = check_finite(floats + done, length, error);
    }
    free(values);
    return status;
}

ceria_status open_npy_array(FILE *stream, bool takes_offset, npy_input *input, ceria_error *error) {
    *input = (npy_input){.stream = stream, .takes_offset = takes_offset};
    const npy_header *const header = &input->header;
    const ceria_status status = read_npy_header(stream, &input->header, error);
    if (status != CERIA_OK)
        return status;
    input->type = find_npy_type(strcmp(header->type, "c8") == 0    ? "f4"
                                : strcmp(header->type, "c16") == 0 ? "f8"
                                                                   : header->type);
    if (!input->type)
        return ceria_set_error(
            error, CERIA_INVALID,
            "the array's type is '%s', but it must be real or complex, with up to 64 bits in each part",
            header->type);
    input->array = (npy_array){.axes = header->axes, .is_complex = header->type[0] == 'c'};
    memcpy(input->array.shape, header->shape, sizeof header->shape);
    if (is_too_large(&input->array))
        return ceria_set_error(error, CERIA_INVALID, "the array is too large: the limit is 2^40 values");
    return expect_bytes(stream, float_count(&input->array) * input->type->bytes, error);
}

ceria_status load_npy_array(npy_input *input, ceria_error *error) {
    const size_t count = float_count(&input->array), parts = input->array.is_complex ? 2 : 1;
    void *values = allocate_bytes(count * sizeof(float), error);
    ceria_status status = values ? read_floats(input, values, count, error) : CERIA_NO_MEMORY;
    if (status == CERIA_OK)
        status = undo_fortran_order(&input->header, &values, count / parts, parts * sizeof(float), error);
    input->array.values = values;
    return status;
}

ceria_status read_npy_floats(npy_input *input, float *floats, size_t count, ceria_error *error) {
    if (!input->header.is_fortran)
        return read_floats(input, floats, count, error);
    if (!input->array.values && load_npy_array(input, error) != CERIA_OK)
        return error->status;
    memcpy(floats, input->array.values + input->floats_given, count * sizeof *floats);
    input->floats_given += count;
    return CERIA_OK;
}

ceria_status read_npy_array(FILE *stream, npy_array *array, ceria_error *error) {
    npy_input input;
    ceria_status status = open_npy_array(stream, false, &input, error);
    if (status == CERIA_OK)
        status = load_npy_array(&input, error);
    *array = input.array;
    return status;
}

static ceria_status begin_array(FILE *stream, const npy_array *array, const char *type, ceria_error *error) {
    npy_header header = {.axes = array->axes};
    memcpy(header.type, type, sizeof "f4");
    memcpy(header.shape, array->shape, sizeof header.shape);
    return write_npy_header(stream, &header, error);
}

ceria_status write_npy_with_offset(FILE *stream, const npy_array *array, double offset, ceria_error *error) {
    double piece[1024];
    const size_t count = float_count(array), most = sizeof piece / sizeof *piece;
    ceria_status status = begin_array(stream, array, "f8", error);
    for (size_t done = 0; status == CERIA_OK && done < count; done += most) {
        const size_t length = smaller_size(most, count - done);
        for (size_t i = 0; i < length; i++)
            piece[i] = array->values[done + i] + offset;
        status = write_bytes(stream, piece, length * sizeof *piece, error);
    }
    return status;
}

ceria_status write_npy_array(FILE *stream, const npy_array *array, ceria_error *error) {
    const ceria_status status = begin_array(stream, array, array->is_complex ? "c8" : "f4", error);
    const size_t bytes = float_count(array) * sizeof(float);
    return status == CERIA_OK && bytes ? write_bytes(stream, array->values, bytes, error) : status;
}
