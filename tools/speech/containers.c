#include "speech/containers.h"

#include "files/bytes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CHUNKS_BYTES_LOG = 50, NIST_HEADER_BYTES = 1024 };

/* ---- Chunks ---- */

const chunk_style riff_chunks = {.first = 12, .id_bytes = 4, .size_bytes = 4, .alignment = 2};
const chunk_style iff_chunks = {
    .first = 12, .id_bytes = 4, .size_bytes = 4, .alignment = 2, .is_big_endian = true};

static bool is_beyond_files(uint64_t size) {
    return size >> MOST_CHUNKS_BYTES_LOG;
}

bool next_chunk(input_bytes *input, const chunk_style *style, chunk *current) {
    if (is_beyond_files(current->size))
        return false;
    const uint64_t end = current->start ? (uint64_t)current->start + current->size : style->first;
    const int64_t at = (int64_t)(end + -end % style->alignment);
    uint8_t head[24];
    const size_t head_bytes = style->id_bytes + style->size_bytes;
    if (peek_input(input, at, head, head_bytes) < head_bytes || head[0] == 0)
        return false;
    memcpy(current->id, head, sizeof current->id);
    current->start = at + (int64_t)head_bytes;
    current->size = number_in(head + style->id_bytes, style->size_bytes, style->is_big_endian) -
                    (style->counts_head ? head_bytes : 0);
    return true;
}

static bool find_chunk(input_bytes *input, const chunk_style *style, const char *id, chunk *found) {
    for (*found = (chunk){.start = 0}; next_chunk(input, style, found);)
        if (memcmp(found->id, id, sizeof found->id) == 0)
            return true;
    return false;
}

/* SoX has one of its own. */
bool is_placeholder(uint64_t size) {
    const uint64_t nearest = (size + 0x10000) >> 17 << 17;
    return nearest == 0x7f000000 || nearest == 0x80000000 || nearest == 0x100000000;
}

uint64_t wav_data_bytes(input_bytes *input, const chunk *data) {
    const bool is_wide = data->size == UINT32_MAX && has_text(input, 12, "ds64");
    const uint64_t size = is_wide ? peek_number(input, 28, 8, false) : data->size;
    const uint64_t whole =
        is_wide ? peek_number(input, 20, 8, false) : peek_number(input, 4, 4, has_text(input, 0, "RIFX"));
    const bool was_never_set = size == 0 && (whole + 8 <= (uint64_t)data->start || is_placeholder(whole));
    return was_never_set || (is_wide ? is_beyond_files(size) : is_placeholder(size)) ? UNKNOWN_LENGTH : size;
}

/* Samples hardly ever spell a name and then a modest size, in either byte order. */
static bool starts_chunk_or_tag(input_bytes *input, int64_t at) {
    enum { MOST_TOP_BYTE = 3 };
    uint8_t head[8] = {0};
    peek_input(input, at, head, sizeof head);
    bool is_name = true;
    for (size_t i = 0; i < 4; i++)
        is_name &= isalnum(head[i]) || head[i] == ' ' || head[i] == '_';
    return (is_name && (head[4] <= MOST_TOP_BYTE || head[7] <= MOST_TOP_BYTE)) ||
           has_text(input, at, "ID3") || has_text(input, at, "APETAGEX");
}

/* Each pattern fixes enough bits not to turn up in samples or in a tag's picture. '?' is any byte. */
bool starts_file(const uint8_t *bytes, size_t count) {
    static const struct {
        const char *text;
        size_t length;
    } patterns[] = {{"RIFF????WAVE", 12},
                    {"RIFX????WAVE", 12},
                    {"RF64????WAVE", 12},
                    {"FORM????AIF", 11},
                    {".snd\0\0??????\0\0\0", 15},
                    {"dns.??\0\0?????\0\0\0", 16},
                    {"fLaC?\0\0\x22", 8},
                    {"OggS\0\2\0\0\0\0", 10},
                    {"caff\0\1\0\0", 8},
                    {"riff\x2e\x91\xcf\x11", 8},
                    {"NIST_1A\n", 8},
                    {"Creative Voice F", 16},
                    {"\0\0\0?ftyp", 8}};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        const char *const text = patterns[i].text;
        size_t same = 0;
        while (same < count && same < patterns[i].length &&
               ((uint8_t)text[same] == bytes[same] || text[same] == '?'))
            same++;
        if (same == patterns[i].length)
            return true;
    }
    return false;
}

