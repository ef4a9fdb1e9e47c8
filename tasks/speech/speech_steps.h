/* What the steps of the front end are told, and the arithmetic that the CPU and devices share. */
#ifndef CERIA_SPEECH_STEPS_H
#define CERIA_SPEECH_STEPS_H

#include <ceria/speech.h>
#include <math.h>

/* clang-format off */
CERIA_HELPERS(speech_steps_source,
    /* What lies beyond a clip's ends. A mirror repeats the end sample, and a reflection does not. */
    enum { EDGE_ZEROS, EDGE_REFLECTION, EDGE_MIRROR };
    enum { ENERGY_NONE, ENERGY_RAW, ENERGY_WINDOWED };
    enum { CEPSTRA_AT_ONCE = 8, FRAMES_IN_RUN = 256 };

    /* A clip, or the part of one that a feed has at hand. */
    typedef struct speech_clip {
        uint64_t first_sample, length;
        uint64_t first_row, frames;
        int64_t start; /* where the first frame begins, counted from `first_sample` */
    } speech_clip;

    /* scale * log2(max(value, least)) + offset */
    typedef struct speech_log { float least, scale, offset; } speech_log;

    /* Of a frame's bands. */
    typedef struct speech_extremes { float most, least; } speech_extremes;

    /* From samples to a row: the energy if there is one, and then bands or else bins. */
    typedef struct speech_front {
        uint64_t padding;
        uint32_t length, size, hop; /* of the window, of the transform, and between frames */
        uint32_t edge, is_short, removes_mean, energy;
        float preemphasis, power;
        speech_log energy_log, band_log; /* a scale of 0 means none */
        uint32_t bands, notes_extremes;
        uint32_t window_at, segments_at, slopes_at, turns_at; /* bytes into the tables */
        uint32_t unused; /* Mesa's driver refuses a struct that ends in padding */
    } speech_front;

    /* From that row to the features. */
    typedef struct speech_back {
        uint32_t bands, has_energy;
        uint32_t has_floor, subtracts_peak;
        float range;      /* from the clip's peak down to its floor */
        uint32_t cepstra; /* 0 keeps the bands */
        uint32_t rotates; /* the first value goes last */
        uint32_t cosines_at;
    } speech_back;

    /* The rows that a job works on. Pitches count floats. With one clip, there is no table of clips. */
    typedef struct speech_rows {
        speech_clip only;
        uint64_t clips, frames, in_pitch, out_pitch;
    } speech_rows;

    /* The mean of a run of frames, and the sum of their squared distances from it. */
    typedef struct speech_moments { float mean, squares; } speech_moments;

    typedef struct speech_delta {
        uint64_t frames, first, count; /* of the input; the rows to compute */
        uint64_t in_pitch, out_pitch;
        uint32_t width, out_column, reach, keeps_within;
        float taps[129];
        uint32_t unused;
    } speech_delta;

    static inline uint64_t clip_of_row(CERIA_GLOBAL const speech_clip *clips, uint64_t count, uint64_t row) {
        uint64_t first = 0;
        while (count > 1) {
            first += clips[first + count / 2].first_row <= row ? count / 2 : 0;
            count -= count / 2;
        }
        return first;
    }

    /* The sample that stands at `at`, which may be outside the clip, or -1 for a zero. */
    static inline int64_t sample_index(int64_t at, uint64_t length, uint64_t padding, uint32_t edge) {
        const int64_t whole = (int64_t)(length + padding);
        if (edge != EDGE_ZEROS && (at < 0 || at >= whole)) {
            const int64_t period = edge == EDGE_MIRROR ? 2 * whole : 2 * whole - 2;
            at = at < 0 ? -at - (edge == EDGE_MIRROR) : at;
            at = at < period ? at : period > 0 ? at % period : 0;
            at = at < whole ? at : period - at - (edge == EDGE_MIRROR);
        }
        return at >= 0 && at < (int64_t)length ? at : -1;
    }

    /* The transform's weight for band `band` of the lower half. The upper half has the same, or for an odd
     * coefficient the opposite. */
    static inline uint32_t cosine_index(uint32_t bands, uint32_t coefficient, uint32_t band) {
        return (coefficient / CEPSTRA_AT_ONCE * ((bands + 1) / 2) + band) * CEPSTRA_AT_ONCE +
               coefficient % CEPSTRA_AT_ONCE;
    }

    static inline uint64_t delta_source(uint64_t frame, uint64_t frames, uint32_t reach, uint32_t keeps_within,
                                        uint32_t tap) {
        if (keeps_within)
            frame = frame < reach ? reach : frame + reach >= frames ? frames - 1 - reach : frame;
        return frame + tap < reach ? 0 : frame + tap - reach >= frames ? frames - 1 : frame + tap - reach;
    }
);
/* clang-format on */

_Static_assert(sizeof((speech_delta){0}.taps) == (2 * CERIA_MAX_DELTA_REACH + 1) * sizeof(float),
               "a delta has room for its longest filter");

#endif
