#include "files/metadata.h"

#include <stdlib.h>
#include <string.h>

struct kept_block {
    struct kept_block *next;
    max_align_t data[];
};

void *keep_bytes(metadata_store *store, const void *data, size_t bytes) {
    struct kept_block *const block = calloc(1, sizeof *block + bytes + 1);
    if (!block) {
        store->lacks_memory = true;
        return NULL;
    }
    block->next = store->blocks;
    store->blocks = block;
    return data ? memcpy(block->data, data, bytes) : block->data;
}

void keep_part(metadata_store *store, picture_metadata *metadata, metadata_part part, const void *data,
               size_t bytes) {
    if (!data || bytes == 0 || metadata->parts[part].data)
        return;
    byte_string *const latest = &store->latest[part];
    if (!latest->data || latest->bytes != bytes || memcmp(latest->data, data, bytes) != 0)
        *latest = (byte_string){keep_bytes(store, data, bytes), bytes};
    metadata->parts[part] = *latest;
}

void free_metadata_store(metadata_store *store) {
    while (store->blocks) {
        struct kept_block *const next = store->blocks->next;
        free(store->blocks);
        store->blocks = next;
    }
}

void forget_layout(picture_metadata *metadata) {
    const char *const text = metadata->parts[PART_DESCRIPTION].data;
    if (text && (text[0] == '<' || text[0] == '{'))
        metadata->parts[PART_DESCRIPTION] = (byte_string){0};
}

byte_string profile_for(const picture_metadata *metadata, size_t colors) {
    enum { COLOR_SPACE_AT = 16, HEADER_BYTES = 128 };
    const byte_string profile = metadata->parts[PART_PROFILE];
    const char *const space = colors == 1 ? "GRAY" : colors == 3 ? "RGB " : "CMYK";
    const bool fits =
        profile.data && profile.bytes >= HEADER_BYTES && memcmp(profile.data + COLOR_SPACE_AT, space, 4) == 0;
    return fits ? profile : (byte_string){0};
}
