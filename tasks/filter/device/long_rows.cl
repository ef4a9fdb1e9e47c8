/* The steps of rows.cl as kernels of their own, on either side of a long transform of `lines`. */

INLINE int sample_at_place(uint place, filter_pass pass) {
    return sample_of(place, pass.width, 2 * place < pass.width);
}

__kernel void filter_pack_rows(CERIA_BUFFER(in), CERIA_BUFFER(lines), CERIA_BUFFER(levels),
                               filter_pass pass) {
    const uint2 item = place_and_line(pass.width);
    const channel picture = CHANNEL_OF(in, pass);
    const float level = level_of(picture, pass.width);
    if (get_global_id(0) == 0)
        *CERIA_ROW(float, levels, 0) = level;
    if (item.x < pass.width)
        CERIA_ROW(float2, lines, item.y)
    [item.x] = load_pair(picture, sample_at_place(item.x, pass), item.y, level);
}

__kernel void filter_separate_rows(CERIA_BUFFER(turns), CERIA_BUFFER(lines), CERIA_BUFFER(spectrum),
                                   filter_pass pass) {
    const uint2 item = place_and_line(pass.columns);
    if (item.x >= pass.columns)
        return;
    const uint2 at = places_of_pair(item.x, pass.width, pass.row_order);
    __global const float2 *const line = CERIA_ROW(float2, lines, item.y);
    const float4 bins = separated(line[at.x], line[at.y]);
    __global float4 *const column = CERIA_ROW(float4, spectrum, item.x);
    column[item.y] = MIRRORED ? turned(bins, CERIA_ROW(float2, turns, 0)[item.x]) : bins;
}

__kernel void filter_merge_rows(CERIA_BUFFER(turns), CERIA_BUFFER(spectrum), CERIA_BUFFER(lines),
                                filter_pass pass) {
    const uint2 item = place_and_line(pass.width / 2 + 1);
    if (item.x > pass.width / 2)
        return;
    const uint2 at = places_of_pair(item.x, pass.width, pass.row_order);
    const float4 stored = load_bins(SPECTRUM_BUFFER, item.x, item.y, pass);
    const float4 bins =
        merged(MIRRORED ? turned(stored, conjugate(CERIA_ROW(float2, turns, 0)[item.x])) : stored);
    CERIA_ROW(float2, lines, item.y)[at.y] = bins.zw;
    CERIA_ROW(float2, lines, item.y)[at.x] = bins.xy;
}

__kernel void filter_unpack_rows(CERIA_BUFFER(lines), CERIA_BUFFER(levels), CERIA_BUFFER(in),
                                 CERIA_BUFFER(out), filter_pass pass) {
    const uint2 item = place_and_line(pass.width);
    if (item.x >= pass.width)
        return;
    const channel picture = CHANNEL_OF(out, pass), original = CHANNEL_OF(in, pass);
    const float level = *CERIA_ROW(float, levels, 0);
    float2 pair = CERIA_ROW(float2, lines, item.y)[item.x];
    const int x = sample_at_place(item.x, pass);
    if (pass.adds_picture)
        pair += pass.picture_gain * load_pair(original, x, item.y, level);
    store_pair(picture, x, item.y, pair, level, pass);
}
