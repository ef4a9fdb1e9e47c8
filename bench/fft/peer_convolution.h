/* Convolution as an expert would write it on FFTW's interface, with the kernel's spectrum made beforehand. */
#ifndef BENCH_FFT_PEER_CONVOLUTION_H
#define BENCH_FFT_PEER_CONVOLUTION_H

#include "problem.h"

typedef struct peer_convolution peer_convolution;

/* Times one transform of each good padded size and overlap-save with each likely block, and keeps the
 * fastest. Exits on failure. */
peer_convolution *plan_peer_convolution(const problem *work, int threads, const real *in, real *out);

void run_peer_convolution(const void *convolution);
void free_peer_convolution(peer_convolution *self);

#endif
