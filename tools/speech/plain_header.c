#include "speech/plain_header.h"

#include "files/bytes.h"

#include <string.h>

/* ---- WAV ---- */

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
            return number_at(format + 12, 2) == channels * bytes;
        }
    return false;
}

static bool read_wav(input_bytes *input, plain_header *header) {
    header->may_be_estimate = true;
    bool has_format = false;
    for (chunk part = {.start = 0}; next_chunk(input, &riff_chunks, &part);) {
        if (memcmp(part.id, "data", 4) == 0) {
            header->bytes = wav_data_bytes(input, &part);
            return has_format && seek_input(input, part.start);
        }
        if (memcmp(part.id, "fmt ", 4) == 0) {
            uint8_t format[FORMAT_BYTES] = {0};
            has_format =
                peek_input(input, part.start, format,
                           part.size < sizeof format ? part.size : sizeof format) >= LEAST_FORMAT_BYTES &&
                read_format(format, &header->layout);
        }
    }
    return false;
}

/* ---- AIFF ---- */

/* The rate is a float of 80 bits: a sign, an exponent, and a mantissa with its leading 1. */
static unsigned aiff_rate(input_bytes *input, int64_t at) {
    enum { BIAS = 16383, BITS = 32 };
    const uint64_t exponent = peek_number(input, at, 2, true) - BIAS;
    return exponent < BITS ? (unsigned)(peek_number(input, at + 2, 4, true) >> (BITS - 1 - exponent)) : 0;
}

static bool read_aiff_format(input_bytes *input, int64_t at, raw_layout *layout) {
    enum { BITS_AT = 6, RATE_AT = 8, TYPE_AT = 18 };
    static const int integers[] = {SF_FORMAT_PCM_S8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24, SF_FORMAT_PCM_32};
    static const struct {
        const char *type;
        unsigned bytes; /* 0 for integers of any size */
        int encoding;
    } known[] = {{"NONE", 0, SF_ENDIAN_BIG},
                 {"twos", 0, SF_ENDIAN_BIG},
                 {"sowt", 0, SF_ENDIAN_LITTLE},
                 {"fl32", 4, SF_FORMAT_FLOAT | SF_ENDIAN_BIG},
                 {"FL32", 4, SF_FORMAT_FLOAT | SF_ENDIAN_BIG},
                 {"fl64", 8, SF_FORMAT_DOUBLE | SF_ENDIAN_BIG},
                 {"FL64", 8, SF_FORMAT_DOUBLE | SF_ENDIAN_BIG},
                 {"alaw", 1, SF_FORMAT_ALAW},
                 {"ulaw", 1, SF_FORMAT_ULAW}};
    const bool has_type = has_text(input, 8, "AIFC");
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (has_type && !has_text(input, at + TYPE_AT, known[i].type))
            continue;
        *layout = (raw_layout){known[i].encoding, known[i].bytes, (unsigned)peek_number(input, at, 2, true),
                               aiff_rate(input, at + RATE_AT)};
        if (layout->sample_bytes)
            return true;
        layout->sample_bytes = ((unsigned)peek_number(input, at + BITS_AT, 2, true) + 7) / 8;
        if (layout->sample_bytes - 1 >= sizeof integers / sizeof *integers)
            return false;
        layout->encoding |= integers[layout->sample_bytes - 1];
        return true;
    }
    return false;
}

static bool read_aiff(input_bytes *input, plain_header *header) {
    enum { SOUND_HEAD_BYTES = 8 };
    bool has_format = false;
    for (chunk part = {.start = 0}; next_chunk(input, &iff_chunks, &part);) {
        if (memcmp(part.id, "SSND", 4) == 0) {
            const uint64_t skipped = SOUND_HEAD_BYTES + peek_number(input, part.start, 4, true);
            header->bytes =
                part.size < skipped || is_placeholder(part.size) ? UNKNOWN_LENGTH : part.size - skipped;
            return has_format && has_byte(input, part.start + (int64_t)skipped - 1) &&
                   seek_input(input, part.start + (int64_t)skipped);
        }
        if (memcmp(part.id, "COMM", 4) == 0)
            has_format = read_aiff_format(input, part.start, &header->layout);
    }
    return false;
}

/* ---- AU ---- */

static bool read_au(input_bytes *input, plain_header *header) {
    enum { HEAD_BYTES = 24 };
    static const raw_layout by_code[] = {[1] = {SF_FORMAT_ULAW, 1, 0, 0},   [2] = {SF_FORMAT_PCM_S8, 1, 0, 0},
                                         [3] = {SF_FORMAT_PCM_16, 2, 0, 0}, [4] = {SF_FORMAT_PCM_24, 3, 0, 0},
                                         [5] = {SF_FORMAT_PCM_32, 4, 0, 0}, [6] = {SF_FORMAT_FLOAT, 4, 0, 0},
                                         [7] = {SF_FORMAT_DOUBLE, 8, 0, 0}, [27] = {SF_FORMAT_ALAW, 1, 0, 0}};
    const bool is_big = has_text(input, 0, ".snd");
    const int64_t start = (int64_t)peek_number(input, 4, 4, is_big);
    const uint64_t size = peek_number(input, 8, 4, is_big), code = peek_number(input, 12, 4, is_big);
    if (code >= sizeof by_code / sizeof *by_code || !by_code[code].sample_bytes)
        return false;
    header->layout = (raw_layout){by_code[code].encoding | (is_big ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE),
                                  by_code[code].sample_bytes, (unsigned)peek_number(input, 20, 4, is_big),
                                  (unsigned)peek_number(input, 16, 4, is_big)};
    header->bytes = is_placeholder(size) ? UNKNOWN_LENGTH : size;
    return start >= HEAD_BYTES && has_byte(input, start - 1) && seek_input(input, start);
}

/* ---- Any of them ---- */

bool read_plain_header(input_bytes *input, plain_header *header) {
    static const struct {
        const char *start, *kind;
        bool (*read)(input_bytes *input, plain_header *header);
    } formats[] = {{"RIFF", "WAVE", read_wav},
                   {"RF64", "WAVE", read_wav},
                   {"FORM", "AIF", read_aiff},
                   {".snd", "", read_au},
                   {"dns.", "", read_au}};
    *header = (plain_header){.bytes = 0};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (has_text(input, 0, formats[i].start) && has_text(input, 8, formats[i].kind) &&
            formats[i].read(input, header) && header->layout.channels - 1 < UINT16_MAX &&
            header->layout.rate - 1 < INT32_MAX) {
            header->signature = formats[i].start;
            return true;
        }
    seek_input(input, 0);
    return false;
}
