#include "speech/wav_header.h"

#include <string.h>

enum {
    PCM = 1,
    FLOAT = 3,
    A_LAW = 6,
    MU_LAW = 7,
    EXTENSIBLE = 0xfffe,
    LEAST_FORMAT_BYTES = 16,
    FORMAT_BYTES = 26
};

static uint32_t number_at(const uint8_t *bytes, size_t count) {
    uint32_t number = 0;
    while (count-- > 0)
        number = number << 8 | bytes[count];
    return number;
}

static bool read_format(const uint8_t format[FORMAT_BYTES], raw_layout *layout) {
    static const struct {
        unsigned tag, bytes;
        int encoding;
    } known[] = {{PCM, 1, SF_FORMAT_PCM_U8}, {PCM, 2, SF_FORMAT_PCM_16},  {PCM, 3, SF_FORMAT_PCM_24},
                 {PCM, 4, SF_FORMAT_PCM_32}, {FLOAT, 4, SF_FORMAT_FLOAT}, {FLOAT, 8, SF_FORMAT_DOUBLE},
                 {A_LAW, 1, SF_FORMAT_ALAW}, {MU_LAW, 1, SF_FORMAT_ULAW}};
    const unsigned tag = number_at(number_at(format, 2) == EXTENSIBLE ? format + 24 : format, 2);
    const unsigned channels = number_at(format + 2, 2), bytes = (number_at(format + 14, 2) + 7) / 8;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].tag == tag && known[i].bytes == bytes) {
            *layout =
                (raw_layout){known[i].encoding | SF_ENDIAN_LITTLE, bytes, channels, number_at(format + 4, 4)};
            return channels > 0 && number_at(format + 12, 2) == channels * bytes &&
                   layout->rate - 1 < INT32_MAX;
        }
    return false;
}

/* A writer that cannot go back puts a size near the greatest, with or without a sign. */
static bool is_placeholder(uint32_t size) {
    return (size >= 0x7fff0000 && size <= 0x8000ffff) || size >= 0xffff0000;
}

bool read_wav_header(input_bytes *input, raw_layout *layout, uint64_t *bytes) {
    uint8_t start[12], chunk[8];
    if (take_input(input, start, sizeof start) < sizeof start || memcmp(start, "RIFF", 4) != 0 ||
        memcmp(start + 8, "WAVE", 4) != 0)
        return false;
    bool has_format = false;
    for (int64_t at = sizeof start;
         seek_input(input, at) && take_input(input, chunk, sizeof chunk) == sizeof chunk;) {
        const uint32_t size = number_at(chunk + 4, 4), whole = number_at(start + 4, 4);
        if (memcmp(chunk, "data", 4) == 0) {
            const bool was_never_set = size == 0 && (whole <= at || is_placeholder(whole));
            *bytes = was_never_set || is_placeholder(size) ? UNKNOWN_LENGTH : size;
            return has_format;
        }
        if (memcmp(chunk, "fmt ", 4) == 0) {
            uint8_t format[FORMAT_BYTES] = {0};
            has_format = take_input(input, format, size < sizeof format ? size : sizeof format) >=
                             LEAST_FORMAT_BYTES &&
                         read_format(format, layout);
        }
        if (number_at(chunk, 4) == 0)
            break;
        at += (int64_t)sizeof chunk + size + size % 2;
    }
    return false;
}
