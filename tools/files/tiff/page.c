#include "files/tiff/page.h"

#include <stdlib.h>

static ceria_status find_type(TIFF *tiff, unsigned bits, const number_type **type, ceria_error *error) {
    const unsigned format = short_field(tiff, TIFFTAG_SAMPLEFORMAT);
    const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    const int letter = is_unsigned                     ? 'u'
                       : format == SAMPLEFORMAT_INT    ? 'i'
                       : format == SAMPLEFORMAT_IEEEFP ? 'f'
                                                       : 'c';
    const bool is_packed = is_unsigned && bits < 16;
    char code[16];
    snprintf(code, sizeof code, "%c%u", letter, (bits + 7) / 8);
    if ((*type = is_packed || bits % 8 == 0 ? find_npy_type(code) : NULL))
        return CERIA_OK;
    ceria_set_error(error, CERIA_INVALID, "this TIFF has %u-bit %s samples, which cannot be read", bits,
                    is_unsigned     ? "unsigned"
                    : letter == 'i' ? "signed"
                    : letter == 'f' ? "floating-point"
                                    : "complex");
    return CERIA_INVALID;
}

/* The first band that the file calls alpha is so. */
static void find_alpha(TIFF *tiff, size_t colors, tiff_page *page, stored_page *stored) {
    uint16_t count = 0;
    const uint16_t *kinds = NULL;
    libtiff.TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (size_t i = 0; kinds && i < count; i++)
        if (count - i + colors <= page->layout.bands &&
            (kinds[i] == EXTRASAMPLE_ASSOCALPHA || kinds[i] == EXTRASAMPLE_UNASSALPHA)) {
            stored->form.shape.alpha = true;
            stored->is_premultiplied = kinds[i] == EXTRASAMPLE_ASSOCALPHA;
            stored->metadata.tiff.bands_after_alpha =
                (unsigned)(page->layout.bands_after_alpha = count - 1 - i);
            return;
        }
}

static bool read_color_map(TIFF *tiff, const uint16_t *colors[3]) {
    return libtiff.TIFFGetField(tiff, TIFFTAG_COLORMAP, &colors[0], &colors[1], &colors[2]) && colors[0] &&
           colors[1] && colors[2];
}

/* ImageJ stores the lookup table of 8-bit measurements as a palette, and so it does the colours of an indexed
 * picture. Only a lookup table changes gradually. */
static void keep_lookup_table(TIFF *tiff, metadata_store *store, picture_metadata *metadata) {
    enum { MOST_MEAN_STEP = 8 };
    const uint16_t *colors[3] = {NULL};
    if (!read_color_map(tiff, colors))
        return;
    uint8_t table[3][COLOR_MAP_ENTRIES];
    size_t steps = 0;
    for (size_t color = 0; color < 3; color++)
        for (size_t i = 0; i < COLOR_MAP_ENTRIES; i++) {
            table[color][i] = (uint8_t)(colors[color][i] >> 8);
            steps += i ? (size_t)abs(table[color][i] - table[color][i - 1]) : 0;
        }
    if (steps <= MOST_MEAN_STEP * sizeof table)
        keep_part(store, metadata, PART_COLOR_MAP, table, sizeof table);
}

static ceria_status take_palette(TIFF *tiff, tiff_page *page, stored_page *stored, ceria_error *error) {
    const uint16_t **const palette = page->palette;
    if (!read_color_map(tiff, palette))
        return ceria_set_error(error, CERIA_INVALID, "this TIFF lacks its palette");
    bool is_gray = true;
    for (size_t i = 0; i < (size_t)1 << page->layout.bits; i++) {
        is_gray &= palette[0][i] == palette[1][i] && palette[0][i] == palette[2][i];
        if ((palette[0][i] | palette[1][i] | palette[2][i]) > UINT8_MAX) /* old writers give only 8 bits */
            page->palette_shift = 8;
    }
    const bool alpha = stored->form.shape.alpha;
    stored->model = is_gray ? MODEL_GRAY_AS_RGB : MODEL_PLAIN;
    const ceria_status status =
        describe_picture(&stored->form, page->width, page->height, 3 + alpha, CERIA_U8, error);
    stored->form.shape.alpha = alpha;
    return status;
}

/* libtiff's JPEG decoder gives RGB if it is asked to. */
static void take_ycbcr(TIFF *tiff, tiff_page *page) {
    if (page->compression == COMPRESSION_JPEG && !page->layout.is_planar)
        libtiff.TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    else
        page->needs_rgba_reader = true;
}

static const struct photometric {
    unsigned code;
    const char *name;
    unsigned colors;
    color_model model;
    bool takes_any_bands; /* also of any type; the others take unsigned colours and alpha */
} photometrics[] = {
    {PHOTOMETRIC_MINISBLACK, "grey", 1, MODEL_PLAIN, true},
    {PHOTOMETRIC_MINISWHITE, "grey", 1, MODEL_INVERTED, true},
    {PHOTOMETRIC_RGB, "RGB", 3, MODEL_PLAIN, true},
    {PHOTOMETRIC_PALETTE, "palette", 1, MODEL_PLAIN, false},
    {PHOTOMETRIC_SEPARATED, "CMYK", 4, MODEL_CMYK, false},
    {PHOTOMETRIC_YCBCR, "YCbCr", 3, MODEL_PLAIN, false},
    {PHOTOMETRIC_CIELAB, "CIELAB", 3, MODEL_CIELAB, false},
    {PHOTOMETRIC_ICCLAB, "CIELAB", 3, MODEL_ICCLAB, false},
};

