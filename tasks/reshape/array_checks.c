#include "array_checks.h"

#include <inttypes.h>
#include <string.h>

#define FAULT(kind, ...) (ceria_set_error(error, CERIA_INVALID, __VA_ARGS__), CERIA_FAULT_##kind)

static ceria_reshape_fault check_extents(const char *name, uint64_t rank, const int64_t *extent,
                                         ceria_error *error) {
    if (rank < 1 || rank > CERIA_MAX_AXES)
        return FAULT(RANK, "rank: the %s has %" PRIu64 " axes, and must have 1 to %d", name, rank,
                     CERIA_MAX_AXES);
    for (size_t i = 0; i < rank; i++)
        if (extent[i] < 0)
            return FAULT(EXTENT, "extent: the %s has an extent of %" PRId64, name, extent[i]);
    return CERIA_NO_FAULT;
}

static size_t count_of(const ceria_strided *array) {
    size_t count = 1;
    for (size_t i = 0; i < array->rank; i++)
        if (__builtin_mul_overflow(count, array->extent[i], &count))
            count = SIZE_MAX; /* a later 0 still empties it */
    return count;
}

static bool is_packed(const ceria_strided *array) {
    int64_t strides = array->has_strides;
    for (size_t i = 0; i < array->rank; i++)
        strides |= array->stride[i];
    return !strides;
}

/* Returns false if an address would overflow. */
static bool lay_out(const ceria_strided *array, size_t element_bytes, bool row_major, sequence *elements) {
    const bool packs = is_packed(array);
    ptrdiff_t packed = (ptrdiff_t)element_bytes, below = 0, above = packed, highest, bytes;
    for (size_t i = 0; i < array->rank; i++) {
        const size_t axis = row_major ? array->rank - 1 - i : i;
        const ptrdiff_t stride = packs ? packed : array->stride[axis];
        ptrdiff_t reach, *const side = stride < 0 ? &below : &above;
        if (__builtin_mul_overflow(array->extent[axis] - 1, stride, &reach) ||
            __builtin_add_overflow(*side, reach, side))
            return false;
        packed = above;
        elements->axes[i] = (struct sequence_axis){(size_t)array->extent[axis], (size_t)stride};
    }
    elements->first = magnitude(below);
    const bool overflows = __builtin_sub_overflow(above, below, &bytes) ||
                           __builtin_add_overflow(array->offset, below, &elements->span.lowest) ||
                           __builtin_add_overflow(array->offset, above, &highest);
    elements->span.bytes = (size_t)bytes;
    return !overflows;
}

static ceria_reshape_fault read_array(const char *name, const ceria_strided *array, size_t element_bytes,
                                      bool row_major, sequence *elements, ceria_error *error) {
    const ceria_reshape_fault fault = check_extents(name, array->rank, array->extent, error);
    if (fault)
        return fault;
    if (!element_bytes)
        return FAULT(TYPE, "type: the source's element_bytes is 0");
    if (array->element_bytes && array->element_bytes != element_bytes)
        return FAULT(TYPE, "type: the %s has elements of %" PRIu64 " bytes, and the source of %zu", name,
                     array->element_bytes, element_bytes);
    *elements = (sequence){.count = count_of(array), .rank = array->rank};
    if (elements->count &&
        (element_bytes > PTRDIFF_MAX || !lay_out(array, element_bytes, row_major, elements)))
        return FAULT(OVERFLOW, "overflow: the %s spans more bytes than can be addressed", name);
    return CERIA_NO_FAULT;
}

static ceria_reshape_fault read_source(const ceria_strided *source, bool row_major, rearrangement *all,
                                       ceria_error *error) {
    all->element_bytes = source->element_bytes;
    all->pad = (sequence){.count = 0};
    return read_array("source", source, all->element_bytes, row_major, &all->source, error);
}

/* `axes` counts from `base`, and lists the fastest first unless `is_backwards`. */
static ceria_reshape_fault reorder(const char *name, const int32_t *axes, int32_t base, bool is_backwards,
                                   bool row_major, sequence *elements, ceria_error *error) {
    const sequence old = *elements;
    const int32_t last = (int32_t)old.rank - 1;
    bool is_used[CERIA_MAX_AXES] = {false};
    for (int32_t i = 0; i <= last; i++) {
        if (axes[i] < base || axes[i] - base > last)
            return FAULT(ORDER, "order: %s has %" PRId32 ", but the axes are %" PRId32 " to %" PRId32, name,
                         axes[i], base, base + last);
        const int32_t axis = axes[i] - base;
        if (is_used[axis])
            return FAULT(ORDER, "order: %s has %" PRId32 " twice", name, axes[i]);
        is_used[axis] = true;
        elements->axes[is_backwards ? last - i : i] = old.axes[row_major ? last - axis : axis];
    }
    return CERIA_NO_FAULT;
}

