/* The front step. A frame stays in its line's cells of local memory from its samples to its bins. With FOLDED
 * its even and odd samples are the real and imaginary parts of a line of half its size.
 *
 * While they compute, neighbouring items have neighbouring frames, so they take the same turns through the
 * mel bands and read the same weights. To load samples and to store bins, they share a frame instead.
 *
 * For long frames on a GPU, the options that are tested for each sample and bin are constants too. */

#define LOADS_AT_ONCE 8

/* An item's part in the work on a frame. */
typedef struct share {
    uint line;
    int item;
} share;

INLINE share computing_share(void) {
    const share own = {line_in_group(), this_item()};
    return own;
}

INLINE share moving_share(void) {
    const uint number = this_item() * LINES + line_in_group();
    const share own = {number / ITEMS, number % ITEMS};
    return own;
}

INLINE ulong row_of(share own) {
    return get_group_id(0) * LINES + own.line;
}

/* Gives the items that want it the sum, or the greatest, of the values for the frame that they compute. */
INLINE float gather(float value, share own, __local float *parts, bool greatest, bool is_wanted) {
    parts[own.item * LINES + own.line] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    float all = is_wanted ? parts[line_in_group()] : 0;
    for (int item = 1; is_wanted && item < ITEMS; item++) {
        const float part = parts[item * LINES + line_in_group()];
        all = greatest ? fmax(all, part) : all + part;
    }
    return all;
}

INLINE float sample_at(__global const uchar *samples, long index, bool is_short) {
    return is_short ? ((__global const short *)samples)[index] * (1.0F / 32768)
                    : ((__global const float *)samples)[index];
}

/* These two return the sum of the item's samples. */
INLINE float load_inner_frame(__local float *frame, int item, __global const uchar *samples, long start,
                              int length, bool is_short) {
    float sum = 0;
    for (int first = item; first < length; first += LOADS_AT_ONCE * ITEMS) {
        float values[LOADS_AT_ONCE];
        UNROLLED (int i = 0; i < LOADS_AT_ONCE; i++)
            values[i] =
                i * ITEMS < length - first ? sample_at(samples, start + first + i * ITEMS, is_short) : 0;
        UNROLLED (int i = 0; i < LOADS_AT_ONCE; i++) {
            if (i * ITEMS < length - first)
                (frame + first)[i * ITEMS] = values[i];
            sum += values[i];
        }
    }
    return sum;
}

INLINE float load_frame(__local float *frame, int item, __global const uchar *samples, speech_clip clip,
                        long start, const speech_front *front) {
    if (start >= 0 && start + front->length <= (long)clip.length)
        return front->is_short
                   ? load_inner_frame(frame, item, samples, clip.first_sample + start, front->length, true)
                   : load_inner_frame(frame, item, samples, clip.first_sample + start, front->length, false);
    float sum = 0;
    for (uint i = item; i < front->length; i += ITEMS) {
        const long index = sample_index(start + i, clip.length, front->padding, front->edge);
        sum += frame[i] = index < 0 ? 0 : sample_at(samples, clip.first_sample + index, front->is_short);
    }
    return sum;
}

INLINE float shaped(float level, float before, int i, __global const float *window, const speech_front *front,
                    float *energy) {
    if (i >= (int)front->length)
        return 0;
    const float result = fma(-front->preemphasis, before, level) * window[i];
    const float counted = front->energy == ENERGY_RAW ? level : result;
    *energy += counted * counted;
    return result;
}

INLINE float2 shaped_point(__local const float2 *cells, int slot, float mean, __global const float *window,
                           const speech_front *front, float *energy) {
    __local const float *const frame = (__local const float *)cells;
    const int place = place_at(SIGNAL, slot), i = place * (1 + FOLDED);
    const float2 levels = (FOLDED ? cells[place] : frame[i]) - mean;
    const float before = frame[slot > 0 ? i - 1 : max(i - 1, 0)] - mean;
    const float first = shaped(levels.x, before, i, window, front, energy);
    return (float2)(first, FOLDED ? shaped(levels.y, levels.x, i + 1, window, front, energy) : 0);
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
    for (int first = 0; first <= LENGTH / 2; first += ITEMS) {
        const int k = first + this_item();
        if (first + ITEMS > LENGTH / 2 + 1 && k > LENGTH / 2)
            break;
        if (!FOLDED) {
            bins[k] = raised(bins[k], power);
            continue;
        }
        const float4 halves = 0.5F * separated(bins[k], bins[first > 0 || k > 0 ? LENGTH - k : 0]);
        const float2 turned = times(halves.zw, turns[k]);
        bins[LENGTH - k] = raised(conjugate(halves.xy - turned), power);
        bins[k] = raised(halves.xy + turned, power);
    }
}

