/* The centred log spectrum of a picture. */
#ifndef EXAMPLES_FFT_SPECTRUM_H
#define EXAMPLES_FFT_SPECTRUM_H

#include "files/formats.h"

/* Writes log(1 + |bin|) for the picture in grey: as it is to a format for floats, and otherwise scaled so
 * that the largest is 255. */
ceria_status write_spectrum(ceria_scheduler *scheduler, const picture *image, const output_file *output,
                            const picture_format *format, ceria_error *error);

/* Its two parts, for samples that are in buffers already. */
ceria_status describe_spectrum(const picture *image, const picture_format *format, picture *drawing,
                               ceria_error *error);
ceria_status spawn_spectrum(ceria_scheduler *scheduler, const picture *gray, ceria_view in,
                            const picture *drawing, ceria_view out, ceria_error *error);

#endif
