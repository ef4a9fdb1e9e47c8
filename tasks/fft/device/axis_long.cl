/* The steps of axis_line.cl as kernels of their own, around long transforms in the working buffer.
 *
 * Neighbouring items take the same point of BUNDLE neighbouring lines. Where the lines are columns, that lets
 * them touch whole sectors of both the caller's array and the working buffer. */

/* Gives the item's point and line, or returns false if it has none. */
INLINE bool find_point(uint *point, uint *number, const axis_args *args) {
    const uint2 item = place_and_line(args->points * BUNDLE);
    *point = item.x / BUNDLE;
    *number = item.y * BUNDLE + item.x % BUNDLE;
    return *point < args->points && *number < args->lines;
}

INLINE uint bin_place(uint bin, const axis_args *args) {
    return place_of(bin, args->points, args->order);
}

__kernel void axis_gather(CERIA_BUFFER(extras), CERIA_BUFFER(in), CERIA_BUFFER(work), axis_args args) {
    uint j, number;
    if (!find_point(&j, &number, &args))
        return;
    const axis_line line =
        line_at(number, CERIA_ROW(real2, extras, 0), NULL, CERIA_ROW(real, in, 0), NULL, &args);
    CERIA_ROW(real2, work, number)[IS_INVERSE ? bin_place(j, &args) : j] = load_point(line, j, &args);
}

__kernel void axis_multiply(CERIA_BUFFER(extras), CERIA_BUFFER(factors), CERIA_BUFFER(work), axis_args args) {
    uint k, number;
    if (!find_point(&k, &number, &args))
        return;
    const axis_line line =
        line_at(number, CERIA_ROW(real2, extras, 0), CERIA_ROW(real, factors, 0), NULL, NULL, &args);
    __global real2 *const bin = CERIA_ROW(real2, work, number) + bin_place(k, &args);
    *bin = times(*bin, factor_of(line, k, &args));
}

__kernel void axis_scatter(CERIA_BUFFER(extras), CERIA_BUFFER(work), CERIA_BUFFER(out), axis_args args) {
    uint k, number;
    if (!find_point(&k, &number, &args))
        return;
    const axis_line line =
        line_at(number, CERIA_ROW(real2, extras, 0), NULL, NULL, CERIA_ROW(real, out, 0), &args);
    __global const real2 *const points = CERIA_ROW(real2, work, number);
    if (!NEEDS_MIRRORS)
        store_point(line, k, points[IS_INVERSE || HAS_FACTORS ? k : bin_place(k, &args)], &args);
    else if (2 * k <= args.points)
        store_halved_pair(line, k, points[bin_place(k, &args)],
                          points[bin_place(mirror_of(k, args.points), &args)], &args);
}
