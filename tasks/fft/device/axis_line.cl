/* A whole pass as one kernel, for lines that fit a work-group. */

#define FIRST (IS_INVERSE ? SPECTRUM : SIGNAL)
#define LAST (IS_INVERSE || HAS_FACTORS ? SIGNAL : SPECTRUM)

INLINE void apply_factors(real2 *v, axis_line line, const axis_args *args) {
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds(SPECTRUM, slot))
            v[slot] = times(v[slot], factor_of(line, place_at(SPECTRUM, slot), args));
}

/* For a step of a longer transform (see axis_steps.h). A table with the twiddle of every bin would be as
 * large as that transform. So each twiddle is the product of one for its butterfly and one for its place in
 * that. */
INLINE void apply_twiddles(real2 *v, axis_line line, const axis_args *args) {
    UNROLLED (int slot = 0; slot < slots_of(LAST); slot++) {
        const real2 of_place = factor_of(line, butterflies_of(LAST) + slot % radix_of(LAST), args);
        v[slot] = times(v[slot], times(factor_of(line, butterfly_at(LAST, slot), args), of_place));
    }
}

/* A HALVED real inverse. Bins k and LENGTH - k of the real line give those two points of the complex one. */
INLINE void load_halved_bins(real2 *v, __local cell *cells, axis_line line, const axis_args *args) {
    real2 mirrors[SLOTS];
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds_low_bin(slot)) {
            const real4 points = load_halved_pair(line, place_at(SPECTRUM, slot), args);
            v[slot] = points.xy;
            mirrors[slot] = points.zw;
        }
    UNROLLED (int slot = 0; slot < slots_of(SPECTRUM); slot++)
        if (holds_low_bin(slot))
            set_mirror(cells, slot, mirrors[slot]);
}

LINE_KERNEL void axis_lines(CERIA_BUFFER(line_tables), CERIA_BUFFER(extras), CERIA_BUFFER(factors),
                            CERIA_BUFFER(in), CERIA_BUFFER(out), axis_args args) {
    __local cell cells[CELLS];
    __global const real2 *const tables = CERIA_ROW(real2, line_tables, 0);
    const bool is_live = this_line() < args.lines;
    const axis_line line =
        line_at(is_live ? this_line() : 0, CERIA_ROW(real2, extras, 0), CERIA_ROW(real, factors, 0),
                CERIA_ROW(real, in, 0), CERIA_ROW(real, out, 0), &args);
    real2 v[SLOTS];
    clear(v);
    if (KIND == REAL_INVERSE && HALVED) {
        if (is_live)
            load_halved_bins(v, cells, line, &args);
        take_mirrors(v, cells);
    } else if (is_live) {
        UNROLLED (int slot = 0; slot < slots_of(FIRST); slot++)
            if (holds(FIRST, slot))
                v[slot] = load_point(line, place_at(FIRST, slot), &args);
    }
    barrier(CLK_GLOBAL_MEM_FENCE); /* in place, an item stores where others have loaded */

    if (!IS_INVERSE)
        transform_forward(v, cells, tables);
    if (NEEDS_MIRRORS)
        offer_mirrors(v, cells);
    if (HAS_FACTORS)
        apply_factors(v, line, &args);
    if (IS_INVERSE || HAS_FACTORS)
        transform_inverse(v, cells, tables);
    if (TWIDDLED)
        apply_twiddles(v, line, &args);

    if (is_live) {
        UNROLLED (int slot = 0; slot < slots_of(LAST); slot++)
            if (NEEDS_MIRRORS && holds_low_bin(slot))
                store_halved_pair(line, place_at(LAST, slot), v[slot], mirror_at(v, cells, slot), &args);
            else if (!NEEDS_MIRRORS && holds(LAST, slot))
                store_point(line, place_at(LAST, slot), v[slot], &args);
    }
}
