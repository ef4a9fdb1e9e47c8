/* The property that both targets check: what a reader accepts is written and read back unchanged, and what
 * it refuses comes with a message. */
#ifndef TESTS_FUZZ_ROUND_TRIP_H
#define TESTS_FUZZ_ROUND_TRIP_H

#include "files/picture.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef ceria_status picture_reader(FILE *stream, picture *image, ceria_error *error);
typedef ceria_status picture_writer(FILE *stream, const picture *image, ceria_error *error);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline bool read_memory(picture_reader *reader, const void *data, size_t size, picture *image) {
    FILE *const stream = fmemopen((void *)data, size, "rb");
    assert(stream);
    ceria_error error = {0};
    const ceria_status status = reader(stream, image, &error);
    assert(status == error.status && (status == CERIA_OK) == !error.message[0]);
    fclose(stream);
    return status == CERIA_OK;
}

static inline void check_round_trip(picture_reader *reader, picture_writer *writer, const void *data,
                                    size_t size) {
    picture first = {0}, second = {0};
    if (size > 0 && read_memory(reader, data, size, &first)) {
        char *file = NULL;
        size_t bytes = 0;
        FILE *const stream = open_memstream(&file, &bytes);
        const bool was_written = stream && writer(stream, &first, NULL) == CERIA_OK && fclose(stream) == 0;
        const bool was_read = was_written && read_memory(reader, file, bytes, &second);
        assert(was_read && second.maxval == first.maxval && second.shape.width == first.shape.width &&
               second.shape.height == first.shape.height && picture_bytes(&second) == picture_bytes(&first) &&
               memcmp(first.samples, second.samples, picture_bytes(&first)) == 0);
        free(file);
    }
    free(first.samples);
    free(second.samples);
}

#endif
