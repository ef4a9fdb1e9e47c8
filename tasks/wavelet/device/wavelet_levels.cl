/* One level in RANK dimensions as one kernel. A work-group has a run of positions in one row. It filters
 * across planes and rows from global memory, with an item for each column, and then along the row from local
 * memory, with an item for each position. Subbands leave through local memory, so that they are written in
 * runs.
 *
 * A step is a table of float4. Forward, entry j is what sample HOP * i - MARGIN + j gives to position i: two
 * samples of the low band and two of the high. Inverse, entry 4j + q is what value q of position i - MARGIN +
 * j gives to the HOP samples of position i. HOP, MARGIN and SPAN are constants for large jobs, and otherwise
 * come with the arguments. */
#ifndef HOP
#define HOP step.hop
#define MARGIN step.margin
#define SPAN step.span
#define MAX_HOP 4
#else
#define MAX_HOP HOP
#endif

#define SUBBANDS (RANK == 1 ? 1 : RANK == 2 ? 6 : 28)
#define EACH(index, count) UNROLLED (int index = 0; index < (count); index++)

/* How many values an axis has at a position, and how far its filter reads. */
#define PLANE_VALUES (RANK > 2 ? 4 : 1)
#define ROW_VALUES (RANK > 1 ? 4 : 1)
#define PLANE_SPAN (RANK > 2 ? SPAN : 1)
#define ROW_SPAN (RANK > 1 ? SPAN : 1)
#define LINES (PLANE_VALUES * ROW_VALUES)

static inline float element(float4 values, int index) {
    return index == 0 ? values.x : index == 1 ? values.y : index == 2 ? values.z : values.w;
}

typedef struct place {
    long plane, row, column;
} place;

static inline place group_place(level_shape shape, level_step step) {
    const uint group = get_group_id(0), line = group / step.groups_in_row;
    const uint plane = RANK > 2 ? line / (uint)shape.positions[1] : 0;
    const place result = {plane, line - plane * shape.positions[1],
                          (long)(group - line * step.groups_in_row) * step.run};
    return result;
}

/* (a + ib, a - ib) and the reverse, both without their factor. */
static inline float4 fold(float2 a, float2 b) {
    return (float4)(a.x - b.y, a.y + b.x, a.x + b.y, a.y - b.x);
}

static inline float4 unfold(float2 first, float2 second) {
    return (float4)(first + second, first.y - second.y, second.x - first.x);
}

/* A position's values are [4 * plane value + row value], each with the low band's pair along the row and the
 * high band's. Real array `array` has its bands along the rows, planes and columns as its bits, from the
 * lowest. */
#define LINE_OF(array, plane, row) (((array) / 2 % 2 * 2 + (plane)) * 4 + (array) % 2 * 2 + (row))
#define PAIR_OF(values, array, plane, row)                                                                   \
    ((array) < 4 ? values[LINE_OF(array, plane, row)].lo : values[LINE_OF(array, plane, row)].hi)

static inline void pack(const float4 *values, float2 *subbands) {
#if RANK == 1
    subbands[0] = values[0].hi;
#elif RANK == 2
    EACH(i, 3) {
        const float4 top = values[i < 2 ? 2 : 0], bottom = values[i < 2 ? 3 : 1];
        const float4 two = M_SQRT1_2_F * (i == 0 ? fold(top.lo, bottom.lo) : fold(top.hi, bottom.hi));
        subbands[i] = two.lo;
        subbands[5 - i] = two.hi;
    }
#else
    EACH(i, 7) {
        const float4 even = fold(PAIR_OF(values, i + 1, 0, 0), PAIR_OF(values, i + 1, 1, 0));
        const float4 odd = fold(PAIR_OF(values, i + 1, 0, 1), PAIR_OF(values, i + 1, 1, 1));
        const float4 early = 0.5F * fold(even.lo, odd.lo), late = 0.5F * fold(even.hi, odd.hi);
        subbands[4 * i] = early.lo;
        subbands[4 * i + 1] = early.hi;
        subbands[4 * i + 2] = late.lo;
        subbands[4 * i + 3] = late.hi;
    }
#endif
}

static inline void set_pair(float4 *values, int array, int plane, int row, float2 pair) {
    if (array < 4)
        values[LINE_OF(array, plane, row)].lo = pair;
    else
        values[LINE_OF(array, plane, row)].hi = pair;
}

