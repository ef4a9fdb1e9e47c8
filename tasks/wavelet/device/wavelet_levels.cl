/* One level in one or two dimensions as one kernel, or with a RANK of 3 the same for each plane of a volume.
 * A work-group has a run of up to WIDTH positions in DEPTH rows, which share most of what they read. It
 * filters across the rows from global memory, with an item for each column, and then along the rows from
 * local memory. Subbands leave through local memory, so that they are written in runs.
 *
 * A position has a float4 for each of its LINES: two rows of the low band across the rows, and two of the
 * high. Each holds the low band's pair of samples along the row, and then the high band's. */

#define SUBBANDS (RANK == 1 ? 1 : 6)
#define LINES (RANK > 1 ? 4 : 1)

/* In 3-D, the arrays between the two passes take the place of both. */
#if RANK < 3
#define COARSE_BUFFERS CERIA_BUFFER(subbands), CERIA_BUFFER(low)
#define LOW CERIA_ROW(float, low, 0)
#else
#define COARSE_BUFFERS CERIA_BUFFER(subbands)
#define LOW NULL
#endif

typedef struct place {
    long plane, row, column;
} place;

INLINE place group_place(level_shape shape, level_step step) {
    const uint group = get_group_id(0), line = RANK > 1 ? group / step.groups_in_row : 0;
    const uint plane = RANK > 2 ? line / step.groups_in_column : 0;
    const place result = {plane, (long)(line - plane * step.groups_in_column) * DEPTH,
                          (long)(group - line * step.groups_in_row) * step.run};
    return result;
}

/* The two rows of one of the arrays that wavelet_steps.cl describes. */
INLINE float4 array_of(const float4 *values, int array) {
    const float4 top = values[array % 2 * 2], bottom = values[array % 2 * 2 + 1];
    return array < 2 ? (float4)(top.lo, bottom.lo) : (float4)(top.hi, bottom.hi);
}

INLINE void set_array(float4 *values, int array, float4 rows) {
    float4 *const top = values + array % 2 * 2, *const bottom = top + 1;
    *top = array < 2 ? (float4)(rows.lo, top->hi) : (float4)(top->lo, rows.lo);
    *bottom = array < 2 ? (float4)(rows.hi, bottom->hi) : (float4)(bottom->lo, rows.hi);
}

/* The array that subbands i and 5 - i are made of. */
#define ARRAY_OF_SUBBAND(i) ((i) == 0 ? 1 : 4 - (i))

INLINE long place_in_low(level_shape shape, place at, int row) {
    return (2 * at.row + row) * shape.low_pitch[1] + 2 * at.column;
}

INLINE long position_in_plane(level_shape shape, place at) {
    return at.row * shape.positions[2] + at.column;
}

#if IS_FORWARD

/* What filtering across the rows makes of a column. */
#if RANK > 1
typedef float4 filtered;
#define FILTERED(sum) (sum)
#else
typedef float filtered;
#define FILTERED(sum) (sum).x
#endif
#define ROWS_READ(hop, span) (RANK > 1 ? (hop) * (DEPTH - 1) + (span) : 1)

/* Columns are kept by their phase, so that items use neighbouring banks. */
#define PHASE_PITCH (WIDTH + (RANK > 1 ? 8 : 32) / MAX_HOP)
#define COLUMN_CELLS (DEPTH * MAX_HOP * PHASE_PITCH)
#define COLUMN_CELL(row, x) (((row)*MAX_HOP + ((x) & (HOP - 1))) * PHASE_PITCH + ((x) >> HOP / 2))
#define FOURS (RANK == 2 ? SUBBANDS / 2 : 0)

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

