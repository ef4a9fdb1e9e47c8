/* Features of sound in the conventions of librosa, Kaldi and Whisper, as float [frame][feature].
 * docs/speech.md has the details. */
#ifndef CERIA_SPEECH_H
#define CERIA_SPEECH_H

#include <ceria.h>
#include <ceria/window.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CERIA_MAX_FRAME_LENGTH = 1 << 20, /* samples in a transform, or from one frame to the next */
    CERIA_MAX_BANDS = 4096,
    CERIA_MAX_DELTA_ORDER = 8,
    CERIA_MAX_DELTA_REACH = 64 /* frames on either side */
};

/* ---- Options ---- */

typedef enum ceria_feature {
    CERIA_STFT, /* framed as librosa does */
    CERIA_LIBROSA_MELSPECTROGRAM,
    CERIA_LIBROSA_MFCC,
    CERIA_KALDI_FBANK,
    CERIA_KALDI_MFCC,
    CERIA_WHISPER_LOGMEL
} ceria_feature;

/* A float sample of 1 is a 16-bit sample of 32768, in every convention. */
typedef enum ceria_sound_sample { CERIA_SOUND_F32, CERIA_SOUND_S16 } ceria_sound_sample;

typedef enum ceria_pad_mode { CERIA_PAD_CONSTANT, CERIA_PAD_REFLECT } ceria_pad_mode;
typedef enum ceria_mel_norm { CERIA_NORM_NONE, CERIA_NORM_SLANEY } ceria_mel_norm;

/* librosa's power_to_db. */
typedef struct ceria_decibel_options {
    double ref; /* INFINITY means the greatest value */
    double amin;
    double top_db; /* INFINITY means none */
} ceria_decibel_options;

/* librosa's two modes fit a polynomial. Kaldi applies its first order again and again. */
typedef enum ceria_delta_mode { CERIA_DELTA_INTERP, CERIA_DELTA_NEAREST, CERIA_DELTA_KALDI } ceria_delta_mode;

typedef struct ceria_delta_options {
    size_t order;
    ceria_delta_mode mode;
    size_t width;  /* for librosa's modes: the frames of a fit */
    size_t window; /* for Kaldi's: the frames on either side */
} ceria_delta_options;

/* Start from ceria_speech_preset: here a 0 does not mean the default. The names are those of librosa, Kaldi
 * and Whisper. A feature ignores the options of the other two. */
typedef struct ceria_speech_options {
    ceria_feature feature;
    ceria_sound_sample sample;
    const char *device; /* NULL means the scheduler's default */

    /* clang-format off */
    union { double sr, sample_frequency; };
    union { ceria_window window, window_type; }; /* symmetric for Kaldi, and otherwise periodic */
    union { size_t n_mels, num_mel_bins; };
    union { double fmin, low_freq; };
    union { double fmax, high_freq; }; /* 0 or less is added to half the rate */
    union { size_t n_mfcc, num_ceps; };
    union { double lifter, cepstral_lifter; };
    /* clang-format on */

    /* librosa and the plain transform */
    size_t n_fft, hop_length;
    size_t win_length; /* 0 means n_fft */
    bool center, htk;
    ceria_pad_mode pad_mode;
    ceria_mel_norm norm;
    double power; /* for the plain transform, 0 gives each bin as a real and an imaginary part */
    bool db;      /* give the mel spectrogram in decibels, as the MFCC always takes it */
    ceria_decibel_options decibels;

    /* Kaldi */
    double frame_length, frame_shift; /* in milliseconds */
    double preemphasis_coefficient, energy_floor;
    double dither; /* must be 0 */
    bool snip_edges, remove_dc_offset, round_to_power_of_two, raw_energy, htk_compat;
    bool use_energy, use_power, use_log_fbank;

    /* Whisper */
    size_t padding;

    /* For all, in this order: each clip's mean and variance are taken out, and deltas of every order from 1
     * up are added to the right of each row. `norm_vars` takes out the mean too. */
    bool norm_means, norm_vars;
    ceria_delta_options deltas;
} ceria_speech_options;

/* Returns the default options of librosa, Kaldi or Whisper for that feature. */
CERIA_API ceria_speech_options ceria_speech_preset(ceria_feature feature);

/* "kaldi-fbank" and so on, or NULL after the last feature. */
CERIA_API const char *ceria_feature_name(ceria_feature feature);

/* Sets an option of `options->feature` from text, such as "num_mel_bins" and "80". In a name, a hyphen is an
 * underscore. Gives CERIA_NOT_FOUND for a name that the feature lacks. */
CERIA_API ceria_status ceria_speech_set(ceria_speech_options *options, const char *name, const char *value,
                                        ceria_error *error);

typedef struct ceria_speech_option {
    const char *name, *meaning;
    char values[64]; /* "N", "X", or the words that it takes, with "|" between them */
    char value[32];  /* the one that it has */
} ceria_speech_option;

/* Describes option number `index` of `options->feature`. False after the last. */
CERIA_API bool ceria_speech_describe(const ceria_speech_options *options, size_t index,
                                     ceria_speech_option *option);

/* Says what is wrong with the options, as making a plan would. */
CERIA_API ceria_status ceria_speech_check(const ceria_speech_options *options, ceria_error *error);

/* Where a band's filter peaks, in Hz. NaN if there is no such band. */
CERIA_API double ceria_mel_frequency(const ceria_speech_options *options, size_t band);

