/* The named tasks. They get the options of ceria/reshape.h as they were written, with no plan, so each
 * work-item finds its own elements. Neighbours write neighbours of a packed result. */

typedef struct {
    ulong rank;
    long extent[MAX_AXES], stride[MAX_AXES];
    uchar has_strides;
    long offset;
    ulong element_bytes;
} strided;

typedef struct {
    strided source, pad;
    ulong rank;
    long shape[MAX_AXES];
    int order[MAX_AXES];
    uint order_length;
    uchar has_order, row_major;
} reshape_options;

typedef struct {
    strided source;
    int axes[MAX_AXES];
    uchar row_major;
} permute_options;

typedef struct {
    strided source, destination;
    uchar row_major;
} copy_options;

#define NTH_FASTEST(i, rank, row_major) ((row_major) ? (rank)-1 - (i) : (i))
#define EACH_ELEMENT(k, count) for (ulong k = get_global_id(0); k < (count); k += get_global_size(0))

/* ULONG_MAX if there are more. */
static ulong count_of(const long *extent, ulong rank) {
    ulong count = 1;
    for (ulong i = 0; i < rank; i++)
        count = mul_hi(count, (ulong)extent[i]) ? ULONG_MAX : count * extent[i];
    return count;
}

static void spell_out_strides(strided *array, ulong element_bytes, bool row_major) {
    long given = array->has_strides;
    for (ulong i = 0; i < array->rank; i++)
        given |= array->stride[i];
    for (ulong i = 0, packed = element_bytes; i < array->rank && !given; i++) {
        const ulong axis = NTH_FASTEST(i, array->rank, row_major);
        array->stride[axis] = packed;
        packed *= array->extent[axis];
    }
}

static long place_of(const strided *array, ulong k, bool row_major) {
    long place = array->offset;
    for (ulong i = 0; i < array->rank; i++) {
        const ulong axis = NTH_FASTEST(i, array->rank, row_major);
        place += k % array->extent[axis] * array->stride[axis];
        k /= array->extent[axis];
    }
    return place;
}

static void copy_element(__global uchar *to, __global const uchar *from, ulong bytes) {
    if (((size_t)to | (size_t)from | bytes) % 4 == 0)
        for (ulong i = 0; i < bytes / 4; i++)
            ((__global uint *)to)[i] = ((__global const uint *)from)[i];
    else
        for (ulong i = 0; i < bytes; i++)
            to[i] = from[i];
}

__kernel void reshape(CERIA_BUFFER(source), CERIA_BUFFER(pad), CERIA_BUFFER(result), reshape_options all) {
    const ulong bytes = all.source.element_bytes;
    spell_out_strides(&all.source, bytes, all.row_major);
    spell_out_strides(&all.pad, bytes, all.row_major);
    /* Its strides give each of the result's elements its turn in the order of filling. */
    strided turns = {.rank = all.rank};
    for (ulong i = 0, stride = 1; i < all.rank; i++) {
        const bool has_order = all.order[0] != 0;
        const ulong axis = has_order ? all.order[i] - 1 : NTH_FASTEST(i, all.rank, all.row_major);
        turns.extent[axis] = all.shape[axis];
        turns.stride[axis] = stride;
        stride *= all.shape[axis];
    }
    const ulong count = count_of(all.shape, all.rank), taken = count_of(all.source.extent, all.source.rank);
    EACH_ELEMENT(k, count) {
        const ulong turn = place_of(&turns, k, all.row_major);
        copy_element(CERIA_ROW(uchar, result, 0) + k * bytes,
                     turn < taken
                         ? CERIA_ROW(uchar, source, 0) + place_of(&all.source, turn, all.row_major)
                         : CERIA_ROW(uchar, pad, 0) + place_of(&all.pad, turn - taken, all.row_major),
                     bytes);
    }
}

__kernel void permute(CERIA_BUFFER(source), CERIA_BUFFER(result), permute_options all) {
    const ulong bytes = all.source.element_bytes, rank = all.source.rank;
    spell_out_strides(&all.source, bytes, all.row_major);
    const bool reverses = all.axes[0] == all.axes[1];
    strided turned = all.source;
    for (ulong i = 0; i < rank; i++) {
        turned.extent[i] = all.source.extent[reverses ? rank - 1 - i : all.axes[i]];
        turned.stride[i] = all.source.stride[reverses ? rank - 1 - i : all.axes[i]];
    }
    const ulong count = count_of(turned.extent, rank);
    EACH_ELEMENT(k, count) {
        copy_element(CERIA_ROW(uchar, result, 0) + k * bytes,
                     CERIA_ROW(uchar, source, 0) + place_of(&turned, k, all.row_major), bytes);
    }
}

__kernel void strided_copy(CERIA_BUFFER(source), CERIA_BUFFER(destination), copy_options all) {
    const ulong bytes = all.source.element_bytes;
    all.destination.rank = all.source.rank;
    for (ulong i = 0; i < all.source.rank; i++)
        all.destination.extent[i] = all.source.extent[i];
    spell_out_strides(&all.source, bytes, all.row_major);
    spell_out_strides(&all.destination, bytes, all.row_major);
    const ulong count = count_of(all.source.extent, all.source.rank);
    EACH_ELEMENT(k, count) {
        copy_element(CERIA_ROW(uchar, destination, 0) + place_of(&all.destination, k, all.row_major),
                     CERIA_ROW(uchar, source, 0) + place_of(&all.source, k, all.row_major), bytes);
    }
}