static inline void unpack(const float2 *subbands, float4 *values) {
#if RANK == 1
    values[0].hi = subbands[0];
#elif RANK == 2
    EACH(i, 3) {
        const float4 two = M_SQRT1_2_F * unfold(subbands[i], subbands[5 - i]);
        set_pair(values, i == 0 ? 1 : 6 - i, 0, 0, two.lo);
        set_pair(values, i == 0 ? 1 : 6 - i, 0, 1, two.hi);
    }
#else
    EACH(i, 7) {
        const float4 early = unfold(subbands[4 * i], subbands[4 * i + 1]),
                     late = unfold(subbands[4 * i + 2], subbands[4 * i + 3]);
        const float4 even = 0.5F * unfold(early.lo, late.lo), odd = 0.5F * unfold(early.hi, late.hi);
        set_pair(values, i + 1, 0, 0, even.lo);
        set_pair(values, i + 1, 1, 0, even.hi);
        set_pair(values, i + 1, 0, 1, odd.lo);
        set_pair(values, i + 1, 1, 1, odd.hi);
    }
#endif
}

static inline long place_in_low(level_shape shape, place at, int plane, int row) {
    return (2 * at.plane + plane) * shape.low_pitch[0] + (2 * at.row + row) * shape.low_pitch[1] +
           2 * at.column;
}

static inline long place_in_subbands(level_shape shape, place at) {
    return 2 * SUBBANDS * ((at.plane * shape.positions[1] + at.row) * shape.positions[2] + at.column);
}

#if IS_FORWARD

/* Columns are kept by their phase, so that items read neighbouring banks. */
#define PHASE_PITCH (GROUP + 8)
#define STAGING_PITCH (2 * SUBBANDS + 1)