static size_t length_without_zeros(const int32_t *axes) {
    size_t length = CERIA_MAX_AXES;
    while (length && !axes[length - 1])
        length--;
    return length;
}

static ceria_reshape_fault apply_order(const ceria_reshape_options *options, sequence *result,
                                       ceria_error *error) {
    const size_t length = options->has_order || options->order_length ? options->order_length
                                                                      : length_without_zeros(options->order);
    if (!length && !options->has_order)
        return CERIA_NO_FAULT;
    if (length != result->rank)
        return FAULT(ORDER, "order: ORDER has %zu values, and SHAPE has %zu", length, result->rank);
    return reorder("ORDER", options->order, 1, false, options->row_major, result, error);
}

ceria_reshape_fault ceria__read_reshape(const ceria_reshape_options *options, rearrangement *all,
                                        ceria_error *error) {
    const ceria_strided *const pad = &options->pad;
    ceria_strided result = {.rank = options->rank};
    memcpy(result.extent, options->shape, sizeof result.extent);
    ceria_reshape_fault fault = read_source(&options->source, options->row_major, all, error);
    if (!fault && (pad->rank || pad->extent[0] || pad->element_bytes || pad->has_strides))
        fault = read_array("pad", pad, all->element_bytes, options->row_major, &all->pad, error);
    if (!fault)
        fault = read_array("result", &result, all->element_bytes, options->row_major, &all->result, error);
    if (!fault)
        fault = apply_order(options, &all->result, error);
    if (!fault && all->result.count > all->source.count && !all->pad.count)
        return FAULT(SHORT, "short: the result has %zu elements and the source %zu, with no pad for the rest",
                     all->result.count, all->source.count);
    return fault;
}

ceria_reshape_fault ceria_check_reshape(const ceria_reshape_options *options, ceria_error *error) {
    rearrangement all;
    return options ? ceria__read_reshape(options, &all, error) : FAULT(RANK, "rank: there are no options");
}

ceria_reshape_fault ceria__read_permute(const ceria_permute_options *options, rearrangement *all,
                                        ceria_error *error) {
    ceria_reshape_fault fault = read_source(&options->source, options->row_major, all, error);
    if (fault)
        return fault;
    const size_t rank = all->source.rank, length = length_without_zeros(options->axes);
    if (length > rank)
        return FAULT(ORDER, "order: `axes` has %zu values, and the source has %zu axes", length, rank);
    int32_t axes[CERIA_MAX_AXES] = {0};
    for (size_t i = 0; i < rank; i++)
        axes[i] = length ? options->axes[i] : (int32_t)(rank - 1 - i);
    fault = reorder("`axes`", axes, 0, options->row_major, options->row_major, &all->source, error);
    if (fault)
        return fault;
    ceria_strided result = {.rank = rank};
    for (size_t i = 0; i < rank; i++)
        result.extent[i] = options->source.extent[axes[i]];
    return read_array("result", &result, all->element_bytes, options->row_major, &all->result, error);
}

/* Each stride must step over all that the smaller ones span. That refuses a few layouts that would do. */
static bool is_nested(const sequence *elements, size_t element_bytes) {
    for (size_t i = 0; i < elements->rank; i++) {
        const size_t stride = magnitude((ptrdiff_t)elements->axes[i].stride);
        size_t inner = element_bytes;
        for (size_t j = 0; j < elements->rank; j++) {
            const size_t other = magnitude((ptrdiff_t)elements->axes[j].stride);
            inner += j != i && other <= stride ? other * (elements->axes[j].extent - 1) : 0;
        }
        if (elements->axes[i].extent > 1 && stride < inner)
            return false;
    }
    return true;
}

ceria_reshape_fault ceria__read_strided_copy(const ceria_copy_options *options, rearrangement *all,
                                             ceria_error *error) {
    const ceria_strided *const source = &options->source;
    ceria_strided destination = options->destination;
    if (!destination.rank) {
        destination.rank = source->rank;
        memcpy(destination.extent, source->extent, sizeof source->extent);
    }
    ceria_reshape_fault fault = read_source(source, options->row_major, all, error);
    if (!fault)
        fault = read_array("destination", &destination, all->element_bytes, options->row_major, &all->result,
                           error);
    if (fault)
        return fault;
    if (destination.rank != source->rank)
        return FAULT(RANK, "rank: the destination has %zu axes, and the source %zu", all->result.rank,
                     all->source.rank);
    for (size_t i = 0; i < source->rank; i++)
        if (destination.extent[i] != source->extent[i])
            return FAULT(EXTENT,
                         "extent: axis %zu has %" PRId64 " elements in the destination, and %" PRId64
                         " in the source",
                         i, destination.extent[i], source->extent[i]);
    if (all->result.count && !is_nested(&all->result, all->element_bytes))
        return FAULT(OVERLAP,
                     "overlap: each stride of the destination must step over all that the smaller ones span");
    return CERIA_NO_FAULT;
}
