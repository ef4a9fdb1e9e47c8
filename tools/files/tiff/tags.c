#include "files/tiff/tags.h"

#include "files/rights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct private_tag {
    uint32_t tag;
    TIFFDataType type;
    size_t item_bytes;
} private_tag;

/* Tags that are copied from TIFF to TIFF as they are. */
static const private_tag kept_tiff_tags[KEPT_TIFF_TAGS] = {
    {50838, TIFF_LONG, 4},   /* ImageJ: the lengths of the parts of the next */
    {50839, TIFF_BYTE, 1},   /* ImageJ: labels, display ranges and lookup tables */
    {33550, TIFF_DOUBLE, 8}, /* GeoTIFF: pixel scale */
    {33922, TIFF_DOUBLE, 8}, /* GeoTIFF: tie points */
    {34264, TIFF_DOUBLE, 8}, /* GeoTIFF: transformation */
    {34735, TIFF_SHORT, 2},  /* GeoTIFF: keys */
    {34736, TIFF_DOUBLE, 8}, /* GeoTIFF: their numbers */
    {34737, TIFF_ASCII, 1},  /* GeoTIFF: their text */
    {42112, TIFF_ASCII, 1},  /* GDAL: units and band names */
    {42113, TIFF_ASCII, 1},  /* GDAL: the value that means "no data" */
};

static const struct {
    metadata_part part;
    uint32_t tag;
} text_tags[] = {{PART_COPYRIGHT, TIFFTAG_COPYRIGHT},
                 {PART_ARTIST, TIFFTAG_ARTIST},
                 {PART_DESCRIPTION, TIFFTAG_IMAGEDESCRIPTION}};

static const unsigned unit_codes[] = {
    [UNIT_NONE] = RESUNIT_NONE, [UNIT_INCH] = RESUNIT_INCH, [UNIT_CENTIMETER] = RESUNIT_CENTIMETER};

/* ---- Reading ---- */

/* How libtiff passes a field depends on whether its version knows the tag. */
static byte_string read_array(TIFF *tiff, private_tag wanted) {
    const TIFFField *const field = libtiff.TIFFFindField(tiff, wanted.tag, TIFF_ANY);
    const char *data = NULL;
    uint32_t long_count = 0;
    uint16_t short_count = 0;
    if (!field || libtiff.TIFFFieldDataType(field) != wanted.type)
        return (byte_string){0};
    if (libtiff.TIFFFieldPassCount(field) && libtiff.TIFFFieldReadCount(field) == TIFF_VARIABLE2)
        libtiff.TIFFGetField(tiff, wanted.tag, &long_count, &data);
    else if (libtiff.TIFFFieldPassCount(field))
        libtiff.TIFFGetField(tiff, wanted.tag, &short_count, &data);
    else if (wanted.type == TIFF_ASCII && libtiff.TIFFGetField(tiff, wanted.tag, &data) && data)
        long_count = (uint32_t)strlen(data) + 1;
    return (byte_string){data, ((size_t)long_count + short_count) * wanted.item_bytes};
}

static const char *read_text(TIFF *tiff, uint32_t tag) {
    const char *text = NULL;
    return libtiff.TIFFGetField(tiff, tag, &text) && text ? text : "";
}

static byte_string read_block(TIFF *tiff, uint32_t tag) {
    uint32_t bytes = 0;
    const char *data = NULL;
    libtiff.TIFFGetField(tiff, tag, &bytes, &data);
    return (byte_string){data, bytes};
}

