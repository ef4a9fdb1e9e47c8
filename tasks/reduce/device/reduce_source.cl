/* The kernels of every reduction. ceria/reduce_macros.h puts before them its type, its operator, its words
 * and its body. Names begin with ceria_, to keep clear of the user's.
 *
 * Rows are cut into spans, and each group takes a stretch of them. A work-item folds pieces of those, and the
 * group then combines its work-items' values in a tree, in order. No neutral value is needed. */

#define CERIA_MEMBER(type, name) type name;
#define CERIA_INPUT_ARGUMENT(type, name) CERIA_BUFFER(name),
#define CERIA_INPUT_FORMAL(type, name) , __global type const *name, size_t name##_pitch
#define CERIA_INPUT_ACTUAL(type, name) , CERIA_ROW(type, name, 0), name##_pitch_bytes / sizeof(type)
#define CERIA_PARAM_FORMAL(type, name) , type name
#define CERIA_PARAM_ACTUAL(type, name) , ceria_all.job.params.name

typedef struct {
    struct {
        ulong extent[3], origin[3], width, height;
        uint has_initial, parts, group_limit, local_limit;
    } range;
    ceria_value initial;
#if CERIA_HAS_PARAMS
    struct {
        CERIA_PARAMS(CERIA_MEMBER)
    } params;
#endif
} ceria_job;

typedef char ceria_a_type_has_another_size_on_the_host
    [sizeof(ceria_job) == CERIA_JOB_BYTES && sizeof(ceria_value) == CERIA_VALUE_BYTES ? 1 : -1];

/* OpenCL forbids size_t and bool among a kernel's arguments, even within structs. */
typedef struct {
    ulong words[CERIA_JOB_BYTES / 8];
} ceria_words;

typedef union {
    ceria_words given;
    ceria_job job;
} ceria_arguments;

#define CERIA_RUN 16 /* indices in a piece, whose loads are in flight together */
#define CERIA_LEAST_SECTION 16
#define CERIA_BATCH 16 /* pieces that meet before they join a work-item's value, for accuracy */

/* A CERIA_WOVEN section is up to CERIA_LEAST_SECTION indices that lie `ceria_apart`. */
static inline ceria_value ceria_transform(size_t x, size_t x_end, uint ceria_apart, size_t y, size_t z,
                                          size_t width,
                                          size_t height CERIA_INPUTS(CERIA_INPUT_FORMAL)
                                              CERIA_PARAMS(CERIA_PARAM_FORMAL)) {
    CERIA_BODY
}

/* A value, or nothing yet. */
typedef struct {
    ceria_value value;
    bool is_there;
} ceria_maybe;

static inline void ceria_append(ceria_maybe *total, ceria_value value) {
    if (total->is_there)
        total->value = CERIA_COMBINE(total->value, value);
    else
        total->value = value;
    total->is_there = true;
}

static inline void ceria_store(__global ceria_value *result, ceria_maybe total, const ceria_job *job,
                               bool is_last) {
    if (is_last && job->range.has_initial) {
        ceria_maybe all = {job->initial, true};
        if (total.is_there)
            ceria_append(&all, total.value);
        total = all;
    }
    if (total.is_there)
        *result = total.value;
    else
        for (uint i = 0; i < CERIA_VALUE_BYTES; i++)
            ((__global uchar *)result)[i] = 0;
}

/* Gives work-item 0 the group's value. */
static inline void ceria_join(ceria_maybe *own, __local ceria_value *values, __local uchar *are_there) {
    const uint item = get_local_id(0);
    for (uint apart = 1; apart < CERIA_GROUP; apart *= 2) {
        if ((item & (2 * apart - 1)) == apart && (are_there[item] = own->is_there))
            values[item] = own->value;
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((item & (2 * apart - 1)) == 0 && are_there[item + apart])
            ceria_append(own, values[item + apart]);
    }
}

