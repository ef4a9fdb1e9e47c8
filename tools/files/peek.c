#include "files/peek.h"

#include "files/bytes.h"

typedef struct numbers {
    const uint8_t *file;
    size_t bytes;
    bool is_big_endian;
} numbers;

static uint64_t number_at(numbers in, uint64_t offset, size_t length) {
    const bool is_within = offset <= in.bytes && length <= in.bytes - offset;
    return is_within ? number_in(in.file + offset, length, in.is_big_endian) : 0;
}

png_facts peek_png(const uint8_t *file, size_t bytes) {
    enum { WIDTH = 16, HEIGHT = 20, COLOR_TYPE = 25, HAS_COLOR = 2 }; /* in IHDR, which is always first */
    const numbers in = {file, bytes, .is_big_endian = true};
    return (png_facts){number_at(in, WIDTH, 4), number_at(in, HEIGHT, 4),
                       number_at(in, COLOR_TYPE, 1) & HAS_COLOR};
}

bool tiff_has_signed_samples(const uint8_t *file, size_t bytes) {
    enum { BIG_TIFF = 43, SAMPLE_FORMAT = 339, UNSIGNED = 1, UNDEFINED = 4 };
    const numbers in = {file, bytes, .is_big_endian = bytes > 0 && file[0] == 'M'};
    const size_t word = number_at(in, 2, 2) == BIG_TIFF ? 8 : 4, count_bytes = word == 8 ? 8 : 2;
    const uint64_t directory = number_at(in, word, word);

    /* An entry is a tag, a type, a count, and then the values if they fit a word, or else their offset. */
    uint64_t entry = directory + count_bytes;
    for (uint64_t left = number_at(in, directory, count_bytes); left > 0 && entry < bytes;
         left--, entry += 4 + 2 * word)
        if (number_at(in, entry, 2) == SAMPLE_FORMAT) {
            const uint64_t values = entry + 4 + word;
            const bool fit = number_at(in, entry + 4, word) <= word / 2;
            const uint64_t format = number_at(in, fit ? values : number_at(in, values, word), 2);
            return format > UNSIGNED && format != UNDEFINED;
        }
    return false;
}
