/* Random clips and options, and the checks that the CPU and devices share. */
#ifndef TESTS_SPEECH_CLIPS_H
#define TESTS_SPEECH_CLIPS_H

#include "support/random.h"
#include "support/suite.h"

#include <ceria/speech.h>

enum { FEATURE_COUNT = CERIA_WHISPER_LOGMEL + 1 };

/* The same sound in both types of sample. */
typedef struct test_clip {
    size_t count;
    int16_t *shorts;
    float *floats;
} test_clip;

typedef struct test_rows {
    size_t frames, width;
    float *values; /* for free() */
} test_rows;

/* Noise on a level, whose second half is louder. */
test_clip random_clip(uint64_t *seed, size_t count);
void free_clip(test_clip clip);

/* With a transform of `size` points, except for Whisper. It has no normalisation and no deltas. */
ceria_speech_options random_options(uint64_t *seed, ceria_feature feature, size_t size);
void add_random_last_steps(uint64_t *seed, ceria_speech_options *options);

/* A length that the options accept, for at most about `frames` frames more than the fewest. */
size_t random_length(uint64_t *seed, const ceria_speech_options *options, size_t frames);

ceria_speech *plan_of(ceria_scheduler *scheduler, const ceria_speech_options *options);
test_rows features_of(ceria_scheduler *scheduler, const ceria_speech_options *options, test_clip clip);
void assert_same_bits(const float *got, const float *want, size_t count);

void check_against_oracle(ceria_scheduler *scheduler, const ceria_speech_options *options, test_clip clip);

/* Pushes and spawns pieces of random sizes, and then does so again on the same feed. */
void check_pieces(uint64_t *seed, ceria_scheduler *scheduler, const ceria_speech_options *options,
                  test_clip clip);

/* A batch of a few clips, against each alone. */
void check_batch(uint64_t *seed, ceria_scheduler *scheduler, const ceria_speech_options *options,
                 size_t frames);

/* Normalisation, deltas and decibels of a random tile, against their definitions. */
void check_row_steps(uint64_t *seed, ceria_scheduler *scheduler, size_t frames, size_t width);

#endif