int64_t find_file_start(input_bytes *input, const char *signature, size_t bytes) {
    enum { SOUGHT_BYTES = 2 };
    uint8_t block[1 << 14], start[FILE_START_BYTES];
    const int64_t end = input->position - input->origin + (int64_t)bytes;
    for (int64_t at = end - (int64_t)bytes; end - at >= SOUGHT_BYTES;) {
        const size_t count = peek_input(input, at, block, smaller_size((size_t)(end - at), sizeof block));
        if (count < SOUGHT_BYTES)
            break;
        for (const uint8_t *found = block;
             (found = memmem(found, count - (size_t)(found - block), signature, SOUGHT_BYTES)); found++) {
            const int64_t place = at + (found - block);
            if (has_text(input, place, signature) &&
                starts_file(start, peek_input(input, place, start, sizeof start)))
                return place;
        }
        at += (int64_t)count - (SOUGHT_BYTES - 1);
    }
    return -1;
}

bool has_more_samples(input_bytes *input, uint64_t end) {
    enum { MOST_PADDING_BYTES = 4096 };
    const int64_t at = (int64_t)end, aligned = at + at % 2; /* not every writer aligns what follows */
    uint8_t next[MOST_PADDING_BYTES + FILE_START_BYTES];
    const size_t count = peek_input(input, at, next, sizeof next);
    if (count <= MOST_PADDING_BYTES || starts_chunk_or_tag(input, at) || starts_chunk_or_tag(input, aligned))
        return false;
    for (size_t i = 0; i <= MOST_PADDING_BYTES; i++)
        if (starts_file(next + i, count - i))
            return false;
    return true;
}

/* ---- Each format's claim ---- */

static header_claims ends_after(int64_t start, uint64_t size) {
    return (header_claims){.end = is_beyond_files(size) || is_placeholder(size) ? 0 : (uint64_t)start + size};
}

static header_claims ends_with_chunk(input_bytes *input, const chunk_style *style, const char *id) {
    chunk found;
    return find_chunk(input, style, id, &found) ? ends_after(found.start, found.size)
                                                : (header_claims){.end = 0};
}

static header_claims claims_of_wav(input_bytes *input) {
    chunk data;
    return find_chunk(input, has_text(input, 0, "RIFX") ? &iff_chunks : &riff_chunks, "data", &data)
               ? ends_after(data.start, wav_data_bytes(input, &data))
               : (header_claims){.end = 0};
}

static header_claims claims_of_aiff(input_bytes *input) {
    return ends_with_chunk(input, &iff_chunks, "SSND");
}

static header_claims claims_of_svx(input_bytes *input) {
    return ends_with_chunk(input, &iff_chunks, "BODY");
}

static header_claims claims_of_w64(input_bytes *input) {
    static const chunk_style style = {
        .first = 40, .id_bytes = 16, .size_bytes = 8, .alignment = 8, .counts_head = true};
    return ends_with_chunk(input, &style, "data");
}

static header_claims claims_of_caf(input_bytes *input) {
    static const chunk_style style = {
        .first = 8, .id_bytes = 4, .size_bytes = 8, .alignment = 1, .is_big_endian = true};
    return ends_with_chunk(input, &style, "data");
}

static header_claims claims_of_au(input_bytes *input) {
    const bool is_big = has_text(input, 0, ".snd");
    return ends_after((int64_t)peek_number(input, 4, 4, is_big), peek_number(input, 8, 4, is_big));
}

