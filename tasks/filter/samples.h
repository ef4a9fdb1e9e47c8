/* Single samples of any type, for the filter's plain tasks on any device. */
#ifndef CERIA_FILTER_SAMPLES_H
#define CERIA_FILTER_SAMPLES_H

#include <ceria/filter.h>

/* clang-format off */
CERIA_HELPERS(sample_helpers,
    enum { BYTE_SAMPLES, WORD_SAMPLES, FLOAT_SAMPLES, FOLD = 16, PROBES = 256, ACROSS = 0, DOWN = 1 };

    /* Where probe `index` lies along one side. The probes cover a picture evenly, in no pattern of its own. */
    static inline size_t scatter(uint64_t index, int side, uint32_t count) {
        return (size_t)((index * (side == DOWN ? 0x91E10DA5U : 0xC13FA9A9U) & 0xFFFFFFFFU) * count >> 32);
    }

    static inline float larger(float a, float b) {
        return a > b ? a : b;
    }

    static inline float sample_at(CERIA_GLOBAL const uint8_t *row, size_t index, int sample) {
        if (sample == FLOAT_SAMPLES)
            return ((CERIA_GLOBAL const float *)row)[index];
        return sample == WORD_SAMPLES ? (float)((CERIA_GLOBAL const uint16_t *)row)[index] : (float)row[index];
    }

    static inline int pixel_of(float value, float maxval) {
        const float rounded = larger(value + 0.5F, 0);
        return (int)(rounded < maxval ? rounded : maxval);
    }

    static inline void put_sample(CERIA_GLOBAL uint8_t *row, size_t index, int sample, float value, float maxval) {
        if (sample == FLOAT_SAMPLES)
            ((CERIA_GLOBAL float *)row)[index] = value;
        else if (sample == WORD_SAMPLES)
            ((CERIA_GLOBAL uint16_t *)row)[index] = (uint16_t)pixel_of(value, maxval);
        else
            row[index] = (uint8_t)pixel_of(value, maxval);
    }
);
/* clang-format on */

_Static_assert((int)WORD_SAMPLES == (int)CERIA_U16 && (int)FLOAT_SAMPLES == (int)CERIA_F32, "same numbering");

#endif
