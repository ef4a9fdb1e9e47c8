/* What the wavelets' kernels share.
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

#define GROUP_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define EACH(index, count) UNROLLED (int index = 0; index < (count); index++)
#define ROLLED(index, count) for (int index = 0; index < (count); index++)

INLINE float element(float4 values, int index) {
    return index == 0 ? values.x : index == 1 ? values.y : index == 2 ? values.z : values.w;
}

/* (a + ib, a - ib) and the reverse, both without their factor. */
INLINE float4 fold(float2 a, float2 b) {
    return (float4)(a.x - b.y, a.y + b.x, a.x + b.y, a.y - b.x);
}

INLINE float4 unfold(float2 first, float2 second) {
    return (float4)(first + second, first.y - second.y, second.x - first.x);
}

/* A position beyond the ends is one within them, perhaps with its two samples exchanged. This gives twice
 * that position, plus 1 if they are. */
INLINE int find_position(long position, long positions) {
    return mirrored(2 * position, 2 * positions);
}

INLINE void exchange_if(bool is_exchanged, float4 *pair) {
    const float4 first = pair[0], second = pair[1];
    pair[0] = is_exchanged ? second : first;
    pair[1] = is_exchanged ? first : second;
}

/* Adds what the values of a position give to its sample y, `tap` positions on. */
INLINE float4 add_position(float4 sum, __constant float4 *weights, int tap, int y, const float4 *values) {
    EACH(q, 4) {
        if (JOINS(y, q))
            sum += element(weights[4 * tap + q], y) * values[q];
    }
    return sum;
}

/* A 3-D level is 2-D transforms of the planes and a pass across them. Between the two, each plane has four
 * arrays: the low and the high band across the rows, for the low band along them and then for the high. An
 * array has a float4 for each position, which is its pair of samples in each of its two rows. */
#define PLANE_ARRAYS 4

INLINE long place_in_planes(level_shape shape, long plane, int array, long position) {
    return (plane * PLANE_ARRAYS + array) * shape.positions[1] * shape.positions[2] + position;
}