/* The first of `total` things that part number `part` takes. */
static inline ulong ceria_first_of(ulong part, ulong parts, ulong total) {
    return total / parts * part + min(total % parts, part);
}

#define CERIA_VALUE_AT(x, x_end, apart)                                                                      \
    ceria_transform(x, x_end, apart, ceria_y, ceria_z, ceria_width,                                          \
                    ceria_height CERIA_INPUTS(CERIA_INPUT_ACTUAL) CERIA_PARAMS(CERIA_PARAM_ACTUAL))

/* A whole piece. Where `apart` is a constant, so are the distances between its loads. */
#if CERIA_WOVEN
#define CERIA_APPEND_WHOLE(apart)                                                                            \
    ceria_append(&ceria_batch, CERIA_VALUE_AT(ceria_x, ceria_x + CERIA_LEAST_SECTION * (apart), apart))
#elif CERIA_SECTIONS
#define CERIA_APPEND_WHOLE(apart) ceria_append(&ceria_batch, CERIA_VALUE_AT(ceria_x, ceria_x_end, apart))
#else
#define CERIA_APPEND_WHOLE(apart)                                                                            \
    ceria_value ceria_run = CERIA_VALUE_AT(ceria_x, ceria_x_end, apart);                                     \
    _Pragma("unroll") for (uint ceria_i = 1; ceria_i < CERIA_RUN; ceria_i++) ceria_run =                     \
        CERIA_COMBINE(ceria_run, CERIA_VALUE_AT(ceria_x + ceria_i * (apart), ceria_x_end, apart));           \
    ceria_append(&ceria_batch, ceria_run)
#endif

