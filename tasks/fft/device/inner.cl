/* Transforms, in place, each of the `blocks` blocks of LENGTH points in every line; `count` in all.
 * The DIRECTION is 1 for forward, -1 for inverse, and 0 for a convolution with `responses`. */
LINE_KERNEL void fft_inner_blocks(CERIA_BUFFER(line_tables), CERIA_BUFFER(responses), CERIA_BUFFER(lines),
                                  uint blocks, uint count) {
    __local cell cells[CELLS];
    __global const real2 *const tables = CERIA_ROW(real2, line_tables, 0);
    const uint start = this_line() % blocks * LENGTH;
    const bool is_live = this_line() < count;
    __global real2 *const block = CERIA_ROW(real2, lines, is_live ? this_line() / blocks : 0) + start;

    real2 v[SLOTS];
    clear(v);
    if (is_live)
        load_line(v, block, DIRECTION < 0 ? SPECTRUM : SIGNAL);
    if (DIRECTION > 0)
        transform_forward(v, cells, tables);
    else if (DIRECTION < 0)
        transform_inverse(v, cells, tables);
    else
        convolve(v, cells, tables, CERIA_ROW(real2, responses, 0) + start);
    /* With two arrangements, an item stores where others have loaded. */
    if (DIRECTION != 0 && SPECTRUM != SIGNAL)
        barrier(CLK_GLOBAL_MEM_FENCE);
    if (is_live)
        store_line(v, block, DIRECTION > 0 ? SPECTRUM : SIGNAL);
}
