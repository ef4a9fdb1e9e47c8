/* One stage of a long transform, in place in global memory. Forward, it cuts each block of RADIX * span
 * points into RADIX blocks of `span`, of which block r goes on to give the bins that leave the remainder r.
 * BACK undoes that.
 *
 * With `chirped` points, a line enters or leaves Bluestein's convolution here, with its parts `swapped` if
 * the whole is an inverse transform. */
__kernel void fft_outer_stage(CERIA_BUFFER(twiddles), CERIA_BUFFER(chirps), CERIA_BUFFER(lines), uint size,
                              uint span, uint chirped, uint swapped) {
    const uint2 item = place_and_line(size / RADIX);
    if (item.x >= size / RADIX)
        return;
    const uint offset = item.x % span, first = item.x / span * span * RADIX + offset;
    __global const real2 *const table = CERIA_ROW(real2, twiddles, 0) + offset;
    __global const real2 *const chirp = CERIA_ROW(real2, chirps, 0);
    __global real2 *const line = CERIA_ROW(real2, lines, item.y);

    real2 v[RADIX];
    UNROLLED (int r = 0; r < RADIX; r++) {
        const uint place = first + r * span;
        if (BACK)
            v[r] = line[place].yx;
        else if (!chirped)
            v[r] = line[place];
        else
            v[r] = place < chirped ? times(swapped ? line[place].yx : line[place], chirp[place]) : 0;
    }
    if (BACK)
        twiddle(v, RADIX, table, span);
    butterfly(v, RADIX);
    if (!BACK)
        twiddle(v, RADIX, table, span);
    UNROLLED (int r = 0; r < RADIX; r++) {
        const uint place = first + r * span;
        if (!BACK) {
            line[place] = v[r];
        } else if (!chirped) {
            line[place] = v[r].yx;
        } else if (place < chirped) {
            const real2 point = times(v[r].yx, chirp[place]);
            line[place] = swapped ? point.yx : point;
        }
    }
}