__kernel __attribute__((reqd_work_group_size(CERIA_GROUP, 1, 1))) void
ceria_reduce_parts(CERIA_INPUTS(CERIA_INPUT_ARGUMENT) CERIA_BUFFER(ceria_result),
                   const ceria_words ceria_given) {
    __local ceria_value ceria_values[CERIA_GROUP];
    __local uchar ceria_are_there[CERIA_GROUP];
    const ceria_arguments ceria_all = {ceria_given};
#define CERIA_RANGE ceria_all.job.range
    const ulong ceria_columns = CERIA_RANGE.extent[0], ceria_planes = max(CERIA_RANGE.extent[2], 1UL);
    const ulong ceria_rows = CERIA_RANGE.extent[1] | CERIA_RANGE.extent[2] ? CERIA_RANGE.extent[1] : 1;
    const ulong ceria_width = CERIA_RANGE.width ? CERIA_RANGE.width : CERIA_RANGE.origin[0] + ceria_columns;
    const ulong ceria_height = CERIA_RANGE.height ? CERIA_RANGE.height : CERIA_RANGE.origin[1] + ceria_rows;

    /* Where the order is free, 32 pieces are woven into one span, so that neighbours read neighbours. */
#define CERIA_LANES (CERIA_MAY_COMMUTE && (CERIA_WOVEN || !CERIA_SECTIONS) ? 32 : 1)
    const uint ceria_lane_bits = CERIA_LANES > 1 && ceria_columns >= CERIA_LANES * CERIA_RUN ? 5 : 0;
    const ulong ceria_lanes = 1 << ceria_lane_bits;
    const ulong ceria_span = CERIA_WOVEN ? CERIA_LEAST_SECTION * ceria_lanes
                             : CERIA_SECTIONS
                                 ? max((ulong)CERIA_LEAST_SECTION,
                                       ceria_columns * ceria_rows * ceria_planes / get_global_size(0) / 256)
                                 : CERIA_RUN * ceria_lanes;
    const ulong ceria_across = (ceria_columns + ceria_span - 1) / ceria_span;
    const ulong ceria_spans = ceria_across * ceria_rows * ceria_planes;
    ulong ceria_piece = ceria_first_of(get_group_id(0), get_num_groups(0), ceria_spans) << ceria_lane_bits;
    ulong ceria_end = ceria_first_of(get_group_id(0) + 1, get_num_groups(0), ceria_spans) << ceria_lane_bits;
#if CERIA_MAY_COMMUTE
    const ulong ceria_step = CERIA_GROUP;
    ceria_piece += get_local_id(0);
#else
    const ulong ceria_step = 1, ceria_pieces = ceria_end - ceria_piece;
    ceria_end = ceria_piece + ceria_first_of(get_local_id(0) + 1, CERIA_GROUP, ceria_pieces);
    ceria_piece += ceria_first_of(get_local_id(0), CERIA_GROUP, ceria_pieces);
#endif

    ceria_maybe ceria_total, ceria_batch;
    ceria_total.is_there = ceria_batch.is_there = false;
    for (uint ceria_done = 1; ceria_piece < ceria_end; ceria_piece += ceria_step, ceria_done++) {
        ulong ceria_x = ceria_piece >> ceria_lane_bits, ceria_y = CERIA_RANGE.origin[1],
              ceria_z = CERIA_RANGE.origin[2];
        if (ceria_x >= ceria_across) {
            const ulong ceria_row = ceria_x / ceria_across,
                        ceria_plane = ceria_row < ceria_rows ? 0 : ceria_row / ceria_rows;
            ceria_x -= ceria_row * ceria_across;
            ceria_y += ceria_row - ceria_plane * ceria_rows;
            ceria_z += ceria_plane;
        }
        const ulong ceria_length = min(ceria_span, ceria_columns - ceria_x * ceria_span);
        ceria_x = CERIA_RANGE.origin[0] + ceria_x * ceria_span;
        const ulong ceria_x_end = ceria_x + ceria_length;
        ceria_x += ceria_piece & (ceria_lanes - 1);
        if (ceria_length == ceria_span && ceria_lanes == CERIA_LANES) {
            CERIA_APPEND_WHOLE(CERIA_LANES);
        } else {
            for (; ceria_x < ceria_x_end; ceria_x += CERIA_SECTIONS ? ceria_span : ceria_lanes)
                ceria_append(&ceria_batch, CERIA_VALUE_AT(ceria_x, ceria_x_end, ceria_lanes));
        }
        if (ceria_batch.is_there &&
            (ceria_done % CERIA_BATCH == 0 || ceria_end - ceria_piece <= ceria_step)) {
            ceria_append(&ceria_total, ceria_batch.value);
            ceria_batch.is_there = false;
        }
    }
    ceria_join(&ceria_total, ceria_values, ceria_are_there);
    if (get_local_id(0) == 0)
        ceria_store(CERIA_ROW(ceria_value, ceria_result, 0) + get_group_id(0), ceria_total, &ceria_all.job,
                    get_num_groups(0) == 1);
}

__kernel __attribute__((reqd_work_group_size(CERIA_GROUP, 1, 1))) void
ceria_reduce_finish(CERIA_BUFFER(ceria_parts), CERIA_BUFFER(ceria_result), const ceria_words ceria_given) {
    __local ceria_value ceria_values[CERIA_GROUP];
    __local uchar ceria_are_there[CERIA_GROUP];
    const ceria_arguments ceria_all = {ceria_given};
    const uint ceria_each = (CERIA_RANGE.parts + CERIA_GROUP - 1) / CERIA_GROUP,
               ceria_first = get_local_id(0) * ceria_each;
    ceria_maybe ceria_total;
    ceria_total.is_there = false;
    for (uint ceria_i = ceria_first; ceria_i < min(ceria_first + ceria_each, CERIA_RANGE.parts); ceria_i++)
        ceria_append(&ceria_total, CERIA_ROW(ceria_value, ceria_parts, 0)[ceria_i]);
    ceria_join(&ceria_total, ceria_values, ceria_are_there);
    if (get_local_id(0) == 0)
        ceria_store(CERIA_ROW(ceria_value, ceria_result, 0), ceria_total, &ceria_all.job, true);
}