__kernel void wavelet_forward(CERIA_BUFFER(fine), CERIA_BUFFER(table), CERIA_BUFFER(low),
                              CERIA_BUFFER(subbands), level_shape shape, level_step step) {
    __local float shared[MAX_HOP * PHASE_PITCH * LINES > GROUP * STAGING_PITCH ? MAX_HOP * PHASE_PITCH * LINES
                                                                               : GROUP * STAGING_PITCH];
    __global const float *const samples = CERIA_ROW(const float, fine, 0);
    __global const float4 *const weights = CERIA_ROW(const float4, table, 0);
    const int item = get_local_id(0), shift = HOP / 2;
    place at = group_place(shape, step);
    const int count = min((long)step.run, shape.positions[2] - at.column);
    const long top = HOP * at.row - MARGIN, first_row = top - shape.fine[1].before;
    const bool is_inside = first_row >= 0 && first_row + SPAN <= shape.fine[1].length;

    for (int x = item; x < HOP * (count - 1) + SPAN; x += GROUP) {
        __global const float *const column = samples + source_of(shape.fine[2], HOP * at.column - MARGIN + x);
        float4 sums[PLANE_VALUES];
        EACH(q, PLANE_VALUES) sums[q] = 0;
        for (int k = 0; k < PLANE_SPAN; k++) {
            __global const float *const sheet =
                column +
                (RANK > 2 ? source_of(shape.fine[0], HOP * at.plane - MARGIN + k) * shape.fine_pitch[0] : 0);
            float4 sum = RANK > 1 ? 0 : *sheet;
            if (RANK > 1 && is_inside)
                for (int j = 0; j < SPAN; j++)
                    sum += weights[j] * sheet[(first_row + j) * shape.fine_pitch[1]];
            if (RANK > 1 && !is_inside)
                for (int j = 0; j < SPAN; j++)
                    sum += weights[j] * sheet[source_of(shape.fine[1], top + j) * shape.fine_pitch[1]];
            EACH(q, PLANE_VALUES) sums[q] += RANK > 2 ? element(weights[k], q) * sum : sum;
        }
        EACH(line, LINES) {
            shared[(line * MAX_HOP + (x & (HOP - 1))) * PHASE_PITCH + (x >> shift)] =
                element(sums[line / 4], line % 4);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 values[LINES];
    EACH(line, LINES) values[line] = 0;
    if (item < count)
        for (int j = 0; j < SPAN; j++)
            EACH(line, LINES) {
                values[line] +=
                    weights[j] *
                    shared[(line * MAX_HOP + (j & (HOP - 1))) * PHASE_PITCH + (j >> shift) + item];
            }
    barrier(CLK_LOCAL_MEM_FENCE);

    float2 packed[SUBBANDS];
    pack(values, packed);
    EACH(i, SUBBANDS) vstore2(packed[i], 0, shared + item * STAGING_PITCH + 2 * i);
    if (item < count)
        EACH(i, 1 << (RANK - 1)) {
            vstore2(values[LINE_OF(0, i / 2, i % 2)].lo, item,
                    CERIA_ROW(float, low, 0) + place_in_low(shape, at, i / 2, i % 2));
        }
    barrier(CLK_LOCAL_MEM_FENCE);

    __global float *const out = CERIA_ROW(float, subbands, 0) + place_in_subbands(shape, at);
    for (uint i = item; i < count * 2 * SUBBANDS; i += GROUP)
        out[i] = shared[i + i / (2 * SUBBANDS)];
}

#else

#define PLANE_SAMPLES (RANK > 2 ? MAX_HOP : 1)
#define ROW_SAMPLES (RANK > 1 ? MAX_HOP : 1)

/* A position beyond the ends is one within them, perhaps with its two samples exchanged. */
static inline long find_position(long position, long positions, int *is_exchanged) {
    const long sample = mirrored(2 * position, 2 * positions);
    *is_exchanged = sample & 1;
    return sample >> 1;
}

__kernel void wavelet_inverse(CERIA_BUFFER(low), CERIA_BUFFER(subbands), CERIA_BUFFER(table),
                              CERIA_BUFFER(fine), level_shape shape, level_step step) {
    __local float4 shared[PLANE_SAMPLES * ROW_SAMPLES][GROUP];
    __global const float4 *const weights = CERIA_ROW(const float4, table, 0);
    const int item = get_local_id(0);
    const place at = group_place(shape, step);
    const int count = min((long)step.run, shape.positions[2] - at.column);

    if (item < count + SPAN - 1) {
        int planes_exchanged = 0, rows_exchanged = 0, columns_exchanged;
        place from = {0, 0, find_position(at.column - MARGIN + item, shape.positions[2], &columns_exchanged)};
        float4 sums[PLANE_SAMPLES][ROW_SAMPLES];
        EACH(i, PLANE_SAMPLES * ROW_SAMPLES) sums[i / ROW_SAMPLES][i % ROW_SAMPLES] = 0;
        for (int k = 0; k < PLANE_SPAN; k++) {
            if (RANK > 2)
                from.plane = find_position(at.plane - MARGIN + k, shape.positions[0], &planes_exchanged);
            for (int j = 0; j < ROW_SPAN; j++) {
                if (RANK > 1)
                    from.row = find_position(at.row - MARGIN + j, shape.positions[1], &rows_exchanged);
                __global const float *const own =
                    CERIA_ROW(const float, subbands, 0) + place_in_subbands(shape, from);
                float2 packed[SUBBANDS];
                float4 values[LINES];
                EACH(i, SUBBANDS) packed[i] = shape.gains[i] * vload2(i, own);
                EACH(line, LINES) values[line] = 0;
                unpack(packed, values);
                EACH(i, 1 << (RANK - 1)) {
                    set_pair(
                        values, 0, i / 2, i % 2,
                        vload2(0, CERIA_ROW(const float, low, 0) + place_in_low(shape, from, i / 2, i % 2)));
                }
                EACH(p, PLANE_VALUES) EACH(y, ROW_SAMPLES) {
                    float4 sum = RANK > 1 ? 0 : values[0];
                    if (RANK > 1)
                        EACH(q, ROW_VALUES)
                    sum += element(weights[4 * j + (q ^ rows_exchanged)], y) * values[4 * p + q];
                    EACH(z, PLANE_SAMPLES)
                    sums[z][y] += RANK > 2 ? element(weights[4 * k + (p ^ planes_exchanged)], z) * sum : sum;
                }
            }
        }
        EACH(i, PLANE_SAMPLES * ROW_SAMPLES) {
            const float4 sum = sums[i / ROW_SAMPLES][i % ROW_SAMPLES];
            shared[i][item] = columns_exchanged ? sum.yxwz : sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Now an item has one sample of each row, so that these are written in runs. */
    for (int x = item; x < HOP * count; x += GROUP) {
        const int position = x >> HOP / 2, sample = x & (HOP - 1);
        float sums[PLANE_SAMPLES * ROW_SAMPLES];
        EACH(i, PLANE_SAMPLES * ROW_SAMPLES) sums[i] = 0;
        for (int j = 0; j < SPAN; j++) {
            __global const float *const own = (__global const float *)(weights + 4 * j) + sample;
            const float4 weight = (float4)(own[0], own[4], own[8], own[12]);
            EACH(i, PLANE_SAMPLES * ROW_SAMPLES) sums[i] += dot(weight, shared[i][position + j]);
        }
        const ulong column = HOP * at.column + x - shape.fine[2].before;
        EACH(i, PLANE_SAMPLES * ROW_SAMPLES) {
            const ulong plane = HOP * at.plane + i / ROW_SAMPLES - shape.fine[0].before;
            const ulong row = HOP * at.row + i % ROW_SAMPLES - shape.fine[1].before;
            if (i / ROW_SAMPLES < HOP && i % ROW_SAMPLES < HOP && plane < shape.fine[0].length &&
                row < shape.fine[1].length && column < shape.fine[2].length)
                CERIA_ROW(float, fine, 0)
            [plane * shape.fine_pitch[0] + row * shape.fine_pitch[1] + column] = sums[i];
        }
    }
}

#endif
