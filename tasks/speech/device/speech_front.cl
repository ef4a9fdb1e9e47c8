/* The front step. A frame stays in its line's cells of local memory from its samples to its bins. With FOLDED
 * its even and odd samples are the real and imaginary parts of a line of half its size. */

/* Gives every item of a line the sum, or the greatest, of their values. */
INLINE float gather(float value, __local float *parts, bool greatest) {
    barrier(CLK_LOCAL_MEM_FENCE);
    parts[this_item()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    float all = parts[0];
    for (uint item = 1; item < ITEMS; item++)
        all = greatest ? fmax(all, parts[item]) : all + parts[item];
    return all;
}

INLINE float sample_at(__global const uchar *samples, ulong index, uint is_short) {
    return is_short ? ((__global const short *)samples)[index] * (1.0F / 32768)
                    : ((__global const float *)samples)[index];
}

/* Returns the sum of this item's samples. */
INLINE float load_frame(__local float *frame, __global const uchar *samples, speech_clip clip, long start,
                        const speech_front *front) {
    float sum = 0;
    if (start >= 0 && start + front->length <= (long)clip.length) {
        for (uint i = this_item(); i < front->length; i += ITEMS)
            sum += frame[i] = sample_at(samples, clip.first_sample + start + i, front->is_short);
        return sum;
    }
    for (uint i = this_item(); i < front->length; i += ITEMS) {
        const long index = sample_index(start + i, clip.length, front->padding, front->edge);
        sum += frame[i] = index < 0 ? 0 : sample_at(samples, clip.first_sample + index, front->is_short);
    }
    return sum;
}

INLINE float shaped(__local const float *frame, uint place, float mean, __global const float *window,
                    const speech_front *front, float *energy) {
    const uint i = min(place, front->length - 1);
    const float level = frame[i] - mean, before = frame[max(i, 1U) - 1] - mean;
    const float result = fma(-front->preemphasis, before, level) * window[i];
    const float counted = front->energy == ENERGY_RAW ? level : result;
    *energy += i == place ? counted * counted : 0;
    return i == place ? result : 0;
}

/* With a power, that of the bin's magnitude goes in the real part. */
INLINE float2 raised(float2 bin, float power) {
    const float square = bin.x * bin.x + bin.y * bin.y;
    return power == 0 ? bin
                      : (float2)(power == 2   ? square
                                 : power == 1 ? sqrt(square)
                                              : exp2(power / 2 * log2(square)),
                                 0);
}

INLINE void finish_bins(__local float2 *bins, __global const float2 *turns, float power) {
    for (uint k = this_item(); k <= LENGTH / 2; k += ITEMS) {
        if (!FOLDED) {
            bins[k] = raised(bins[k], power);
            continue;
        }
        const float4 halves = 0.5F * separated(bins[k], bins[mirror_of(k, LENGTH)]);
        const float2 turned = times(halves.zw, turns[k]);
        bins[LENGTH - k] = raised(conjugate(halves.xy - turned), power);
        bins[k] = raised(halves.xy + turned, power);
    }
}

INLINE float sum_band(__local const float2 *bins, __global const uint *segments,
                      __global const float2 *slopes) {
    const uint peak = segments[1], end = segments[2];
    float sum = 0;
    for (uint k = segments[0]; k < end; k++)
        sum += bins[k].x * (k < peak ? slopes[k].x : slopes[k].y);
    return sum;
}

LINE_KERNEL void speech_front_step(CERIA_BUFFER(tables), CERIA_BUFFER(line_tables), CERIA_BUFFER(clips),
                                   CERIA_BUFFER(samples), CERIA_BUFFER(rows), CERIA_BUFFER(extremes),
                                   speech_front front, speech_rows where) {
    __local cell cells[CELLS];
    __local float all_parts[LINES * ITEMS];
    __local float2 *const bins = cells + line_in_group() * LINE_PITCH;
    __local float *const frame = (__local float *)bins, *const parts = all_parts + line_in_group() * ITEMS;
    const bool is_live = this_line() < where.frames;
    const ulong row = is_live ? this_line() : 0;
    const speech_clip clip =
        where.clips > 1 ? CERIA_ROW(speech_clip, clips, 0)[CLIP_NUMBER(row)] : where.only;

    const long start = clip.start + (long)((row - clip.first_row) * front.hop);
    const float sum =
        gather(load_frame(frame, CERIA_ROW(uchar, samples, 0), clip, start, &front), parts, false);
    const float mean = front.removes_mean ? sum / front.length : 0;
    __global const float *const window = TABLE(float, front.window_at);
    float energy = 0;
    float2 v[SLOTS];
    clear(v);
    UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
        if (holds(SIGNAL, slot)) {
            const uint i = place_at(SIGNAL, slot) * (1 + FOLDED);
            v[slot].x = shaped(frame, i, mean, window, &front, &energy);
            v[slot].y = FOLDED ? shaped(frame, i + 1, mean, window, &front, &energy) : 0;
        }
    energy = gather(energy, parts, false);

    transform_forward(v, cells, CERIA_ROW(float2, line_tables, 0));
    spread_spectrum(v, cells, 0);
    finish_bins(bins, TABLE(float2, front.turns_at), front.power);
    barrier(CLK_LOCAL_MEM_FENCE);

    __global float *const out = CERIA_ROW(float, rows, 0) + row * where.out_pitch;
    const uint has_energy = front.energy != ENERGY_NONE, floats = front.power == 0 ? 2 : 1;
    const uint width = !is_live ? 0 : front.bands ? front.bands : (front.size / 2 + 1) * floats;
    float most = -INFINITY;
    for (uint i = this_item(); i < width; i += ITEMS) {
        float value = front.bands
                          ? sum_band(bins, TABLE(uint, front.segments_at) + i, TABLE(float2, front.slopes_at))
                          : frame[floats == 2 ? i : 2 * i];
        if (front.band_log.scale != 0)
            value = LOGARITHM(value, front.band_log);
        out[has_energy + i] = value;
        most = fmax(most, value);
    }
    most = gather(most, parts, true);
    if (is_live && this_item() == 0 && has_energy)
        out[0] = LOGARITHM(energy, front.energy_log);
    if (is_live && this_item() == 0 && front.notes_extremes)
        CERIA_ROW(float2, extremes, 0)[row] = (float2)(most, -INFINITY);
}
