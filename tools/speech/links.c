#include "speech/links.h"

#include "files/bytes.h"
#include "speech/containers.h"

#include <stdio.h>
#include <string.h>

enum { SCAN_BYTES = 4096 };

/* ---- Ogg ---- */

enum { PAGE_HEAD = 27, PAGE_FLAGS = 5, FIRST_PAGE = 2, LAST_PAGE = 4 };

static bool starts_ogg(input_bytes *input, int64_t at) {
    uint8_t head[PAGE_FLAGS + 1];
    return peek_input(input, at, head, sizeof head) == sizeof head && memcmp(head, "OggS", PAGE_FLAGS) == 0 &&
           head[PAGE_FLAGS] & FIRST_PAGE;
}

/* These two return the length of the link's next page or frame, or 0 if it has none. */
static int64_t look_at_page(sound_link *link) {
    if (link->count && !link->open_streams)
        return 0;
    uint8_t head[PAGE_HEAD] = {0}, sizes[UINT8_MAX] = {0};
    peek_input(link->input, link->bytes, head, sizeof head);
    const size_t count = head[PAGE_HEAD - 1];
    peek_input(link->input, link->bytes + PAGE_HEAD, sizes, count);
    int64_t length = PAGE_HEAD + (int64_t)count;
    for (size_t i = 0; i < count; i++)
        length += sizes[i];
    link->open_streams += (head[PAGE_FLAGS] & FIRST_PAGE) != 0;
    link->open_streams -= (head[PAGE_FLAGS] & LAST_PAGE) != 0;
    link->is_cut = memcmp(head, "OggS", 4) != 0;
    return link->is_cut ? 0 : length;
}

/* ---- MPEG ---- */

typedef struct mpeg_frame {
    uint32_t form; /* 0 if this is no frame */
    int64_t bytes; /* 0 in the free format */
    bool describes_stream;
    uint64_t claimed;
} mpeg_frame;

static int64_t frame_bytes(uint32_t head, bool is_first_version, unsigned layer) {
    static const uint8_t kilobytes[][15] = {{0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56},
                                            {0, 4, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, 48},
                                            {0, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32, 40},
                                            {0, 4, 6, 7, 8, 10, 12, 14, 16, 18, 20, 22, 24, 28, 32},
                                            {0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18, 20}};
    static const int64_t rates[] = {44100, 48000, 32000};
    const int64_t speed = 1000L * kilobytes[is_first_version ? layer - 1
                                            : layer == 1     ? 3
                                                             : 4][head >> 12 & 15];
    const int64_t rate = rates[head >> 10 & 3] / (is_first_version ? 1 : head >> 20 & 1 ? 2 : 4);
    const int64_t samples = layer == 1                       ? 384
                            : layer == 2 || is_first_version ? 1152
                                                             : 576,
                  slot = layer == 1 ? 4 : 1;
    return speed ? (samples * speed / rate / slot + (head >> 9 & 1)) * slot : 0;
}

static mpeg_frame frame_at(input_bytes *input, int64_t at) {
    enum { VBRI_AT = 36, VBRI_FRAMES = 14, FORM_BITS = 0x1e0c00 };
    uint8_t bytes[VBRI_AT + VBRI_FRAMES + 4] = {0};
    peek_input(input, at, bytes, sizeof bytes);
    const uint32_t head = (uint32_t)number_in(bytes, 4, true), version = head >> 19 & 3,
                   layer = 4 - (head >> 17 & 3);
    if (head >> 21 != 0x7ff || version == 1 || layer == 4 || (head >> 12 & 15) == 15 || (head >> 10 & 3) == 3)
        return (mpeg_frame){.form = 0};
    const bool is_mono = (head >> 6 & 3) == 3;
    mpeg_frame frame = {.form = (head & FORM_BITS) | is_mono,
                        .bytes = frame_bytes(head, version == 3, layer)};
    const uint8_t *const xing = bytes + 4 + (version == 3 ? (is_mono ? 17 : 32) : is_mono ? 9 : 17);
    if (memcmp(xing, "Xing", 4) == 0 || memcmp(xing, "Info", 4) == 0) {
        frame.describes_stream = number_in(xing + 4, 3, true) == 0;
        frame.claimed = xing[7] & 1 ? number_in(xing + 8, 4, true) : 0;
    } else if (memcmp(bytes + VBRI_AT, "VBRI", 4) == 0) {
        frame.describes_stream = true;
        frame.claimed = number_in(bytes + VBRI_AT + VBRI_FRAMES, 4, true);
    }
    return frame;
}

/* A tag may hold anything, and what looks like one frame is no proof. */
static bool starts_mpeg(input_bytes *input, int64_t at) {
    const mpeg_frame first = frame_at(input, at);
    if (!first.bytes)
        return false;
    const mpeg_frame second = frame_at(input, at + first.bytes);
    return second.bytes && second.form == first.form &&
           frame_at(input, at + first.bytes + second.bytes).form == first.form;
}

/* The claim leaves out the frame that makes it, though some encoders count that. */
static int64_t look_at_frame(sound_link *link) {
    const mpeg_frame frame = frame_at(link->input, link->bytes);
    if (link->count == 0) {
        link->form = frame.form;
        link->claimed = frame.describes_stream ? frame.claimed : 0;
        return frame.bytes;
    }
    if (link->claimed && link->count > link->claimed)
        return 0;
    if (frame.bytes && frame.form == link->form && !frame.describes_stream)
        return frame.bytes;
    const bool ends_in_head =
        peek_number(link->input, link->bytes, 1, true) == 0xff && !has_byte(link->input, link->bytes + 3);
    link->is_cut = link->count < link->claimed || ends_in_head;
    return 0;
}

