#include "files/rights.h"

#include "files/bytes.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT = 4096 };

/* Cameras fill these fields with spaces or zeros when they are not set. */
static void keep_text(metadata_store *store, picture_metadata *metadata, metadata_part part, const char *text,
                      size_t room) {
    size_t length = strnlen(text, room);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    keep_part(store, metadata, part, text, length);
}

/* ---- EXIF, which is a TIFF file without a picture ---- */

typedef struct exif_bytes {
    byte_string all;
    bool is_big_endian;
} exif_bytes;

static bool is_within(exif_bytes exif, uint64_t offset, uint64_t length) {
    return offset <= exif.all.bytes && length <= exif.all.bytes - offset;
}

static uint64_t number_at(exif_bytes exif, uint64_t offset, size_t length) {
    return is_within(exif, offset, length)
               ? number_in((const uint8_t *)exif.all.data + offset, length, exif.is_big_endian)
               : 0;
}

static double ratio_at(exif_bytes exif, uint64_t offset) {
    const uint64_t divisor = number_at(exif, offset + 4, 4);
    return divisor ? (double)number_at(exif, offset, 4) / (double)divisor : 0;
}

unsigned read_exif(byte_string block, metadata_store *store, picture_metadata *metadata) {
    enum {
        ORIENTATION = 274,
        X_RESOLUTION = 282,
        Y_RESOLUTION = 283,
        RESOLUTION_UNIT = 296,
        ARTIST = 315,
        COPYRIGHT = 33432,
        ENTRY_BYTES = 12,
        PREFIX_BYTES = 6
    };
    if (block.bytes >= PREFIX_BYTES && memcmp(block.data, "Exif", 4) == 0)
        block = (byte_string){block.data + PREFIX_BYTES, block.bytes - PREFIX_BYTES};
    const exif_bytes exif = {block, block.bytes > 0 && block.data[0] == 'M'};
    const uint64_t directory = number_at(exif, 4, 4);
    unsigned orientation = 0;
    uint64_t unit = 2;
    double resolution[2] = {0};

    /* An entry is a tag, a type, a count, and then the values if they fit 4 bytes, or else their offset. */
    for (uint64_t left = number_at(exif, directory, 2), entry = directory + 2;
         left > 0 && is_within(exif, entry, ENTRY_BYTES); left--, entry += ENTRY_BYTES) {
        const uint64_t tag = number_at(exif, entry, 2), count = number_at(exif, entry + 4, 4);
        const uint64_t text = count <= 4 ? entry + 8 : number_at(exif, entry + 8, 4);
        if (tag == ORIENTATION)
            orientation = (unsigned)number_at(exif, entry + 8, 2);
        else if (tag == X_RESOLUTION || tag == Y_RESOLUTION)
            resolution[tag - X_RESOLUTION] = ratio_at(exif, number_at(exif, entry + 8, 4));
        else if (tag == RESOLUTION_UNIT)
            unit = number_at(exif, entry + 8, 2);
        else if ((tag == ARTIST || tag == COPYRIGHT) && is_within(exif, text, count))
            keep_text(store, metadata, tag == ARTIST ? PART_ARTIST : PART_COPYRIGHT, block.data + text,
                      (size_t)count);
    }
    if (resolution[0] > 0 && resolution[1] > 0) {
        metadata->x_resolution = resolution[0];
        metadata->y_resolution = resolution[1];
        metadata->unit = unit == 2 ? UNIT_INCH : unit == 3 ? UNIT_CENTIMETER : UNIT_NONE;
    }
    return orientation;
}

/* ---- IPTC ---- */

