/* The middle pass. `terms` holds those of filter/gain.h.
 *
 * First comes a float4 for each column: the terms of its real parts at the first and the second cutoff, and
 * then those of its imaginary parts. The bins' terms follow, for the first cutoff and then for the second.
 * With wrapped edges there is a float for each place in a column. With MIRRORED edges there is a float4 for
 * each k up to height / 2: the terms of DCT coefficients k and height - k, and the turn (see pixels.cl). */

INLINE float low_pass(float column, float bin, filter_pass pass) {
    const float sum = column + bin;
    return pass.is_ideal ? bin < column : pass.is_gaussian ? column * bin : 1 / (1 + sum * sum);
}

INLINE float gain_of(float2 column, float2 bin, filter_pass pass) {
    const float low = low_pass(column.x, bin.x, pass);
    return pass.base +
           pass.weight * (pass.has_two_cutoffs ? (1 - low) * low_pass(column.y, bin.y, pass) : low);
}

INLINE float wrapped_gain(__global const float4 *terms, float4 column, int place, bool is_zero,
                          filter_pass pass) {
    __global const float *const own = (__global const float *)(terms + pass.columns) + place;
    const float2 bin = (float2)(own[0], pass.has_two_cutoffs ? own[pass.height] : 0);
    return is_zero ? pass.zero_gain : gain_of(column.xy, bin, pass);
}

/* Filters bin k and its mirror, which together hold DCT coefficients k and height - k. Doubles them too. */
INLINE float4 mirrored_pair(__global const float4 *terms, float4 column, int k, float2 bin, float2 mirror,
                            bool is_zero, filter_pass pass) {
    __global const float4 *const own = terms + pass.columns + k;
    const float4 first = own[0], second = pass.has_two_cutoffs ? own[pass.height / 2 + 1] : 0;
    const float2 turn = first.zw, low_terms = (float2)(first.x, second.x),
                 high_terms = (float2)(first.y, second.y);
    const float2 a = times(bin, turn), b = times(mirror, conjugate(turn));

    /* a + b is twice coefficient k, and i (a - b) twice the other, so the parts of a - b have changed places.
     */
    const float2 low = (a + b) * (float2)(is_zero ? pass.zero_gain : gain_of(column.xy, low_terms, pass),
                                          gain_of(column.zw, low_terms, pass));
    const float2 high =
        (a - b) * (float2)(gain_of(column.zw, high_terms, pass), gain_of(column.xy, high_terms, pass));
    return (float4)(times(low + high, conjugate(turn)), times(low - high, turn));
}

#ifdef LINE_KERNEL

INLINE void apply_gains(float2 *v, __local cell *cells, __global const float4 *terms, uint x,
                        filter_pass pass) {
    const float4 column = terms[x];
    if (MIRRORED)
        offer_mirrors(v, cells);
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++) {
        const int place = place_at(SPECTRUM, slot);
        const bool is_zero = x == 0 && lies_below(SPECTRUM, slot, 1);
        if (MIRRORED && holds_low_bin(slot)) {
            const float4 pair =
                mirrored_pair(terms, column, place, v[slot], mirror_at(v, cells, slot), is_zero, pass);
            v[slot] = pair.xy;
            set_mirror(cells, slot, pair.zw);
        } else if (!MIRRORED && holds(SPECTRUM, slot)) {
            v[slot] *= wrapped_gain(terms, column, place, is_zero, pass);
        }
    }
    if (MIRRORED)
        take_mirrors(v, cells);
}

/* `source` is the spectrum itself, unless that is STAGED (see rows.cl). */
LINE_KERNEL void filter_columns(CERIA_BUFFER(tables), CERIA_BUFFER(terms), CERIA_BUFFER(source),
                                CERIA_BUFFER(spectrum), filter_pass pass) {
    __local cell cells[CELLS];
#ifdef IS_IDEAL
    pass.is_ideal = IS_IDEAL;
    pass.is_gaussian = IS_GAUSSIAN;
    pass.has_two_cutoffs = HAS_TWO_CUTOFFS;
#endif
    const uint x = min(this_line(), pass.columns - 1);
    float2 v[SLOTS];
    clear(v);
    if (this_line() < pass.columns) {
#if STAGED
        UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++) {
            const uint place = place_at(SIGNAL, slot);
            if (holds(SIGNAL, slot))
                v[slot] =
                    CERIA_ROW(float2, source, place / (2 * STAGED))[2 * STAGED * x + place % (2 * STAGED)];
        }
#else
        load_line(v, CERIA_ROW(float2, source, x), SIGNAL);
#endif
    }
    transform_forward(v, cells, CERIA_ROW(float2, tables, 0));
    apply_gains(v, cells, CERIA_ROW(float4, terms, 0), x, pass);
    transform_inverse(v, cells, CERIA_ROW(float2, tables, 0));
    if (this_line() < pass.columns)
        store_line(v, CERIA_ROW(float2, spectrum, x), SIGNAL);
}

#else

/* Between the two transforms of long columns. There is an item for each place, or if MIRRORED for each pair.
 */
__kernel void filter_gain(CERIA_BUFFER(terms), CERIA_BUFFER(spectrum), filter_pass pass) {
    const uint count = MIRRORED ? pass.height / 2 + 1 : pass.height;
    const uint2 item = place_and_line(count);
    if (item.x >= count)
        return;
    __global const float4 *const all = CERIA_ROW(float4, terms, 0);
    __global float2 *const column = CERIA_ROW(float2, spectrum, item.y);
    const bool is_zero = item.x == 0 && item.y == 0;
    if (MIRRORED) {
        const uint2 at = places_of_pair(item.x, pass.height, pass.column_order);
        const float4 pair =
            mirrored_pair(all, all[item.y], item.x, column[at.x], column[at.y], is_zero, pass);
        column[at.y] = pair.zw;
        column[at.x] = pair.xy;
    } else {
        column[item.x] *= wrapped_gain(all, all[item.y], item.x, is_zero, pass);
    }
}

#endif
