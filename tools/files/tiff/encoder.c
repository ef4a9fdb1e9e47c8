/* Writes TIFF a page at a time, in uncompressed strips. A page from a TIFF keeps that file's layout. */
#include "files/bytes.h"
#include "files/codec.h"
#include "files/tiff/layout.h"
#include "files/tiff/tags.h"

#include <stdlib.h>

enum { STRIP_BYTES = 1 << 18, DIRECTORY_BYTES = 1024 };

typedef struct tiff_writer {
    tiff_file file;
    FILE *scratch; /* for an output that cannot seek */

    /* ImageJ reads only a stack's first directory, and expects the data of all pages to lie end to end. The
     * directories then go after all the data. `directories_start` is 0 for other files. */
    uint64_t directories_start, directories_end;

    tiff_layout layout;
    size_t strip_rows, strip_bytes;
    char *strips; /* one for each plane */
} tiff_writer;

static ceria_status load_tiff(const picture_format *format, ceria_error *error) {
    (void)format;
    return load_libtiff(error);
}

static tiff_layout layout_for(const picture *page) {
    const picture_metadata *const metadata = page->metadata;
    const size_t bytes = stored_number_type(page)->bytes, bands = page->shape.channels;
    return (tiff_layout){bands,
                         page->shape.alpha && metadata->tiff.bands_after_alpha + metadata->tiff.colors < bands
                             ? metadata->tiff.bands_after_alpha
                             : 0,
                         metadata->tiff.is_planar && bands > 1 && !metadata->tiff.is_imagej_stack,
                         page->stored == STORED_PIXELS ? (unsigned)__builtin_popcount(page->maxval)
                                                       : 8 * (unsigned)bytes,
                         bytes};
}

/* Errs on the large side: where the pages differ, any of them may have the widest type. */
static bool needs_big_tiff(const picture_sink *sink) {
    const picture *const page = &sink->page;
    const double all_samples = (double)page->metadata->tiff.file_samples,
                 alike_samples = (double)sample_count(page) * (double)sink->pages;
    double bytes = all_samples > alike_samples ? all_samples * sizeof(double)
                                               : alike_samples * (double)stored_number_type(page)->bytes;
    bytes += (double)sink->pages * (double)(DIRECTORY_BYTES + page->metadata->parts[PART_PROFILE].bytes);
    return bytes > 4e9;
}

static ceria_status start_file(picture_sink *sink, ceria_error *error) {
    tiff_writer *const writer = sink->state;
    const picture *const page = &sink->page;
    if (!sink->is_file && !(writer->scratch = open_scratch_file(error)))
        return error->status;
    /* ImageJ's and OME's metadata depend on the byte order. */
    const char mode[] = {'w', page->metadata->tiff.is_big_endian ? 'b' : 'l',
                         needs_big_tiff(sink) ? '8' : '\0', '\0'};
    const ceria_status status = open_tiff_file(
        &writer->file, fileno(writer->scratch ? writer->scratch : sink->stream), 0, mode, error);
    if (status == CERIA_OK && page->metadata->tiff.is_imagej_stack) {
        const uint64_t page_bytes = block_row_bytes(&writer->layout, page->shape.width) * page->shape.height;
        writer->directories_start = writer->directories_end = writer->file.end + sink->pages * page_bytes;
    }
    return status;
}

static bool set_extra_samples(TIFF *tiff, const picture *page, const tiff_layout *layout, size_t colors) {
    const size_t count = layout->bands - colors;
    if (count == 0)
        return true;
    uint16_t *const kinds = calloc(count, sizeof *kinds);
    if (kinds && page->shape.alpha)
        kinds[count - 1 - layout->bands_after_alpha] = EXTRASAMPLE_UNASSALPHA;
    const bool is_set = kinds && libtiff.TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, (unsigned)count, kinds);
    free(kinds);
    return is_set;
}

static bool set_color_map(TIFF *tiff, const picture *page) {
    const byte_string table = page->metadata->parts[PART_COLOR_MAP];
    uint16_t colors[3][COLOR_MAP_ENTRIES];
    if (table.bytes != sizeof colors / sizeof **colors || page->shape.channels > 1 ||
        page->stored != STORED_PIXELS || page->maxval != UINT8_MAX)
        return true;
    for (size_t i = 0; i < table.bytes; i++)
        colors[i / COLOR_MAP_ENTRIES][i % COLOR_MAP_ENTRIES] = (uint16_t)((uint8_t)table.data[i] * 257);
    return libtiff.TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE) &&
           libtiff.TIFFSetField(tiff, TIFFTAG_COLORMAP, colors[0], colors[1], colors[2]);
}

