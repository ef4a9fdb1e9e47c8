/* How a result's values fit its output file: the rules that all programs share. docs/files.md states them. */
#ifndef TOOLS_FILES_RANGE_H
#define TOOLS_FILES_RANGE_H

#include "files/formats.h"

/* The type in which a result of `input` is stored: float32 in .npy, or float64 if it keeps an offset; the
 * input's own in TIFF, and otherwise STORED_PIXELS. */
stored_type output_type(const picture_format *format, const picture *input);

/* True if the output holds negative values, so that a high-pass should keep its sign. */
bool output_is_signed(const picture_format *format, const picture *input);

/* The sample type in which to compute a result: the input's own for pixels that stay pixels, or else floats.
 */
ceria_sample result_sample(const picture_format *format, const picture *input);

/* The least and the largest value of the colours, with their offsets. */
value_range find_range(const picture *image);

/* False if no values can fail check_range(), so that the page need not be read whole to find them. */
bool needs_range_check(const picture_format *format, const picture *input);

/* Call this unless --stretch was given. It refuses an input whose `values` would come out clipped, or nearly
 * black. The caller adds the file's name. */
ceria_status check_range(const picture_format *format, const picture *input, value_range values,
                         ceria_error *error);

/* True if --stretch should make the result's least value black, because zero is of no use as black for an
 * input with these `values`. It is never so for STORED_PIXELS. */
bool stretches_from_least(const picture *input, value_range values);

/* Does --stretch in place on a result of floats, whose range is `values`: the largest becomes the output's
 * white. Does nothing if the output holds floats. Call it before begin_page(), as it changes the offsets. */
void stretch_result(const picture_format *format, picture *result, value_range values, bool from_least);

#endif
