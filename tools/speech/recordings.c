#include "speech/recordings.h"

#include "files/bytes.h"
#include "speech/warnings.h"

#include <math.h>
#include <stdlib.h>

/* A recording stays open if it is needed again within that many segments. This also bounds the open files. */
enum { LOOK_AHEAD = 64, COPY_SAMPLES = 1 << 14 };

static const double MOST_OVERSHOOT_SECONDS = 0.5; /* as in Kaldi's extract-segments */

typedef struct recording {
    struct recording *next;
    const char *source;
    int channel;
    size_t users;

    pthread_mutex_t lock; /* its first user opens it, while the others wait */
    bool was_opened;
    ceria_error outcome;
    sound whole;
    FILE *copy;
    stored_samples samples;
} recording;

static int channel_of(const recording_store *store, size_t index) {
    const int channel = store->list->segments[index].channel;
    return channel >= 0 ? channel : store->reading->channel;
}

static bool is_recording_of(const recording *it, const recording_store *store, size_t index) {
    return it->source == store->list->sources[index] && it->channel == channel_of(store, index);
}

/* The link of the chain that holds a segment's recording, or the empty one at its end. Hold the lock. */
static recording **find_recording(recording_store *store, size_t index) {
    recording **link = &store->first;
    while (*link && !is_recording_of(*link, store, index))
        link = &(*link)->next;
    return link;
}

static recording *use_recording(recording_store *store, size_t index, ceria_error *error) {
    pthread_mutex_lock(&store->lock);
    recording **const link = find_recording(store, index);
    if (!*link && (*link = allocate_zeros(sizeof **link, error)))
        **link = (recording){.source = store->list->sources[index],
                             .channel = channel_of(store, index),
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    recording *const it = *link;
    if (it)
        it->users++;
    pthread_mutex_unlock(&store->lock);
    return it;
}

static ceria_status copy_samples(recording *it, ceria_error *error) {
    if (!(it->copy = open_scratch_file(error)))
        return name_the_file(error->status, "a temporary file", error);
    const size_t size = bytes_per_sample(&it->whole);
    const int encoding = it->whole.sample == CERIA_SOUND_S16 ? SF_FORMAT_PCM_16 : SF_FORMAT_FLOAT;
    it->samples = (stored_samples){.descriptor = fileno(it->copy),
                                   .layout = {.encoding = encoding | SF_ENDIAN_CPU,
                                              .sample_bytes = (unsigned)size,
                                              .channels = 1,
                                              .rate = (unsigned)it->whole.rate},
                                   .channel = ALL_CHANNELS};
    float piece[COPY_SAMPLES];
    for (size_t count = 1; count > 0; it->samples.frames += count) {
        if (read_sound(&it->whole, piece, COPY_SAMPLES, &count, error) != CERIA_OK)
            return error->status;
        if (fwrite(piece, size, count, it->copy) != count || (count == 0 && fflush(it->copy) != 0))
            return name_the_file(report_errno(error), "a temporary file", error);
    }
    return CERIA_OK;
}

static ceria_status open_recording(recording *it, sound_options reading, ceria_error *error) {
    reading.channel = it->channel;
    reading.rate = 0; /* each segment is resampled and padded by itself */
    reading.fixed_length = 0;
    const sound_source source = {.path = it->source, .is_command = is_command_entry(it->source)};
    ceria_status status = open_sound(&it->whole, &source, &reading, error);
    if (status == CERIA_OK && find_stored_samples(&it->whole.decoder, &it->samples))
        return CERIA_OK;
    if (status == CERIA_OK)
        status = copy_samples(it, error);
    close_sound(&it->whole);
    return status;
}

static ceria_status cut_segment(stored_samples *samples, const segment *part, ceria_error *error) {
    const double rate = samples->layout.rate, frames = (double)samples->frames;
    const double first = round(part->start * rate), end = part->end < 0 ? frames : round(part->end * rate);
    if (first >= frames || end > frames + MOST_OVERSHOOT_SECONDS * rate)
        return ceria_set_error(
            error, CERIA_INVALID, "the segment %s at %g s, but the recording has only %g s",
            first >= frames ? "starts" : "ends", first >= frames ? part->start : part->end, frames / rate);
    samples->start += (int64_t)first * samples->layout.sample_bytes * samples->layout.channels;
    samples->frames = (uint64_t)(fmin(end, frames) - first);
    return CERIA_OK;
}

ceria_status open_segment(recording_store *store, size_t index, const char *name, sound *input,
                          ceria_error *error) {
    recording *const it = use_recording(store, index, error);
    if (!it)
        return name_the_file(error->status, name, error);
    pthread_mutex_lock(&it->lock);
    if (!it->was_opened)
        it->outcome.status = open_recording(it, *store->reading, &it->outcome);
    it->was_opened = true;
    pthread_mutex_unlock(&it->lock);
    if (it->outcome.status != CERIA_OK) {
        *error = it->outcome;
        return name_the_file(error->status, store->list->keys[index], error);
    }
    stored_samples part = it->samples;
    if (cut_segment(&part, &store->list->segments[index], error) != CERIA_OK)
        return name_the_file(error->status, name, error);
    return open_sound(input, &(sound_source){.name = name, .part = &part}, store->reading, error);
}

static void close_recording(recording **link) {
    recording *const it = *link;
    *link = it->next;
    if (it->outcome.status == CERIA_OK)
        warn_about_sound(&it->whole);
    close_sound(&it->whole);
    if (it->copy)
        fclose(it->copy);
    pthread_mutex_destroy(&it->lock);
    free(it);
}

static bool is_needed_soon(const recording *it, const recording_store *store, size_t index) {
    for (size_t next = index + 1; next <= index + LOOK_AHEAD && next < store->list->count; next++)
        if (is_recording_of(it, store, next))
            return true;
    return false;
}

void end_segment(recording_store *store, size_t index) {
    pthread_mutex_lock(&store->lock);
    recording **const link = find_recording(store, index);
    if (*link && --(*link)->users == 0 && !is_needed_soon(*link, store, index))
        close_recording(link);
    pthread_mutex_unlock(&store->lock);
}

void close_recordings(recording_store *store) {
    while (store->first)
        close_recording(&store->first);
}