/* Returns 0 unless there is an ID3v2 tag. */
static int64_t tag_bytes(input_bytes *input, int64_t at) {
    enum { HEAD = 10, HAS_FOOTER = 0x10 };
    uint8_t head[HEAD];
    if (peek_input(input, at, head, HEAD) < HEAD || memcmp(head, "ID3", 3) != 0 || head[3] < 2 ||
        head[3] > 4 || (head[6] | head[7] | head[8] | head[9]) & 0x80)
        return 0;
    return (head[5] & HAS_FOOTER ? 2 * HEAD : HEAD) +
           (head[6] << 21 | head[7] << 14 | head[8] << 7 | head[9]);
}

/* ---- Either ---- */

static void look_as_far_as(sound_link *link, int64_t end) {
    while (link->bytes < end && !link->has_ended) {
        const int64_t length = (link->kind == OGG_LINKS ? look_at_page : look_at_frame)(link);
        link->is_cut |= length && !has_byte(link->input, link->bytes + length - 1);
        link->has_ended = !length || link->is_cut;
        link->bytes += link->has_ended ? 0 : length;
        link->count++;
    }
}

static bool has_links(const sound_link *link) {
    return link->kind == OGG_LINKS || link->kind == MPEG_LINKS;
}

static sound_link start_link(input_bytes *input, link_kind kind, int64_t at) {
    input->position = input->origin += at;
    sound_link link = {.input = input, .kind = kind};
    if (kind == OGG_LINKS && !input->is_pipe) /* libsndfile finds the length at the end */
        look_as_far_as(&link, INT64_MAX);
    return link;
}

int64_t skip_tags(input_bytes *input) {
    int64_t at = 0;
    for (int64_t more; (more = tag_bytes(input, at));)
        at += more;
    for (const int64_t most = at ? at + SCAN_BYTES : 0; at < most && peek_number(input, at, 1, true) == 0;)
        at++; /* padding that a tag left out of its size */
    return at;
}

sound_link first_link(input_bytes *input) {
    if (starts_ogg(input, 0))
        return start_link(input, OGG_LINKS, 0);
    const int64_t at = skip_tags(input);
    const mpeg_frame frame = frame_at(input, at);
    if (frame.bytes)
        return start_link(input, MPEG_LINKS, at);
    return (sound_link){input, frame.form ? FREE_MPEG : NO_LINKS, .is_cut = at > input->end - input->origin,
                        .claimed = frame.describes_stream ? frame.claimed : 0};
}

bool end_link(sound_link *link) {
    while (has_links(link) && !link->has_ended) {
        seek_input(link->input, link->bytes); /* so that a pipe need not keep it all */
        look_as_far_as(link, link->bytes + 1);
    }
    return !link->is_cut;
}

bool find_next_part(const sound_link *link, int64_t from) {
    input_bytes *const input = link->input;
    uint8_t block[SCAN_BYTES + FILE_START_BYTES];
    int64_t at = has_links(link) ? link->bytes + (link->bytes == 0) : from;
    for (size_t count; seek_input(input, at) && (count = peek_input(input, at, block, sizeof block));) {
        int64_t i = 0;
        while (i < (int64_t)smaller_size(count, SCAN_BYTES)) {
            if (starts_file(block + i, count - (size_t)i) ||
                (link->kind == OGG_LINKS && block[i] == 'O' && starts_ogg(input, at + i)) ||
                (link->kind == MPEG_LINKS && block[i] == 0xff && starts_mpeg(input, at + i))) {
                input->position = input->origin += at + i;
                return true;
            }
            const int64_t tag = has_links(link) && block[i] == 'I' ? tag_bytes(input, at + i) : 0;
            i += tag ? tag : 1;
        }
        at += i;
    }
    return false;
}

/* ---- For libsndfile ---- */

/* From the length of MPEG it would guess at the number of samples, and give no more. */
static sf_count_t tell_length(void *data) {
    const sound_link *const link = data;
    if (link->kind == MPEG_LINKS)
        return ENDLESS_INPUT;
    return link->kind == OGG_LINKS && !link->input->is_pipe ? link->bytes
                                                            : link->input->end - link->input->origin;
}

static sf_count_t tell_position(void *data) {
    const input_bytes *const input = ((sound_link *)data)->input;
    return input->position - input->origin;
}

static sf_count_t move_to(sf_count_t offset, int whence, void *data) {
    const sound_link *const link = data;
    if (offset > ENDLESS_INPUT || (whence == SEEK_END && link->kind == MPEG_LINKS))
        return -1;
    const sf_count_t from = whence == SEEK_SET   ? 0
                            : whence == SEEK_CUR ? tell_position(data)
                                                 : tell_length(data);
    return seek_input(link->input, from + offset) ? tell_position(data) : -1;
}

static sf_count_t take(void *bytes, sf_count_t count, void *data) {
    sound_link *const link = data;
    const sf_count_t at = tell_position(link);
    if (has_links(link)) {
        look_as_far_as(link, at + count);
        count = at + count < link->bytes ? count : link->bytes - at;
    }
    /* In W64 and NIST SPHERE, libsndfile takes all that follows for samples. */
    const int64_t end = link->sound_end;
    if (end && at <= end && at + count > end && !has_more_samples(link->input, (uint64_t)end))
        count = end - at;
    return count > 0 ? (sf_count_t)take_input(link->input, bytes, (size_t)count) : 0;
}

SF_VIRTUAL_IO link_functions = {
    .get_filelen = tell_length, .seek = move_to, .read = take, .tell = tell_position};
