#include "files/magick.h"

#include "config.h"
#include "files/bytes.h"
#include "files/peek.h"

#include <magick/api.h>
#include <math.h>
#include <string.h>
#include <uv.h>

/* ---- Loading. Linking instead would load some forty libraries into every run, PGM or not. ---- */

/* clang-format off */
#define MAGICK_FUNCTIONS(X) \
    X(AddDefinitions) X(AutoOrientImage) X(BlobToImage) X(CloneImageInfo) \
    X(ConstituteImage) X(DestroyExceptionInfo) X(DestroyImageInfo) X(DestroyImageList) \
    X(DispatchImage) X(GetExceptionInfo) X(ImageToBlob) X(InitializeMagickEx) \
    X(IsGrayImage) X(MagickFree) X(SetMagickResourceLimit) X(TransformColorspace)
/* clang-format on */

#define DECLARE(function) __typeof__(function) *(function);
#define LOOK_UP(function) &&uv_dlsym(&library, #function, (void **)&magick.function) == 0

static struct { MAGICK_FUNCTIONS(DECLARE) } magick;

static ceria_error load_error;

static void load(void) {
    static uv_lib_t library;
    if (!(uv_dlopen(GRAPHICSMAGICK_LIBRARY, &library) == 0 MAGICK_FUNCTIONS(LOOK_UP))) {
        ceria_set_error(&load_error, CERIA_NOT_FOUND, "%s", uv_dlerror(&library));
        return;
    }
    ExceptionInfo exception;
    magick.GetExceptionInfo(&exception);
    if (magick.InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, &exception) != MagickPass) {
        ceria_set_error(&load_error, CERIA_SYSTEM_ERROR, "it did not start");
        return;
    }
    magick.SetMagickResourceLimit(PixelsResource, (magick_int64_t)MAX_PIXELS);
    magick.SetMagickResourceLimit(WidthResource, CERIA_MAX_PICTURE_SIDE);
    magick.SetMagickResourceLimit(HeightResource, CERIA_MAX_PICTURE_SIDE);
    magick.SetMagickResourceLimit(DiskResource, 0);    /* what memory cannot hold, we could not filter */
    magick.SetMagickResourceLimit(ThreadsResource, 1); /* idle OpenMP threads spin beside our workers */
}

ceria_status start_magick(const char *format, ceria_error *error) {
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, load);
    if (load_error.status != CERIA_OK)
        ceria_set_error(error, load_error.status, "%s needs GraphicsMagick: %s", format, load_error.message);
    return load_error.status;
}

/* ---- What reading and writing share ---- */

typedef struct coder {
    const char *format;
    ImageInfo *info;
    Image *image;
    ExceptionInfo exception;
} coder;

static ceria_status open_coder(coder *work, const char *format, ceria_error *error) {
    const ceria_status status = start_magick(format, error);
    if (status != CERIA_OK)
        return status;
    *work = (coder){.format = format, .info = magick.CloneImageInfo(NULL)};
    magick.GetExceptionInfo(&work->exception);
    /* The prefix stops it from choosing another of its formats by the content. */
    snprintf(work->info->filename, sizeof work->info->filename, "%s:", format);
    snprintf(work->info->magick, sizeof work->info->magick, "%s", format);
    return CERIA_OK;
}

static void close_coder(coder *work) {
    if (work->image)
        magick.DestroyImageList(work->image);
    magick.DestroyImageInfo(work->info);
    magick.DestroyExceptionInfo(&work->exception);
}

static ceria_status report(const coder *work, const char *action, const ExceptionInfo *exception,
                           ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "cannot %s this %s: %s", action, work->format,
                           exception->reason ? exception->reason : "GraphicsMagick gave no reason");
}

static StorageType storage_of(const picture *image) {
    return image->shape.sample == CERIA_U16 ? ShortPixel : CharPixel;
}

/* ---- Reading ---- */

/* libjpeg fills in what is missing or damaged, and only warns. Its other warnings leave the pixels right. */
static bool warns_of_lost_pixels(const ExceptionInfo *exception) {
    static const char *const signs[] = {"premature end", "bad Huffman", "bad arithmetic", "instead of RST"};
    for (size_t i = 0; exception->reason && i < sizeof signs / sizeof *signs; i++)
        if (strcasestr(exception->reason, signs[i]))
            return true;
    return false;
}

/* libpng would call too large a size only "invalid", and signed samples would be clipped or wrapped. */
static ceria_status check_header(const char *format, const void *file, size_t bytes, ceria_error *error) {
    if (strcmp(format, "TIFF") == 0 && tiff_has_signed_samples(file, bytes))
        return ceria_set_error(error, CERIA_INVALID,
                               "this TIFF has signed or floating-point samples; save them as .npy");
    const png_facts png = strcmp(format, "PNG") == 0 ? peek_png(file, bytes) : (png_facts){0};
    return png.height ? describe_picture(&(picture){0}, png.width, png.height, 1, CERIA_U8, error) : CERIA_OK;
}

static ceria_status decode(coder *work, const void *file, size_t bytes, ceria_error *error) {
    const ceria_status status = check_header(work->format, file, bytes, error);
    if (status != CERIA_OK)
        return status;
    work->info->subrange = 1;
    work->image = magick.BlobToImage(work->info, file, bytes, &work->exception);
    if (!work->image || work->exception.severity >= ErrorException || warns_of_lost_pixels(&work->exception))
        return report(work, "read", &work->exception, error);
    if (work->image->exception.severity >= ErrorException || warns_of_lost_pixels(&work->image->exception))
        return report(work, "read", &work->image->exception, error);
    return CERIA_OK;
}