/* Returns how many mel bands cover no bin of the transform, and so give the same value for every sound. It is
 * 0 for options that are wrong. */
CERIA_API size_t ceria_mel_empty_bands(const ceria_speech_options *options);

/* Fills `weights`, as [band][bin], with the mel filters of a feature that has them. A frame of N points has
 * N / 2 + 1 bins. `count` is the floats that there is room for. */
CERIA_API ceria_status ceria_mel_filters(const ceria_speech_options *options, float *weights, size_t count,
                                         ceria_error *error);

/* ---- Whole clips ---- */

/* A plan. Any number of threads may use it at once, also in bodies, callbacks and recordings. docs/plans.md
 * gives the rules that all plans share. */
typedef struct ceria_speech ceria_speech;

/* Makes a plan. Returns NULL on failure, and fills `error`, which may be NULL. */
CERIA_API ceria_speech *ceria_speech_plan(ceria_scheduler *scheduler, const ceria_speech_options *options,
                                          ceria_error *error);

/* Frees a plan. Close its feeds first, and its scheduler afterwards. Jobs that were already spawned still
 * run. Accepts NULL. */
CERIA_API void ceria_speech_free(ceria_speech *plan);

/* Returns how many floats each frame gives. */
CERIA_API size_t ceria_speech_width(const ceria_speech *plan);

/* Returns how many samples lie between the starts of two frames. */
CERIA_API size_t ceria_speech_hop(const ceria_speech *plan);

/* Returns how many frames a clip of that length gives, or 0 if it would be refused as too short. */
CERIA_API size_t ceria_speech_frames(const ceria_speech *plan, size_t samples);

/* Spawns the jobs for `count` clips, and returns without waiting. Their samples lie one after the other in
 * the byte range `in`, and their rows go one after the other to `out`. `lengths` is copied. */
CERIA_API ceria_status ceria_speech_spawn_batch(const ceria_speech *plan, ceria_view in,
                                                const size_t *lengths, size_t count, ceria_view out,
                                                ceria_error *error);

/* The same for one clip, which is all of `in`. */
CERIA_API ceria_status ceria_speech_spawn(const ceria_speech *plan, ceria_view in, ceria_view out,
                                          ceria_error *error);

/* The same two on plain memory. They return when `out` holds the result. They are not ordered with jobs, and
 * wait for none. */
CERIA_API ceria_status ceria_speech_run_batch(const ceria_speech *plan, const void *in, const size_t *lengths,
                                              size_t count, float *out, ceria_error *error);
CERIA_API ceria_status ceria_speech_run(const ceria_speech *plan, const void *in, size_t samples, float *out,
                                        ceria_error *error);

/* ---- A clip in pieces ---- */

/* The state of a clip that arrives in pieces. It gives the same bits as the whole clip, however that is cut.
 * Use it from one thread at a time, and not inside a task. */
typedef struct ceria_feed ceria_feed;

/* The rows belong to the feed, and stay valid until your next call on it. */
typedef struct ceria_frames {
    const float *rows;
    size_t count;
} ceria_frames;

/* Returns NULL on failure. `expected` is about how many samples will come, or 0 if you do not know. It only
 * saves some copying. */
CERIA_API ceria_feed *ceria_feed_open(const ceria_speech *plan, size_t expected, ceria_error *error);

/* Takes more samples, and returns the frames that they complete. If the feature needs the whole clip's
 * maximum, mean or variance, the feed keeps all frames until ceria_feed_end. */
CERIA_API ceria_status ceria_feed_push(ceria_feed *feed, const void *samples, size_t count,
                                       ceria_frames *ready, ceria_error *error);

/* Ends the clip and returns its remaining frames. Even if it fails, the next piece starts a new clip. */
CERIA_API ceria_status ceria_feed_end(ceria_feed *feed, ceria_frames *ready, ceria_error *error);

/* A push that only spawns jobs, as a pipeline's `compute` does. They take all samples of the byte range `in`,
 * and write `*frames` rows to the start of `out`. */
CERIA_API ceria_status ceria_feed_spawn(ceria_feed *feed, ceria_view in, ceria_view out, size_t *frames,
                                        ceria_error *error);

/* Returns the most frames that one piece of that many samples can complete. */
CERIA_API size_t ceria_feed_room(const ceria_feed *feed, size_t samples);

/* Accepts NULL. */
CERIA_API void ceria_feed_close(ceria_feed *feed);

/* ---- Steps on features from anywhere ----
 * `in` and `out` are matrices or tiles of floats with a row for each frame. `device` may be NULL. These calls
 * spawn jobs and return without waiting. */

/* `out` may be `in`. */
CERIA_API ceria_status ceria_decibels_spawn(ceria_scheduler *scheduler, const ceria_decibel_options *options,
                                            ceria_view in, ceria_view out, const char *device,
                                            ceria_error *error);

/* Gives each column a mean of 0 and, if asked, a variance of 1. `out` may be `in`. */
CERIA_API ceria_status ceria_normalize_spawn(ceria_scheduler *scheduler, bool with_variance, ceria_view in,
                                             ceria_view out, const char *device, ceria_error *error);

/* If `out` is as wide as `in`, it gets the deltas of `options->order`. If it is order + 1 times as wide, it
 * gets `in` and every order up to that, side by side. */
CERIA_API ceria_status ceria_deltas_spawn(ceria_scheduler *scheduler, const ceria_delta_options *options,
                                          ceria_view in, ceria_view out, const char *device,
                                          ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
