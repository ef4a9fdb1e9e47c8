/* The pass across the planes of a 3-D level. An item has one of the PLANE_ARRAYS at one position of the
 * planes, and DEPTH positions across them, which share most of what they read.
 *
 * An array's low and high band across the planes are two of the level's eight real arrays. These have their
 * bands across the rows, across the planes and along the rows as the bits of their number, from the lowest.
 * Real array 0 is the lowpass, and each other gives four subbands, which are two float4. */

#define POSITIONS (GROUP / PLANE_ARRAYS)
#define FOURS 14

INLINE int real_array(int array, int band) {
    return array % 2 + 2 * band + array / 2 * 4;
}

/* Groups that follow each other read some of the same planes. */
INLINE long first_plane_position(level_step step) {
    return (long)((uint)get_group_id(0) % step.groups_in_column) * DEPTH;
}

INLINE long first_position(level_step step) {
    return (long)((uint)get_group_id(0) / step.groups_in_column) * POSITIONS;
}

/* Of a position's first pair of samples, within its plane of the lowpass. */
INLINE long place_in_low_plane(level_shape shape, long position) {
    const long row =
        position <= UINT_MAX ? (uint)position / (uint)shape.positions[2] : position / shape.positions[2];
    return 2 * (row * shape.low_pitch[1] + position - row * shape.positions[2]);
}

#if IS_FORWARD

#define PLANES_READ(hop, span) ((hop) * (DEPTH - 1) + (span))
#define STAGING_PITCH (FOURS + 1) /* odd, so that items use different banks */

