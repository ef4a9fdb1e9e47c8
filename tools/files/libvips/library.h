/* libvips, loaded when a file needs it. It gets descriptors and never file names, in which it would find a
 * syntax of its own. All its loaders but those for JPEG, PNG, WebP and HEIF are blocked. */
#ifndef TOOLS_FILES_LIBVIPS_LIBRARY_H
#define TOOLS_FILES_LIBVIPS_LIBRARY_H

#include "files/shared_library.h"

#include <vips/vips.h>

/* clang-format off */
#define LIBVIPS_FUNCTIONS(X) \
    X(g_free) X(g_log_set_handler) X(g_module_open) X(g_object_unref) X(g_convert) X(g_strdup_printf) X(g_utf8_validate) \
    X(vips_cache_set_max) X(vips_call) X(vips_concurrency_set) X(vips_error_buffer_copy) X(vips_error_clear) \
    X(vips_image_generate) X(vips_image_get_blob) X(vips_image_get_int) X(vips_image_get_string) \
    X(vips_image_get_typeof) X(vips_image_init_fields) X(vips_image_new) X(vips_image_pipelinev) \
    X(vips_image_set_blob_copy) X(vips_image_set_string) X(vips_init) X(vips_operation_block_set) \
    X(vips_region_new) X(vips_region_prepare) X(vips_source_new_from_descriptor) \
    X(vips_target_new_to_descriptor) X(vips_thread_shutdown) X(vips_type_find) X(vips_version)
/* clang-format on */

extern struct libvips_functions { LIBVIPS_FUNCTIONS(FUNCTION_POINTER) } libvips;

/* `format` is the name of the format that is needed. */
ceria_status load_libvips(const char *format, ceria_error *error);

/* Makes the error for a call that failed, from libvips's messages. `action` is "read" or "write". */
ceria_status report_libvips_failure(const char *action, const char *format, ceria_error *error);

/* libvips's macros for these would need it linked. Samples have 8 or 16 bits, and regions have whole rows. */
static inline size_t image_row_bytes(const VipsImage *image) {
    return (size_t)image->Xsize * (size_t)image->Bands * (image->BandFmt == VIPS_FORMAT_USHORT ? 2 : 1);
}

static inline void *region_row(const VipsRegion *region, int y) {
    return region->data + (ptrdiff_t)(y - region->valid.top) * region->bpl;
}

/* Accepts NULL. */
void release_object(void *object);

#endif
