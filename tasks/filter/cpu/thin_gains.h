/* Applies the filter's gain to the Fourier or cosine transform of a thin picture. */
#ifndef CERIA_FILTER_CPU_THIN_GAINS_H
#define CERIA_FILTER_CPU_THIN_GAINS_H

#include "common/isa.h"
#include "filter/gain.h"

typedef struct thin_gain {
    gain_form form;
    ceria_shape shape;
    size_t isa;
    bool has_real_bins;
} thin_gain;

/* The call runs over the bins of a line. Its input is thin.c's terms, and its output has a
 * row of bins for each line. */
typedef void thin_gain_function(const ceria_call *call, thin_gain gain);

#define DECLARE_THIN_GAINS(isa, lanes) thin_gain_function ceria__apply_thin_gain_##isa##_4;
INSTRUCTION_SETS(DECLARE_THIN_GAINS)

#endif
