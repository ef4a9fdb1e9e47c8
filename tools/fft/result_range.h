/* The steps before and after the filter that fit a result to its output's range. The filter does all of this
 * itself when it writes pixels; these are for results that reach the writer as floats. */
#ifndef TOOLS_FFT_RESULT_RANGE_H
#define TOOLS_FFT_RESULT_RANGE_H

#include "fft/filtering.h"
#include "files/range.h"

/* True if the page needs check_input_range(), and so must be read whole. */
bool needs_input_range(const filtering *work);

/* Refuses values that the output would clip, unless --stretch was given. The error names the file. */
ceria_status check_input_range(const filtering *work, const char *path, value_range values,
                               ceria_error *error);

/* Replaces the colours of some rows of the result with their magnitudes, if that is wanted and not done. */
void take_magnitudes(const filtering *work, const picture *rows);

/* True if the result needs apply_stretch(). */
bool needs_stretch(const filtering *work);

/* Call this after take_magnitudes(). The ranges are those of the whole page. It may change the offsets of
 * `rows`, so give that description to begin_page(). */
void apply_stretch(const filtering *work, picture *rows, value_range input, value_range result);

#endif