static uint64_t nist_number(const char *header, const char *key) {
    const char *const line = strstr(header, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

/* The samples of a compressed file are fewer bytes than they count. */
static header_claims claims_of_nist(input_bytes *input) {
    char text[NIST_HEADER_BYTES + 1] = "";
    peek_input(input, 0, text, NIST_HEADER_BYTES);
    const uint64_t frames = nist_number(text, "\nsample_count -i "), start = nist_number(text, "NIST_1A\n");
    const uint64_t bytes =
        frames * nist_number(text, "\nchannel_count -i ") * nist_number(text, "\nsample_n_bytes -i ");
    const bool has_end = bytes && !is_beyond_files(start | bytes) && !strstr(text, "embedded");
    return (header_claims){.end = has_end ? start + bytes : 0, .frames = frames};
}

/* Its first block of sound, and those that continue it. */
static header_claims claims_of_voc(input_bytes *input) {
    enum { SOUND = 1, MORE_SOUND = 2, NEW_SOUND = 9 };
    const chunk_style style = {
        .first = (unsigned)peek_number(input, 20, 2, false), .id_bytes = 1, .size_bytes = 3, .alignment = 1};
    header_claims claims = {.end = 0};
    for (chunk block = {.start = 0};
         next_chunk(input, &style, &block) && (!claims.end || block.id[0] == MORE_SOUND);)
        if (block.id[0] == SOUND || block.id[0] == MORE_SOUND || block.id[0] == NEW_SOUND)
            claims = ends_after(block.start, block.size);
    return claims;
}

/* In both of MATLAB's formats the rate comes first, and then a matrix of channels by frames. */
static header_claims claims_of_mat4(input_bytes *input) {
    return (header_claims){.frames = peek_number(input, 47, 4, peek_number(input, 0, 4, true) != 0)};
}

static header_claims claims_of_mat5(input_bytes *input) {
    const bool is_big = has_text(input, 126, "MI");
    const int64_t second = 136 + (int64_t)peek_number(input, 132, 4, is_big);
    return (header_claims){.frames = peek_number(input, second + 36, 4, is_big)};
}

static header_claims claims_of_avr(input_bytes *input) {
    return (header_claims){.frames = peek_number(input, 26, 4, true)};
}

static header_claims claims_of_mpc(input_bytes *input) {
    return (header_claims){.frames = peek_number(input, 30, 4, false)};
}

static header_claims claims_of_wve(input_bytes *input) {
    return (header_claims){.frames = peek_number(input, 18, 4, true)};
}

static header_claims claims_of_xi(input_bytes *input) {
    return ends_after(338, peek_number(input, 298, 4, false));
}

/* MIDI's bytes have 7 bits, and each packet of 127 has 120 of them for samples. */
static header_claims claims_of_sds(input_bytes *input) {
    const uint64_t digits = peek_number(input, 10, 3, false), bits = peek_number(input, 6, 1, false);
    const uint64_t frames = (digits & 0x7f) | (digits >> 8 & 0x7f) << 7 | (digits >> 16 & 0x7f) << 14;
    return ends_after(21, (frames * ((bits + 6) / 7) + 119) / 120 * 127);
}

header_claims read_claims(input_bytes *input) {
    static const struct {
        const char *text;
        header_claims (*read)(input_bytes *input);
        int at;
        bool needs_file, may_wrap;
    } formats[] = {{"WAVE", claims_of_wav, 8, true, true},
                   {"AIF", claims_of_aiff, 8, false, true},
                   {"FORM", claims_of_svx, 0, true, false},
                   {"riff", claims_of_w64, 0, false, false},
                   {"caff", claims_of_caf, 0, false, false},
                   {".snd", claims_of_au, 0, false, true},
                   {"dns.", claims_of_au, 0, false, true},
                   {"NIST_1A", claims_of_nist, 0, false, false},
                   {"Creative Voice", claims_of_voc, 0, true, false},
                   {"samplerate", claims_of_mat4, 20, false, false},
                   {"MATLAB 5", claims_of_mat5, 0, false, false},
                   {"2BIT", claims_of_avr, 0, false, false},
                   {"\1\4", claims_of_mpc, 0, false, false},
                   {"ALawSoundFile", claims_of_wve, 0, false, false},
                   {"Extended Instrument", claims_of_xi, 0, true, false},
                   {"\xf0\x7e", claims_of_sds, 0, true, false}};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (has_text(input, formats[i].at, formats[i].text)) {
            header_claims claims = formats[i].read(input);
            claims.needs_file = formats[i].needs_file;
            claims.may_wrap = formats[i].may_wrap;
            return claims;
        }
    return (header_claims){.end = 0};
}

/* Only the boxes of the index and of the data count, because some phones append bytes that are no box. */
header_claims read_mp4_claims(input_bytes *input) {
    enum { HEAD_BYTES = 8, HAS_WIDE_SIZE = 1 };
    header_claims claims = {.end = 0};
    for (int64_t at = 0;;) {
        uint64_t size = peek_number(input, at, 4, true);
        size = size == HAS_WIDE_SIZE ? peek_number(input, at + HEAD_BYTES, 8, true) : size;
        claims.is_joined = claims.end && has_text(input, at + 4, "ftyp");
        if (size < HEAD_BYTES || is_beyond_files(size) || claims.is_joined)
            return claims;
        if (has_text(input, at + 4, "mdat") || has_text(input, at + 4, "moov") ||
            has_text(input, at + 4, "moof"))
            claims.end = (uint64_t)at + size;
        at += (int64_t)size;
    }
}

/* ---- FLAC that does not say how long it is ---- */

/* A frame ends with its CRC-16, which makes that of the whole frame 0. So the checksum is run backwards from
 * 0, until it is 0 again where a frame starts. */
bool ends_with_flac_frame(input_bytes *input) {
    enum { POLYNOMIAL = 0x18005, SYNC = 0xfff8 };
    const int64_t end = input->end - input->origin;
    unsigned crc = 0, pair = 0;
    for (int64_t at = end - 1; at >= 0 && at >= end - FLAC_TAIL_BYTES; at--) {
        const unsigned byte = (unsigned)peek_number(input, at, 1, false);
        for (int bit = 0; bit < 8; bit++)
            crc = (crc & 1 ? crc ^ POLYNOMIAL : crc) >> 1;
        crc ^= byte << 8;
        pair = byte << 8 | pair >> 8;
        if (crc == 0 && (pair & ~1U) == SYNC)
            return true;
    }
    return false;
}
