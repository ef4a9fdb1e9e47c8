#include "speech/decoder.h"

#include "files/bytes.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    BLOCK_VALUES = 1 << 16,
    CODED_PIECE = 8192 /* frames asked of a compressed pipe, which waits until it has them all */
};

static ceria_status check_input(const sound_decoder *decoder, ceria_error *error) {
    errno = decoder->input.failure;
    return errno ? report_errno(error) : CERIA_OK;
}

static ceria_status start_library(sound_decoder *decoder, ceria_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* the cause of a failure to open is global */
    pthread_mutex_lock(&lock);
    decoder->file = sf_open_virtual(&input_functions, SFM_READ, &decoder->info, &decoder->input);
    if (!decoder->file && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT)
        ceria_set_error(error, CERIA_INVALID,
                        "not sound of a known format; for samples with no header, give --raw");
    else if (!decoder->file)
        ceria_set_error(error, CERIA_INVALID, "the sound cannot be read: %s", sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    return check_input(decoder, error) || !decoder->file ? error->status : CERIA_OK;
}

static ceria_status open_plain(sound_decoder *decoder, const raw_layout *layout, uint64_t bytes,
                               ceria_error *error) {
    input_bytes *const input = &decoder->input;
    const uint64_t present = input->is_pipe ? UNKNOWN_LENGTH : await_input(input, 0);
    if (bytes != UNKNOWN_LENGTH && bytes > present)
        return ceria_set_error(error, CERIA_INVALID,
                               "the file is cut off: its header calls for %" PRIu64
                               " bytes of samples, and %" PRIu64 " follow",
                               bytes, present);
    bytes = bytes < present ? bytes : present;
    input->origin = input->position;
    decoder->frame_bytes = (size_t)layout->sample_bytes * layout->channels;
    decoder->length = bytes == UNKNOWN_LENGTH ? bytes : bytes / decoder->frame_bytes;
    decoder->info = (SF_INFO){.samplerate = (int)layout->rate,
                              .channels = (int)layout->channels,
                              .format = SF_FORMAT_RAW | layout->encoding};
    return start_library(decoder, error);
}

static ceria_status open_any(sound_decoder *decoder, ceria_error *error) {
    raw_layout layout;
    uint64_t bytes;
    if (!await_input(&decoder->input, 1))
        return check_input(decoder, error) ? error->status
                                           : ceria_set_error(error, CERIA_INVALID, "it is empty");
    if (read_wav_header(&decoder->input, &layout, &bytes))
        return open_plain(decoder, &layout, bytes, error);
    seek_input(&decoder->input, 0);
    if (start_library(decoder, error) != CERIA_OK)
        return error->status;
    const sf_count_t claim = decoder->info.frames;
    decoder->length = claim >= 0 && claim < (sf_count_t)1 << 40 ? (uint64_t)claim : UNKNOWN_LENGTH;
    return CERIA_OK;
}

ceria_status open_decoder(sound_decoder *decoder, const char *path, const raw_layout *raw, int channel,
                          ceria_error *error) {
    *decoder = (sound_decoder){.channel = channel, .is_raw = raw};
    if (open_input(&decoder->input, path, error) != CERIA_OK ||
        (raw ? open_plain(decoder, raw, UNKNOWN_LENGTH, error) : open_any(decoder, error)) != CERIA_OK)
        return error->status;
    decoder->input.keeps_all = false;
    if (channel >= decoder->info.channels)
        return ceria_set_error(error, CERIA_INVALID, "there is no channel %d: it has %d, counted from 0",
                               channel, decoder->info.channels);
    if (decoder->info.channels > 1 && !(decoder->block = allocate_bytes(BLOCK_VALUES * sizeof(float), error)))
        return error->status;
    return CERIA_OK;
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
    return (decoder->info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC && decoder->length != UNKNOWN_LENGTH;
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
        return ceria_set_error(error, CERIA_INVALID,
                               "it ends within a sample; are its format and channels right?");
    if (has_exact_length(decoder) && decoder->frames < decoder->length)
        return ceria_set_error(error, CERIA_INVALID,
                               "the sound is cut off after %" PRIu64 " of %" PRIu64 " samples",
                               decoder->frames, decoder->length);
    return decoder->frames ? CERIA_OK : ceria_set_error(error, CERIA_INVALID, "the sound has no samples");
}

ceria_status decode(sound_decoder *decoder, ceria_sound_sample type, void *samples, size_t room,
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
    if (sf_error(decoder->file) != SF_ERR_NO_ERROR)
        return ceria_set_error(error, CERIA_INVALID,
                               "the sound is damaged or cut off after %" PRIu64 " samples: %s",
                               decoder->frames + *count, sf_strerror(decoder->file));
    if (decoder->block)
        mix_down(decoder, samples, *count);
    if (type == CERIA_SOUND_F32 && check_finite(decoder, samples, *count, error) != CERIA_OK)
        return error->status;
    decoder->frames += *count;
    return *count ? CERIA_OK : check_end(decoder, error);
}
