#include "speech/wav_header.h"

#include "files/bytes.h"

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
    return (uint32_t)number_in(bytes, count, false);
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

bool read_wav_header(input_bytes *input, raw_layout *layout, uint64_t *bytes) {
    uint8_t start[12];
    if (peek_input(input, 0, start, sizeof start) < sizeof start || memcmp(start + 8, "WAVE", 4) != 0 ||
        (memcmp(start, "RIFF", 4) != 0 && memcmp(start, "RF64", 4) != 0))
        return false;
    bool has_format = false;
    for (chunk part = {.start = 0}; next_chunk(input, &riff_chunks, &part);) {
        if (memcmp(part.id, "data", 4) == 0) {
            *bytes = wav_data_bytes(input, &part);
            return has_format && seek_input(input, part.start);
        }
        if (memcmp(part.id, "fmt ", 4) == 0) {
            uint8_t format[FORMAT_BYTES] = {0};
            has_format =
                peek_input(input, part.start, format,
                           part.size < sizeof format ? part.size : sizeof format) >= LEAST_FORMAT_BYTES &&
                read_format(format, layout);
        }
    }
    return false;
}