INLINE float sum_band(__local const float2 *bins, __global const uint *segments,
                      __global const float2 *slopes) {
    const int peak = segments[1], end = segments[2];
    float sum = 0;
    for (int k = segments[0]; k < peak; k++)
        sum += bins[k].x * slopes[k].x;
    for (int k = peak; k < end; k++)
        sum += bins[k].x * slopes[k].y;
    return sum;
}

LINE_KERNEL void speech_front_step(CERIA_BUFFER(tables), CERIA_BUFFER(line_tables), CERIA_BUFFER(clips),
                                   CERIA_BUFFER(samples), CERIA_BUFFER(rows), CERIA_BUFFER(extremes),
                                   speech_front front, speech_rows where) {
    __local cell cells[CELLS];
    __local float parts[LINES * ITEMS];
#ifdef WINDOW_LENGTH
    front.length = WINDOW_LENGTH;
    front.energy = ENERGY;
    front.power = IS_SQUARED ? 2 : front.power;
#endif
    const share loader = moving_share();
    const ulong loaded = min(row_of(loader), where.frames - 1);
    speech_clip clip = where.only;
    if (where.clips > 1)
        clip = CERIA_ROW(speech_clip, clips, 0)[CLIP_NUMBER(loaded)];
    const float own_sum = load_frame((__local float *)(cells + loader.line * LINE_PITCH), loader.item,
                                     CERIA_ROW(uchar, samples, 0), clip,
                                     clip.start + (long)((loaded - clip.first_row) * front.hop), &front);
    const float mean = gather(own_sum, loader, parts, false, front.removes_mean) / front.length;

    float energy = 0;
    float2 v[SLOTS];
    clear(v);
    UNROLLED (int slot = 0; slot < slots_of(SIGNAL); slot++)
        if (holds(SIGNAL, slot))
            v[slot] = shaped_point(cells_of_line(cells), slot, mean, TABLE(float, front.window_at), &front,
                                   &energy);
    transform_forward(v, cells, CERIA_ROW(float2, line_tables, 0));
    spread_spectrum(v, cells, 0);
    finish_bins(cells_of_line(cells), TABLE(float2, front.turns_at), front.power);

    const uint has_energy = front.energy != ENERGY_NONE, floats = front.power == 0 ? 2 : 1;
    const bool reports = this_line() < where.frames && this_item() == 0;
    energy = gather(energy, computing_share(), parts, false, reports && has_energy);
    if (reports && has_energy)
        CERIA_ROW(float, rows, 0)[this_line() * where.out_pitch] = LOGARITHM(energy, front.energy_log);

    const share storer = front.bands ? computing_share() : moving_share();
    __local const float2 *const bins = cells + storer.line * LINE_PITCH;
    __global float *const out = CERIA_ROW(float, rows, 0) + row_of(storer) * where.out_pitch + has_energy;
    const uint width = row_of(storer) >= where.frames ? 0
                       : front.bands                  ? front.bands
                                                      : (front.size / 2 + 1) * floats;
    float most = -INFINITY;
    for (uint i = storer.item; i < width; i += ITEMS) {
        float value = front.bands
                          ? sum_band(bins, TABLE(uint, front.segments_at) + i, TABLE(float2, front.slopes_at))
                          : ((__local const float *)bins)[floats == 2 ? i : 2 * i];
        if (front.band_log.scale != 0)
            value = LOGARITHM(value, front.band_log);
        out[i] = value;
        most = fmax(most, value);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    most = gather(most, storer, parts, true, reports && front.notes_extremes);
    if (reports && front.notes_extremes)
        CERIA_ROW(float2, extremes, 0)[this_line()] = (float2)(most, -INFINITY);
}
