#include "clips.h"

#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static ceria_error error;

test_clip random_clip(uint64_t *seed, size_t count) {
    const test_clip clip = {count, malloc(count * sizeof(int16_t) + !count),
                            malloc(count * sizeof(float) + !count)};
    const double level = 200 * random_fraction(seed), loud = 30000 * random_fraction(seed) + 500;
    for (size_t i = 0; i < count; i++) {
        clip.shorts[i] =
            (int16_t)(level + (2 * random_fraction(seed) - 1) * (i < count / 2 ? loud / 8 : loud));
        clip.floats[i] = (float)clip.shorts[i] / 32768;
    }
    return clip;
}

void free_clip(test_clip clip) {
    free(clip.shorts);
    free(clip.floats);
}

static bool toss(uint64_t *seed) {
    return random_below(seed, 2);
}

static void randomize_librosa(uint64_t *seed, ceria_speech_options *o, size_t size) {
    static const double powers[] = {2, 2, 1, 1.5, 0, 0};
    o->n_fft = size;
    o->win_length = toss(seed) ? 0 : size - random_below(seed, size / 2);
    o->hop_length = 1 + random_below(seed, size + size / 4);
    o->center = toss(seed);
    o->pad_mode = toss(seed);
    o->power = powers[random_below(seed, o->feature == CERIA_STFT ? 6 : 4)];
    o->htk = toss(seed);
    o->norm = toss(seed);
    o->db = toss(seed);
    o->decibels = (ceria_decibel_options){toss(seed) ? 0.5 : INFINITY, 1e-7, toss(seed) ? 15 : INFINITY};
}

static void randomize_kaldi(uint64_t *seed, ceria_speech_options *o, size_t size) {
    o->round_to_power_of_two = (size & (size - 1)) == 0;
    const size_t length = size - (o->round_to_power_of_two ? random_below(seed, size / 2) : 0);
    o->frame_length = ((double)length + 0.5) * 1000 / o->sr;
    o->frame_shift = ((double)random_below(seed, size + size / 4) + 1.5) * 1000 / o->sr;
    o->preemphasis_coefficient = toss(seed) ? 0.97 : 0;
    o->energy_floor = toss(seed) ? 1e8 : 0;
    bool *const flags[] = {&o->snip_edges, &o->remove_dc_offset, &o->raw_energy,   &o->htk_compat,
                           &o->use_energy, &o->use_power,        &o->use_log_fbank};
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        *flags[i] = toss(seed);
}

ceria_speech_options random_options(uint64_t *seed, ceria_feature feature, size_t size) {
    ceria_speech_options o = ceria_speech_preset(feature);
    o.sample = toss(seed);
    o.n_mels = 3 + random_below(seed, 40);
    if (feature == CERIA_WHISPER_LOGMEL) {
        o.padding = toss(seed) ? random_below(seed, 700) : 0;
        return o;
    }
    o.sr = 8000 + (double)random_below(seed, 40000);
    o.window = random_below(seed, CERIA_RECTANGULAR + 1);
    o.fmin = 10 + 100 * random_fraction(seed);
    o.fmax = toss(seed) ? 0 : o.sr * 0.41;
    o.n_mfcc = 1 + random_below(seed, o.n_mels);
    o.lifter = toss(seed) ? 0 : 3.5;
    (feature >= CERIA_KALDI_FBANK ? randomize_kaldi : randomize_librosa)(seed, &o, size);
    return o;
}

void add_random_last_steps(uint64_t *seed, ceria_speech_options *options) {
    options->norm_means = random_below(seed, 5) == 0;
    options->norm_vars = random_below(seed, 5) == 0;
    options->deltas = (ceria_delta_options){random_below(seed, 3), random_below(seed, 3),
                                            3 + 2 * random_below(seed, 3), 1 + random_below(seed, 2)};
}

size_t random_length(uint64_t *seed, const ceria_speech_options *o, size_t frames) {
    const bool is_kaldi = o->feature == CERIA_KALDI_FBANK || o->feature == CERIA_KALDI_MFCC;
    const size_t size = is_kaldi ? (size_t)(o->frame_length * o->sr / 1000) : o->n_fft;
    const size_t hop = is_kaldi ? (size_t)(o->frame_shift * o->sr / 1000) : o->hop_length;
    const size_t least = o->deltas.order && o->deltas.mode == CERIA_DELTA_INTERP
                             ? size + o->deltas.width * hop
                         : o->feature == CERIA_WHISPER_LOGMEL ? 201
                         : is_kaldi                           ? 0
                         : o->center                          ? 1
                                                              : size;
    return least + random_below(seed, random_below(seed, 4) ? size + frames * hop : size);
}

ceria_speech *plan_of(ceria_scheduler *scheduler, const ceria_speech_options *options) {
    ceria_speech *const plan = ceria_speech_plan(scheduler, options, &error);
    ck_assert_msg(plan, "%s", error.message);
    return plan;
}

static const char *sample_at(const ceria_speech_options *options, test_clip clip, size_t index) {
    return options->sample == CERIA_SOUND_S16 ? (const char *)(clip.shorts + index)
                                              : (const char *)(clip.floats + index);
}

static test_rows room_for(const ceria_speech *plan, size_t frames) {
    const size_t bytes = frames * ceria_speech_width(plan) * sizeof(float);
    return (test_rows){frames, ceria_speech_width(plan), memset(malloc(bytes + !bytes), 0x7f, bytes)};
}

