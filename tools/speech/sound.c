#include "speech/sound.h"

#include "files/bytes.h"
#include "speech/shell_command.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* A header's claim alone allocates no more. */
enum { MOST_FIRST_ROOM = 1 << 26, SPARE_ROOM = 1 << 12 };

static bool is_named_raw(const char *path) {
    const char *const dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".raw") == 0 || strcasecmp(dot, ".pcm") == 0);
}

/* A command that has failed explains a sound that is missing or cut off. If we stop reading first, it fails
 * because of us. */
static ceria_status end_shell_command(sound *input, ceria_status status, ceria_error *error) {
    input_bytes *const bytes = &input->decoder.input;
    if (!input->command)
        return status;
    if (status == CERIA_OK)
        drain_input(bytes);
    const bool was_read = bytes->end != ENDLESS_INPUT;
    const pid_t command = input->command;
    input->command = 0;
    close_input(bytes);
    return wait_for_shell_command(command, was_read ? error : NULL) && was_read ? error->status : status;
}

static ceria_status open_source(sound *input, const sound_source *source, const sound_options *reading,
                                ceria_error *error) {
    if (source->part)
        return open_stored_samples(&input->decoder, source->part, error);
    const char *const path = source->path;
    const int descriptor = source->is_command       ? start_shell_command(path, &input->command)
                           : strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(path, O_RDONLY | O_CLOEXEC);
    const ceria_status status = open_decoder(&input->decoder, descriptor,
                                             reading->is_raw || is_named_raw(path) ? &reading->raw : NULL,
                                             reading->channel, reading->allows_cut, error);
    return status == CERIA_OK ? status : end_shell_command(input, status, error);
}

ceria_status open_sound(sound *input, const sound_source *source, const sound_options *reading,
                        ceria_error *error) {
    *input = (sound){.name = source->name                     ? source->name
                             : strcmp(source->path, "-") == 0 ? "standard input"
                                                              : source->path,
                     .fixed_length = reading->fixed_length};
    sound_decoder *const decoder = &input->decoder;
    if (open_source(input, source, reading, error) != CERIA_OK)
        return name_the_file(error->status, input->name, error);
    const double own_rate = decoder->info.samplerate;
    input->rate = reading->rate ? reading->rate : own_rate;
    if (input->rate != own_rate && !(input->resampler = open_resampler(decoder, input->rate, error)))
        return name_the_file(error->status, input->name, error);
    input->sample = is_short_sound(decoder) && !input->resampler ? CERIA_SOUND_S16 : CERIA_SOUND_F32;
    if (input->fixed_length)
        input->expected = input->fixed_length;
    else if (decoder->length != UNKNOWN_LENGTH)
        input->expected = (size_t)ceil((double)decoder->length * (input->rate / own_rate));
    return CERIA_OK;
}

void close_sound(sound *input) {
    if (!input->name)
        return;
    close_resampler(input->resampler);
    input->resampler = NULL;
    close_decoder(&input->decoder);
    if (input->command)
        wait_for_shell_command(input->command, NULL);
    input->command = 0;
}

static ceria_status read_more(sound *input, void *samples, size_t room, size_t *count, ceria_error *error) {
    *count = 0;
    if (input->has_ended)
        return CERIA_OK;
    const ceria_status status = input->resampler
                                    ? resample(input->resampler, samples, room, count, error)
                                    : decode(&input->decoder, input->sample, samples, room, count, error);
    input->has_ended = status != CERIA_OK || *count == 0;
    return name_the_file(input->has_ended ? end_shell_command(input, status, error) : status, input->name,
                         error);
}

static ceria_status read_fixed_length(sound *input, void *samples, size_t room, size_t *count,
                                      ceria_error *error) {
    const size_t wanted = smaller_size(room, input->fixed_length - input->given);
    /* After the last sample, one more tells whether any are left out. */
    if (read_more(input, samples, wanted ? wanted : 1, count, error) != CERIA_OK)
        return error->status;
    input->was_trimmed |= !wanted && *count;
    if (!wanted || !*count) {
        memset(samples, 0, wanted * bytes_per_sample(input));
        *count = wanted;
    }
    input->given += *count;
    return CERIA_OK;
}

ceria_status read_sound(sound *input, void *samples, size_t room, size_t *count, ceria_error *error) {
    if (!input->unread_count)
        return (input->fixed_length ? read_fixed_length : read_more)(input, samples, room, count, error);
    *count = smaller_size(room, input->unread_count);
    memcpy(samples, input->unread, *count * bytes_per_sample(input));
    unread_sound(input, input->unread + *count * bytes_per_sample(input), input->unread_count - *count);
    return CERIA_OK;
}

ceria_status read_whole_sound(sound *input, size_t most, void **samples, size_t *count, ceria_error *error) {
    const size_t size = bytes_per_sample(input);
    *samples = NULL;
    *count = 0;
    for (size_t room = 0, more = 1; more > 0 && *count <= most; *count += more) {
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
