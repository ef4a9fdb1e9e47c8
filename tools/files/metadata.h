/* What a file says about a page besides its samples, in a form that all formats share. */
#ifndef TOOLS_FILES_METADATA_H
#define TOOLS_FILES_METADATA_H

#include "files/picture.h"

/* The bytes are followed by a zero, so text is a C string. `data` is NULL if there is none. */
typedef struct byte_string {
    const char *data;
    size_t bytes;
} byte_string;

enum { KEPT_TIFF_TAGS = 10, COLOR_MAP_ENTRIES = 256 };

typedef enum metadata_part {
    PART_PROFILE,
    PART_COPYRIGHT,
    PART_ARTIST,
    PART_DESCRIPTION, /* TIFF's, where ImageJ and OME keep the calibration and the axes */
    PART_TIFF_TAGS,   /* one for each of `kept_tiff_tags` */
    PART_NO_DATA = PART_TIFF_TAGS + KEPT_TIFF_TAGS - 1, /* the last of those: GDAL's, as text */
    PART_COLOR_MAP, /* in which ImageJ shows 8-bit grey: COLOR_MAP_ENTRIES reds, greens and blues */
    PART_COUNT
} metadata_part;

typedef enum length_unit { UNIT_NONE, UNIT_INCH, UNIT_CENTIMETER } length_unit;

static inline double millimeters_in(length_unit unit) {
    return unit == UNIT_CENTIMETER ? 10 : 25.4;
}

struct picture_metadata {
    byte_string parts[PART_COUNT];
    double x_resolution, y_resolution; /* pixels per unit; 0 if unknown */
    length_unit unit;
    bool is_stack;      /* a .npy array with an axis of pages */
    bool zero_is_white; /* only for types other than STORED_PIXELS, whose values are left as they are */

    /* How a TIFF input was laid out, so that a TIFF output can be the same. All 0 for other formats. */
    struct {
        uint64_t file_samples; /* in all pages */
        unsigned bits, colors; /* `colors` is 1 or 3; the other bands are extra samples */
        unsigned bands_after_alpha;
        bool is_planar, is_big_endian, is_imagej_stack;
    } tiff;
};

/* Owns the metadata of all pages of one file. Start it zeroed. */
typedef struct metadata_store {
    struct kept_block *blocks;
    byte_string latest[PART_COUNT]; /* pages usually repeat these, and then share them */
    bool lacks_memory;              /* a copy failed, and was left out */
} metadata_store;

/* Returns a copy that lasts as long as the store, or NULL. With no `data` it is all zeros. */
void *keep_bytes(metadata_store *store, const void *data, size_t bytes);

/* Copies a part into `metadata`, unless it is empty or `metadata` already has one. */
void keep_part(metadata_store *store, picture_metadata *metadata, metadata_part part, const void *data,
               size_t bytes);

void free_metadata_store(metadata_store *store);

/* Drops a description in XML or JSON, which would misdescribe a page whose bands or shape have changed. */
void forget_layout(picture_metadata *metadata);

/* The page's colour profile, if it has one for this number of colours. */
byte_string profile_for(const picture_metadata *metadata, size_t colors);

#endif
