/* Picture files: what the reader accepts is written in the same format and read back unchanged, and what it
 * refuses comes with a message. The seeds and the dictionary decide which format a run explores. */
#include "files/reader.h"
#include "files/writer.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_PAGES = 3, MAX_BYTES = 1 << 18 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static FILE *open_memory_file(void) {
    FILE *const stream = fdopen(memfd_create("fuzz", 0), "w+b");
    assert(stream);
    return stream;
}

static void check_round_trip(const picture *page, const picture_format *format) {
    const output_file output = {open_memory_file(), .name = "copy"};
    ceria_error error;
    const bool was_written = write_picture(&output, format, page, &error) == CERIA_OK;
    rewind(output.stream);
    picture_reader *const reader = was_written ? open_stream_reader(output.stream, "copy", &error) : NULL;
    picture copy = {0};
    /* A description can claim more pages than the one that was copied. */
    assert(reader || (was_written && strstr(error.message, "pages")));
    if (reader && page->stored == STORED_PIXELS) {
        const bool was_read = read_page(reader, false, &copy, &error) == CERIA_OK;
        assert(was_read && copy.maxval == page->maxval && copy.shape.width == page->shape.width &&
               picture_bytes(&copy) == picture_bytes(page) &&
               memcmp(copy.samples, page->samples, picture_bytes(page)) == 0);
    }
    free(copy.samples);
    close_reader(reader);
    fclose(output.stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *const stream = open_memory_file();
    fwrite(data, 1, size, stream);
    rewind(stream);
    ceria_error error = {0};
    picture_reader *const reader = open_stream_reader(stream, "input", &error);
    ceria_status status = reader ? CERIA_OK : error.status;
    for (size_t i = 0; reader && status == CERIA_OK && i < page_count(reader) && i < MAX_PAGES; i++) {
        picture page;
        status = next_page(reader, false, &page, &error);
        if (status != CERIA_OK || picture_bytes(&page) > MAX_BYTES ||
            allocate_samples(&page, &error) != CERIA_OK)
            continue;
        status = read_rows(reader, page.samples, page.shape.height, &error);
        if (status == CERIA_OK)
            check_round_trip(&page, find_output_format(data[0] == 'P'    ? ".pnm"
                                                       : data[0] == 0x93 ? ".npy"
                                                                         : ".tif"));
        free(page.samples);
    }
    assert((reader && status == CERIA_OK) || (status == error.status && error.message[0]));
    close_reader(reader);
    fclose(stream);
    return 0;
}