test_rows features_of(ceria_scheduler *scheduler, const ceria_speech_options *options, test_clip clip) {
    ceria_speech *const plan = plan_of(scheduler, options);
    const test_rows rows = room_for(plan, ceria_speech_frames(plan, clip.count));
    assert_ok(ceria_speech_run(plan, sample_at(options, clip, 0), clip.count, rows.values, &error), error);
    ceria_speech_free(plan);
    return rows;
}

void assert_same_bits(const float *got, const float *want, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (memcmp((const char *)(got + i), (const char *)(want + i), sizeof *got) != 0)
            ck_abort_msg("value %zu of %zu is %.9g, not %.9g", i, count, got[i], want[i]);
}

/* Logarithms get the looser bound: a weak band's rounding errors come from its frame's strong ones. */
void check_against_oracle(ceria_scheduler *scheduler, const ceria_speech_options *options, test_clip clip) {
    const test_rows got = features_of(scheduler, options, clip);
    const exact_rows want = exact_features(options, clip.shorts, clip.count);
    ck_assert_uint_eq(got.frames, want.frames);
    ck_assert_uint_eq(got.width, want.width);
    double peak = 1e-3;
    for (size_t i = 0; i < want.frames * want.width; i++)
        peak = fmax(peak, fabs(want.values[i]));
    for (size_t i = 0; i < want.frames * want.width; i++)
        if (!(fabs(got.values[i] - want.values[i]) <= peak * (options->feature == CERIA_STFT ? 3e-6 : 1e-4)))
            ck_abort_msg("%s of %zu samples, n_fft %zu: [%zu][%zu] is %g, not %g",
                         ceria_feature_name(options->feature), clip.count, options->n_fft, i / want.width,
                         i % want.width, got.values[i], want.values[i]);
    free(got.values);
    free(want.values);
}

/* Returns the frames that it gave, after comparing them with `want`. */
static size_t feed_piece(bool spawns, ceria_scheduler *s, ceria_feed *feed, const char *samples, size_t count,
                         size_t bytes, test_rows want) {
    ceria_frames ready;
    ceria_view out = {0};
    if (spawns) {
        const ceria_view in = ceria_wrap_const(s, samples, bytes);
        out = ceria_alloc(s, ceria_feed_room(feed, count) * want.width * sizeof(float));
        assert_ok(ceria_feed_spawn(feed, in, out, &ready.count, &error), error);
        ceria_free(s, in);
        ready.rows = ceria_acquire(s, out, &error);
        ck_assert_msg(ready.rows, "%s", error.message);
    } else {
        assert_ok(ceria_feed_push(feed, samples, count, &ready, &error), error);
    }
    ck_assert_uint_le(ready.count, want.frames);
    assert_same_bits(ready.rows, want.values, ready.count * want.width);
    ceria_free(s, out);
    return ready.count;
}

void check_pieces(uint64_t *seed, ceria_scheduler *s, const ceria_speech_options *options, test_clip clip) {
    const test_rows whole = features_of(s, options, clip);
    ceria_speech *const plan = plan_of(s, options);
    ceria_feed *const feed = ceria_feed_open(plan, toss(seed) ? clip.count : 0, &error);
    for (int turn = 0; turn < 2; turn++) {
        test_rows left = whole;
        for (size_t done = 0, count; done < clip.count; done += count) {
            const size_t most[] = {3, clip.count / 16 + 2, clip.count / 2 + 2};
            count = random_below(seed, most[random_below(seed, 3)]);
            count = count < clip.count - done ? count : clip.count - done;
            const char *const samples = sample_at(options, clip, done);
            const size_t frames =
                feed_piece(toss(seed), s, feed, samples, count,
                           (size_t)(sample_at(options, clip, done + count) - samples), left);
            left = (test_rows){left.frames - frames, left.width, left.values + frames * left.width};
        }
        ceria_frames last;
        assert_ok(ceria_feed_end(feed, &last, &error), error);
        ck_assert_uint_eq(last.count, left.frames);
        assert_same_bits(last.rows, left.values, left.frames * left.width);
    }
    ceria_feed_close(feed);
    ceria_speech_free(plan);
    assert_ok(ceria_wait_all(s, &error), error);
    free(whole.values);
}

void check_batch(uint64_t *seed, ceria_scheduler *s, const ceria_speech_options *options, size_t frames) {
    enum { CLIPS = 5 };
    ceria_speech *const plan = plan_of(s, options);
    size_t lengths[CLIPS], samples = 0, all_frames = 0;
    for (size_t i = 0; i < CLIPS; i++) {
        samples += lengths[i] = random_length(seed, options, frames);
        all_frames += ceria_speech_frames(plan, lengths[i]);
    }
    const test_clip all = random_clip(seed, samples);
    const test_rows got = room_for(plan, all_frames);
    assert_ok(ceria_speech_run_batch(plan, sample_at(options, all, 0), lengths, CLIPS, got.values, &error),
              error);
    for (size_t i = 0, first = 0, row = 0; i < CLIPS; first += lengths[i++]) {
        const test_rows alone =
            features_of(s, options, (test_clip){lengths[i], all.shorts + first, all.floats + first});
        assert_same_bits(got.values + row * got.width, alone.values, alone.frames * alone.width);
        row += alone.frames;
        free(alone.values);
    }
    ceria_speech_free(plan);
    free(got.values);
    free_clip(all);
}
