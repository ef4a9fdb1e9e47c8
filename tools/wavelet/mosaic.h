/* A picture of the subbands' magnitudes. */
#ifndef TOOLS_WAVELET_MOSAIC_H
#define TOOLS_WAVELET_MOSAIC_H

#include "wavelet/folder.h"

/* Even after a failure, the caller frees the samples. */
ceria_status draw_mosaic(const pyramids *all, picture *mosaic, ceria_error *error);

#endif
