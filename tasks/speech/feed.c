/* A clip in pieces. Every count follows from the number of samples, so no step waits for another's result. */
#include "byte_queue.h"
#include "common/plan.h"
#include "deltas.h"
#include "speech_plan.h"

#include <stdlib.h>
#include <string.h>

/* A file's header may claim any length. */
static const size_t MOST_EXPECTED_BYTES = (size_t)1 << 30;

enum { LONG_PIECE_FRAMES = 32 };

struct ceria_feed {
    const ceria_speech *plan;
    size_t received;        /* samples */
    size_t computed, given; /* frames */

    byte_queue samples;
    byte_queue rows;            /* that wait for the clip's end or for their deltas, and those before them */
    byte_queue bands, extremes; /* that wait for the clip's peak */
    byte_queue results;         /* of a push */
};

static size_t row_bytes(const ceria_feed *feed) {
    return ceria_speech_width(feed->plan) * sizeof(float);
}

static size_t band_bytes(const ceria_feed *feed) {
    return front_width(&feed->plan->config.front) * sizeof(float);
}

static bool holds_all(const ceria_feed *feed) {
    return feed->plan->config.back.has_floor || is_normalized(feed->plan);
}

static size_t reach_of(const ceria_feed *feed) {
    return ceria__delta_reach(&feed->plan->config.options.deltas);
}

ceria_feed *ceria_feed_open(const ceria_speech *plan, size_t expected, ceria_error *error) {
    ceria_feed *const feed = plan ? calloc(1, sizeof *feed) : NULL;
    if (!plan)
        ceria__no_plan(error);
    else if (!feed)
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a feed");
    if (!feed)
        return NULL;
    feed->plan = plan;
    if (holds_all(feed)) {
        const size_t frames = smaller(ceria__count_frames(&plan->config, expected),
                                      MOST_EXPECTED_BYTES / greatest(row_bytes(feed), band_bytes(feed)));
        feed->rows.expected = frames * row_bytes(feed);
        feed->bands.expected = frames * band_bytes(feed);
        feed->extremes.expected = frames * sizeof(speech_extremes);
    }
    return feed;
}

void ceria_feed_close(ceria_feed *feed) {
    if (!feed)
        return;
    byte_queue *const queues[] = {&feed->samples, &feed->rows, &feed->bands, &feed->extremes, &feed->results};
    for (size_t i = 0; i < sizeof queues / sizeof *queues; i++)
        ceria__free_queue(&feed->plan->target, queues[i]);
    free(feed);
}

/* ---- Counting ---- */

static int64_t next_start(const ceria_feed *feed) {
    return feed->plan->config.start + (int64_t)(feed->computed * feed->plan->config.front.hop);
}

/* The frames that no later sample can change. */
static size_t frames_within(const ceria_feed *feed, size_t samples) {
    const speech_config *const config = &feed->plan->config;
    const int64_t beyond_first = (int64_t)samples - config->start - config->front.length;
    if (beyond_first < 0 || (config->front.edge == EDGE_REFLECTION && (int64_t)samples <= -config->start))
        return 0;
    return smaller((size_t)beyond_first / config->front.hop + 1, ceria__count_frames(config, samples));
}

static size_t frames_settled(const ceria_feed *feed, size_t samples) {
    const size_t frames = frames_within(feed, samples);
    return holds_all(feed) || ceria__check_delta_frames(&feed->plan->config.options.deltas, frames, NULL)
               ? 0
               : frames - smaller(frames, reach_of(feed));
}

size_t ceria_feed_room(const ceria_feed *feed, size_t samples) {
    return !feed || holds_all(feed) ? 0 : samples / feed->plan->config.front.hop + 2 + reach_of(feed);
}

/* ---- Spawning ---- */

static ceria_view more_rows(const ceria_feed *feed, byte_queue *queue, size_t count, size_t bytes) {
    return ceria_matrix(ceria__extend_queue(&feed->plan->target, queue, count * bytes), bytes);
}

/* Computes the frames up to `end` from the last samples received: into `out` if it has a buffer, whose first
 * row is the next to be given, and otherwise into the queues. */
static void compute_frames(ceria_feed *feed, ceria_view latest, size_t end, ceria_view out) {
    const ceria_speech *const plan = feed->plan;
    const size_t count = end - feed->computed, at_hand = samples_in(plan, latest);
    const int64_t start = next_start(feed) - (int64_t)(feed->received - at_hand);
    const clip_list clip = {rows_of_one((speech_clip){.length = at_hand, .frames = count, .start = start}),
                            plan->tables};
    if (!count)
        return;
    if (plan->config.back.has_floor) {
        ceria__spawn_front(plan, &clip, latest,
                           has_rows_apart(plan) ? more_rows(feed, &feed->bands, count, band_bytes(feed))
                                                : more_rows(feed, &feed->rows, count, row_bytes(feed)),
                           more_rows(feed, &feed->extremes, count, sizeof(speech_extremes)));
    } else {
        const ceria_view work = ceria_alloc(plan->target.scheduler, ceria__plain_work_bytes(plan, count));
        ceria__spawn_plain(
            plan, &clip, latest, work,
            out.buffer ? some_rows(ceria_matrix(out, row_bytes(feed)), feed->computed - feed->given, count)
                       : more_rows(feed, &feed->rows, count, row_bytes(feed)));
        ceria_free(plan->target.scheduler, work);
    }
    feed->computed = end;
}

