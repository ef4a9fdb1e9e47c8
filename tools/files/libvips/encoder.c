/* Writes JPEG, PNG, WebP and HEIF through libvips. libvips pulls rows from an image, whereas our callers push
 * them. So the saver runs on a thread of its own, and its requests for rows wait until the caller offers
 * them. */
#include "files/bytes.h"
#include "files/codec.h"
#include "files/libvips/library.h"
#include "files/rights.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { QUALITY = 92, PNG_LEVEL = 1, MAX_TEXT_BYTES = 4000 };

typedef struct libvips_writer {
    const char *format;
    VipsImage *image;
    VipsTarget *target;
    pthread_t saver;
    bool has_saver;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    const char *offered; /* the caller's rows that are still to be taken */
    size_t offered_rows, next_row;
    bool is_cancelled, has_ended;
    ceria_error failure; /* of the saver */
} libvips_writer;

static ceria_status load_for_output(const picture_format *format, ceria_error *error) {
    return load_libvips(format->name, error);
}

/* ---- The saver's side ---- */

static int take_rows(VipsRegion *region, void *sequence, void *context, void *unused, gboolean *stop) {
    (void)sequence, (void)unused, (void)stop;
    libvips_writer *const writer = context;
    const VipsRect *const wanted = &region->valid;
    const size_t row_bytes = image_row_bytes(region->im);
    pthread_mutex_lock(&writer->lock);
    bool is_good = (size_t)wanted->top == writer->next_row && wanted->width == region->im->Xsize;
    for (int y = wanted->top; is_good && y < wanted->top + wanted->height; y++) {
        while (writer->offered_rows == 0 && !writer->is_cancelled)
            pthread_cond_wait(&writer->changed, &writer->lock);
        if (!(is_good = !writer->is_cancelled))
            break;
        memcpy(region_row(region, y), writer->offered, row_bytes);
        writer->offered += row_bytes;
        writer->next_row++;
        if (--writer->offered_rows == 0)
            pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return is_good ? 0 : -1;
}

static int save(const libvips_writer *writer) {
    /* Choosing a PNG predictor for each row would take as long as compressing. */
    if (strcmp(writer->format, "PNG") == 0)
        return libvips.vips_call("pngsave_target", writer->image, writer->target, "compression", PNG_LEVEL,
                                 "filter", VIPS_FOREIGN_PNG_FILTER_UP, NULL);
    if (strcmp(writer->format, "JPEG") == 0)
        return libvips.vips_call("jpegsave_target", writer->image, writer->target, "Q", QUALITY, NULL);
    if (strcmp(writer->format, "WebP") == 0)
        return libvips.vips_call("webpsave_target", writer->image, writer->target, "Q", QUALITY, NULL);
    return libvips.vips_call("heifsave_target", writer->image, writer->target, "Q", QUALITY, "bitdepth", 8,
                             "compression",
                             strcmp(writer->format, "AVIF") == 0 ? VIPS_FOREIGN_HEIF_COMPRESSION_AV1
                                                                 : VIPS_FOREIGN_HEIF_COMPRESSION_HEVC,
                             NULL);
}

static void *run_saver(void *context) {
    libvips_writer *const writer = context;
    const bool is_saved = save(writer) == 0;
    pthread_mutex_lock(&writer->lock);
    if (!is_saved && !writer->is_cancelled)
        report_libvips_failure("write", writer->format, &writer->failure);
    writer->has_ended = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    libvips.vips_thread_shutdown();
    return NULL;
}

/* ---- Metadata ---- */

/* Returns UTF-8 for g_free(), or NULL. Text that is not UTF-8 is taken as Latin-1. */
static char *text_of(const picture_metadata *metadata, metadata_part part) {
    const char *const text = metadata->parts[part].data;
    if (!text)
        return NULL;
    char *const result = libvips.g_utf8_validate(text, -1, NULL)
                             ? libvips.g_strdup_printf("%s", text)
                             : libvips.g_convert(text, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    size_t end = MAX_TEXT_BYTES; /* a JPEG's blocks have a limit */
    if (result && strlen(result) > end) {
        while ((result[end] & 0xc0) == 0x80)
            end--;
        result[end] = '\0';
    }
    return result;
}

static void set_text(const libvips_writer *writer, const char *exif_field, const char *png_field,
                     const char *text) {
    if (!text)
        return;
    /* libvips expects a note in brackets after an EXIF value, and removes it. */
    char *const noted = libvips.g_strdup_printf("%s (ASCII)", text);
    libvips.vips_image_set_string(writer->image, exif_field, noted);
    libvips.g_free(noted);
    libvips.vips_image_set_string(writer->image, png_field, text);
}

static ceria_status set_metadata(const libvips_writer *writer, const picture *page, ceria_error *error) {
    const picture_metadata *const metadata = page->metadata;
    const byte_string profile = profile_for(metadata, color_count(page));
    if (profile.data)
        libvips.vips_image_set_blob_copy(writer->image, VIPS_META_ICC_NAME, profile.data, profile.bytes);
    libvips.vips_image_set_string(writer->image, VIPS_META_RESOLUTION_UNIT,
                                  metadata->unit == UNIT_CENTIMETER ? "cm" : "in");

    char *const copyright = text_of(metadata, PART_COPYRIGHT), *const artist = text_of(metadata, PART_ARTIST);
    if (!copyright && !artist)
        return CERIA_OK;
    set_text(writer, "exif-ifd0-Copyright", "png-comment-0-Copyright", copyright);
    set_text(writer, "exif-ifd0-Artist", "png-comment-1-Author", artist);
    char *const xmp = make_xmp_rights(copyright, artist); /* EXIF holds only ASCII */
    const ceria_status status = xmp ? CERIA_OK : report_errno(error);
    if (xmp)
        libvips.vips_image_set_blob_copy(writer->image, VIPS_META_XMP_NAME, xmp, strlen(xmp));
    free(xmp);
    libvips.g_free(copyright);
    libvips.g_free(artist);
    return status;
}

/* ---- The caller's side ---- */

static void describe_image(VipsImage *image, const picture *page) {
    enum { USUAL_DPI = 72 };
    const picture_metadata *const metadata = page->metadata;
    const bool is_wide = page->shape.sample == CERIA_U16,
               has_resolution = metadata->x_resolution > 0 && metadata->unit != UNIT_NONE;
    const VipsInterpretation type = color_count(page) == 1
                                        ? is_wide ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W
                                    : is_wide ? VIPS_INTERPRETATION_RGB16
                                              : VIPS_INTERPRETATION_sRGB;
    const double unit = millimeters_in(has_resolution ? metadata->unit : UNIT_INCH);
    libvips.vips_image_init_fields(image, (int)page->shape.width, (int)page->shape.height,
                                   (int)page->shape.channels,
                                   is_wide ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR, VIPS_CODING_NONE, type,
                                   (has_resolution ? metadata->x_resolution : USUAL_DPI) / unit,
                                   (has_resolution ? metadata->y_resolution : USUAL_DPI) / unit);
}

static ceria_status begin_with_libvips(picture_sink *sink, ceria_error *error) {
    libvips_writer *const writer = sink->state;
    *writer = (libvips_writer){sink->format->name, libvips.vips_image_new(),
                               libvips.vips_target_new_to_descriptor(fileno(sink->stream)),
                               .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (!writer->image || !writer->target)
        return report_libvips_failure("write", writer->format, error);
    describe_image(writer->image, &sink->page);
    if (set_metadata(writer, &sink->page, error) != CERIA_OK)
        return error->status;
    if (libvips.vips_image_pipelinev(writer->image, VIPS_DEMAND_STYLE_FATSTRIP, NULL) != 0 ||
        libvips.vips_image_generate(writer->image, NULL, take_rows, NULL, writer, NULL) != 0)
        return report_libvips_failure("write", writer->format, error);
    errno = pthread_create(&writer->saver, NULL, run_saver, writer);
    writer->has_saver = errno == 0;
    return writer->has_saver ? CERIA_OK : report_errno(error);
}

static ceria_status report_saver(const libvips_writer *writer, ceria_error *error) {
    return writer->failure.status == CERIA_OK
               ? CERIA_OK
               : ceria_set_error(error, writer->failure.status, "%s", writer->failure.message);
}

static ceria_status write_with_libvips(picture_sink *sink, const void *samples, size_t count,
                                       ceria_error *error) {
    libvips_writer *const writer = sink->state;
    pthread_mutex_lock(&writer->lock);
    writer->offered = samples;
    writer->offered_rows = count;
    pthread_cond_broadcast(&writer->changed);
    while (writer->offered_rows > 0 && !writer->has_ended)
        pthread_cond_wait(&writer->changed, &writer->lock);
    const ceria_status status = report_saver(writer, error);
    pthread_mutex_unlock(&writer->lock);
    return status;
}

static ceria_status finish_with_libvips(picture_sink *sink, ceria_status status, ceria_error *error) {
    libvips_writer *const writer = sink->state;
    if (writer->has_saver) {
        pthread_mutex_lock(&writer->lock);
        writer->is_cancelled = status != CERIA_OK;
        pthread_cond_broadcast(&writer->changed);
        pthread_mutex_unlock(&writer->lock);
        pthread_join(writer->saver, NULL);
    }
    release_object(writer->image);
    release_object(writer->target);
    return status == CERIA_OK ? report_saver(writer, error) : status;
}

const picture_encoder libvips_encoder = {load_for_output, sizeof(libvips_writer), begin_with_libvips,
                                         write_with_libvips, finish_with_libvips};
