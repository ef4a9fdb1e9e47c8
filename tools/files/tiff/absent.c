/* Stands in for the TIFF code in a build without libtiff. */
#include "files/shared_library.h"
#include "files/signatures.h"

static ceria_status refuse_output(const picture_format *format, ceria_error *error) {
    return report_missing_library(format->name, "libtiff", NULL, error);
}

static ceria_status refuse_input(void *state, const picture_source *source, size_t *pages,
                                 ceria_error *error) {
    (void)state, (void)source, (void)pages;
    return report_missing_library("TIFF", "libtiff", NULL, error);
}

const picture_decoder tiff_decoder = {is_tiff, .state_bytes = 1, .open = refuse_input};
const picture_encoder tiff_encoder = {.load = refuse_output};
