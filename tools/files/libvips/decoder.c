/* Reads JPEG, PNG, WebP and HEIF through libvips. Rows are decoded on the caller's thread as it asks for
 * them. */
#include "files/bytes.h"
#include "files/libvips/library.h"
#include "files/png_chunks.h"
#include "files/rights.h"
#include "files/signatures.h"

#include <pthread.h>
#include <unistd.h>

enum { STEP_ROWS = 8 }; /* libvips's decoders work in multiples of this */

typedef struct libvips_reader {
    picture_source source;
    const char *format;
    stored_page from_chunks; /* of a PNG */
    VipsImage *image;        /* all frames of a WebP, one below the other, and otherwise the current page */
    size_t index, page_height, top;
    bool accepts_warnings;
} libvips_reader;

static bool is_format(const libvips_reader *reader, const char *format) {
    return strcmp(reader->format, format) == 0;
}

/* ---- Calls that may fail ---- */

static bool load_image(libvips_reader *reader) {
    release_object(reader->image);
    reader->image = NULL;
    const int descriptor = fileno(reader->source.stream);
    VipsSource *const source =
        lseek(descriptor, 0, SEEK_SET) == 0 ? libvips.vips_source_new_from_descriptor(descriptor) : NULL;
    if (!source)
        return false;
    const bool is_heif = is_format(reader, "HEIF"), is_webp = is_format(reader, "WebP"),
               is_jpeg = is_format(reader, "JPEG");
    const char *const loader = is_heif   ? "heifload_source"
                               : is_webp ? "webpload_source"
                               : is_jpeg ? "jpegload_source"
                                         : "pngload_source";
    /* libjpeg fills in what is missing or damaged, and only warns. */
    const VipsFailOn failure =
        is_jpeg && !reader->accepts_warnings ? VIPS_FAIL_ON_WARNING : VIPS_FAIL_ON_ERROR;
    const int result = libvips.vips_call(loader, source, &reader->image, "access", VIPS_ACCESS_SEQUENTIAL,
                                         "fail_on", failure,
                                         is_heif   ? "page"
                                         : is_webp ? "n"
                                                   : NULL,
                                         is_heif ? (int)reader->index : -1, NULL);
    release_object(source);
    return result == 0;
}

/* Rows that the caller skipped are decoded and dropped by libvips. */
static bool copy_rows(const libvips_reader *reader, size_t first, size_t count, char *samples) {
    VipsRegion *const region = libvips.vips_region_new(reader->image);
    const size_t row_bytes = image_row_bytes(reader->image), end = reader->top + first + count;
    bool is_good = region;
    for (size_t y = reader->top + first; is_good && y < end;) {
        const size_t next = smaller_size(y - y % STEP_ROWS + STEP_ROWS, end);
        is_good = libvips.vips_region_prepare(
                      region, &(VipsRect){0, (int)y, reader->image->Xsize, (int)(next - y)}) == 0;
        for (; is_good && y < next; y++, samples += row_bytes)
            memcpy(samples, region_row(region, (int)y), row_bytes);
    }
    release_object(region);
    return is_good;
}

