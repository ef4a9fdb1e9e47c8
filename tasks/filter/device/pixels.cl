/* Two rows of one channel as a complex line. SAMPLE_BYTES gives the samples' type.
 *
 * With MIRRORED edges the transforms are DCTs, by Makhoul's method. Along each axis of n samples, the even
 * samples come first and the odd ones follow backwards. Bin k of the FFT of that, times the "turn"
 * exp(-i pi k / 2n), is X[k] - i X[n - k], where X is the DCT.
 *
 * A typical value, the "level", is taken off first and put back last. Rounding errors then follow the
 * picture's contrast and not its brightness, and a constant picture is transformed as exact zeros. */

#if SAMPLE_BYTES == 1
typedef uchar sample;
#elif SAMPLE_BYTES == 2
typedef ushort sample;
#else
typedef float sample;
#endif

typedef struct channel {
    __global uchar *first;
    ulong pitch;
    int step;
    uint height;
} channel;

#define CHANNEL_OF(name, pass)                                                                               \
    {                                                                                                        \
        (__global uchar *)(CERIA_ROW(sample, name, 0) + pass.channel), name##_pitch_bytes, pass.channels,    \
            pass.height                                                                                      \
    }

/* The sample at a place of the transform. `is_early` says that the place is below (length + 1) / 2. */
INLINE int sample_of(int place, int length, bool is_early) {
    return !MIRRORED ? place : is_early ? 2 * place : 2 * length - 1 - 2 * place;
}

/* Places past the end repeat the last, so that loads need no guard. */
INLINE uint row_of(channel picture, uint place) {
    const uint within = min(place, picture.height - 1);
    return sample_of(within, picture.height, 2 * within < picture.height);
}

INLINE __global sample *sample_at(channel picture, int x, uint y) {
    return (__global sample *)(picture.first + y * picture.pitch) + x * picture.step;
}

INLINE float median(float a, float b, float c) {
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

INLINE float median_of_row(channel picture, uint width, uint y) {
    return median(*sample_at(picture, width / 6, y), *sample_at(picture, width / 2, y),
                  *sample_at(picture, 5 * width / 6, y));
}

/* Unlike a mean, medians are not drawn away by a few bright points on a dark ground. */
INLINE float level_of(channel picture, uint width) {
    return median(median_of_row(picture, width, picture.height / 6),
                  median_of_row(picture, width, picture.height / 2),
                  median_of_row(picture, width, 5 * picture.height / 6));
}

INLINE float2 load_pair(channel picture, int x, uint line, float level) {
    return (float2)(*sample_at(picture, x, row_of(picture, 2 * line)),
                    *sample_at(picture, x, row_of(picture, 2 * line + 1))) -
           level;
}

/* A filter that removes the mean gives magnitudes. The others' negative results become 0. */
INLINE sample to_sample(float value, filter_pass pass) {
#if SAMPLE_BYTES == 4
    return value;
#else
    return (sample)(fmin(fmax(value, value * (pass.keeps_mean ? 0.0f : -1.0f)), pass.maxval) + 0.5f);
#endif
}

INLINE void store_pair(channel picture, int x, uint line, float2 pair, float level, filter_pass pass) {
    pair += pass.keeps_mean ? level : 0;
    *sample_at(picture, x, row_of(picture, 2 * line)) = to_sample(pair.x, pass);
    if (2 * line + 1 < picture.height)
        *sample_at(picture, x, row_of(picture, 2 * line + 1)) = to_sample(pair.y, pass);
}

/* One bin of both rows of a line, times a turn. */
INLINE float4 turned(float4 bins, float2 turn) {
    return (float4)(times(bins.xy, turn), times(bins.zw, turn));
}

#define SPECTRUM_BUFFER spectrum_memory, spectrum_offset, spectrum_pitch_bytes

/* One bin of both rows of a line. With an odd height, what follows the last row is no spectrum. */
INLINE float4 load_bins(CERIA_BUFFER(spectrum), uint bin, uint line, filter_pass pass) {
    const float4 bins = bin < pass.columns ? CERIA_ROW(float4, spectrum, bin)[line] : 0;
    return 2 * line + 1 < pass.height ? bins : (float4)(bins.xy, 0, 0);
}

INLINE uint lines_of(filter_pass pass) {
    return (pass.height + 1) / 2;
}
