/* Stands in for JPEG, PNG, WebP and HEIF in a build without libvips. */
#include "files/bytes.h"
#include "files/shared_library.h"
#include "files/signatures.h"

static ceria_status refuse_output(const picture_format *format, ceria_error *error) {
    return report_missing_library(format->name, "libvips", NULL, error);
}

static ceria_status refuse_input(void *state, const picture_source *source, size_t *pages,
                                 ceria_error *error) {
    (void)state, (void)pages;
    uint8_t start[SIGNATURE_BYTES];
    const ceria_status status = read_bytes(source->stream, start, sizeof start, error);
    return status == CERIA_OK ? report_missing_library(libvips_format_of(start), "libvips", NULL, error)
                              : status;
}

const picture_decoder libvips_decoder = {is_for_libvips, .state_bytes = 1, .open = refuse_input};
const picture_encoder libvips_encoder = {.load = refuse_output};