void read_iptc_rights(byte_string iptc, metadata_store *store, picture_metadata *metadata) {
    enum { MARKER = 0x1c, APPLICATION_RECORD = 2, BY_LINE = 80, COPYRIGHT_NOTICE = 116, HEAD_BYTES = 5 };
    /* The records are in Photoshop's resource 0x0404, after its empty name and its length. */
    static const char resource[] = "8BIM\4\4\0";
    if (!iptc.data)
        return;
    const char *const found = memmem(iptc.data, iptc.bytes, resource, sizeof resource);
    const uint8_t *const bytes = (const uint8_t *)iptc.data;
    for (size_t at = found ? (size_t)(found - iptc.data) + sizeof resource + 4 : 0;
         at + HEAD_BYTES <= iptc.bytes && bytes[at] == MARKER;) {
        const size_t length =
            smaller_size((size_t)number_in(bytes + at + 3, 2, true), iptc.bytes - at - HEAD_BYTES);
        if (bytes[at + 1] == APPLICATION_RECORD &&
            (bytes[at + 2] == BY_LINE || bytes[at + 2] == COPYRIGHT_NOTICE))
            keep_text(store, metadata, bytes[at + 2] == BY_LINE ? PART_ARTIST : PART_COPYRIGHT,
                      iptc.data + at + HEAD_BYTES, length);
        at += HEAD_BYTES + length;
    }
}

/* ---- XMP ---- */

static const struct {
    char character;
    const char *name;
} entities[] = {{'&', "&amp;"},   {'<', "&lt;"},   {'>', "&gt;"},  {'"', "&quot;"},
                {'\'', "&apos;"}, {'\'', "&#39;"}, {'\n', "&#xA;"}};

enum { ENTITY_COUNT = sizeof entities / sizeof *entities };

static const char *find_after(const char *text, const char *end, const char *word) {
    const char *const found = text ? memmem(text, (size_t)(end - text), word, strlen(word)) : NULL;
    return found ? found + strlen(word) : NULL;
}

/* Takes the first item of the list in an element. */
static void read_xmp_item(byte_string xmp, const char *opening, const char *closing, metadata_part part,
                          metadata_store *store, picture_metadata *metadata) {
    const char *const element = find_after(xmp.data, xmp.data + xmp.bytes, opening);
    const char *const end = find_after(element, xmp.data + xmp.bytes, closing);
    const char *from = end ? find_after(find_after(element, end, "<rdf:li"), end, ">") : NULL;
    char text[MAX_TEXT];
    size_t length = 0;
    while (from && from < end && *from != '<' && length < sizeof text) {
        size_t i = 0;
        while (i < ENTITY_COUNT && ((size_t)(end - from) < strlen(entities[i].name) ||
                                    memcmp(from, entities[i].name, strlen(entities[i].name)) != 0))
            i++;
        text[length++] = *(i < ENTITY_COUNT ? &entities[i].character : from);
        from += i < ENTITY_COUNT ? strlen(entities[i].name) : 1;
    }
    if (length > 0)
        keep_text(store, metadata, part, text, length);
}

void read_xmp_rights(byte_string xmp, metadata_store *store, picture_metadata *metadata) {
    if (!xmp.data)
        return;
    read_xmp_item(xmp, "<dc:rights", "</dc:rights>", PART_COPYRIGHT, store, metadata);
    read_xmp_item(xmp, "<dc:creator", "</dc:creator>", PART_ARTIST, store, metadata);
}

static void write_xmp_item(FILE *stream, const char *opening, const char *text, const char *closing) {
    if (!text)
        return;
    fputs(opening, stream);
    for (; *text; text++) {
        size_t i = 0;
        while (i < ENTITY_COUNT && entities[i].character != *text)
            i++;
        if (i < ENTITY_COUNT)
            fputs(entities[i].name, stream);
        else
            putc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
    fputs(closing, stream);
}

char *make_xmp_rights(const char *copyright, const char *artist) {
    char *packet = NULL;
    size_t bytes;
    FILE *const stream = open_memstream(&packet, &bytes);
    if (!stream)
        return NULL;
    fputs("<x:xmpmeta xmlns:x=\"adobe:ns:meta/\"><rdf:RDF "
          "xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">"
          "<rdf:Description rdf:about=\"\" xmlns:dc=\"http://purl.org/dc/elements/1.1/\">",
          stream);
    write_xmp_item(stream, "<dc:rights><rdf:Alt><rdf:li xml:lang=\"x-default\">", copyright,
                   "</rdf:li></rdf:Alt></dc:rights>");
    write_xmp_item(stream, "<dc:creator><rdf:Seq><rdf:li>", artist, "</rdf:li></rdf:Seq></dc:creator>");
    fputs("</rdf:Description></rdf:RDF></x:xmpmeta>", stream);
    if (fclose(stream) == 0)
        return packet;
    free(packet);
    return NULL;
}
