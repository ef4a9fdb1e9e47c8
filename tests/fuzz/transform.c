/* ceria-wavelet's transform.txt: what is accepted is written, and reads back the same. */
#include "wavelet/manifest.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_text(const void *text, size_t size, manifest *how) {
    FILE *const stream = fmemopen((void *)text, size, "rb");
    assert(stream);
    ceria_error error = {0};
    const ceria_status status = read_manifest(stream, how, &error);
    assert((status == CERIA_OK) == !error.message[0]);
    fclose(stream);
    return status == CERIA_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    manifest first, second;
    if (size == 0 || !read_text(data, size, &first))
        return 0;
    char *text = NULL;
    size_t bytes = 0;
    FILE *const stream = open_memstream(&text, &bytes);
    const bool was_written =
        stream && write_manifest(stream, &first, NULL) == CERIA_OK && fclose(stream) == 0;
    const bool was_read = was_written && read_text(text, bytes, &second);
    assert(was_read && first.axes > 0 && memcmp(&first, &second, offsetof(manifest, range)) == 0);
    assert(first.range[0] == second.range[0] && first.range[1] == second.range[1]);
    free(text);
    return 0;
}