/* What the next frame needs, and what the clip's end may reflect. */
static size_t bytes_to_keep(const ceria_feed *feed) {
    const int64_t ahead = (int64_t)feed->received - next_start(feed);
    return ((ahead > 0 ? (size_t)ahead : 0) + feed->plan->config.front.size) * sample_bytes_of(feed->plan);
}

/* Adds the deltas of the queued rows from the last given up to `end`, and returns those rows' bytes. */
static ceria_view give_rows(ceria_feed *feed, size_t end) {
    const ceria_speech *const plan = feed->plan;
    const ceria_view bytes = queue_view(&feed->rows), rows = ceria_matrix(bytes, row_bytes(feed));
    const size_t count = end - feed->given, first = rows.rows - (feed->computed - feed->given);
    ceria__spawn_deltas(&plan->target, &plan->config.options.deltas, plain_width(plan), rows, first, count);
    feed->given = end;
    keep_last(&feed->rows, (feed->computed - end + reach_of(feed) + 1) * row_bytes(feed));
    return ceria_slice(bytes, first * row_bytes(feed), count * row_bytes(feed));
}

static bool writes_directly(const ceria_feed *feed) {
    return !holds_all(feed) && !reach_of(feed);
}

/* `latest` ends with `count` new samples. `out` is as large as the rows that the whole piece settles. */
static void take_samples(ceria_feed *feed, ceria_view latest, size_t count, ceria_view out) {
    feed->received += count;
    compute_frames(feed, latest, frames_within(feed, feed->received),
                   writes_directly(feed) ? out : (ceria_view){0});
}

static void end_piece(ceria_feed *feed, ceria_view out) {
    const size_t settled = frames_settled(feed, feed->received);
    keep_last(&feed->samples, bytes_to_keep(feed));
    if (!writes_directly(feed) && settled > feed->given)
        ceria__copy_bytes(&feed->plan->target, give_rows(feed, settled), out);
    feed->given = settled;
}

static void queue_samples(ceria_feed *feed, ceria_view samples) {
    const step_target *const target = &feed->plan->target;
    ceria__copy_bytes(target, samples, ceria__extend_queue(target, &feed->samples, samples.row_bytes));
}

/* Of a long piece only the ends are copied: the frames between them are read where they lie. */
static void take_piece(ceria_feed *feed, ceria_view in, ceria_view out) {
    const size_t count = samples_in(feed->plan, in), size = feed->plan->config.front.size;
    const size_t head = count < LONG_PIECE_FRAMES * size ? count : size;
    queue_samples(feed, ceria_slice(in, 0, head * sample_bytes_of(feed->plan)));
    take_samples(feed, queue_view(&feed->samples), head, out);
    if (head < count) {
        take_samples(feed, in, count - head, out);
        keep_last(&feed->samples, 0);
        queue_samples(feed, ceria_slice(in, in.row_bytes - bytes_to_keep(feed), bytes_to_keep(feed)));
    }
    end_piece(feed, out);
}

static ceria_status check_piece(const ceria_feed *feed, size_t samples, size_t *frames, ceria_error *error) {
    if (!feed)
        return ceria__no_plan(error);
    const size_t kept_from = holds_all(feed) ? 0 : feed->computed;
    if (samples > MOST_SAMPLES ||
        ceria__count_frames(&feed->plan->config, feed->received + samples) - kept_from > MOST_FRAMES)
        return ceria_set_error(error, CERIA_INVALID,
                               "a feed takes at most 2^40 samples at once, and holds 2^31 frames");
    *frames = frames_settled(feed, feed->received + samples) - feed->given;
    return CERIA_OK;
}

static ceria_status spawn_piece(ceria_feed *feed, ceria_view in, ceria_view out, size_t *frames,
                                ceria_error *error) {
    const size_t count = feed ? samples_in(feed->plan, in) : 0;
    if (check_piece(feed, count, frames, error) != CERIA_OK)
        return CERIA_INVALID;
    const plan_port ports[] = {samples_port(feed->plan, count), features_port(feed->plan, *frames)};
    if (!in.buffer || !out.buffer)
        return ceria_set_error(error, CERIA_INVALID, "the %s has no buffer", ports[in.buffer != NULL].name);
    if (ceria__check_view(&ports[0], &in, error) || ceria__check_view(&ports[1], &out, error))
        return CERIA_INVALID;
    take_piece(feed, in, out);
    return CERIA_OK;
}

