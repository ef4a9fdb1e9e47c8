/* Filters a picture that is in a buffer, by whichever method the settings choose. */
#ifndef TOOLS_FFT_FILTERING_H
#define TOOLS_FFT_FILTERING_H

#include "fft/kernel_file.h"
#include "fft/settings.h"

/* What to do to one page. The pictures have no samples. */
typedef struct filtering {
    const fft_settings *settings;
    const convolution_kernel *kernel; /* used only with BY_KERNEL */
    const picture_format *format;     /* of the output */
    picture input, result;
    bool wants_magnitudes; /* the output cannot hold the sign of a high-pass or band-pass */
} filtering;

/* `page` is as the reader described it. If it has offsets and the returned `input` has none, call
 * restore_offsets() on its rows before filtering them. */
filtering describe_filtering(const fft_settings *settings, const convolution_kernel *kernel,
                             const picture_format *format, const picture *page);

/* True if the result may overwrite the input. */
bool filters_in_place(const filtering *work);

/* True if a row of the result depends only on the input's rows up to `*margin` above and below it. */
bool has_finite_reach(const filtering *work, size_t *margin);

typedef struct filtering_plan filtering_plan;

/* Returns NULL on failure. */
filtering_plan *plan_filtering(ceria_scheduler *scheduler, const filtering *work, ceria_error *error);

/* True if the plan serves `work` too. Both must come from the same settings. */
bool plan_fits(const filtering_plan *plan, const filtering *work);

/* The views are byte ranges of packed rows. */
ceria_status spawn_filtering(const filtering_plan *plan, ceria_view in, ceria_view out, ceria_error *error);

/* Waits for all earlier jobs, filters as often as --repeat asks, and adds the median time to `milliseconds`.
 */
ceria_status time_filtering(const filtering_plan *plan, ceria_view in, ceria_view out, double *milliseconds,
                            ceria_error *error);

/* Jobs already spawned still run. Accepts NULL. */
void free_filtering(filtering_plan *plan);

#endif