__kernel void wavelet_forward(CERIA_BUFFER(fine), TABLE_BUFFER, COARSE_BUFFERS, level_shape shape,
                              level_step step) {
    __local filtered shared[COLUMN_CELLS > GROUP * FOURS ? COLUMN_CELLS : GROUP * FOURS];
    __local long rows[ROWS_READ(MAX_HOP, MAX_SPAN)];
    __constant float4 *const weights = (__constant float4 *)(table_memory + table_offset);
    const uint item = get_local_id(0);
    const int position = item % WIDTH, depth = item / WIDTH;
    place at = group_place(shape, step);
    const int count = min((long)step.run, shape.positions[2] - at.column);

    /* Mirroring here keeps branches from between the loads, which can then wait for memory together. */
    for (int j = item; RANK > 1 && j < ROWS_READ(HOP, SPAN); j += GROUP)
        rows[j] = source_of(shape.fine[1], HOP * at.row - MARGIN + j) * shape.fine_pitch[1];
    if (RANK > 1)
        barrier(CLK_LOCAL_MEM_FENCE);

    __global const float *const plane = CERIA_ROW(const float, fine, 0) + at.plane * shape.fine_pitch[0];
    const long start = HOP * at.column - MARGIN - shape.fine[2].before;
    if (RANK == 1 && start >= 0 && start + MAX_HOP * WIDTH <= shape.fine[2].length) {
        float samples[MAX_HOP];
        EACH(i, MAX_HOP) samples[i] = (plane + start + item)[i * WIDTH];
        EACH(i, MAX_HOP) {
            if (i < HOP)
                shared[COLUMN_CELL(0, i * WIDTH + item)] = samples[i];
        }
    } else {
        for (int first = 0; first < HOP * WIDTH; first += GROUP) {
            const int x = first + item;
            if (x >= HOP * (count - 1) + SPAN)
                break;
            float4 sums[DEPTH];
            filter_column(sums, plane + source_of(shape.fine[2], HOP * at.column - MARGIN + x), rows, weights,
                          step);
            EACH(d, DEPTH) shared[COLUMN_CELL(d, x)] = FILTERED(sums[d]);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 values[4];
    EACH(line, 4) values[line] = 0;
    if (position < count)
        EACH_TAP(j, SPAN) {
            const float4 column = (shared + COLUMN_CELL(depth, 0) + position)[COLUMN_CELL(0, j)];
            EACH(q, LINES) add_tap(values + q, weights, j, element(column, q));
        }

    at.row += depth;
    const bool has_row = at.row < shape.positions[1], has_position = has_row && position < count;
#if RANK > 2
    if (has_position)
        EACH(array, PLANE_ARRAYS) {
            const long to = place_in_planes(shape, at.plane, array, position_in_plane(shape, at) + position);
            CERIA_ROW(float4, subbands, 0)[to] = array_of(values, array);
        }
#else
    __global float *const out = CERIA_ROW(float, subbands, 0) + 2 * SUBBANDS * position_in_plane(shape, at);
    if (has_position)
        EACH(row, RANK) STORE(2, values[row].lo, position, LOW + place_in_low(shape, at, row));
#if RANK > 1
    float2 packed[SUBBANDS];
    EACH(i, SUBBANDS / 2) {
        const float4 array = array_of(values, ARRAY_OF_SUBBAND(i)),
                     two = M_SQRT1_2_F * fold(array.lo, array.hi);
        packed[i] = two.lo;
        packed[5 - i] = two.hi;
    }
    __local float4 *const staged = shared + depth * WIDTH * FOURS;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(i, FOURS) staged[position * FOURS + i] = (float4)(packed[2 * i], packed[2 * i + 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(round, FOURS) {
        const int i = round * WIDTH + position;
        if (has_row && i < count * FOURS)
            STORE(4, staged[i], i, out);
    }
#else
    if (has_position)
        STORE(2, values[0].hi, position, out);
#endif
#endif
}

#else

#define ROW_SAMPLES (RANK > 1 ? MAX_HOP : 1)
#define ROWS_MADE (DEPTH * ROW_SAMPLES)
#define ROWS_READ(span) (RANK > 1 ? DEPTH - 1 + (span) : 1)

INLINE void load_position(float4 *values, __global const float *low, __global const float *subbands,
                          level_shape shape, place from) {
    const long position = position_in_plane(shape, from);
    EACH(line, 4) values[line] = 0;
#if RANK > 2
    __global const float4 *const planes = (__global const float4 *)subbands;
    EACH(array, PLANE_ARRAYS)
    set_array(values, array, planes[place_in_planes(shape, from.plane, array, position)]);
#elif RANK > 1
    float2 packed[SUBBANDS];
    EACH(i, SUBBANDS / 2) {
        const float4 two = LOAD(4, i, subbands + 2 * SUBBANDS * position);
        packed[2 * i] = two.lo * shape.gains[2 * i];
        packed[2 * i + 1] = two.hi * shape.gains[2 * i + 1];
    }
    EACH(i, SUBBANDS / 2)
    set_array(values, ARRAY_OF_SUBBAND(i), M_SQRT1_2_F * unfold(packed[i], packed[5 - i]));
    EACH(row, 2) values[row].lo = LOAD(2, 0, low + place_in_low(shape, from, row));
#else
    values[0] = (float4)(LOAD(2, position, low), LOAD(2, position, subbands) * shape.gains[0]);
#endif
}

/* Stores the HOP samples of a position, of which the first goes to `column` if the row has that. */
INLINE void store_samples(__global float *row, long column, long length, float4 samples, level_step step) {
    __global float *const to = row + column;
    if (column < 0 || column + HOP > length || (size_t)to & (sizeof(float) * HOP - 1)) {
        EACH(i, MAX_HOP) {
            if (i < HOP && column + i >= 0 && column + i < length)
                to[i] = element(samples, i);
        }
    } else if (HOP == 2) {
        *(__global float2 *)to = samples.lo;
    } else {
        *(__global float4 *)to = samples;
    }
}

GROUP_KERNEL void wavelet_inverse(CERIA_BUFFER(fine), TABLE_BUFFER, COARSE_BUFFERS, level_shape shape,
                                  level_step step) {
    __local float4 shared[ROWS_MADE][WIDTH];
    __local int rows[ROWS_READ(MAX_SPAN)];
    __constant float4 *const weights = (__constant float4 *)(table_memory + table_offset);
    const int item = get_local_id(0);
    const place at = group_place(shape, step);
    const int count = min((long)step.run, shape.positions[2] - at.column);

    for (int j = item; RANK > 1 && j < ROWS_READ(SPAN); j += GROUP)
        rows[j] = find_position(at.row - MARGIN + j, shape.positions[1]);
    if (RANK > 1)
        barrier(CLK_LOCAL_MEM_FENCE);

    if (item < count + SPAN - 1) {
        const int column = find_position(at.column - MARGIN + item, shape.positions[2]);
        float4 sums[ROWS_MADE];
        EACH(i, ROWS_MADE) sums[i] = 0;
        EACH_TAP(j, ROWS_READ(SPAN)) {
            const int row = RANK > 1 ? rows[j] : 0;
            const place from = {at.plane, row >> 1, column >> 1};
            float4 values[4];
            load_position(values, LOW, CERIA_ROW(const float, subbands, 0), shape, from);
            EACH(pair, LINES / 2) exchange_if(row & 1, values + 2 * pair);
            EACH(i, ROWS_MADE) {
                const int tap = j - i / ROW_SAMPLES;
                if (RANK == 1)
                    sums[i] = values[0];
                else if (tap >= 0 && tap < SPAN)
                    sums[i] = add_position(sums[i], weights, tap, i % ROW_SAMPLES, values);
            }
        }
        EACH(i, ROWS_MADE) shared[i][item] = column & 1 ? sums[i].yxwz : sums[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    __global float *const plane = CERIA_ROW(float, fine, 0) + at.plane * shape.fine_pitch[0];
    for (int i = 0; item < count && i < (RANK > 1 ? DEPTH * HOP : 1); i++) {
        float4 samples = 0;
        EACH_TAP(j, SPAN) {
            const float4 values = shared[i][item + j];
            EACH(q, 4) {
                const float4 all = samples + weights[4 * j + q] * element(values, q);
                samples = (float4)(JOINS(0, q) ? all.x : samples.x, JOINS(1, q) ? all.y : samples.y,
                                   JOINS(2, q) ? all.z : samples.z, JOINS(3, q) ? all.w : samples.w);
            }
        }
        const ulong row = HOP * at.row + i - shape.fine[1].before;
        if (row < shape.fine[1].length)
            store_samples(plane + row * shape.fine_pitch[1], HOP * (at.column + item) - shape.fine[2].before,
                          shape.fine[2].length, samples, step);
    }
}

#endif
