#include "speech/decoder.h"

#include "files/bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCK_VALUES = 1 << 16,
    CODED_PIECE = 8192 /* frames asked of a compressed pipe, which waits until it has them all */
};

static ceria_status check_input(const sound_decoder *decoder, ceria_error *error) {
    errno = decoder->input.failure;
    return errno ? report_errno(error) : CERIA_OK;
}

/* Fails unless what there is of the sound will do. */
static __attribute__((format(printf, 3, 4))) ceria_status
report_cut(const sound_decoder *decoder, ceria_error *error, const char *format, ...) {
    if (decoder->allows_cut)
        return CERIA_OK;
    char cause[sizeof error->message / 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return ceria_set_error(error, CERIA_INVALID, "%s; --allow-cut reads it as far as it goes", cause);
}

static ceria_status check_bytes(const sound_decoder *decoder, ceria_error *error) {
    const uint64_t present = (uint64_t)decoder->input.end - (uint64_t)decoder->input.origin;
    if (decoder->claims.end <= present)
        return CERIA_OK;
    return report_cut(decoder, error, "the file is cut off: its header calls for %" PRIu64 " more bytes",
                      decoder->claims.end - present);
}

/* Opens the current link, or all of the input if it has none. */
static ceria_status start_library(sound_decoder *decoder, SF_INFO info, ceria_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* the cause of a failure to open is global */
    if (decoder->file)
        sf_close(decoder->file);
    decoder->input.keeps_all = true;
    seek_input(&decoder->input, 0);
    pthread_mutex_lock(&lock);
    decoder->file = sf_open_virtual(&link_functions, SFM_READ, &info, &decoder->link);
    if (!decoder->file && decoder->link.is_cut)
        ceria_set_error(error, CERIA_INVALID, "the sound is cut off at its start");
    else if (!decoder->file && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
        ceria_set_error(error, CERIA_INVALID,
                        "not sound of a known format; for samples with no header, give --raw");
    else if (!decoder->file)
        ceria_set_error(error, CERIA_INVALID, "the sound cannot be read: %s", sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    if (check_input(decoder, error) || !decoder->file)
        return error->status;
    decoder->input.keeps_all = false;
    decoder->info = info;
    if (decoder->channel >= info.channels)
        return ceria_set_error(error, CERIA_INVALID, "there is no channel %d: it has %d, counted from 0",
                               decoder->channel, info.channels);
    if (info.channels > 1 && !decoder->block &&
        !(decoder->block = allocate_bytes(BLOCK_VALUES * sizeof(float), error)))
        return error->status;
    return CERIA_OK;
}

/* On a pipe the length may be an estimate, which its writer could not go back to correct. */
static ceria_status open_plain(sound_decoder *decoder, const raw_layout *layout, uint64_t bytes,
                               ceria_error *error) {
    input_bytes *const input = &decoder->input;
    const uint64_t present = input->is_pipe ? UNKNOWN_LENGTH : await_input(input, 0);
    input->origin = input->position;
    decoder->claims.end = bytes == UNKNOWN_LENGTH || input->is_pipe ? 0 : bytes;
    if (check_bytes(decoder, error) != CERIA_OK)
        return error->status;
    bytes = bytes < present ? bytes : present;
    decoder->frame_bytes = (size_t)layout->sample_bytes * layout->channels;
    decoder->length = bytes == UNKNOWN_LENGTH ? bytes : bytes / decoder->frame_bytes;
    return start_library(decoder,
                         (SF_INFO){.samplerate = (int)layout->rate,
                                   .channels = (int)layout->channels,
                                   .format = SF_FORMAT_RAW | layout->encoding},
                         error);
}

static bool is_flac(const sound_decoder *decoder) {
    return (decoder->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC;
}

/* Decoders of blocks, such as ADPCM's, make up sound beyond a pipe's end. */
static bool stops_with_input(const sound_decoder *decoder) {
    const int encoding = decoder->info.format & SF_FORMAT_SUBMASK;
    return decoder->link.kind != NO_LINKS || is_flac(decoder) || encoding <= SF_FORMAT_ALAW;
}

static ceria_status open_container(sound_decoder *decoder, bool spools, ceria_error *error) {
    if ((spools && decoder->input.is_pipe && spool_input(&decoder->input, error)) ||
        check_input(decoder, error) || check_bytes(decoder, error))
        return error->status;
    return start_library(decoder, (SF_INFO){.format = 0}, error);
}

static ceria_status open_any(sound_decoder *decoder, ceria_error *error) {
    input_bytes *const input = &decoder->input;
    raw_layout layout;
    uint64_t bytes;
    if (!await_input(input, 1))
        return check_input(decoder, error) ? error->status
                                           : ceria_set_error(error, CERIA_INVALID, "it is empty");
    if (read_wav_header(input, &layout, &bytes))
        return open_plain(decoder, &layout, bytes, error);
    decoder->claims = read_claims(input);
    decoder->link = first_link(input);
    if (open_container(decoder, decoder->claims.needs_file || decoder->link.kind == FREE_MPEG, error) ||
        (input->is_pipe && !stops_with_input(decoder) && open_container(decoder, true, error)))
        return error->status;
    const sf_count_t claim = decoder->info.frames;
    decoder->length = claim >= 0 && claim < (sf_count_t)1 << 40 ? (uint64_t)claim : UNKNOWN_LENGTH;
    const bool is_exact = is_flac(decoder) || (decoder->link.kind == FREE_MPEG && decoder->link.claimed);
    if (is_exact && decoder->length != UNKNOWN_LENGTH)
        decoder->claims.frames = decoder->length;
    else if (is_flac(decoder))
        input->history = FLAC_TAIL_BYTES;
    return CERIA_OK;
}

ceria_status open_decoder(sound_decoder *decoder, const char *path, const raw_layout *raw, int channel,
                          bool allows_cut, ceria_error *error) {
    *decoder = (sound_decoder){
        .link.input = &decoder->input, .channel = channel, .is_raw = raw, .allows_cut = allows_cut};
    if (open_input(&decoder->input, path, error) != CERIA_OK)
        return error->status;
    return raw ? open_plain(decoder, raw, UNKNOWN_LENGTH, error) : open_any(decoder, error);
}

void close_decoder(sound_decoder *decoder) {
    if (decoder->file)
        sf_close(decoder->file);
    close_input(&decoder->input);
    free(decoder->block);
    decoder->file = NULL;
    decoder->block = NULL;
}

bool is_short_sound(const sound_decoder *decoder) {
    return decoder->info.channels == 1 && (decoder->info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16;
}

/* What follows such a length may be a tag. */
static bool has_exact_length(const sound_decoder *decoder) {
    return is_flac(decoder) && decoder->length != UNKNOWN_LENGTH;
}

static size_t frames_to_ask(sound_decoder *decoder, size_t room) {
    const size_t most = decoder->block ? BLOCK_VALUES / (size_t)decoder->info.channels : room;
    room = room < most ? room : most;
    const uint64_t left = decoder->length - decoder->frames;
    room = room > left && (decoder->frame_bytes || has_exact_length(decoder)) ? (size_t)left : room;
    if (!decoder->frame_bytes || !room)
        return decoder->input.is_pipe && room > CODED_PIECE ? CODED_PIECE : room;
    const size_t ready = await_input(&decoder->input, decoder->frame_bytes) / decoder->frame_bytes;
    return room < ready ? room : ready;
}

static void mix_down(const sound_decoder *decoder, float *samples, size_t count) {
    const size_t channels = (size_t)decoder->info.channels;
    const size_t first = decoder->channel == ALL_CHANNELS ? 0 : (size_t)decoder->channel;
    const size_t used = decoder->channel == ALL_CHANNELS ? channels : 1;
    for (size_t i = 0; i < count; i++)
        samples[i] = decoder->block[i * channels + first];
    for (size_t channel = 1; channel < used; channel++)
        for (size_t i = 0; i < count; i++)
            samples[i] += decoder->block[i * channels + channel];
    for (size_t i = 0; i < count; i++)
        samples[i] /= (float)used;
}

static ceria_status check_finite(const sound_decoder *decoder, const float *samples, size_t count,
                                 ceria_error *error) {
    int are_finite = true;
    for (size_t i = 0; i < count; i++)
        are_finite &= samples[i] - samples[i] == 0; /* NOLINT(misc-redundant-expression) */
    for (size_t i = 0; !are_finite; i++)
        if (!isfinite(samples[i]))
            return ceria_set_error(error, CERIA_INVALID, "sample %" PRIu64 " is not a finite number",
                                   decoder->frames + i);
    return CERIA_OK;
}

static ceria_status check_end(sound_decoder *decoder, ceria_error *error) {
    if (decoder->is_raw && await_input(&decoder->input, 1))
        return report_cut(decoder, error, "it ends within a sample, or its format or channels are others");
    if (decoder->frames < decoder->claims.frames)
        return report_cut(decoder, error, "the sound is cut off after %" PRIu64 " of %" PRIu64 " samples",
                          decoder->frames, decoder->claims.frames);
    if (!end_link(&decoder->link) ||
        (decoder->input.history && decoder->frames && !ends_with_flac_frame(&decoder->input)))
        return report_cut(decoder, error, "the sound is damaged or cut off after %" PRIu64 " samples",
                          decoder->frames);
    return check_bytes(decoder, error);
}

static ceria_status start_next_link(sound_decoder *decoder, ceria_error *error) {
    const int rate = decoder->info.samplerate;
    if (start_library(decoder, (SF_INFO){.format = 0}, error) != CERIA_OK)
        return error->status;
    if (decoder->info.samplerate != rate)
        return ceria_set_error(error, CERIA_INVALID,
                               "its rate changes from %d to %d Hz after %" PRIu64 " samples", rate,
                               decoder->info.samplerate, decoder->frames);
    return CERIA_OK;
}

static ceria_status decode_link(sound_decoder *decoder, ceria_sound_sample type, void *samples, size_t room,
                                size_t *count, ceria_error *error) {
    const sf_count_t wanted = (sf_count_t)frames_to_ask(decoder, room);
    const sf_count_t got =
        wanted == 0 ? 0
        : type == CERIA_SOUND_S16
            ? sf_readf_short(decoder->file, samples, wanted)
            : sf_readf_float(decoder->file, decoder->block ? decoder->block : samples, wanted);
    *count = got > 0 ? (size_t)got : 0;
    if (check_input(decoder, error) != CERIA_OK)
        return error->status;
    if (sf_error(decoder->file) != SF_ERR_NO_ERROR &&
        report_cut(decoder, error, "the sound is damaged or cut off after %" PRIu64 " samples (%s)",
                   decoder->frames + *count, sf_strerror(decoder->file)) != CERIA_OK)
        return error->status;
    if (decoder->block)
        mix_down(decoder, samples, *count);
    if (type == CERIA_SOUND_F32 && check_finite(decoder, samples, *count, error) != CERIA_OK)
        return error->status;
    decoder->frames += *count;
    return *count ? CERIA_OK : check_end(decoder, error);
}

ceria_status decode(sound_decoder *decoder, ceria_sound_sample type, void *samples, size_t room,
                    size_t *count, ceria_error *error) {
    while (decode_link(decoder, type, samples, room, count, error) == CERIA_OK) {
        if (*count)
            return CERIA_OK;
        if (!next_link(&decoder->link))
            return decoder->frames ? check_input(decoder, error)
                                   : ceria_set_error(error, CERIA_INVALID, "the sound has no samples");
        if (start_next_link(decoder, error) != CERIA_OK)
            break;
    }
    return error->status;
}