void read_tiff_tags(TIFF *tiff, metadata_store *store, picture_metadata *metadata) {
    const byte_string profile = read_block(tiff, TIFFTAG_ICCPROFILE);
    keep_part(store, metadata, PART_PROFILE, profile.data, profile.bytes);
    for (size_t i = 0; i < sizeof text_tags / sizeof *text_tags; i++) {
        const char *const text = read_text(tiff, text_tags[i].tag);
        keep_part(store, metadata, text_tags[i].part, text, strlen(text));
    }
    read_xmp_rights(read_block(tiff, TIFFTAG_XMLPACKET), store, metadata);
    for (unsigned i = 0; i < KEPT_TIFF_TAGS; i++) {
        const byte_string array = read_array(tiff, kept_tiff_tags[i]);
        keep_part(store, metadata, PART_TIFF_TAGS + i, array.data, array.bytes);
    }

    float x = 0, y = 0;
    if (libtiff.TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &x) &&
        libtiff.TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &y) && isnormal(x) && x > 0 && y >= 0 &&
        isfinite(y)) {
        const unsigned unit = short_field(tiff, TIFFTAG_RESOLUTIONUNIT);
        metadata->x_resolution = x;
        metadata->y_resolution = y > 0 ? y : x;
        metadata->unit = unit == RESUNIT_INCH         ? UNIT_INCH
                         : unit == RESUNIT_CENTIMETER ? UNIT_CENTIMETER
                                                      : UNIT_NONE;
    }
}

stack_claim read_stack_claim(TIFF *tiff) {
    /* MetaMorph's STK has one entry for each plane in this tag. */
    static const private_tag metamorph_planes = {33629, TIFF_RATIONAL, 1};
    static const char imagej[] = "ImageJ=", images[] = "\nimages=";
    const char *const description = read_text(tiff, TIFFTAG_IMAGEDESCRIPTION);
    const char *const count = strstr(description, images);
    if (strncmp(description, imagej, strlen(imagej)) == 0)
        return (stack_claim){count ? strtoul(count + strlen(images), NULL, 10) : 0, .is_imagej = true};
    return (stack_claim){read_array(tiff, metamorph_planes).bytes,
                         .is_unknown = description[0] == '{' && strstr(description, "\"truncated\": true")};
}

/* ---- Writing ---- */

static bool write_array(TIFF *tiff, private_tag wanted, byte_string array) {
    static char name[] = "private";
    const TIFFFieldInfo info = {wanted.tag, TIFF_VARIABLE2, TIFF_VARIABLE2, wanted.type, FIELD_CUSTOM, 1, 1,
                                name};
    if (!libtiff.TIFFFindField(tiff, wanted.tag, TIFF_ANY))
        libtiff.TIFFMergeFieldInfo(tiff, &info, 1);
    const TIFFField *const field = libtiff.TIFFFindField(tiff, wanted.tag, TIFF_ANY);
    if (!field)
        return false;
    return libtiff.TIFFFieldPassCount(field)
               ? libtiff.TIFFSetField(tiff, wanted.tag, (uint32_t)(array.bytes / wanted.item_bytes),
                                      array.data)
               : libtiff.TIFFSetField(tiff, wanted.tag, array.data);
}

bool write_tiff_tags(TIFF *tiff, const picture_metadata *metadata, size_t colors) {
    const byte_string profile = profile_for(metadata, colors);
    bool is_good = !profile.data ||
                   libtiff.TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)profile.bytes, profile.data);
    for (size_t i = 0; is_good && i < sizeof text_tags / sizeof *text_tags; i++)
        if (metadata->parts[text_tags[i].part].data)
            is_good = libtiff.TIFFSetField(tiff, text_tags[i].tag, metadata->parts[text_tags[i].part].data);
    for (unsigned i = 0; is_good && i < KEPT_TIFF_TAGS; i++)
        if (metadata->parts[PART_TIFF_TAGS + i].data)
            is_good = write_array(tiff, kept_tiff_tags[i], metadata->parts[PART_TIFF_TAGS + i]);
    return is_good && (metadata->x_resolution == 0 ||
                       (libtiff.TIFFSetField(tiff, TIFFTAG_XRESOLUTION, metadata->x_resolution) &&
                        libtiff.TIFFSetField(tiff, TIFFTAG_YRESOLUTION, metadata->y_resolution) &&
                        libtiff.TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, unit_codes[metadata->unit])));
}
