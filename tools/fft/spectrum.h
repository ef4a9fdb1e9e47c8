/* --spectrum: the magnitudes of the input's transform, as a picture and as a list of peaks. */
#ifndef TOOLS_FFT_SPECTRUM_H
#define TOOLS_FFT_SPECTRUM_H

#include "fft/settings.h"

/* Starts as all zeros. The buffer is freed with the scheduler. */
typedef struct spectrum {
    size_t width, height, pages;
    double offset_sum; /* of the pages' offsets in grey, which the transform does not see */
    ceria_view sums;   /* of the pages' magnitudes, on rank 0, with frequency zero at the centre */
    float *bins;       /* the same, once acquired */
} spectrum;

/* Spawns the jobs that add a page, whose packed rows are in `samples`. All pages must have the same size. */
ceria_status add_to_spectrum(spectrum *self, ceria_scheduler *s, const picture *page, ceria_view samples,
                             ceria_error *error);

/* Waits for those jobs. On several ranks, all must call this. */
ceria_status acquire_spectrum(spectrum *self, ceria_scheduler *s, ceria_error *error);

/* Prints the peaks and writes the picture. For rank 0 only, and only once. */
ceria_status report_spectrum(const spectrum *self, const fft_settings *settings, const output_file *output,
                             ceria_error *error);

#endif
