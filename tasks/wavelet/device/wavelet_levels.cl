/* One level in RANK dimensions as one kernel. A work-group has a run of up to WIDTH positions in DEPTH rows,
 * which share most of what they read. It filters across planes and rows from global memory, with an item for
 * each column, and then along the rows from local memory. Subbands leave through local memory, so that they
 * are written in runs.
 *
 * A step is a table of float4. Forward, entry j is what sample HOP * i - MARGIN + j gives to position i: two
 * samples of the low band and two of the high. Inverse, entry 4j + q is what value q of position i - MARGIN +
 * j gives to the HOP samples of position i.
 *
 * A kernel is either built for its step, or serves all and has the step among its arguments. */
#ifdef HOP
#define MAX_HOP HOP
#define MAX_SPAN SPAN
#define EACH_TAP EACH
/* A q-shift step joins each sample of a band to only the even or the odd ones of the finer line. */
#define JOINS(fine, value) (HOP == 2 || (fine) % 2 == ((value) ^ SWAPS >> (value) / 2) % 2)
#else
#define HOP step.hop
#define MARGIN step.margin
#define SPAN step.span
#define MAX_HOP 4
#define EACH_TAP ROLLED
#define JOINS(fine, value) true
#endif

/* All items read the same weight at a time, and then constant memory costs them no registers. */
#define TABLE_BUFFER __constant uchar *table_memory, ulong table_offset, ulong table_pitch_bytes

/* Arrays need be aligned only to a float, and then a GPU moves them float by float. */
#if ALIGNED
#define LOAD(size, index, array) ((__global const float##size *)(array))[index]
#define STORE(size, value, index, array) ((__global float##size *)(array))[index] = (value)
#else
#define LOAD(size, index, array) vload##size(index, array)
#define STORE(size, value, index, array) vstore##size(value, index, array)
#endif

#define SUBBANDS (RANK == 1 ? 1 : RANK == 2 ? 6 : 28)
#define EACH(index, count) UNROLLED (int index = 0; index < (count); index++)
#define ROLLED(index, count) for (int index = 0; index < (count); index++)

/* How many values an axis has at a position, and how far its filter reads. */
#define PLANE_VALUES (RANK > 2 ? 4 : 1)
#define ROW_VALUES (RANK > 1 ? 4 : 1)
#define PLANE_SPAN (RANK > 2 ? SPAN : 1)
#define LINES (PLANE_VALUES * ROW_VALUES)

INLINE float element(float4 values, int index) {
    return index == 0 ? values.x : index == 1 ? values.y : index == 2 ? values.z : values.w;
}

typedef struct place {
    long plane, row, column;
} place;

INLINE place group_place(level_shape shape, level_step step) {
    const uint group = get_group_id(0), line = group / step.groups_in_row;
    const uint plane = RANK > 2 ? line / (uint)shape.positions[1] : 0;
    const place result = {plane, (line - plane * shape.positions[1]) * DEPTH,
                          (long)(group - line * step.groups_in_row) * step.run};
    return result;
}

/* (a + ib, a - ib) and the reverse, both without their factor. */
INLINE float4 fold(float2 a, float2 b) {
    return (float4)(a.x - b.y, a.y + b.x, a.x + b.y, a.y - b.x);
}

INLINE float4 unfold(float2 first, float2 second) {
    return (float4)(first + second, first.y - second.y, second.x - first.x);
}

/* A position's values are [4 * plane value + row value], each with the low band's pair along the row and the
 * high band's. Real array `array` has its bands along the rows, planes and columns as its bits, from the
 * lowest. */
#define LINE_OF(array, plane, row) (((array) / 2 % 2 * 2 + (plane)) * 4 + (array) % 2 * 2 + (row))
#define PAIR_OF(values, array, plane, row)                                                                   \
    ((array) < 4 ? values[LINE_OF(array, plane, row)].lo : values[LINE_OF(array, plane, row)].hi)

