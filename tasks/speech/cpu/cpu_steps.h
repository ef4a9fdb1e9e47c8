/* The vector code's entries, and what they work on. */
#ifndef CERIA_SPEECH_CPU_STEPS_H
#define CERIA_SPEECH_CPU_STEPS_H

#include "frame_plan.h"

/* Some of the frames of one clip. Pointers are to the first of those. */
typedef struct frame_run {
    const char *tables;
    size_t frames;
    const float *in;
    float *out;
    size_t in_pitch, out_pitch;
    speech_extremes *extremes;
    void *scratch;
} frame_run;

/* Where a run's samples are. */
typedef struct run_samples {
    const void *clip;
    size_t length;
    int64_t start;
} run_samples;

/* In vectors. The scratch memory is the transform's places, two rows of values, and samples as floats. */
static inline size_t places_size(const frame_plan *plan) {
    return 2 * plan->lines * plan->pitch;
}

static inline size_t values_size(size_t width) {
    return width + CEPSTRA_AT_ONCE + 2;
}

/* With a `back`, this does that step too. */
typedef void front_function(const frame_plan *plan, const speech_front *front, const speech_back *back,
                            run_samples samples, const frame_run *run);
typedef void back_function(const speech_back *back, float peak, const frame_run *run);
typedef void logs_function(speech_log log, size_t width, const frame_run *run);
typedef void delta_function(const speech_delta *delta, const float *in, float *out, size_t begin, size_t end);

typedef struct cpu_steps {
    front_function *front;
    back_function *back;
    logs_function *logs;
    delta_function *delta;
} cpu_steps;

#define DECLARE_SPEECH_STEPS(isa, lanes) extern const cpu_steps ceria__speech_steps_##isa##_4;
INSTRUCTION_SETS(DECLARE_SPEECH_STEPS)

const cpu_steps *ceria__cpu_steps(instruction_set isa);

#endif
