/* The picture filter as an expert would write it on FFTW's interface, which MKL offers too: real transforms
 * in place, measured plans, and threaded, vectorised loops around them. */
#ifndef BENCH_FILTER_PEER_H
#define BENCH_FILTER_PEER_H

#include <ceria/filter.h>

typedef struct peer_filter peer_filter;

void peer_start(int threads);

/* Exits on failure. */
peer_filter *peer_plan(size_t width, size_t height);

/* A high-pass of 8-bit grey pixels, with the ideal or the Butterworth shape. */
void peer_run(const peer_filter *filter, ceria_shape shape, double cutoff, const uint8_t *in, uint8_t *out);

void peer_free(peer_filter *filter);

#endif
