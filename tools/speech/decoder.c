#include "speech/decoder.h"

#include "files/bytes.h"

#include <errno.h>
#include <fcntl.h>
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

static ceria_status check_channel(const sound_decoder *decoder, ceria_error *error) {
    if (decoder->channel < decoder->info.channels)
        return CERIA_OK;
    return ceria_set_error(error, CERIA_INVALID, "there is no channel %d: it has %d, counted from 0",
                           decoder->channel, decoder->info.channels);
}

static ceria_status check_rate(const sound_decoder *decoder, int former, ceria_error *error) {
    if (!former || decoder->info.samplerate == former)
        return CERIA_OK;
    return ceria_set_error(error, CERIA_INVALID,
                           "its rate changes from %d to %d Hz after %" PRIu64 " samples", former,
                           decoder->info.samplerate, decoder->frames);
}

static ceria_status report_damage(const sound_decoder *decoder, size_t more, const char *cause,
                                  ceria_error *error) {
    return report_cut(decoder, error, "the sound is damaged or cut off after %" PRIu64 " samples (%s)",
                      decoder->frames + more, cause);
}

/* ---- Opening ---- */

/* Says why libsndfile has just refused the input. */
static void report_unreadable(const sound_decoder *decoder, ceria_error *error) {
    const sound_format *const format = decoder->format;
    if (decoder->link.is_cut)
        ceria_set_error(error, CERIA_INVALID, "the sound is cut off at its start");
    else if (format && format->reader == BY_NOTHING)
        ceria_set_error(error, CERIA_INVALID,
                        "this is %s, which cannot be read; give the sound as WAV or FLAC", format->name);
    else if (format)
        ceria_set_error(error, CERIA_INVALID, "the sound cannot be read as %s: %s", format->name,
                        sf_strerror(NULL));
    else if (sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
        ceria_set_error(error, CERIA_INVALID,
                        "not sound of a known format; for samples with no header, give --raw");
    else
        ceria_set_error(error, CERIA_INVALID, "the sound cannot be read: %s", sf_strerror(NULL));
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
    if (!decoder->file)
        report_unreadable(decoder, error);
    pthread_mutex_unlock(&lock);
    if (check_input(decoder, error) || !decoder->file)
        return error->status;
    decoder->input.keeps_all = false;
    decoder->info = info;
    if (check_channel(decoder, error) != CERIA_OK)
        return error->status;
    if (info.channels > 1 && !decoder->block &&
        !(decoder->block = allocate_bytes(BLOCK_VALUES * sizeof(float), error)))
        return error->status;
    return CERIA_OK;
}

static void set_plain_length(sound_decoder *decoder, uint64_t bytes) {
    decoder->length =
        bytes == UNKNOWN_LENGTH ? bytes : decoder->earlier_frames + bytes / decoder->frame_bytes;
}

/* These headers' sizes have 32 bits. So where samples follow their end, the next place where they may end is
 * 4 GiB further on. A pipe can tell only when it gets there. */
static void find_data_end(sound_decoder *decoder) {
    input_bytes *const input = &decoder->input;
    while (decoder->data_bytes != UNKNOWN_LENGTH && has_more_samples(input, decoder->data_bytes))
        decoder->data_bytes += (uint64_t)1 << 32;
    const uint64_t present = input->is_pipe ? UNKNOWN_LENGTH : (uint64_t)(input->end - input->origin);
    set_plain_length(decoder, decoder->data_bytes < present ? decoder->data_bytes : present);
}

/* Looks at the next `bytes`. Where a header does not know the length, only another header ends the samples.
 */
static void end_at_next_header(sound_decoder *decoder, size_t bytes) {
    const int64_t at = decoder->signature ? find_file_start(&decoder->input, decoder->signature, bytes) : -1;
    if (at >= 0)
        set_plain_length(decoder, decoder->data_bytes = (uint64_t)at);
}

/* On a pipe the length may be an estimate, which its writer could not go back to correct. */
static void compare_with_header(sound_decoder *decoder) {
    const uint64_t present = (uint64_t)(decoder->input.end - decoder->input.origin);
    const bool is_longer = present > decoder->header_bytes;
    if (decoder->data_bytes == UNKNOWN_LENGTH || decoder->data_bytes <= present ||
        (!is_longer && decoder->allows_cut))
        return;
    snprintf(decoder->length_warning, sizeof decoder->length_warning,
             is_longer ? "it has %" PRIu64 " samples, and all were read, though its header says %" PRIu64
                       : "it ends after %" PRIu64 " samples, though its header says %" PRIu64,
             present / decoder->frame_bytes, decoder->header_bytes / decoder->frame_bytes);
}

static ceria_status open_plain(sound_decoder *decoder, const plain_header *header, ceria_error *error) {
    input_bytes *const input = &decoder->input;
    const raw_layout *const layout = &header->layout;
    const uint64_t bytes = header->bytes;
    input->origin = input->position;
    decoder->claims.end = bytes == UNKNOWN_LENGTH || (input->is_pipe && header->may_be_estimate) ? 0 : bytes;
    if (check_bytes(decoder, error) != CERIA_OK)
        return error->status;
    decoder->layout = *layout;
    decoder->frame_bytes = (size_t)layout->sample_bytes * layout->channels;
    decoder->header_bytes = decoder->data_bytes = bytes;
    decoder->signature = header->signature;
    set_plain_length(decoder, bytes);
    if (!input->is_pipe) {
        if (bytes == UNKNOWN_LENGTH)
            end_at_next_header(decoder, await_input(input, 0));
        find_data_end(decoder);
        compare_with_header(decoder);
    }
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

/* Says how many bytes of a file follow, from the start of the first joined file at or after `from`. */
static int64_t joined_bytes(const sound_decoder *decoder, uint64_t from) {
    input_bytes input = decoder->input; /* a file's copy can move by itself */
    return find_next_part(&(sound_link){.input = &input}, (int64_t)from) ? input.end - input.origin : 0;
}

/* The libraries would take its header for a part of this one's. */
static void hide_joined_file(sound_decoder *decoder) {
    if (decoder->input.is_pipe || !decoder->claims.end)
        return;
    decoder->hidden_bytes = joined_bytes(decoder, decoder->claims.end);
    decoder->input.end -= decoder->hidden_bytes;
}

static ceria_status open_container(sound_decoder *decoder, bool spools, ceria_error *error) {
    if ((spools && decoder->input.is_pipe && spool_input(&decoder->input, error)) ||
        check_input(decoder, error) || check_bytes(decoder, error))
        return error->status;
    hide_joined_file(decoder);
    return start_library(decoder, (SF_INFO){.format = 0}, error);
}

/* Leaves the piece empty at the end. */
static ceria_status take_piece(sound_decoder *decoder, ceria_error *error) {
    ffmpeg_piece *const piece = &decoder->piece;
    do {
        if (read_ffmpeg(decoder->reader, piece, error) || check_input(decoder, error) ||
            (piece->damage && report_damage(decoder, 0, piece->damage, error)))
            return error->status;
    } while (piece->damage);
    if (!piece->frames)
        return decoder->frames ? CERIA_OK : ceria_set_error(error, CERIA_INVALID, "the sound has no samples");
    const int former = decoder->info.samplerate;
    decoder->info = (SF_INFO){.samplerate = piece->rate, .channels = piece->channels};
    return check_rate(decoder, former, error) ? error->status : check_channel(decoder, error);
}

/* An MP4 may have its index at the end. Only the first piece tells the true rate of AAC. */
static ceria_status open_with_ffmpeg(sound_decoder *decoder, int64_t start, ceria_error *error) {
    input_bytes *const input = &decoder->input;
    input->position = input->origin += start;
    input->keeps_all = false;
    if (decoder->format->is_mp4) {
        if ((input->is_pipe && spool_input(input, error)) || check_input(decoder, error))
            return error->status;
        decoder->claims = read_mp4_claims(input);
    }
    if (decoder->claims.is_joined)
        hide_joined_file(decoder);
    decoder->length = UNKNOWN_LENGTH;
    if (open_ffmpeg(&decoder->reader, input, decoder->format, error) == CERIA_OK)
        return check_bytes(decoder, error) ? error->status : take_piece(decoder, error);
    if (!check_input(decoder, error) && decoder->reader &&
        decoder->claims.end > (uint64_t)(input->end - input->origin))
        ceria_set_error(error, CERIA_INVALID,
                        "the file is cut off, and an MP4 cannot be read without its index");
    return error->status;
}

/* libsndfile would take the tags' length off the end of the sound. */
static void leave_out_tags(input_bytes *input) {
    enum { MP4_ZEROS = 3 }; /* at its start, which pass for a tag's padding */
    uint8_t start[FILE_START_BYTES];
    const int64_t end = skip_tags(input);
    for (int64_t at = end; at > 0 && at >= end - MP4_ZEROS; at -= MP4_ZEROS)
        if (starts_file(start, peek_input(input, at, start, sizeof start))) {
            input->position = input->origin += at;
            return;
        }
}

static ceria_status open_any(sound_decoder *decoder, ceria_error *error) {
    input_bytes *const input = &decoder->input;
    plain_header header;
    if (!await_input(input, 1))
        return check_input(decoder, error) ? error->status
                                           : ceria_set_error(error, CERIA_INVALID, "it is empty");
    leave_out_tags(input);
    if (read_plain_header(input, &header))
        return open_plain(decoder, &header, error);
    const int64_t start = decoder->tag_bytes = skip_tags(input);
    decoder->format = find_sound_format(input, start);
    if (decoder->format && decoder->format->reader == BY_FFMPEG)
        return open_with_ffmpeg(decoder, start, error);
    decoder->claims = read_claims(input);
    decoder->claims.frames += decoder->earlier_frames;
    decoder->link = first_link(input);
    if (open_container(decoder, decoder->claims.needs_file || decoder->link.kind == FREE_MPEG, error) ||
        (input->is_pipe && !stops_with_input(decoder) && open_container(decoder, true, error)))
        return error->status;
    decoder->link.sound_end = (int64_t)decoder->claims.end;
    const sf_count_t claim = decoder->info.frames;
    decoder->length = claim >= 0 && claim < (sf_count_t)1 << 40 ? decoder->earlier_frames + (uint64_t)claim
                                                                : UNKNOWN_LENGTH;
    const bool is_exact = is_flac(decoder) || (decoder->link.kind == FREE_MPEG && decoder->link.claimed);
    if (is_exact && decoder->length != UNKNOWN_LENGTH)
        decoder->claims.frames = decoder->length;
    input->history = is_flac(decoder) ? FLAC_TAIL_BYTES : 0;
    return CERIA_OK;
}

ceria_status open_decoder(sound_decoder *decoder, int descriptor, const raw_layout *raw, int channel,
                          bool allows_cut, ceria_error *error) {
    *decoder = (sound_decoder){
        .link.input = &decoder->input, .channel = channel, .is_raw = raw, .allows_cut = allows_cut};
    if (open_input(&decoder->input, descriptor, error) != CERIA_OK)
        return error->status;
    return raw ? open_plain(decoder, &(plain_header){*raw, .bytes = UNKNOWN_LENGTH}, error)
               : open_any(decoder, error);
}

bool find_stored_samples(const sound_decoder *decoder, stored_samples *samples) {
    *samples = (stored_samples){.descriptor = decoder->input.descriptor,
                                .start = decoder->input.origin,
                                .frames = decoder->length,
                                .layout = decoder->layout,
                                .channel = decoder->channel};
    return decoder->frame_bytes && !decoder->input.is_pipe &&
           !joined_bytes(decoder, decoder->length * decoder->frame_bytes);
}

ceria_status open_stored_samples(sound_decoder *decoder, const stored_samples *samples, ceria_error *error) {
    *decoder = (sound_decoder){.link.input = &decoder->input, .channel = samples->channel};
    input_bytes *const input = &decoder->input;
    if (open_input(input, fcntl(samples->descriptor, F_DUPFD_CLOEXEC, 0), error) != CERIA_OK)
        return error->status;
    input->position = samples->start;
    input->end =
        samples->start + (int64_t)samples->frames * samples->layout.sample_bytes * samples->layout.channels;
    return open_plain(decoder, &(plain_header){samples->layout, .bytes = UNKNOWN_LENGTH}, error);
}

void close_decoder(sound_decoder *decoder) {
    close_ffmpeg(decoder->reader);
    decoder->reader = NULL;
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

/* ---- Reading ---- */

/* What follows such a length may be a tag. */
static bool has_exact_length(const sound_decoder *decoder) {
    return is_flac(decoder) && decoder->length != UNKNOWN_LENGTH;
}

static size_t frames_to_ask(sound_decoder *decoder, size_t room) {
    const size_t most = decoder->block ? BLOCK_VALUES / (size_t)decoder->info.channels : room;
    room = room < most ? room : most;
    if (decoder->frame_bytes && decoder->input.is_pipe && decoder->data_bytes == UNKNOWN_LENGTH)
        end_at_next_header(decoder, smaller_size(await_input(&decoder->input, decoder->frame_bytes),
                                                 (room + 2) * decoder->frame_bytes));
    if (decoder->frame_bytes && decoder->input.is_pipe && decoder->frames == decoder->length)
        find_data_end(decoder);
    const uint64_t left = decoder->length - decoder->frames;
    room = room > left && (decoder->frame_bytes || has_exact_length(decoder)) ? (size_t)left : room;
    if (!decoder->frame_bytes || !room)
        return decoder->input.is_pipe && room > CODED_PIECE ? CODED_PIECE : room;
    const size_t ready = await_input(&decoder->input, decoder->frame_bytes) / decoder->frame_bytes;
    return room < ready ? room : ready;
}

/* Separate sums let the compiler use vectors. */
static double energy_of(const float *values, size_t count) {
    enum { SUMS = 16 };
    float sums[SUMS] = {0};
    size_t i = 0;
    for (; i + SUMS <= count; i += SUMS)
        for (size_t j = 0; j < SUMS; j++)
            sums[j] += values[i + j] * values[i + j];
    double energy = 0;
    for (size_t j = 0; j < SUMS; j++)
        energy += sums[j] + (i + j < count ? values[i + j] * values[i + j] : 0);
    return energy;
}

static void mix_down(sound_decoder *decoder, const float *block, float *samples, size_t count) {
    const size_t channels = (size_t)decoder->info.channels;
    const size_t first = decoder->channel == ALL_CHANNELS ? 0 : (size_t)decoder->channel;
    const size_t used = decoder->channel == ALL_CHANNELS ? channels : 1;
    for (size_t i = 0; i < count; i++)
        samples[i] = block[i * channels + first];
    for (size_t channel = 1; channel < used; channel++)
        for (size_t i = 0; i < count; i++)
            samples[i] += block[i * channels + channel];
    for (size_t i = 0; i < count; i++)
        samples[i] /= (float)used;
    if (used > 1) {
        decoder->mixed_energy += energy_of(samples, count);
        decoder->unrelated_energy += energy_of(block, count * channels) / (double)(used * used);
    }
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
    if (!end_link(&decoder->link) || (is_flac(decoder) && !has_exact_length(decoder) && decoder->frames &&
                                      !ends_with_flac_frame(&decoder->input)))
        return report_cut(decoder, error, "the sound is damaged or cut off after %" PRIu64 " samples",
                          decoder->frames);
    if (decoder->frame_bytes)
        compare_with_header(decoder);
    else if (decoder->claims.may_wrap && decoder->claims.end && !decoder->allows_cut &&
             has_more_samples(&decoder->input, decoder->claims.end))
        return ceria_set_error(
            error, CERIA_INVALID,
            "more follows the sound than its header counts; --allow-cut reads it as far as "
            "the header says");
    return check_bytes(decoder, error);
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
        report_damage(decoder, *count, sf_strerror(decoder->file), error) != CERIA_OK)
        return error->status;
    if (decoder->block)
        mix_down(decoder, decoder->block, samples, *count);
    if (type == CERIA_SOUND_F32 && check_finite(decoder, samples, *count, error) != CERIA_OK)
        return error->status;
    decoder->frames += *count;
    return *count ? CERIA_OK : check_end(decoder, error);
}

static ceria_status decode_piece(sound_decoder *decoder, float *samples, size_t room, size_t *count,
                                 ceria_error *error) {
    ffmpeg_piece *const piece = &decoder->piece;
    if (!piece->frames && take_piece(decoder, error) != CERIA_OK)
        return error->status;
    if (!(*count = smaller_size(room, piece->frames)))
        return CERIA_OK;
    mix_down(decoder, piece->samples, samples, *count);
    piece->samples += *count * (size_t)piece->channels;
    piece->frames -= *count;
    const ceria_status status = check_finite(decoder, samples, *count, error);
    decoder->frames += *count;
    return status;
}

/* ---- Links and joined files ---- */

/* False at the end of the input. */
static bool leave_part(sound_decoder *decoder) {
    enum { FLAC_READ_AHEAD = 1 << 15 }; /* FLAC does not say where it ends, and its decoder reads beyond */
    input_bytes *const input = &decoder->input;
    if (decoder->reader && !decoder->claims.is_joined)
        return false;
    const int64_t from = decoder->claims.end && !decoder->frame_bytes
                             ? (int64_t)decoder->claims.end
                             : input->position - input->origin - (is_flac(decoder) ? FLAC_READ_AHEAD : 0);
    const int64_t least = decoder->frame_bytes ? 0 : decoder->tag_bytes + 1;
    input->end += decoder->hidden_bytes;
    decoder->hidden_bytes = 0;
    return find_next_part(&decoder->link, from > least ? from : least);
}

static ceria_status open_next_part(sound_decoder *decoder, ceria_sound_sample type, ceria_error *error) {
    const int rate = decoder->info.samplerate;
    close_ffmpeg(decoder->reader);
    decoder->reader = NULL;
    decoder->claims = (header_claims){.end = 0};
    decoder->link = (sound_link){.input = &decoder->input};
    decoder->format = NULL;
    decoder->frame_bytes = 0;
    decoder->earlier_frames = decoder->frames;
    decoder->input.keeps_all = true;
    if (open_any(decoder, error) || check_rate(decoder, rate, error))
        return error->status;
    if (type == CERIA_SOUND_S16 && !is_short_sound(decoder))
        return ceria_set_error(error, CERIA_INVALID,
                               "after %" PRIu64
                               " samples of 16-bit mono, a file of another kind is joined to "
                               "it; give the files one by one",
                               decoder->frames);
    return CERIA_OK;
}

ceria_status decode(sound_decoder *decoder, ceria_sound_sample type, void *samples, size_t room,
                    size_t *count, ceria_error *error) {
    while ((decoder->reader ? decode_piece(decoder, samples, room, count, error)
                            : decode_link(decoder, type, samples, room, count, error)) == CERIA_OK) {
        if (*count)
            return CERIA_OK;
        if (!leave_part(decoder))
            return decoder->frames ? check_input(decoder, error)
                                   : ceria_set_error(error, CERIA_INVALID, "the sound has no samples");
        if (open_next_part(decoder, type, error) != CERIA_OK)
            break;
    }
    return error->status;
}
