/* Two rows of one channel as a complex line. SAMPLE_BYTES gives the samples' type.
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
    uint step, height;
} channel;

#define CHANNEL_OF(name, pass)                                                                               \
    {                                                                                                        \
        (__global uchar *)(CERIA_ROW(sample, name, 0) + pass.channel), name##_pitch_bytes, pass.channels,    \
            pass.height                                                                                      \
    }

/* Rows past the end repeat the last, so that loads need no guard. */
INLINE __global sample *sample_at(channel picture, uint x, uint y) {
    return (__global sample *)(picture.first + min(y, picture.height - 1) * picture.pitch) + x * picture.step;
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

INLINE float2 load_pair(channel picture, uint x, uint line, float level) {
    return (float2)(*sample_at(picture, x, 2 * line), *sample_at(picture, x, 2 * line + 1)) - level;
}

INLINE sample to_sample(float value, filter_pass pass) {
#if SAMPLE_BYTES == 4
    return value;
#else
    return (sample)(fmin(fmax(pass.stops_low ? fabs(value) : value, 0.0f), pass.maxval) + 0.5f);
#endif
}

INLINE void store_pair(channel picture, uint x, uint line, float2 pair, float level, filter_pass pass) {
    pair += pass.stops_low ? 0 : level;
    *sample_at(picture, x, 2 * line) = to_sample(pair.x, pass);
    if (2 * line + 1 < picture.height)
        *sample_at(picture, x, 2 * line + 1) = to_sample(pair.y, pass);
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