static bool set_fields(const tiff_writer *writer, const picture *page) {
    const tiff_layout *const layout = &writer->layout;
    const unsigned given_colors = page->metadata->tiff.colors;
    const bool is_rgb = given_colors ? given_colors == 3 && color_count(page) >= 3 : color_count(page) == 3;
    const char letter = stored_number_type(page)->code[0];
    const struct {
        uint32_t tag;
        size_t value;
    } fields[] = {
        {TIFFTAG_IMAGEWIDTH, page->shape.width},
        {TIFFTAG_IMAGELENGTH, page->shape.height},
        {TIFFTAG_SAMPLESPERPIXEL, layout->bands},
        {TIFFTAG_BITSPERSAMPLE, layout->bits},
        {TIFFTAG_SAMPLEFORMAT, letter == 'f'   ? SAMPLEFORMAT_IEEEFP
                               : letter == 'i' ? SAMPLEFORMAT_INT
                                               : SAMPLEFORMAT_UINT},
        {TIFFTAG_PHOTOMETRIC, is_rgb                          ? PHOTOMETRIC_RGB
                              : page->metadata->zero_is_white ? PHOTOMETRIC_MINISWHITE
                                                              : PHOTOMETRIC_MINISBLACK},
        {TIFFTAG_PLANARCONFIG, layout->is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, COMPRESSION_NONE},
        {TIFFTAG_ROWSPERSTRIP, writer->strip_rows},
    };
    TIFF *const tiff = writer->file.tiff;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (!libtiff.TIFFSetField(tiff, fields[i].tag, (unsigned)fields[i].value))
            return false;
    return set_extra_samples(tiff, page, layout, is_rgb ? 3 : 1) && set_color_map(tiff, page) &&
           write_tiff_tags(tiff, page->metadata, is_rgb ? 3 : 1);
}

static ceria_status begin_tiff(picture_sink *sink, ceria_error *error) {
    tiff_writer *const writer = sink->state;
    const picture *const page = &sink->page;
    writer->layout = layout_for(page);
    const ceria_status status = sink->page_index == 0 ? start_file(sink, error) : CERIA_OK;
    if (status != CERIA_OK)
        return status;
    const size_t row_bytes = block_row_bytes(&writer->layout, page->shape.width),
                 planes = plane_count(&writer->layout);
    if (writer->directories_start &&
        writer->file.end + row_bytes * page->shape.height * planes > writer->directories_start)
        return ceria_set_error(error, CERIA_INVALID, "the pages of an ImageJ stack must be alike");
    writer->strip_rows = smaller_size(1 + STRIP_BYTES / row_bytes, page->shape.height);
    writer->strip_bytes = writer->strip_rows * row_bytes;
    free(writer->strips);
    if (!(writer->strips = allocate_bytes(planes * writer->strip_bytes, error)))
        return CERIA_NO_MEMORY;
    return set_fields(writer, page) ? CERIA_OK : report_tiff_problem(&writer->file, "write", error);
}

static bool write_directory(tiff_writer *writer) {
    if (!writer->directories_start)
        return libtiff.TIFFWriteDirectory(writer->file.tiff);
    const uint64_t data_end = writer->file.end;
    writer->file.end = writer->directories_end;
    const bool is_written = libtiff.TIFFWriteDirectory(writer->file.tiff);
    writer->directories_end = writer->file.end;
    writer->file.end = data_end;
    return is_written;
}

static ceria_status write_tiff(picture_sink *sink, const void *samples, size_t count, ceria_error *error) {
    tiff_writer *const writer = sink->state;
    const size_t width = sink->page.shape.width, height = sink->page.shape.height;
    const size_t row_bytes = block_row_bytes(&writer->layout, width),
                 strips_down = (height + writer->strip_rows - 1) / writer->strip_rows;
    const char *pixels = samples;
    for (size_t y = sink->next_row; y < sink->next_row + count;
         y++, pixels += stored_row_bytes(&sink->page)) {
        const size_t row = y % writer->strip_rows;
        const bool ends_strip = row + 1 == writer->strip_rows || y + 1 == height;
        for (size_t plane = 0; plane < plane_count(&writer->layout); plane++) {
            char *const strip = writer->strips + plane * writer->strip_bytes;
            pack_row(&writer->layout, plane, pixels, strip + row * row_bytes, width);
            if (ends_strip && libtiff.TIFFWriteEncodedStrip(
                                  writer->file.tiff, (uint32_t)(plane * strips_down + y / writer->strip_rows),
                                  strip, (tmsize_t)((row + 1) * row_bytes)) < 0)
                return report_tiff_problem(&writer->file, "write", error);
        }
    }
    if (sink->next_row + count == height && (!write_directory(writer) || writer->file.system_error))
        return report_tiff_problem(&writer->file, "write", error);
    return CERIA_OK;
}

static ceria_status finish_tiff(picture_sink *sink, ceria_status status, ceria_error *error) {
    tiff_writer *const writer = sink->state;
    close_tiff_file(&writer->file);
    free(writer->strips);
    if (writer->scratch) {
        if (status == CERIA_OK)
            status = copy_stream(writer->scratch, sink->stream, error);
        fclose(writer->scratch);
    }
    return status;
}

const picture_encoder tiff_encoder = {load_tiff, sizeof(tiff_writer), begin_tiff, write_tiff, finish_tiff};
