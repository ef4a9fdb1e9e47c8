/* Reads TIFF a page at a time. A block is a strip or a tile, and one row of blocks is in memory at a time. */
#include "files/bytes.h"
#include "files/signatures.h"
#include "files/tiff/page.h"
#include "files/tiff/tags.h"

#include <stdlib.h>

enum { LARGEST_SPARE_TILE = 1 << 26 }; /* samples, for a tile that is larger than its page */

typedef struct tiff_reader {
    tiff_file file;
    metadata_store *store;
    bool skips_previews;
    bool has_one_directory; /* for all pages, whose data lies end to end */
    bool is_imagej, is_imagej_stack;
    uint64_t file_samples;

    tiff_page page;
    uint64_t page_start; /* with one directory */
    bool is_tiled;
    size_t block_width, block_height, blocks_across, blocks_down, block_bytes;
    char *blocks;        /* [plane][block across], or the whole page as RGBA */
    size_t loaded_block; /* the row of blocks that is there, plus 1 */
    void *indices;       /* one row of a palette picture */
} tiff_reader;

/* ---- Finding the pages ---- */

static bool is_preview(TIFF *tiff) {
    return long_field(tiff, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

static ceria_status next_directory(tiff_reader *reader, ceria_error *error) {
    reader->file.problem[0] = '\0';
    return libtiff.TIFFReadDirectory(reader->file.tiff) && !reader->file.has_lost_tag
               ? CERIA_OK
               : report_tiff_problem(&reader->file, "read", error);
}

/* It is capped, so that the sum over all pages cannot overflow. */
static uint64_t samples_in(TIFF *tiff) {
    const double samples = (double)long_field(tiff, TIFFTAG_IMAGEWIDTH) *
                           long_field(tiff, TIFFTAG_IMAGELENGTH) * short_field(tiff, TIFFTAG_SAMPLESPERPIXEL);
    return (uint64_t)fmin(samples, 0x1p40);
}

typedef struct directory_count {
    size_t all, previews;
    bool are_alike; /* in their size and sample type */
} directory_count;

static ceria_status count_directories(tiff_reader *reader, directory_count *count, ceria_error *error) {
    TIFF *const tiff = reader->file.tiff;
    const uint64_t first_samples = samples_in(tiff);
    const unsigned bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE),
                   photometric = short_field(tiff, TIFFTAG_PHOTOMETRIC);
    const uint32_t width = long_field(tiff, TIFFTAG_IMAGEWIDTH);
    for (*count = (directory_count){.are_alike = true};;) {
        count->all++;
        count->previews += is_preview(tiff);
        count->are_alike &= is_preview(tiff) || (samples_in(tiff) == first_samples &&
                                                 long_field(tiff, TIFFTAG_IMAGEWIDTH) == width &&
                                                 short_field(tiff, TIFFTAG_BITSPERSAMPLE) == bits &&
                                                 short_field(tiff, TIFFTAG_PHOTOMETRIC) == photometric);
        reader->file_samples +=
            samples_in(tiff) * (short_field(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE ? 3 : 1);
        if (libtiff.TIFFLastDirectory(tiff))
            break;
        if (next_directory(reader, error) != CERIA_OK)
            return name_the_page(error->status, count->all - count->previews, error);
    }
    return count->all == 1 || libtiff.TIFFSetDirectory(tiff, 0)
               ? CERIA_OK
               : report_tiff_problem(&reader->file, "read", error);
}

/* ImageJ writes a stack above 4 GB so, and MetaMorph writes every stack so. */
static ceria_status accept_one_directory(tiff_reader *reader, size_t pages, ceria_error *error) {
    TIFF *const tiff = reader->file.tiff;
    tiff_page page;
    const ceria_status status = describe_tiff_page(tiff, false, NULL, &page, &(stored_page){0}, error);
    if (status != CERIA_OK)
        return status;
    const uint64_t start = libtiff.TIFFGetStrileOffset(tiff, 0),
                   bytes = block_row_bytes(&page.layout, page.width) * page.height;
    if (page.compression != COMPRESSION_NONE || page.layout.is_planar || page.needs_rgba_reader ||
        libtiff.TIFFIsTiled(tiff) || start > reader->file.end || (reader->file.end - start) / bytes < pages)
        return ceria_set_error(error, CERIA_INVALID,
                               "this TIFF says that it has %zu pages, but is cut off or damaged", pages);
    reader->has_one_directory = true;
    reader->file_samples *= pages;
    return CERIA_OK;
}

static ceria_status open_tiff(void *state, const picture_source *source, size_t *pages, ceria_error *error) {
    tiff_reader *const reader = state;
    reader->store = source->store;
    ceria_status status = open_tiff_file(&reader->file, fileno(source->stream), source->bytes, "rm", error);
    if (status != CERIA_OK)
        return status;
    TIFF *const tiff = reader->file.tiff;
    const stack_claim claim = read_stack_claim(tiff);
    uint16_t children = 0;
    const uint64_t *child_offsets;
    if (is_preview(tiff) && libtiff.TIFFGetField(tiff, TIFFTAG_SUBIFD, &children, &child_offsets) && children)
        return ceria_set_error(error, CERIA_INVALID,
                               "this TIFF's main page is only a preview; is it a camera's raw file?");
    if (claim.is_unknown)
        return ceria_set_error(
            error, CERIA_INVALID,
            "this TIFF lists only the first of its pages; save it without tifffile's 'truncate'");
    directory_count count;
    status = count_directories(reader, &count, error);
    if (status != CERIA_OK)
        return status;
    reader->skips_previews = count.previews < count.all;
    *pages = reader->skips_previews ? count.all - count.previews : count.all;
    if (claim.pages > 1 && count.all == 1) {
        status = accept_one_directory(reader, claim.pages, error);
        *pages = claim.pages;
    } else if (claim.pages > *pages) {
        status =
            ceria_set_error(error, CERIA_INVALID, "this TIFF says that it has %zu pages, but has only %zu",
                            claim.pages, *pages);
    }
    reader->is_imagej = claim.is_imagej;
    reader->is_imagej_stack = claim.is_imagej && *pages > 1 && count.are_alike;
    return status;
}

/* ---- Starting a page ---- */

static void free_buffers(tiff_reader *reader) {
    free(reader->blocks);
    free(reader->indices);
    reader->blocks = reader->indices = NULL;
    reader->loaded_block = 0;
}

static ceria_status measure_blocks(tiff_reader *reader, ceria_error *error) {
    TIFF *const tiff = reader->file.tiff;
    const tiff_page *const page = &reader->page;
    reader->is_tiled = libtiff.TIFFIsTiled(tiff);
    reader->block_width = reader->is_tiled ? long_field(tiff, TIFFTAG_TILEWIDTH) : page->width;
    reader->block_height = reader->is_tiled
                               ? long_field(tiff, TIFFTAG_TILELENGTH)
                               : smaller_size(long_field(tiff, TIFFTAG_ROWSPERSTRIP), page->height);
    if (reader->has_one_directory)
        reader->block_height =
            smaller_size(1 + (1 << 18) / block_row_bytes(&page->layout, page->width), page->height);
    const uint64_t block_pixels = (uint64_t)reader->block_width * reader->block_height;
    if (block_pixels == 0 ||
        block_pixels > 2 * (uint64_t)page->width * page->height + LARGEST_SPARE_TILE / page->layout.bands)
        return ceria_set_error(error, CERIA_INVALID,
                               "this TIFF has strips or tiles of %zux%zu, which do not suit its size",
                               reader->block_width, reader->block_height);
    reader->blocks_across = (page->width + reader->block_width - 1) / reader->block_width;
    reader->blocks_down = (page->height + reader->block_height - 1) / reader->block_height;
    reader->block_bytes = block_row_bytes(&page->layout, reader->block_width) * reader->block_height;

    const uint64_t bytes =
        (uint64_t)block_row_bytes(&page->layout, page->width) * page->height * plane_count(&page->layout);
    if (page->compression == COMPRESSION_NONE && !page->needs_rgba_reader && bytes > reader->file.end)
        return ceria_set_error(error, CERIA_INVALID,
                               "cannot read this TIFF: it is cut off, and too short for %zux%zu pixels",
                               page->width, page->height);
    return CERIA_OK;
}

static ceria_status describe_tiff(void *state, size_t index, stored_page *stored, ceria_error *error) {
    tiff_reader *const reader = state;
    TIFF *const tiff = reader->file.tiff;
    const tiff_page *const page = &reader->page;
    free_buffers(reader);
    ceria_status status = index > 0 && !reader->has_one_directory ? next_directory(reader, error) : CERIA_OK;
    while (status == CERIA_OK && reader->skips_previews && is_preview(tiff))
        status = next_directory(reader, error);
    if (status == CERIA_OK)
        status = describe_tiff_page(tiff, reader->is_imagej, reader->store, &reader->page, stored, error);
    if (status == CERIA_OK)
        status = measure_blocks(reader, error);
    if (status != CERIA_OK)
        return status;
    if (page->palette[0] &&
        !(reader->indices = allocate_bytes(page->width * page->layout.bands * page->layout.bytes, error)))
        return CERIA_NO_MEMORY;
    if (reader->has_one_directory)
        reader->page_start = libtiff.TIFFGetStrileOffset(tiff, 0) +
                             (uint64_t)index * block_row_bytes(&page->layout, page->width) * page->height;

    picture_metadata *const metadata = &stored->metadata;
    read_tiff_tags(tiff, reader->store, metadata);
    if (reader->has_one_directory && index > 0)
        memset(metadata->parts + PART_DESCRIPTION, 0,
               (PART_COLOR_MAP - PART_DESCRIPTION) * sizeof *metadata->parts);
    if (page->palette[0] || page->is_bilevel)
        forget_layout(metadata);
    metadata->tiff.file_samples = reader->file_samples;
    metadata->tiff.is_imagej_stack = reader->is_imagej_stack;
    stored->can_seek = !page->needs_rgba_reader;
    return CERIA_OK;
}

/* ---- Rows ---- */

static bool decode_block(tiff_reader *reader, size_t plane, size_t down, size_t across, void *block) {
    TIFF *const tiff = reader->file.tiff;
    const tiff_layout *const layout = &reader->page.layout;
    const uint32_t number = (uint32_t)((plane * reader->blocks_down + down) * reader->blocks_across + across);
    if (reader->is_tiled)
        return libtiff.TIFFReadEncodedTile(tiff, number, block, (tmsize_t)reader->block_bytes) ==
               (tmsize_t)reader->block_bytes;
    const size_t rows = smaller_size(reader->block_height, reader->page.height - down * reader->block_height);
    const size_t bytes = rows * block_row_bytes(layout, reader->block_width);
    if (!reader->has_one_directory)
        return libtiff.TIFFReadEncodedStrip(tiff, number, block, (tmsize_t)bytes) == (tmsize_t)bytes;
    if (!read_tiff_bytes(&reader->file, reader->page_start + down * reader->block_bytes, block, bytes))
        return false;
    if (libtiff.TIFFIsByteSwapped(tiff) && layout->bits == 8 * layout->bytes)
        swap_bytes(block, bytes / layout->bytes, layout->bytes);
    return true;
}

static ceria_status decode_blocks(tiff_reader *reader, size_t down, char *blocks, ceria_error *error) {
    reader->file.problem[0] = '\0';
    for (size_t plane = 0; plane < plane_count(&reader->page.layout); plane++)
        for (size_t across = 0; across < reader->blocks_across; across++, blocks += reader->block_bytes)
            if (!decode_block(reader, plane, down, across, blocks) || reader->file.problem[0])
                return report_tiff_problem(&reader->file, "read", error);
    return CERIA_OK;
}

static ceria_status load_blocks(tiff_reader *reader, size_t down, ceria_error *error) {
    if (reader->loaded_block == down + 1)
        return CERIA_OK;
    const size_t count = plane_count(&reader->page.layout) * reader->blocks_across;
    if (!reader->blocks && !(reader->blocks = allocate_zeros(count * reader->block_bytes, error)))
        return CERIA_NO_MEMORY;
    const ceria_status status = decode_blocks(reader, down, reader->blocks, error);
    reader->loaded_block = status == CERIA_OK ? down + 1 : 0;
    return status;
}

static void gather_row(const tiff_reader *reader, size_t row_in_block, char *pixels) {
    const tiff_layout *const layout = &reader->page.layout;
    const char *from = reader->blocks + row_in_block * block_row_bytes(layout, reader->block_width);
    for (size_t plane = 0; plane < plane_count(layout); plane++)
        for (size_t left = 0; left < reader->page.width;
             left += reader->block_width, from += reader->block_bytes)
            unpack_row(layout, plane, from, pixels + left * layout->bands * layout->bytes,
                       smaller_size(reader->block_width, reader->page.width - left));
}

static unsigned index_at(const tiff_reader *reader, size_t at) {
    return reader->page.layout.bytes == 1 ? ((const uint8_t *)reader->indices)[at]
                                          : ((const uint16_t *)reader->indices)[at];
}

static void look_up_palette(const tiff_reader *reader, uint8_t *pixels) {
    const tiff_page *const page = &reader->page;
    for (size_t x = 0, bands = page->layout.bands; x < page->width; x++) {
        for (size_t color = 0; color < 3; color++)
            *pixels++ = (uint8_t)(page->palette[color][index_at(reader, x * bands)] >> page->palette_shift);
        if (bands == 2)
            *pixels++ = (uint8_t)(index_at(reader, 2 * x + 1) * UINT8_MAX / ((1U << page->layout.bits) - 1));
    }
}

static ceria_status read_as_rgba(tiff_reader *reader, size_t first, size_t count, uint8_t *pixels,
                                 ceria_error *error) {
    TIFF *const tiff = reader->file.tiff;
    const size_t width = reader->page.width, height = reader->page.height;
    if (!reader->loaded_block) {
        if (!reader->blocks && !(reader->blocks = allocate_zeros(width * height * sizeof(uint32_t), error)))
            return CERIA_NO_MEMORY;
        reader->file.problem[0] = '\0';
        /* Asking for the file's own orientation keeps libtiff from flipping the page. */
        if (!libtiff.TIFFReadRGBAImageOriented(tiff, (uint32_t)width, (uint32_t)height,
                                               (uint32_t *)reader->blocks,
                                               (int)short_field(tiff, TIFFTAG_ORIENTATION), 1) ||
            reader->file.problem[0])
            return report_tiff_problem(&reader->file, "read", error);
        reader->loaded_block = 1;
    }
    const uint32_t *const rgba = (const uint32_t *)reader->blocks + first * width;
    for (size_t i = 0; i < count * width; i++)
        for (size_t color = 0; color < 3; color++)
            pixels[3 * i + color] = (uint8_t)(rgba[i] >> 8 * color);
    return CERIA_OK;
}

static ceria_status read_tiff(void *state, size_t first, size_t count, void *samples, ceria_error *error) {
    tiff_reader *const reader = state;
    const tiff_page *const page = &reader->page;
    if (page->needs_rgba_reader)
        return read_as_rgba(reader, first, count, samples, error);
    const size_t row_bytes =
        page->width * (page->palette[0] ? page->layout.bands + 2 : page->layout.bands * page->layout.bytes);
    const bool strips_are_rows = !reader->is_tiled && is_as_in_memory(&page->layout) && !page->palette[0];
    for (size_t y = first, end = first + count; y < end;) {
        uint8_t *const pixels = (uint8_t *)samples + (y - first) * row_bytes;
        const size_t down = y / reader->block_height,
                     block_end = smaller_size((down + 1) * reader->block_height, page->height);
        const bool wants_whole_strip = strips_are_rows && y % reader->block_height == 0 && block_end <= end;
        const ceria_status status = wants_whole_strip ? decode_blocks(reader, down, (char *)pixels, error)
                                                      : load_blocks(reader, down, error);
        if (status != CERIA_OK)
            return status;
        if (!wants_whole_strip)
            gather_row(reader, y % reader->block_height, page->palette[0] ? reader->indices : (void *)pixels);
        if (page->palette[0])
            look_up_palette(reader, pixels);
        for (size_t i = 0; page->is_bilevel && i < row_bytes; i++)
            pixels[i] = pixels[i] ? UINT8_MAX : 0;
        y = wants_whole_strip ? block_end : y + 1;
    }
    return CERIA_OK;
}

static void close_tiff(void *state) {
    free_buffers(state);
    close_tiff_file(&((tiff_reader *)state)->file);
}

const picture_decoder tiff_decoder = {is_tiff,       sizeof(tiff_reader), open_tiff,
                                      describe_tiff, read_tiff,           close_tiff};
