/* A whole pass as one kernel, for lines that fit a work-group. A TWIDDLED one has factors for its output. */

#define FIRST (IS_INVERSE ? SPECTRUM : SIGNAL)
#define LAST (IS_INVERSE || HAS_FACTORS ? SIGNAL : SPECTRUM)

INLINE void apply_factors(real2 *v, int arrangement, axis_line line, const axis_args *args) {
    UNROLLED (int slot = 0; slot < slots_of(arrangement); slot++)
        if (holds(arrangement, slot))
            v[slot] = times(v[slot], factor_of(line, place_at(arrangement, slot), args));
}

LINE_KERNEL void axis_lines(CERIA_BUFFER(line_tables), CERIA_BUFFER(extras), CERIA_BUFFER(factors),
                            CERIA_BUFFER(in), CERIA_BUFFER(out), axis_args args) {
    __local cell cells[CELLS];
    __global const real2 *const tables = CERIA_ROW(real2, line_tables, 0);
    const bool is_live = this_line() < args.lines;
    const axis_line line =
        line_at(is_live ? this_line() : 0, CERIA_ROW(real2, extras, 0), CERIA_ROW(real, factors, 0),
                CERIA_ROW(real, in, 0), CERIA_ROW(real, out, 0), &args);
    real2 v[SLOTS], mirrors[SLOTS];
    clear(v);
    clear(mirrors);
    if (is_live) {
        UNROLLED (int slot = 0; slot < slots_of(FIRST); slot++)
            if (holds(FIRST, slot))
                v[slot] = load_point(line, place_at(FIRST, slot), &args);
    }
    barrier(CLK_GLOBAL_MEM_FENCE); /* in place, an item stores where others have loaded */

    if (!IS_INVERSE)
        transform_forward(v, cells, tables);
    if (NEEDS_MIRRORS)
        fetch_mirrors(v, mirrors, cells);
    if (HAS_FACTORS)
        apply_factors(v, SPECTRUM, line, &args);
    if (IS_INVERSE || HAS_FACTORS)
        transform_inverse(v, cells, tables);
    if (TWIDDLED)
        apply_factors(v, LAST, line, &args);

    if (is_live) {
        UNROLLED (int slot = 0; slot < slots_of(LAST); slot++)
            if (holds(LAST, slot))
                store_point(line, place_at(LAST, slot), v[slot], mirrors[slot], &args);
    }
}