INLINE void pack(const float4 *values, float2 *subbands) {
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

INLINE void set_pair(float4 *values, int array, int plane, int row, float2 pair) {
    if (array < 4)
        values[LINE_OF(array, plane, row)].lo = pair;
    else
        values[LINE_OF(array, plane, row)].hi = pair;
}

INLINE void unpack(const float2 *subbands, float4 *values) {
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

INLINE long place_in_low(level_shape shape, place at, int plane, int row) {
    return (2 * at.plane + plane) * shape.low_pitch[0] + (2 * at.row + row) * shape.low_pitch[1] +
           2 * at.column;
}

INLINE long place_in_subbands(level_shape shape, place at) {
    return 2 * SUBBANDS * ((at.plane * shape.positions[1] + at.row) * shape.positions[2] + at.column);
}

#if IS_FORWARD

/* What filtering across the rows makes of a column, for each value across the planes or each row in depth. */
#if RANK > 1
typedef float4 filtered;
#define FILTERED(sum) (sum)
#else
typedef float filtered;
#define FILTERED(sum) (sum).x
#endif
#define SHEETS (PLANE_VALUES * DEPTH)
#define ROWS_READ(hop, span) (RANK > 1 ? (hop) * (DEPTH - 1) + (span) : 1)

/* Columns are kept by their phase, and subbands an odd number of fours apart, so that items use neighbouring
 * banks. */
#define PHASE_PITCH (WIDTH + (RANK > 1 ? 8 : 32) / MAX_HOP)
#define COLUMN_CELLS (SHEETS * MAX_HOP * PHASE_PITCH)
#define COLUMN_CELL(sheet, x) (((sheet)*MAX_HOP + ((x) & (HOP - 1))) * PHASE_PITCH + ((x) >> HOP / 2))
#define FOURS (SUBBANDS / 2)
#define STAGING_PITCH (FOURS | 1)

INLINE void add_tap(float4 *sum, __constant float4 *weights, int tap, float sample) {
    const float4 all = *sum + weights[tap] * sample;
    *sum = (float4)(JOINS(tap, 0) ? all.x : sum->x, JOINS(tap, 1) ? all.y : sum->y,
                    JOINS(tap, 2) ? all.z : sum->z, JOINS(tap, 3) ? all.w : sum->w);
}

INLINE void filter_column(float4 *sums, __global const float *column, __local const long *rows,
                          __constant float4 *weights, level_step step) {
    EACH(d, DEPTH) sums[d] = RANK > 1 ? 0 : *column;
    EACH_TAP(j, RANK > 1 ? ROWS_READ(HOP, SPAN) : 0) {
        const float sample = column[rows[j]];
        EACH(d, DEPTH) {
            if (j >= HOP * d && j - HOP * d < SPAN)
                add_tap(sums + d, weights, j - HOP * d, sample);
        }
    }
}

__kernel void wavelet_forward(CERIA_BUFFER(fine), TABLE_BUFFER, CERIA_BUFFER(low), CERIA_BUFFER(subbands),
                              level_shape shape, level_step step) {
    __local filtered shared[COLUMN_CELLS > GROUP * STAGING_PITCH ? COLUMN_CELLS : GROUP * STAGING_PITCH];
    __local long rows[ROWS_READ(MAX_HOP, MAX_SPAN)];
    __constant float4 *const weights = (__constant float4 *)(table_memory + table_offset);
    const uint item = get_local_id(0);
    const int position = item % WIDTH, depth = item / WIDTH;
    place at = group_place(shape, step);
    const int count = min((long)step.run, shape.positions[2] - at.column);

    /* Mirroring here keeps branches from between the loads, which can then wait for memory together. */
    for (int j = item; RANK > 1 && j < ROWS_READ(HOP, SPAN); j += GROUP)
        rows[j] = source_of(shape.fine[1], HOP * at.row - MARGIN + j) * shape.fine_pitch[1];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int first = 0; first < HOP * WIDTH; first += GROUP) {
        const int x = first + item;
        if (x >= HOP * (count - 1) + SPAN)
            break;
        __global const float *const column =
            CERIA_ROW(const float, fine, 0) + source_of(shape.fine[2], HOP * at.column - MARGIN + x);
        float4 sums[SHEETS];
#if RANK > 2
        EACH(q, SHEETS) sums[q] = 0;
        for (int k = 0; k < SPAN; k++) {
            const long plane = source_of(shape.fine[0], HOP * at.plane - MARGIN + k);
            float4 sum;
            filter_column(&sum, column + plane * shape.fine_pitch[0], rows, weights, step);
            EACH(q, SHEETS) sums[q] += element(weights[k], q) * sum;
        }
#else
        filter_column(sums, column, rows, weights, step);
#endif
        EACH(sheet, SHEETS) shared[COLUMN_CELL(sheet, x)] = FILTERED(sums[sheet]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 values[LINES];
    EACH(line, LINES) values[line] = 0;
    if (position < count)
        EACH_TAP(j, SPAN) EACH(p, PLANE_VALUES) {
            const float4 column = (shared + COLUMN_CELL(depth, 0) + position)[COLUMN_CELL(p, j)];
            EACH(q, ROW_VALUES) add_tap(values + 4 * p + q, weights, j, element(column, q));
        }

    at.row += depth;
    const bool has_row = at.row < shape.positions[1];
    __global float *const out = CERIA_ROW(float, subbands, 0) + place_in_subbands(shape, at);
    float2 packed[SUBBANDS];
    pack(values, packed);
    if (has_row && position < count)
        EACH(i, 1 << (RANK - 1)) {
            STORE(2, values[LINE_OF(0, i / 2, i % 2)].lo, position,
                  CERIA_ROW(float, low, 0) + place_in_low(shape, at, i / 2, i % 2));
        }
#if RANK > 1
    __local float4 *const staged = shared + depth * WIDTH * STAGING_PITCH;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(i, FOURS) staged[position * STAGING_PITCH + i] = (float4)(packed[2 * i], packed[2 * i + 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(round, FOURS) {
        const int i = round * WIDTH + position;
        if (has_row && i < count * FOURS)
            STORE(4, staged[i + i / FOURS * (STAGING_PITCH - FOURS)], i, out);
    }
#else
    if (position < count)
        STORE(2, packed[0], position, out);
#endif
}

#else

#define PLANE_SAMPLES (RANK > 2 ? MAX_HOP : 1)
#define ROW_SAMPLES (RANK > 1 ? MAX_HOP : 1)
#define ROWS_MADE (DEPTH * ROW_SAMPLES)
#define ROWS_READ(span) (RANK > 1 ? DEPTH - 1 + (span) : 1)

/* One turn in 3-D is long enough as it is. */
#if RANK > 2
#define EACH_ROW ROLLED
#else
#define EACH_ROW EACH_TAP
#endif

/* A position beyond the ends is one within them, perhaps with its two samples exchanged. This gives twice
 * that position, plus 1 if they are. */
INLINE int find_position(long position, long positions) {
    return mirrored(2 * position, 2 * positions);
}

INLINE void load_position(float4 *values, __global const float *low, __global const float *subbands,
                          level_shape shape, place from) {
    __global const float *const own = subbands + place_in_subbands(shape, from);
    float2 packed[SUBBANDS];
    if (RANK == 1)
        packed[0] = LOAD(2, 0, own);
    EACH(i, SUBBANDS / 2) {
        const float4 two = LOAD(4, i, own);
        packed[2 * i] = two.lo;
        packed[2 * i + 1] = two.hi;
    }
    EACH(i, SUBBANDS) packed[i] *= shape.gains[i];
    EACH(line, LINES) values[line] = 0;
    unpack(packed, values);
    EACH(i, 1 << (RANK - 1)) {
        set_pair(values, 0, i / 2, i % 2, LOAD(2, 0, low + place_in_low(shape, from, i / 2, i % 2)));
    }
}

INLINE void exchange_if(bool is_exchanged, float4 *pair) {
    const float4 first = pair[0], second = pair[1];
    pair[0] = is_exchanged ? second : first;
    pair[1] = is_exchanged ? first : second;
}

/* Adds what the values of a position give to sample y of a row, `tap` positions on. */
INLINE float4 add_position(float4 sum, __constant float4 *weights, int tap, int y, const float4 *values) {
    EACH(q, ROW_VALUES) {
        if (JOINS(y, q))
            sum += element(weights[4 * tap + q], y) * values[q];
    }
    return sum;
}

__kernel void wavelet_inverse(CERIA_BUFFER(low), CERIA_BUFFER(subbands), TABLE_BUFFER, CERIA_BUFFER(fine),
                              level_shape shape, level_step step) {
    __local float4 shared[PLANE_SAMPLES * ROWS_MADE][WIDTH];
    __local int rows[ROWS_READ(MAX_SPAN)];
    __constant float4 *const weights = (__constant float4 *)(table_memory + table_offset);
    const int item = get_local_id(0);
    const place at = group_place(shape, step);
    const int count = min((long)step.run, shape.positions[2] - at.column);

    for (int j = item; j < ROWS_READ(SPAN); j += GROUP)
        rows[j] = RANK > 1 ? find_position(at.row - MARGIN + j, shape.positions[1]) : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (item < count + SPAN - 1) {
        const int column = find_position(at.column - MARGIN + item, shape.positions[2]);
        float4 sums[PLANE_SAMPLES * ROWS_MADE];
        EACH(i, PLANE_SAMPLES * ROWS_MADE) sums[i] = 0;
        for (int k = 0; k < PLANE_SPAN; k++) {
            const int plane = RANK > 2 ? find_position(at.plane - MARGIN + k, shape.positions[0]) : 0;
            EACH_ROW(j, ROWS_READ(SPAN)) {
                const place from = {plane >> 1, rows[j] >> 1, column >> 1};
                float4 values[LINES];
                load_position(values, CERIA_ROW(const float, low, 0), CERIA_ROW(const float, subbands, 0),
                              shape, from);
                EACH(pair, LINES / 2) exchange_if(rows[j] & 1, values + 2 * pair);
#if RANK > 2
                EACH(p, PLANE_VALUES) EACH(y, ROW_SAMPLES) {
                    const float4 sum = add_position(0, weights, j, y, values + 4 * p);
                    EACH(z, PLANE_SAMPLES) {
                        sums[z * ROW_SAMPLES + y] += element(weights[4 * k + (p ^ (plane & 1))], z) * sum;
                    }
                }
#elif RANK > 1
                EACH(i, ROWS_MADE) {
                    const int tap = j - i / ROW_SAMPLES;
                    if (tap >= 0 && tap < SPAN)
                        sums[i] = add_position(sums[i], weights, tap, i % ROW_SAMPLES, values);
                }
#else
                sums[0] = values[0];
#endif
            }
        }
        EACH(i, PLANE_SAMPLES * ROWS_MADE) shared[i][item] = column & 1 ? sums[i].yxwz : sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* Now an item has one sample of each row, so that these are written in runs. */
    const int sample = item & (HOP - 1);
    /* Compilers would pick a weight by its index through memory. */
    const float4 picks = (float4)(sample == 0, sample == 1, sample == 2, sample == 3);
    for (int x = item; x < HOP * count; x += GROUP) {
        const int position = x >> HOP / 2;
        float sums[PLANE_SAMPLES * ROWS_MADE];
        EACH(i, PLANE_SAMPLES * ROWS_MADE) sums[i] = 0;
        EACH_ROW(j, SPAN) {
            EACH(i, PLANE_SAMPLES * ROWS_MADE) {
                const float4 values = shared[i][position + j];
                EACH(q, 4) sums[i] += dot(weights[4 * j + q], picks) * element(values, q);
            }
        }
        const ulong column = HOP * at.column + x - shape.fine[2].before;
        __global float *const out = CERIA_ROW(float, fine, 0) + column;
        EACH(i, PLANE_SAMPLES * ROWS_MADE) {
            const ulong plane = RANK > 2 ? HOP * at.plane + i / ROWS_MADE - shape.fine[0].before : 0;
            const ulong row = HOP * at.row + i % ROWS_MADE - shape.fine[1].before;
            if (i / ROWS_MADE < HOP && i % ROWS_MADE < DEPTH * HOP &&
                (RANK < 3 || plane < shape.fine[0].length) && row < shape.fine[1].length &&
                column < shape.fine[2].length)
                out[plane * shape.fine_pitch[0] + row * shape.fine_pitch[1]] = sums[i];
        }
    }
}

#endif