ceria_status ceria_feed_spawn(ceria_feed *feed, ceria_view in, ceria_view out, size_t *frames,
                              ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_piece(feed, in, out, frames, &reason);
    return ceria__report_spawn(status, &reason, feed ? feed->plan->target.scheduler : NULL, out, error);
}

static ceria_status await_rows(const ceria_feed *feed, ceria_view bytes, ceria_frames *ready,
                               ceria_error *error) {
    const float *const rows = ceria_acquire(feed->plan->target.scheduler, bytes, error);
    *ready = (ceria_frames){rows, rows ? bytes.row_bytes / row_bytes(feed) : 0};
    return rows ? CERIA_OK : error->status;
}

static ceria_status push_piece(ceria_feed *feed, const void *samples, size_t count, ceria_frames *ready,
                               ceria_error *error) {
    size_t frames = 0;
    if (check_piece(feed, count, &frames, error) != CERIA_OK)
        return CERIA_INVALID;
    if (count && !samples)
        return ceria_set_error(error, CERIA_INVALID, "there cannot be %zu samples at a null pointer", count);
    const step_target *const target = &feed->plan->target;
    const size_t bytes = count * sample_bytes_of(feed->plan);
    void *const room =
        ceria_acquire(target->scheduler, ceria__extend_queue(target, &feed->samples, bytes), error);
    if (!room)
        return error->status;
    if (count)
        memcpy(room, samples, bytes);
    feed->results.begin = feed->results.end = 0;
    const ceria_view out = ceria__extend_queue(target, &feed->results, frames * row_bytes(feed));
    take_samples(feed, queue_view(&feed->samples), count, out);
    end_piece(feed, out);
    return await_rows(feed, out, ready, error);
}

ceria_status ceria_feed_push(ceria_feed *feed, const void *samples, size_t count, ceria_frames *ready,
                             ceria_error *error) {
    *ready = (ceria_frames){0};
    if (!feed)
        return ceria__no_plan(error);
    ceria_graph *const paused = ceria_pause_recording(feed->plan->target.scheduler);
    const ceria_status status =
        push_piece(feed, samples, count, ready, error ? error : &(ceria_error){.status = CERIA_OK});
    ceria_resume_recording(paused);
    return status;
}

/* The steps that need all frames. */
static void finish_clip(ceria_feed *feed) {
    const ceria_speech *const plan = feed->plan;
    const size_t frames = feed->computed;
    const bool is_apart = plan->config.back.has_floor && has_rows_apart(plan);
    const ceria_view rows = is_apart ? more_rows(feed, &feed->rows, frames, row_bytes(feed))
                                     : ceria_matrix(queue_view(&feed->rows), row_bytes(feed));
    if (plan->config.back.has_floor)
        ceria__spawn_back(&plan->target, &plan->config.back, plan->tables,
                          &(clip_list){rows_of_one((speech_clip){.frames = frames}), plan->tables},
                          queue_view(&feed->extremes),
                          is_apart ? ceria_matrix(queue_view(&feed->bands), band_bytes(feed)) : rows, rows);
    if (is_normalized(plan))
        ceria__spawn_normalize(&plan->target, plan->config.options.norm_vars, plain_width(plan), rows, rows);
}

static ceria_status end_clip(ceria_feed *feed, ceria_frames *ready, ceria_error *error) {
    if (ceria__check_clip(&feed->plan->config, feed->received, error) != CERIA_OK)
        return CERIA_INVALID;
    const size_t frames = ceria__count_frames(&feed->plan->config, feed->received);
    size_t unused;
    if (frames == feed->given || check_piece(feed, 0, &unused, error) != CERIA_OK)
        return frames == feed->given ? CERIA_OK : CERIA_INVALID;
    compute_frames(feed, queue_view(&feed->samples), frames, (ceria_view){0});
    finish_clip(feed);
    return await_rows(feed, give_rows(feed, frames), ready, error);
}

ceria_status ceria_feed_end(ceria_feed *feed, ceria_frames *ready, ceria_error *error) {
    *ready = (ceria_frames){0};
    if (!feed)
        return ceria__no_plan(error);
    ceria_graph *const paused = ceria_pause_recording(feed->plan->target.scheduler);
    const ceria_status status = end_clip(feed, ready, error ? error : &(ceria_error){.status = CERIA_OK});
    ceria_resume_recording(paused);
    byte_queue *const queues[] = {&feed->samples, &feed->rows, &feed->bands, &feed->extremes};
    for (size_t i = 0; i < sizeof queues / sizeof *queues; i++)
        queues[i]->begin = queues[i]->end = 0;
    feed->received = feed->computed = feed->given = 0;
    return status;
}
