/* What a file format implements. reader.c and writer.c do the rest: conversions, orientation, and the file's
 * name in errors. To add a format, write its decoder and encoder, and list them here and in formats.c. */
#ifndef TOOLS_FILES_CODEC_H
#define TOOLS_FILES_CODEC_H

#include "files/formats.h"
#include "files/metadata.h"
#include "files/numbers.h"

/* ---- Reading ---- */

enum { SIGNATURE_BYTES = 12 };

typedef struct picture_source {
    FILE *stream; /* a regular file, at its start */
    uint64_t bytes;
    metadata_store *store;
} picture_source;

typedef enum color_model {
    MODEL_PLAIN,       /* grey, RGB or bands, which are used as they are */
    MODEL_GRAY_AS_RGB, /* from a palette of greys */
    MODEL_INVERTED,    /* pixels in which zero is white */
    MODEL_CMYK,
    MODEL_CIELAB,     /* a and b are in two's complement */
    MODEL_SIGNED_LAB, /* so is L, as libvips writes it */
    MODEL_ICCLAB      /* a and b are centred on half the range */
} color_model;

/* A page as its decoder gives it. */
typedef struct stored_page {
    picture form;
    const number_type *type; /* of the decoder's rows. NULL means that of the form. */
    color_model model;
    bool is_premultiplied;
    unsigned orientation; /* EXIF's 1 to 8, or 0 */
    bool can_seek;        /* rows can be skipped without decoding them */
    picture_metadata metadata;
} stored_page;

typedef struct picture_decoder {
    bool (*recognizes)(const uint8_t start[SIGNATURE_BYTES]); /* a shorter file is padded with zeros */
    size_t state_bytes;                                       /* zeroed before `open` */
    ceria_status (*open)(void *state, const picture_source *source, size_t *pages, ceria_error *error);

    /* Moves to the next page, and fills the zeroed `page`. */
    ceria_status (*describe)(void *state, size_t index, stored_page *page, ceria_error *error);

    /* Gives packed rows in this machine's byte order, with alpha last. `first` never goes back, except for
     * types that are wider than a float. */
    ceria_status (*read)(void *state, size_t first, size_t count, void *samples, ceria_error *error);
    void (*close)(void *state); /* optional; also called after `open` failed */
} picture_decoder;

/* Returns NULL, with an error, if no format starts with these bytes. */
const picture_decoder *find_decoder(const uint8_t start[SIGNATURE_BYTES], ceria_error *error);

/* Puts the number of the page with this index before the message of a failure. */
ceria_status name_the_page(ceria_status status, size_t index, ceria_error *error);

/* ---- Writing ---- */

typedef struct picture_sink {
    FILE *stream;
    bool is_file; /* the stream is of a new file, and its descriptor can seek and read */
    const picture_format *format;
    size_t pages, page_index;
    picture page, previous_page; /* as they are stored; their metadata is never NULL */
    size_t next_row;
    void *state;
} picture_sink;

struct picture_encoder {
    /* Optional: loads what the format needs, so that a missing library is reported before any work. */
    ceria_status (*load)(const picture_format *format, ceria_error *error);
    size_t state_bytes; /* zeroed before the first page */
    ceria_status (*begin_page)(picture_sink *sink, ceria_error *error);

    /* Takes packed rows of the page's stored type, in this machine's byte order. */
    ceria_status (*write)(picture_sink *sink, const void *samples, size_t count, ceria_error *error);

    /* Optional: completes the file if `status` is CERIA_OK, and releases the state's resources in any case.
     */
    ceria_status (*close)(picture_sink *sink, ceria_status status, ceria_error *error);
};

extern const picture_decoder pnm_decoder, npy_decoder, tiff_decoder, libvips_decoder;
extern const picture_encoder pnm_encoder, pbm_encoder, npy_encoder, tiff_encoder, libvips_encoder;

#endif
