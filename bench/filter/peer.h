/* The picture filter as an expert would write it on the library that the program is linked with: a high-pass
 * of 8-bit grey pixels, with wrapped edges. */
#ifndef BENCH_FILTER_PEER_H
#define BENCH_FILTER_PEER_H

#include <ceria/filter.h>
#include <math.h>

typedef struct peer_filter peer_filter;

/* Exits on failure. */
peer_filter *peer_plan(size_t width, size_t height, int threads);

/* The shape is ideal or Butterworth. */
void peer_set_gain(peer_filter *filter, ceria_shape shape, double cutoff);

void peer_run(const peer_filter *filter, const uint8_t *in, uint8_t *out);
void peer_free(peer_filter *filter);

static inline uint8_t pixel_of_result(float value) {
    const int pixel = (int)(fabsf(value) + 0.5F);
    return (uint8_t)(pixel < UINT8_MAX ? pixel : UINT8_MAX);
}

#endif
