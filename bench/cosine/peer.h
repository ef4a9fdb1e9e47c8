/* A cosine or sine transform by the library that the program is linked with. */
#ifndef BENCH_COSINE_PEER_H
#define BENCH_COSINE_PEER_H

#include <ceria/fft.h>

typedef struct peer peer;

/* Plans the transform of packed arrays, out of place, and sets `options->scaling` to the library's own.
 * Returns NULL if the library has no such transform. */
peer *plan_peer(ceria_fft_options *options, int threads, void *in, void *out);

void run_peer(const void *plan);
void free_peer(peer *plan);

#endif
