#include "speech/sound.h"

#include "files/bytes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A header's claim alone allocates no more. */
enum { MOST_FIRST_ROOM = 1 << 26, SPARE_ROOM = 1 << 12 };

static bool is_named_raw(const char *path) {
    const char *const dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".raw") == 0 || strcasecmp(dot, ".pcm") == 0);
}

ceria_status open_sound(sound *input, const char *path, const sound_options *reading, ceria_error *error) {
    *input = (sound){.name = strcmp(path, "-") == 0 ? "standard input" : path};
    sound_decoder *const decoder = &input->decoder;
    if (open_decoder(decoder, path, reading->is_raw || is_named_raw(path) ? &reading->raw : NULL,
                     reading->channel, reading->allows_cut, error))
        return name_the_file(error->status, input->name, error);
    const double own_rate = decoder->info.samplerate;
    input->rate = reading->rate ? reading->rate : own_rate;
    if (input->rate != own_rate && !(input->resampler = open_resampler(decoder, input->rate, error)))
        return name_the_file(error->status, input->name, error);
    input->sample = is_short_sound(decoder) && !input->resampler ? CERIA_SOUND_S16 : CERIA_SOUND_F32;
    if (decoder->length != UNKNOWN_LENGTH)
        input->expected = (size_t)ceil((double)decoder->length * (input->rate / own_rate));
    return CERIA_OK;
}

void close_sound(sound *input) {
    if (!input->name)
        return;
    close_resampler(input->resampler);
    input->resampler = NULL;
    close_decoder(&input->decoder);
}

ceria_status read_sound(sound *input, void *samples, size_t room, size_t *count, ceria_error *error) {
    return name_the_file(input->resampler
                             ? resample(input->resampler, samples, room, count, error)
                             : decode(&input->decoder, input->sample, samples, room, count, error),
                         input->name, error);
}

ceria_status read_whole_sound(sound *input, void **samples, size_t *count, ceria_error *error) {
    const size_t size = bytes_per_sample(input);
    *samples = NULL;
    *count = 0;
    for (size_t room = 0, more = 1; more > 0; *count += more) {
        if (*count == room) {
            room = room
                       ? 2 * room
                       : (input->expected < MOST_FIRST_ROOM ? input->expected : MOST_FIRST_ROOM) + SPARE_ROOM;
            void *const larger = allocate_bytes(room * size, error);
            if (!larger)
                return name_the_file(error->status, input->name, error);
            if (*samples)
                memcpy(larger, *samples, *count * size);
            free(*samples);
            *samples = larger;
        }
        if (read_sound(input, (char *)*samples + *count * size, room - *count, &more, error) != CERIA_OK)
            return error->status;
    }
    return CERIA_OK;
}
