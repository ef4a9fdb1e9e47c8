/* The middle pass. `terms` holds those of tasks/filter/gain.h: one for each column, then one for each place
 * in a column. Their x is for the high-pass cutoff and their y for the low-pass one.
 *
 * The filter's kind is an argument and not a constant, so that changing it builds nothing. */

INLINE float gain_of(float2 column, float2 bin, filter_pass pass) {
    float2 low;
    if (pass.is_ideal) {
        low = 1 - step(column, bin);
    } else if (pass.is_gaussian) {
        low = column * bin;
    } else {
        const float2 sum = column + bin;
        low = 1 / (1 + sum * sum);
    }
    return (pass.stops_low ? !pass.subtracts - low.x : 1) * (pass.stops_high ? low.y : 1) * pass.scale;
}

#ifdef LINE_KERNEL

LINE_KERNEL void filter_columns(CERIA_BUFFER(tables), CERIA_BUFFER(terms), CERIA_BUFFER(spectrum),
                                filter_pass pass) {
    __local cell cells[CELLS];
    const uint columns = pass.columns, x = min(this_line(), columns - 1);
    __global float2 *const column = CERIA_ROW(float2, spectrum, x);
    __global const float2 *const term = CERIA_ROW(float2, terms, 0);

    float2 v[SLOTS];
    clear(v);
    if (this_line() < columns)
        load_line(v, column, SIGNAL);
    transform_forward(v, cells, CERIA_ROW(float2, tables, 0));
    const float2 column_term = term[x];
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds(SPECTRUM, slot))
            v[slot] *= gain_of(column_term, (term + columns)[place_at(SPECTRUM, slot)], pass);
    transform_inverse(v, cells, CERIA_ROW(float2, tables, 0));
    if (this_line() < columns)
        store_line(v, column, SIGNAL);
}

#else

/* Between the two transforms of long columns. */
__kernel void filter_gain(CERIA_BUFFER(terms), CERIA_BUFFER(spectrum), filter_pass pass) {
    const uint2 item = place_and_line(pass.height);
    __global const float2 *const term = CERIA_ROW(float2, terms, 0);
    if (item.x < pass.height)
        CERIA_ROW(float2, spectrum, item.y)
    [item.x] *= gain_of(term[item.y], term[pass.columns + item.x], pass);
}

#endif