static const struct photometric *find_photometric(TIFF *tiff, bool is_gray, ceria_error *error) {
    uint16_t code = PHOTOMETRIC_MINISBLACK;
    if (!is_gray)
        libtiff.TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &code);
    if (code == PHOTOMETRIC_SEPARATED && short_field(tiff, TIFFTAG_INKSET) != INKSET_CMYK) {
        ceria_set_error(error, CERIA_INVALID, "this TIFF has inks other than CMYK, which cannot be read");
        return NULL;
    }
    for (size_t i = 0; i < sizeof photometrics / sizeof *photometrics; i++)
        if (photometrics[i].code == code)
            return &photometrics[i];
    ceria_set_error(
        error, CERIA_INVALID,
        "this TIFF has photometric interpretation %u, which cannot be read; is it a camera's raw file?",
        code);
    return NULL;
}

static ceria_status take_colors(TIFF *tiff, tiff_page *page, stored_page *stored, ceria_error *error) {
    const struct photometric *const kind =
        find_photometric(tiff, stored->metadata.parts[PART_COLOR_MAP].data, error);
    if (!kind)
        return CERIA_INVALID;
    const bool is_signed_lab =
        kind->model == MODEL_CIELAB && stored->form.stored == STORED_I16 && page->layout.bands == 3;
    if (is_signed_lab)
        describe_picture(&stored->form, page->width, page->height, 3, CERIA_U16, error);
    find_alpha(tiff, kind->colors, page, stored);
    const bool is_pixels = stored->form.stored == STORED_PIXELS;
    if (color_count(&stored->form) < kind->colors ||
        (!kind->takes_any_bands && (!is_pixels || color_count(&stored->form) > kind->colors)) ||
        (kind->code == PHOTOMETRIC_YCBCR && (page->layout.bits != 8 || stored->form.shape.alpha)))
        return ceria_set_error(error, CERIA_INVALID,
                               "a %s TIFF with %zu bands of this %u-bit type cannot be read", kind->name,
                               page->layout.bands, page->layout.bits);

    stored->metadata.zero_is_white = kind->model == MODEL_INVERTED && !is_pixels;
    stored->model = stored->metadata.zero_is_white ? MODEL_PLAIN
                    : is_signed_lab                ? MODEL_SIGNED_LAB
                                                   : kind->model;
    stored->metadata.tiff.colors = kind->colors == 1 && kind->takes_any_bands ? 1 : 3;
    if (kind->code == PHOTOMETRIC_YCBCR)
        take_ycbcr(tiff, page);
    if (kind->code == PHOTOMETRIC_PALETTE)
        return take_palette(tiff, page, stored, error);
    page->is_bilevel = page->layout.bits == 1;
    if (is_pixels && !page->is_bilevel) {
        stored->metadata.tiff.bits = page->layout.bits;
        stored->form.maxval = (1U << page->layout.bits) - 1;
    }
    return CERIA_OK;
}

ceria_status describe_tiff_page(TIFF *tiff, bool is_imagej, metadata_store *store, tiff_page *page,
                                stored_page *stored, ceria_error *error) {
    const size_t bands = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    *page = (tiff_page){
        long_field(tiff, TIFFTAG_IMAGEWIDTH),
        long_field(tiff, TIFFTAG_IMAGELENGTH),
        {bands, .is_planar = bands > 1 && short_field(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
         .bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE)},
        .compression = short_field(tiff, TIFFTAG_COMPRESSION)};
    if (!libtiff.TIFFIsCODECConfigured((uint16_t)page->compression))
        return ceria_set_error(error, CERIA_INVALID, "this TIFF has compression %u, which this libtiff lacks",
                               page->compression);
    if (long_field(tiff, TIFFTAG_IMAGEDEPTH) > 1)
        return ceria_set_error(error, CERIA_INVALID,
                               "this TIFF is a volume in one page; save it as a stack of pages");
    const number_type *type;
    ceria_status status = find_type(tiff, page->layout.bits, &type, error);
    if (status == CERIA_OK)
        status = describe_stored(&stored->form, page->width, page->height, bands, type, error);
    if (status != CERIA_OK)
        return status;
    page->layout.bytes = type->bytes;
    stored->orientation = short_field(tiff, TIFFTAG_ORIENTATION);
    stored->metadata.tiff.is_planar = page->layout.is_planar;
    stored->metadata.tiff.is_big_endian = libtiff.TIFFIsBigEndian(tiff);
    if (is_imagej && bands == 1 && page->layout.bits == 8 &&
        short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE)
        keep_lookup_table(tiff, store, &stored->metadata);
    return take_colors(tiff, page, stored, error);
}
