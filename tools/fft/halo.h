/* Lets a convolution run on several ranks. Each rank convolves a buffer of its own, which holds its share of
 * a spread matrix's rows with a halo of its neighbours' rows above and below. */
#ifndef TOOLS_FFT_HALO_H
#define TOOLS_FFT_HALO_H

#include <ceria/ranks.h>

typedef struct halo {
    ceria_scheduler *scheduler;
    size_t rows;        /* of `in` and `out` */
    ceria_view in, out; /* byte ranges */
    bool mirrors;       /* beyond the matrix's first and last row; otherwise there are zeros */

    /* The halo's depth is part of a task's definition, so the task is made at run time. */
    ceria_arg args[2];
    ceria_task fill;
} halo;

/* For matrices of the same shape as this one. `*self` must not move until it is freed. */
void make_halo(halo *self, ceria_scheduler *scheduler, ceria_view matrix, size_t depth, bool mirrors);

/* Copies from the matrix to `in`, and from `out` to the matrix. */
void spawn_halo_fill(const halo *self, ceria_view matrix);
void spawn_halo_removal(const halo *self, ceria_view matrix);

/* Waits for the jobs. Accepts all zeros. */
void free_halo(const halo *self);

#endif