static ceria_status make_upright_rgb(coder *work, ceria_error *error) {
    if (!IsRGBCompatibleColorspace(work->image->colorspace) &&
        magick.TransformColorspace(work->image, RGBColorspace) != MagickPass)
        return report(work, "read", &work->image->exception, error);
    if (work->image->orientation > TopLeftOrientation) {
        Image *const upright =
            magick.AutoOrientImage(work->image, work->image->orientation, &work->exception);
        if (!upright)
            return report(work, "read", &work->exception, error);
        magick.DestroyImageList(work->image);
        work->image = upright;
    }
    return CERIA_OK;
}

/* An RGB file stays RGB even if it shows no colour, so that the result's form does not hang on its pixels. */
static bool is_gray(coder *work, const void *file, size_t bytes) {
    if (work->image->storage_class == PseudoClass)
        return magick.IsGrayImage(work->image, &work->exception);
    if (strcmp(work->format, "PNG") == 0)
        return !peek_png(file, bytes).has_color;
    return work->image->is_grayscale || IsGrayColorspace(work->image->colorspace);
}

static ceria_status take_samples(coder *work, size_t colors, picture *image, ceria_error *error) {
    static const char *const maps[] = {NULL, "R", "RA", "RGB", "RGBA"};
    const Image *const decoded = work->image;
    ceria_status status = describe_picture(image, decoded->columns, decoded->rows, colors + !!decoded->matte,
                                           decoded->depth > 8 ? CERIA_U16 : CERIA_U8, error);
    if (status == CERIA_OK)
        status = allocate_samples(image, error);
    if (status == CERIA_OK &&
        magick.DispatchImage(decoded, 0, 0, decoded->columns, decoded->rows, maps[image->shape.channels],
                             storage_of(image), image->samples, &work->exception) != MagickPass)
        status = report(work, "read", &work->exception, error);
    return status;
}

ceria_status decode_with_magick(const char *format, const void *file, size_t bytes, picture *image,
                                ceria_error *error) {
    *image = (picture){0};
    coder work;
    ceria_status status = open_coder(&work, format, error);
    if (status != CERIA_OK)
        return status;
    status = decode(&work, file, bytes, error);
    const size_t colors = status == CERIA_OK && is_gray(&work, file, bytes) ? 1 : 3;
    if (status == CERIA_OK)
        status = make_upright_rgb(&work, error);
    if (status == CERIA_OK)
        status = take_samples(&work, colors, image, error);
    close_coder(&work);
    return status;
}

/* ---- Writing ---- */

static double bits_to_code(const size_t counts[UINT8_MAX + 1], size_t total) {
    double bits = 0;
    for (size_t byte = 0; byte <= UINT8_MAX; byte++)
        bits += counts[byte] ? (double)counts[byte] * log2((double)total / (double)counts[byte]) : 0;
    return bits;
}

/* GraphicsMagick tries all of PNG's predictors on each row, or none. Trying takes as long as compressing, and
 * edges and flat pictures gain nothing by it, which a few rows show. */
static bool gains_by_prediction(const picture *image) {
    enum { ROW_STEP = 32 };
    const size_t row_bytes = picture_bytes(image) / image->shape.height;
    size_t plain[UINT8_MAX + 1] = {0}, predicted[UINT8_MAX + 1] = {0}, total = 0;
    for (size_t y = 1; y < image->shape.height; y += ROW_STEP, total += row_bytes) {
        const uint8_t *const row = (const uint8_t *)image->samples + y * row_bytes, *const above =
                                                                                        row - row_bytes;
        for (size_t i = 0; i < row_bytes; i++) {
            plain[row[i]]++;
            predicted[(uint8_t)(row[i] - above[i])]++;
        }
    }
    return bits_to_code(plain, total) - bits_to_code(predicted, total) >= 0.5 * (double)total;
}

static ceria_status encode(coder *work, FILE *stream, const picture *image, ceria_error *error) {
    static const char *const maps[] = {NULL, "I", "IA", "RGB", "RGBA"};
    static const ImageType types[] = {UndefinedType, GrayscaleType, GrayscaleMatteType, TrueColorType,
                                      TrueColorMatteType};
    /* For PNG, the tens are zlib's level, and a 5 after them chooses a predictor for each row. */
    enum { JPEG_QUALITY = 92, PREDICTED_PNG = 15, PLAIN_PNG = 11 };

    const ceria_picture *const shape = &image->shape;
    work->image = magick.ConstituteImage(shape->width, shape->height, maps[shape->channels],
                                         storage_of(image), image->samples, &work->exception);
    if (!work->image)
        return report(work, "write", &work->exception, error);
    snprintf(work->image->magick, sizeof work->image->magick, "%s", work->format);
    work->info->depth = work->image->depth = 8 * (unsigned)ceria_sample_bytes(shape->sample);
    work->info->type = types[shape->channels];
    work->info->quality = strcmp(work->format, "PNG") != 0 ? JPEG_QUALITY
                          : gains_by_prediction(image)     ? PREDICTED_PNG
                                                           : PLAIN_PNG;
    magick.AddDefinitions(work->info, "tiff:alpha=unassociated", &work->exception);

    size_t bytes = 0;
    void *const file = magick.ImageToBlob(work->info, work->image, &bytes, &work->exception);
    const ExceptionInfo *const exception =
        work->image->exception.severity >= ErrorException ? &work->image->exception : &work->exception;
    const ceria_status status = file && exception->severity < ErrorException
                                    ? write_bytes(stream, file, bytes, error)
                                    : report(work, "write", exception, error);
    magick.MagickFree(file);
    return status;
}

ceria_status write_with_magick(const char *format, FILE *stream, const picture *image, ceria_error *error) {
    coder work;
    ceria_status status = open_coder(&work, format, error);
    if (status == CERIA_OK) {
        status = encode(&work, stream, image, error);
        close_coder(&work);
    }
    return status;
}