static bool is_harmless_warning(const char *message) {
    static const char *const signs[] = {"extraneous bytes", "Invalid SOS parameters", "unknown JFIF revision",
                                        "Unknown Adobe color"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (strstr(message, signs[i]))
            return true;
    return false;
}

/* Loads the image if it is not there, and copies the rows, of which there may be none.
 *
 * libvips has one buffer of messages for all threads. So after a failure the work is done again while no
 * other reader runs, which gives this file's own cause. */
static ceria_status decode(libvips_reader *reader, size_t first, size_t count, void *samples,
                           ceria_error *error) {
    static pthread_rwlock_t readers = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    pthread_rwlock_rdlock(&readers);
    bool is_done = (reader->image || load_image(reader)) && copy_rows(reader, first, count, samples);
    pthread_rwlock_unlock(&readers);
    if (is_done)
        return CERIA_OK;

    const VipsImage *const before = reader->image;
    const size_t row_bytes = before ? image_row_bytes(before) : 0;
    ceria_error cause;
    pthread_rwlock_wrlock(&readers);
    for (bool tries = true; tries;) {
        libvips.vips_error_clear();
        /* Another program may have changed the file meanwhile. */
        is_done = load_image(reader) && (count == 0 || image_row_bytes(reader->image) == row_bytes) &&
                  copy_rows(reader, first, count, samples);
        if (!is_done)
            report_libvips_failure("read", reader->format, &cause);
        tries = !is_done && !reader->accepts_warnings && is_harmless_warning(cause.message);
        reader->accepts_warnings |= tries;
    }
    pthread_rwlock_unlock(&readers);
    return is_done ? CERIA_OK : ceria_set_error(error, cause.status, "%s", cause.message);
}

/* ---- Metadata ---- */

static int int_field(VipsImage *image, const char *name, int otherwise) {
    int value;
    return libvips.vips_image_get_typeof(image, name) && libvips.vips_image_get_int(image, name, &value) == 0
               ? value
               : otherwise;
}

static const char *text_field(VipsImage *image, const char *name) {
    const char *text;
    return libvips.vips_image_get_typeof(image, name) &&
                   libvips.vips_image_get_string(image, name, &text) == 0
               ? text
               : "";
}

static byte_string blob_field(VipsImage *image, const char *name) {
    const void *data;
    size_t bytes;
    return libvips.vips_image_get_typeof(image, name) &&
                   libvips.vips_image_get_blob(image, name, &data, &bytes) == 0
               ? (byte_string){data, bytes}
               : (byte_string){0};
}

/* libvips numbers a PNG's text chunks, and unpacks those that are compressed. */
static void take_png_comment(const libvips_reader *reader, const char *keyword, metadata_part part,
                             picture_metadata *metadata) {
    enum { MAX_COMMENTS = 50 };
    for (int number = 0; number < MAX_COMMENTS && !metadata->parts[part].data; number++) {
        char name[64];
        snprintf(name, sizeof name, "png-comment-%d-%s", number, keyword);
        const char *const text = text_field(reader->image, name);
        keep_part(reader->source.store, metadata, part, text, strlen(text));
    }
}

static void take_metadata(const libvips_reader *reader, stored_page *page) {
    VipsImage *const image = reader->image;
    metadata_store *const store = reader->source.store;
    picture_metadata *const metadata = &page->metadata;
    const byte_string profile = blob_field(image, VIPS_META_ICC_NAME);
    keep_part(store, metadata, PART_PROFILE, profile.data, profile.bytes);
    read_xmp_rights(blob_field(image, VIPS_META_XMP_NAME), store, metadata); /* first, since it has Unicode */
    const unsigned orientation = read_exif(blob_field(image, VIPS_META_EXIF_NAME), store, metadata);
    read_iptc_rights(blob_field(image, VIPS_META_IPTC_NAME), store, metadata);
    if (is_format(reader, "PNG")) {
        take_png_comment(reader, "Copyright", PART_COPYRIGHT, metadata);
        take_png_comment(reader, "Author", PART_ARTIST, metadata);
    }
    /* HEIF has an orientation of its own, which its decoder applies. */
    if (!page->orientation && !is_format(reader, "HEIF"))
        page->orientation = orientation;

    /* libvips counts pixels per millimetre, and says 1 where it knows nothing. EXIF's then stands. */
    if (image->Xres > 0 && image->Yres > 0 && (image->Xres != 1 || image->Yres != 1)) {
        metadata->unit =
            strcmp(text_field(image, VIPS_META_RESOLUTION_UNIT), "cm") == 0 ? UNIT_CENTIMETER : UNIT_INCH;
        metadata->x_resolution = image->Xres * millimeters_in(metadata->unit);
        metadata->y_resolution = image->Yres * millimeters_in(metadata->unit);
    }
}

/* ---- The decoder ---- */

/* libheif would give only the still picture of a sequence. */
static ceria_status refuse_heif_sequence(FILE *stream, ceria_error *error) {
    char box[128] = "";
    const ssize_t length = pread(fileno(stream), box, sizeof box, 0);
    const size_t end =
        length < 0 ? 0 : smaller_size((size_t)length, (size_t)number_in((const uint8_t *)box, 4, true));
    for (size_t at = 8; at + 4 <= end; at += 4)
        if (memcmp(box + at, "msf1", 4) == 0 || memcmp(box + at, "avis", 4) == 0)
            return ceria_set_error(
                error, CERIA_INVALID,
                "this is an animated HEIF or AVIF, which cannot be read; save its frames as a TIFF stack");
    return CERIA_OK;
}

static ceria_status open_with_libvips(void *state, const picture_source *source, size_t *pages,
                                      ceria_error *error) {
    libvips_reader *const reader = state;
    reader->source = *source;
    uint8_t start[SIGNATURE_BYTES] = {0};
    if (pread(fileno(source->stream), start, sizeof start, 0) < 0)
        return report_errno(error);
    if (!(reader->format = libvips_format_of(start)))
        return ceria_set_error(error, CERIA_INVALID, "the file changed while it was read");
    ceria_status status = is_format(reader, "PNG")    ? read_png_chunks(source, &reader->from_chunks, error)
                          : is_format(reader, "HEIF") ? refuse_heif_sequence(source->stream, error)
                                                      : CERIA_OK;
    if (status == CERIA_OK)
        status = load_libvips(reader->format, error);
    if (status == CERIA_OK)
        status = decode(reader, 0, 0, NULL, error);
    if (status != CERIA_OK)
        return status;
    const int count = int_field(reader->image, VIPS_META_N_PAGES, 1);
    *pages = count > 1 ? (size_t)count : 1;
    reader->page_height = (size_t)reader->image->Ysize / *pages;
    return CERIA_OK;
}

static ceria_status describe_with_libvips(void *state, size_t index, stored_page *page, ceria_error *error) {
    libvips_reader *const reader = state;
    const bool is_heif = is_format(reader, "HEIF");
    reader->index = index;
    reader->top = is_heif ? 0 : index * reader->page_height;
    if (is_heif && index > 0) {
        release_object(reader->image);
        reader->image = NULL;
        if (decode(reader, 0, 0, NULL, error) != CERIA_OK)
            return error->status;
    }
    const VipsImage *const image = reader->image;
    const bool is_cmyk = image->Type == VIPS_INTERPRETATION_CMYK;
    if (image->BandFmt != VIPS_FORMAT_UCHAR && image->BandFmt != VIPS_FORMAT_USHORT)
        return ceria_set_error(error, CERIA_INVALID, "this %s has samples that cannot be read",
                               reader->format);
    *page = reader->from_chunks;
    const ceria_status status = describe_picture(
        &page->form, (size_t)image->Xsize, is_heif ? (size_t)image->Ysize : reader->page_height,
        (size_t)image->Bands, image->BandFmt == VIPS_FORMAT_USHORT ? CERIA_U16 : CERIA_U8, error);
    page->form.shape.alpha = !is_cmyk && image->Bands % 2 == 0;
    page->model = is_cmyk ? MODEL_CMYK : page->model;
    take_metadata(reader, page);
    return status;
}

static ceria_status read_with_libvips(void *state, size_t first, size_t count, void *samples,
                                      ceria_error *error) {
    return decode(state, first, count, samples, error);
}

static void close_with_libvips(void *state) {
    release_object(((libvips_reader *)state)->image);
}

const picture_decoder libvips_decoder = {is_for_libvips,        sizeof(libvips_reader), open_with_libvips,
                                         describe_with_libvips, read_with_libvips,      close_with_libvips};
