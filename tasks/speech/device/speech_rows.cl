/* The steps on rows of features. Neighbouring items take neighbouring values, in groups of GROUP. */

#define ROW_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define AT_ONCE 16

/* A GPU divides 32 bits far sooner than 64. */
static inline ulong this_row(uint width, uint *column) {
    const ulong item = get_global_id(0), row = item <= UINT_MAX ? (uint)item / width : item / width;
    *column = (uint)(item - row * width);
    return row;
}

/* Gives item 0 the result. */
static inline float greatest_in_group(float value, __local float *parts) {
    const uint item = get_local_id(0);
    parts[item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < AT_ONCE) {
        for (uint other = item + AT_ONCE; other < GROUP; other += AT_ONCE)
            value = fmax(value, parts[other]);
        parts[item] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint other = 1; item == 0 && other < AT_ONCE && other < GROUP; other++)
        value = fmax(value, parts[other]);
    return value;
}

/* A group for each row. */
ROW_KERNEL void speech_logs_step(CERIA_BUFFER(in), CERIA_BUFFER(out), CERIA_BUFFER(extremes), speech_log log,
                                 uint width, speech_rows where) {
    __local float parts[GROUP];
    const ulong row = get_group_id(0);
    float most = -INFINITY;
    for (uint i = get_local_id(0); i < width; i += GROUP) {
        const float power = CERIA_ROW(float, in, 0)[row * where.in_pitch + i], value = LOGARITHM(power, log);
        CERIA_ROW(float, out, 0)[row * where.out_pitch + i] = value;
        most = fmax(most, value);
    }
    most = greatest_in_group(most, parts);
    if (get_local_id(0) == 0)
        CERIA_ROW(float2, extremes, 0)[row] = (float2)(most, -INFINITY);
}

/* A group for each clip. It may be alone on the device, so only its own loads can hide each other's waits. */
ROW_KERNEL void speech_peak_step(CERIA_BUFFER(clips), CERIA_BUFFER(extremes), CERIA_BUFFER(peaks),
                                 speech_rows where) {
    __local float parts[GROUP];
    const speech_clip clip = where.clips > 1 ? CERIA_ROW(speech_clip, clips, 0)[get_group_id(0)] : where.only;
    float most = -INFINITY;
    __global const speech_extremes *const own = CERIA_ROW(speech_extremes, extremes, 0) + clip.first_row;
    for (uint first = get_local_id(0); first < clip.frames; first += AT_ONCE * GROUP) {
#pragma unroll
        for (uint i = 0; i < AT_ONCE; i++)
            most = fmax(most, own[min(first + i * GROUP, (uint)clip.frames - 1)].most);
    }
    most = greatest_in_group(most, parts);
    if (get_local_id(0) == 0)
        CERIA_ROW(float, peaks, 0)[get_group_id(0)] = most;
}

static inline float raised_to(float floor, float value) {
    return floor > value ? floor : value;
}

ROW_KERNEL void speech_back_step(CERIA_BUFFER(tables), CERIA_BUFFER(clips), CERIA_BUFFER(extremes),
                                 CERIA_BUFFER(peaks), CERIA_BUFFER(in), CERIA_BUFFER(out), speech_back back,
                                 speech_rows where) {
    const uint width = back.cepstra ? back.cepstra : back.bands + back.has_energy;
    uint column;
    const ulong row = this_row(width, &column);
    if (row >= where.frames)
        return;
    const float peak = back.has_floor ? CERIA_ROW(float, peaks, 0)[CLIP_NUMBER(row)] : 0;
    const float floor = back.has_floor ? peak - back.range : -INFINITY, zero = back.subtracts_peak ? peak : 0;
    const uint index = column + back.rotates < width ? column + back.rotates : 0;
    __global const float *const values = CERIA_ROW(float, in, 0) + row * where.in_pitch;
    float result = 0;
    if (!back.cepstra || index < back.has_energy)
        result = raised_to(floor, values[index]) - zero;
    else
        for (uint band = 0; 2 * band < back.bands; band++) {
            const float low = raised_to(floor, values[back.has_energy + band]) - zero;
            const float high = raised_to(floor, values[back.has_energy + back.bands - 1 - band]) - zero;
            result += (index % 2 ? low - high : low + high) *
                      TABLE(float, back.cosines_at)[cosine_index(back.bands, index, band)];
        }
    CERIA_ROW(float, out, 0)[row * where.out_pitch + column] = result;
}

/* An item for each column of each run of frames. */
ROW_KERNEL void speech_moments_step(CERIA_BUFFER(in), CERIA_BUFFER(moments), uint width, speech_rows where) {
    uint column;
    const ulong run = this_row(width, &column), first = run * FRAMES_IN_RUN;
    if (first >= where.frames)
        return;
    const uint count = (uint)min(where.frames - first, (ulong)FRAMES_IN_RUN);
    __global const float *const values = CERIA_ROW(float, in, 0) + first * where.in_pitch + column;
    float sum = 0, squares = 0;
    for (uint i = 0; i < count; i++)
        sum += values[i * where.in_pitch] - values[0];
    const float mean = values[0] + sum / count;
    for (uint i = 0; i < count; i++)
        squares += (values[i * where.in_pitch] - mean) * (values[i * where.in_pitch] - mean);
    CERIA_ROW(float2, moments, 0)[get_global_id(0)] = (float2)(mean, squares);
}

ROW_KERNEL void speech_delta_step(CERIA_BUFFER(in), CERIA_BUFFER(out), speech_delta delta) {
    /* Indexing a parameter by a variable makes some GPUs copy all of it to each item's memory. */
    __local float taps[sizeof delta.taps / sizeof(float)];
    const speech_delta copy = delta; /* Mesa 22 crashes on the loop without it */
    if (get_local_id(0) == 0) {
#pragma unroll
        for (uint tap = 0; tap < sizeof delta.taps / sizeof(float); tap++)
            if (tap / AT_ONCE * AT_ONCE <= 2 * delta.reach)
                taps[tap] = copy.taps[tap];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint column;
    const ulong frame = delta.first + this_row(delta.width, &column);
    if (frame >= delta.first + delta.count)
        return;
    float sum = 0;
    for (uint tap = 0; tap <= 2 * delta.reach; tap++) {
        const ulong source = delta_source(frame, delta.frames, delta.reach, delta.keeps_within, tap);
        sum += taps[tap] * CERIA_ROW(float, in, 0)[source * delta.in_pitch + column];
    }
    CERIA_ROW(float, out, 0)[frame * delta.out_pitch + delta.out_column + column] = sum;
}
