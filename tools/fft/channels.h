/* Copies of a picture with fewer channels. */
#ifndef TOOLS_FFT_CHANNELS_H
#define TOOLS_FFT_CHANNELS_H

#include "files/picture.h"

/* Describes the result of convert_channels(). */
picture with_channels(const picture *image, size_t channels);

/* Colour becomes grey by the Rec. 601 weights. Alpha can be kept or dropped, but not added. */
ceria_status convert_channels(const picture *from, size_t channels, picture *to, ceria_error *error);

#endif
