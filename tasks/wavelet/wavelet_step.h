/* The low and the high filter of one level and direction, along any axis.
 *
 * A position is a pair of samples of each band: one complex value. It stands for `hop` samples of the finer
 * line.
 *
 *   level 1   both ways, sample i takes weights[band][k] of sample i + k - reach
 *   analysis  sample t of position i, or sample 1 - t if the band swaps, takes weights[band][4j + c] of the
 * finer sample 4 (i + j - reach) + c, for c = t and t + 2 synthesis is the transpose, with j reversed: sample
 * 4i + c takes weights[band][4j + c] of position i + j - reach */
#ifndef CERIA_WAVELET_STEP_H
#define CERIA_WAVELET_STEP_H

#include <ceria/wavelet.h>

enum { LOW, HIGH, BANDS };
enum { FORWARD, INVERSE, DIRECTIONS };

/* The commonest level-1 sets fit in registers: one band has this reach, and the other less. */
enum { SHORT_REACH = 3 };

/* The most samples that one position is made from. */
enum { MAX_WINDOW = 2 * CERIA_MAX_WAVELET_TAPS + 4 };

typedef enum step_form { STEP_SHORT, STEP_SYMMETRIC, STEP_LOPSIDED, STEP_QSHIFT } step_form;

typedef struct wavelet_step {
    step_form form;
    bool swaps[BANDS];
    size_t hop, reach;
    size_t margin, window; /* the samples read for a position that lie before its own, and all of them */
    float weights[BANDS][MAX_WINDOW];
} wavelet_step;

/* The band with the shorter filter in STEP_SHORT. */
static inline size_t narrow_band(size_t direction) {
    return direction == FORWARD ? LOW : HIGH;
}

/* Whether COLDFILT and COLIFILT exchange the two trees' samples. */
bool ceria__trees_swap(const float *ha, const float *hb, size_t taps);

/* Checks the sets, and fills steps[direction][0] for level 1 and steps[direction][1] for the others. */
ceria_status ceria__make_wavelet_steps(const ceria_wavelet_options *options,
                                       wavelet_step steps[DIRECTIONS][2], ceria_error *error);

#endif
