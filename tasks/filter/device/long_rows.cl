/* The steps of rows.cl as kernels of their own, on either side of a long transform of `lines`. */

__kernel void filter_pack_rows(CERIA_BUFFER(in), CERIA_BUFFER(lines), CERIA_BUFFER(levels),
                               filter_pass pass) {
    const uint2 item = place_and_line(pass.width);
    const channel picture = CHANNEL_OF(in, pass);
    const float level = level_of(picture, pass.width);
    if (get_global_id(0) == 0)
        *CERIA_ROW(float, levels, 0) = level;
    if (item.x < pass.width)
        CERIA_ROW(float2, lines, item.y)[item.x] = load_pair(picture, item.x, item.y, level);
}

INLINE uint2 places_of_pair(uint bin, filter_pass pass) {
    return (uint2)(place_of(bin, pass.width, pass.row_order),
                   place_of(mirror_of(bin, pass.width), pass.width, pass.row_order));
}

__kernel void filter_separate_rows(CERIA_BUFFER(lines), CERIA_BUFFER(spectrum), filter_pass pass) {
    const uint2 item = place_and_line(pass.columns);
    if (item.x >= pass.columns)
        return;
    const uint2 at = places_of_pair(item.x, pass);
    __global const float2 *const line = CERIA_ROW(float2, lines, item.y);
    CERIA_ROW(float4, spectrum, item.x)[item.y] = separated(line[at.x], line[at.y]);
}

__kernel void filter_merge_rows(CERIA_BUFFER(spectrum), CERIA_BUFFER(lines), filter_pass pass) {
    const uint2 item = place_and_line(pass.width / 2 + 1);
    if (item.x > pass.width / 2)
        return;
    const uint2 at = places_of_pair(item.x, pass);
    const float4 bins = merged(load_bins(SPECTRUM_BUFFER, item.x, item.y, pass));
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
    if (pass.subtracts)
        pair += load_pair(original, item.x, item.y, level);
    store_pair(picture, item.x, item.y, pair, level, pass);
}
