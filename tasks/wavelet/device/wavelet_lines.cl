/* COLFILTER, COLDFILT and COLIFILT. Neighbouring work-items make samples that are neighbours in memory. */
__kernel void filter_lines(CERIA_BUFFER(in), CERIA_BUFFER(ha),
#if PERIOD > 1
                           CERIA_BUFFER(hb),
#endif
                           CERIA_BUFFER(out), ceria_lines lines) {
    __global const float *const first_taps = CERIA_ROW(const float, ha, 0);
#if PERIOD > 1
    __global const float *const second_taps = CERIA_ROW(const float, hb, 0);
    float product = 0;
    for (uint k = 0; k < lines.taps; k++)
        product += first_taps[k] * second_taps[k];
    const long swaps = product <= 0;
#else
    __global const float *const second_taps = first_taps;
    const long swaps = 0;
#endif

    line_axis axes[3];
    find_axes(lines, PERIOD, axes);
    const bool is_first_nearest = axes[0].out_length > 1 && axes[0].out_stride < axes[1].out_stride;
    const ulong count = axes[0].out_length * axes[1].out_length * axes[2].out_length;
    for (ulong item = get_global_id(0); item < count; item += get_global_size(0)) {
        long from = 0, to = 0, sample = 0;
        line_axis along = axes[0];
        ulong rest = item;
#pragma unroll
        for (uint turn = 0; turn < 3; turn++) {
            const line_axis axis = is_first_nearest ? axes[turn] : axes[2 - turn];
            const ulong next =
                count <= UINT_MAX ? (uint)rest / (uint)axis.out_length : rest / axis.out_length;
            const long index = rest - next * axis.out_length;
            rest = next;
            to += index * axis.out_stride;
            if ((is_first_nearest ? turn : 2 - turn) == lines.axis) {
                along = axis;
                sample = index;
            } else {
                from += index * axis.in_stride;
            }
        }

        const line_terms terms = terms_of(PERIOD, lines.taps, swaps, sample % PERIOD);
        __global const float *const taps = (terms.is_hb ? second_taps : first_taps) + terms.first_tap;
        __global const float *const line = CERIA_ROW(const float, in, 0) + from;
        const long last = sample / PERIOD * hop_of(PERIOD) + terms.last;
        float sum = 0;
        for (int k = 0; k < terms.count; k++)
            sum += taps[k * terms.tap_step] *
                   line[mirrored(last - k * terms.step, along.in_length) * along.in_stride];
        CERIA_ROW(float, out, 0)[to] = sum;
    }
}
