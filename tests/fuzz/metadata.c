/* EXIF, XMP, IPTC, PNG's chunks and ceria-wavelet's metadata.txt: no input makes their readers go astray. */
#include "files/png_chunks.h"
#include "files/rights.h"
#include "wavelet/page_records.h"

#include <assert.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const byte_string block = {(const char *)data, size};
    metadata_store store = {0};
    read_exif(block, &store, &(picture_metadata){0});
    read_xmp_rights(block, &store, &(picture_metadata){0});
    read_iptc_rights(block, &store, &(picture_metadata){0});

    FILE *const stream = fdopen(memfd_create("fuzz", 0), "w+b");
    assert(stream);
    fwrite(data, 1, size, stream);
    rewind(stream);
    ceria_error error;
    read_png_chunks(&(picture_source){stream, size, &store}, &(stored_page){0}, &error);
    picture page = {.shape.channels = 2};
    for (ceria_status status = CERIA_OK; status == CERIA_OK;)
        status = read_page_record(stream, &store, &page, &error);
    fclose(stream);
    free_metadata_store(&store);
    return 0;
}
