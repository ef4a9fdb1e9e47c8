/* Fetches the memory that comes next a few lines at a time, from inside the butterfly loops, so that waiting
 * for memory and computing overlap. */
#ifndef CERIA_FFT_PREFETCH_H
#define CERIA_FFT_PREFETCH_H

#include "vector.h"

enum { CACHE_LINE = 64 };

/* `runs` runs of `run_bytes`, each `pitch` bytes after the last. */
typedef struct region {
    const char *run;
    size_t run_bytes, pitch, runs;
} region;

/* All zeros is nothing to fetch. */
typedef struct prefetcher {
    region now;
    size_t done;        /* of the first run */
    size_t rate;        /* sixteenths of a line for each point of a butterfly */
    const region *next; /* up to `end` */
    const region *end;
} prefetcher;

INLINE void prefetch_next_region(prefetcher *ahead) {
    while (!ahead->now.runs && ahead->next < ahead->end)
        ahead->now = *ahead->next++;
}

/* Spreads the regions, which must outlive the result, evenly over butterflies of `points` points in all. */
static inline prefetcher prefetch_over(size_t points, const region *regions, size_t count) {
    size_t lines = 0;
    for (size_t i = 0; i < count; i++)
        lines += (regions[i].run_bytes + CACHE_LINE - 1) / CACHE_LINE * regions[i].runs;
    prefetcher ahead = {.rate = 16 * lines / (points + 1) + 1, .next = regions, .end = regions + count};
    prefetch_next_region(&ahead);
    return ahead;
}

INLINE void prefetch_some(prefetcher *ahead, size_t points) {
    region *const now = &ahead->now;
    if (!now->runs)
        return;
    const size_t wanted = ahead->done + (ahead->rate * points + 15) / 16 * CACHE_LINE;
    const size_t end = wanted < now->run_bytes ? wanted : now->run_bytes;
    for (size_t at = ahead->done; at < end; at += CACHE_LINE)
        __builtin_prefetch(now->run + at, 0, 2);
    ahead->done = end;
    if (end < now->run_bytes)
        return;
    ahead->done = 0;
    if (--now->runs)
        now->run += now->pitch;
    else
        prefetch_next_region(ahead);
}

#endif
