/* Bivariate shrinkage of a pyramid, after Sendur and Selesnick. */
#ifndef TOOLS_WAVELET_SHRINKAGE_H
#define TOOLS_WAVELET_SHRINKAGE_H

#include <ceria/wavelet.h>

/* For the pyramids of one plan, whose level-1 filters must be nearly orthogonal, as near_sym_a's are. */
typedef struct shrinkage {
    ceria_scheduler *scheduler;
    const ceria_wavelet *plan;
    size_t axes, levels;
    ceria_view noise; /* one float: the mean energy that noise gives a coefficient */
    ceria_view energies[2], sums, parents, shares;
} shrinkage;

shrinkage make_shrinkage(ceria_scheduler *scheduler, const ceria_wavelet *plan, size_t axes);
void free_shrinkage(const shrinkage *work);

/* `sigma` is the standard deviation of the white noise in the signal, or NULL to use `work->noise`. */
void spawn_shrinkage(const shrinkage *work, ceria_view pyramid, const float *sigma);

#endif