GROUP_KERNEL void wavelet_planes_forward(CERIA_BUFFER(planes), TABLE_BUFFER, CERIA_BUFFER(subbands),
                                         CERIA_BUFFER(low), level_shape shape, level_step step) {
    __local float4 staged[POSITIONS * STAGING_PITCH];
    __local long planes[PLANES_READ(MAX_HOP, MAX_SPAN)];
    __constant float4 *const weights = (__constant float4 *)(table_memory + table_offset);
    const int item = get_local_id(0), own = (uint)item % POSITIONS, array = (uint)item / POSITIONS;
    const long at = first_plane_position(step), first = first_position(step);
    const long in_plane = shape.positions[1] * shape.positions[2];
    const int count = min((long)POSITIONS, in_plane - first);

    for (int j = item; j < PLANES_READ(HOP, SPAN); j += GROUP)
        planes[j] = place_in_planes(shape, source_of(shape.fine[0], HOP * at - MARGIN + j), 0, first);
    barrier(CLK_LOCAL_MEM_FENCE);

    __global const float4 *const from =
        CERIA_ROW(const float4, planes, 0) + array * in_plane + min(own, count - 1);
    float4 sums[DEPTH][4];
    EACH(d, DEPTH) EACH(q, 4) sums[d][q] = 0;
    EACH_TAP(j, PLANES_READ(HOP, SPAN)) {
        const float4 rows = from[planes[j]];
        EACH(d, DEPTH) EACH(q, 4) {
            const int tap = j - HOP * d;
            if (tap >= 0 && tap < SPAN && JOINS(tap, q))
                sums[d][q] += element(weights[tap], q) * rows;
        }
    }

    EACH(d, DEPTH) {
        const bool has_planes = at + d < shape.positions[0];
        if (has_planes && array == 0 && own < count) {
            __global float *const low = CERIA_ROW(float, low, 0) + place_in_low_plane(shape, first + own);
            EACH(plane, 2) {
                __global float *const to = low + (2 * (at + d) + plane) * shape.low_pitch[0];
                STORE(2, sums[d][plane].lo, 0, to);
                STORE(2, sums[d][plane].hi, 0, to + shape.low_pitch[1]);
            }
        }
        if (d > 0)
            barrier(CLK_LOCAL_MEM_FENCE);
        EACH(band, 2) {
            const float4 near = sums[d][2 * band], far = sums[d][2 * band + 1];
            const float4 even = fold(near.lo, far.lo), odd = fold(near.hi, far.hi);
            const int number = real_array(array, band);
            if (number > 0) {
                staged[own * STAGING_PITCH + 2 * number - 2] = 0.5F * fold(even.lo, odd.lo);
                staged[own * STAGING_PITCH + 2 * number - 1] = 0.5F * fold(even.hi, odd.hi);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        __global float *const out = CERIA_ROW(float, subbands, 0) + 4 * FOURS * ((at + d) * in_plane + first);
        EACH(round, (FOURS + PLANE_ARRAYS - 1) / PLANE_ARRAYS) {
            const uint i = round * GROUP + item;
            if (has_planes && i < count * FOURS)
                STORE(4, staged[i + i / FOURS * (STAGING_PITCH - FOURS)], i, out);
        }
    }
}

#else

#define PLANES_READ(span) (DEPTH - 1 + (span))

/* Indexing a parameter by a variable would copy it to memory. */
INLINE float4 gains_of(level_shape shape, int number) {
    float4 gains = 0;
    EACH(i, FOURS / 2) {
        if (number == i + 1)
            gains = (float4)(shape.gains[4 * i], shape.gains[4 * i + 1], shape.gains[4 * i + 2],
                             shape.gains[4 * i + 3]);
    }
    return gains;
}

GROUP_KERNEL void wavelet_planes_inverse(CERIA_BUFFER(planes), TABLE_BUFFER, CERIA_BUFFER(subbands),
                                         CERIA_BUFFER(low), level_shape shape, level_step step) {
    __local int planes[PLANES_READ(MAX_SPAN)];
    __constant float4 *const weights = (__constant float4 *)(table_memory + table_offset);
    const uint item = get_local_id(0), array = item % PLANE_ARRAYS;
    const long at = first_plane_position(step), position = first_position(step) + item / PLANE_ARRAYS;
    const long in_plane = shape.positions[1] * shape.positions[2];

    for (int j = item; j < PLANES_READ(SPAN); j += GROUP)
        planes[j] = find_position(at - MARGIN + j, shape.positions[0]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (position >= in_plane)
        return;

    const float4 gains[2] = {gains_of(shape, real_array(array, 0)), gains_of(shape, real_array(array, 1))};
    __global const float *const low = CERIA_ROW(const float, low, 0) + place_in_low_plane(shape, position);
    float4 sums[DEPTH * MAX_HOP];
    EACH(i, DEPTH * MAX_HOP) sums[i] = 0;
    EACH_TAP(j, PLANES_READ(SPAN)) {
        const long plane = planes[j] >> 1;
        __global const float *const own =
            CERIA_ROW(const float, subbands, 0) + 4 * FOURS * (plane * in_plane + position);
        float4 values[4];
        EACH(band, 2) {
            /* The item with the lowpass reads another array in its place, so that the loads need no branch.
             */
            const int number = max(real_array(array, band), 1);
            const float4 first = LOAD(4, 2 * number - 2, own) * gains[band].xxyy;
            const float4 second = LOAD(4, 2 * number - 1, own) * gains[band].zzww;
            const float4 early = unfold(first.lo, first.hi), late = unfold(second.lo, second.hi);
            const float4 even = 0.5F * unfold(early.lo, late.lo), odd = 0.5F * unfold(early.hi, late.hi);
            values[2 * band] = (float4)(even.lo, odd.lo);
            values[2 * band + 1] = (float4)(even.hi, odd.hi);
        }
        EACH(i, 2) {
            __global const float *const from = low + (2 * plane + i) * shape.low_pitch[0];
            const float4 rows = (float4)(LOAD(2, 0, from), LOAD(2, 0, from + shape.low_pitch[1]));
            values[i] = array == 0 ? rows : values[i];
        }
        EACH(band, 2) exchange_if(planes[j] & 1, values + 2 * band);
        EACH(i, DEPTH * MAX_HOP) {
            const int tap = j - i / MAX_HOP;
            if (tap >= 0 && tap < SPAN)
                sums[i] = add_position(sums[i], weights, tap, i % MAX_HOP, values);
        }
    }
    EACH(i, DEPTH * MAX_HOP) {
        const ulong plane = HOP * at + i - shape.fine[0].before;
        if (i < DEPTH * HOP && plane < shape.fine[0].length)
            CERIA_ROW(float4, planes, 0)[place_in_planes(shape, plane, array, position)] = sums[i];
    }
}

#endif
