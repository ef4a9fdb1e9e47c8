#include "files/png_chunks.h"

#include "files/bytes.h"
#include "files/rights.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_CHUNK = 8, HEAD_BYTES = 8, CHECKSUM_BYTES = 4, MAX_CHUNK = 1 << 20, PALETTE_TYPE = 3 };

static uint64_t number_at(byte_string chunk, size_t offset, size_t length) {
    return offset + length <= chunk.bytes ? number_in((const uint8_t *)chunk.data + offset, length, true) : 0;
}

static byte_string after_string(byte_string rest) {
    const size_t length = smaller_size(strlen(rest.data) + 1, rest.bytes);
    return (byte_string){rest.data + length, rest.bytes - length};
}

/* After its keyword, an iTXt chunk has two bytes about compression, a language and a translated keyword. */
static void take_text(byte_string chunk, bool is_international, metadata_store *store,
                      picture_metadata *metadata) {
    byte_string text = after_string(chunk);
    if (is_international && (text.bytes < 2 || text.data[0] != 0))
        return;
    if (is_international)
        text = after_string(after_string((byte_string){text.data + 2, text.bytes - 2}));
    if (strcasecmp(chunk.data, "Copyright") == 0)
        keep_part(store, metadata, PART_COPYRIGHT, text.data, strlen(text.data));
    else if (strcasecmp(chunk.data, "Author") == 0)
        keep_part(store, metadata, PART_ARTIST, text.data, strlen(text.data));
    else if (strcmp(chunk.data, "XML:com.adobe.xmp") == 0)
        read_xmp_rights(text, store, metadata);
}

static bool is_gray_palette(byte_string chunk) {
    for (size_t i = 0; i + 3 <= chunk.bytes; i += 3)
        if (chunk.data[i] != chunk.data[i + 1] || chunk.data[i] != chunk.data[i + 2])
            return false;
    return true;
}

static ceria_status take_chunk(const char *name, byte_string chunk, bool *has_palette, metadata_store *store,
                               stored_page *page, ceria_error *error) {
    if (strcmp(name, "IHDR") == 0) {
        *has_palette = number_at(chunk, 9, 1) == PALETTE_TYPE;
        return describe_picture(&(picture){0}, (size_t)number_at(chunk, 0, 4), (size_t)number_at(chunk, 4, 4),
                                1, CERIA_U8, error);
    }
    if (strcmp(name, "acTL") == 0 && number_at(chunk, 0, 4) > 1)
        return ceria_set_error(
            error, CERIA_INVALID,
            "this is an animated PNG with %ju frames, which cannot be read; save them as a TIFF stack",
            (uintmax_t)number_at(chunk, 0, 4));
    if (strcmp(name, "PLTE") == 0 && *has_palette && is_gray_palette(chunk))
        page->model = MODEL_GRAY_AS_RGB;
    else if (strcmp(name, "eXIf") == 0)
        page->orientation = read_exif(chunk, store, &page->metadata);
    else if (strcmp(name, "tEXt") == 0 || strcmp(name, "iTXt") == 0)
        take_text(chunk, name[0] == 'i', store, &page->metadata);
    return CERIA_OK;
}

ceria_status read_png_chunks(const picture_source *source, stored_page *page, ceria_error *error) {
    const int descriptor = fileno(source->stream);
    bool has_palette = false;
    char head[HEAD_BYTES + 1] = "";
    const char *const name = head + 4;
    ceria_status status = CERIA_OK;
    for (uint64_t at = FIRST_CHUNK; status == CERIA_OK && strcmp(name, "IEND") != 0 &&
                                    pread(descriptor, head, HEAD_BYTES, (off_t)at) == HEAD_BYTES;) {
        const size_t bytes = (size_t)number_in((const uint8_t *)head, 4, true);
        if (strcmp(name, "IDAT") != 0 && bytes <= MAX_CHUNK) {
            char *const data = allocate_zeros(bytes + 1, error);
            if (!data)
                return CERIA_NO_MEMORY;
            if (pread(descriptor, data, bytes, (off_t)(at + HEAD_BYTES)) == (ssize_t)bytes)
                status =
                    take_chunk(name, (byte_string){data, bytes}, &has_palette, source->store, page, error);
            free(data);
        }
        at += (uint64_t)HEAD_BYTES + bytes + CHECKSUM_BYTES;
    }
    return status;
}
