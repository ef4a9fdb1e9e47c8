#include "families.h"

#include <ceria/fixed_point.h>
#include <ceria/speech.h>
#include <string.h>

/* Every field but the driver's own must be an option of the feature. */
static ceria_speech_options options_of(reference_case *c, ceria_feature feature) {
    static const char *const others[] = {"name", "op", "in", "start", "count", "out", "atol", "rtol", NULL};
    ceria_speech_options options = ceria_speech_preset(feature);
    for (size_t i = 0; i < c->field_count; i++) {
        const char *const *other = others;
        while (*other && strcmp(*other, c->fields[i].key) != 0)
            other++;
        if (!*other)
            case_ok(c, ceria_speech_set(&options, c->fields[i].key, c->fields[i].value, &c->error));
    }
    return options;
}

static case_array new_matrix(reference_case *c, const char *type, size_t rows, size_t columns) {
    return case_result(c, type, 2, (size_t[]){rows, columns});
}

static void run_audio(reference_case *c, ceria_feature feature) {
    ceria_speech_options options = options_of(c, feature);
    const case_array in = case_input(c, "in", "i2");
    const size_t start = case_has(c, "start") ? case_size(c, "start") : 0;
    const size_t count = case_has(c, "count") ? case_size(c, "count") : in.count - start;
    if (start > in.count || count > in.count - start)
        case_fail(c, "%s has only %zu samples", in.name, in.count);
    options.sample = CERIA_SOUND_S16;
    ceria_speech *const plan = ceria_speech_plan(c->scheduler, &options, &c->error);
    case_ok(c, plan ? CERIA_OK : c->error.status);
    const case_array out = new_matrix(c, "f4", ceria_speech_frames(plan, count), ceria_speech_width(plan));
    const ceria_status status =
        ceria_speech_run(plan, (int16_t *)in.data + start, count, out.data, &c->error);
    ceria_speech_free(plan);
    case_ok(c, status);
    case_expect(c, out, "out");
}

static void run_melspectrogram(reference_case *c) {
    run_audio(c, CERIA_LIBROSA_MELSPECTROGRAM);
}

static void run_librosa_mfcc(reference_case *c) {
    run_audio(c, CERIA_LIBROSA_MFCC);
}

static void run_fbank(reference_case *c) {
    run_audio(c, CERIA_KALDI_FBANK);
}

static void run_kaldi_mfcc(reference_case *c) {
    run_audio(c, CERIA_KALDI_MFCC);
}

static void run_whisper(reference_case *c) {
    run_audio(c, CERIA_WHISPER_LOGMEL);
}

static void run_filters(reference_case *c) {
    const ceria_speech_options options = options_of(c, CERIA_LIBROSA_MELSPECTROGRAM);
    const case_array out = new_matrix(c, "f4", options.n_mels, options.n_fft / 2 + 1);
    case_ok(c, ceria_mel_filters(&options, out.data, out.count, &c->error));
    case_expect(c, out, "out");
}

/* ---- Steps on matrices ---- */

static case_array input_matrix(reference_case *c, const char *key, const char *type) {
    const case_array array = case_input(c, key, type);
    if (array.axes != 2)
        case_fail(c, "%s is not a matrix", array.name);
    return array;
}

/* Values of every type here have 4 bytes. */
static ceria_view view_of(reference_case *c, case_array array) {
    const ceria_view bytes = ceria_wrap(c->scheduler, array.data, array.bytes);
    return array.axes == 2 ? ceria_matrix(bytes, 4 * array.shape[1]) : bytes;
}

/* Waits, and frees the views up to the first that has no buffer. */
static void finish(reference_case *c, ceria_status status, const ceria_view *views, case_array out) {
    const ceria_status waited = ceria_wait_all(c->scheduler, status ? NULL : &c->error);
    for (; views->buffer; views++)
        ceria_free(c->scheduler, *views);
    case_ok(c, status ? status : waited);
    case_expect(c, out, "out");
}

static void run_decibels(reference_case *c) {
    const ceria_decibel_options options = options_of(c, CERIA_LIBROSA_MELSPECTROGRAM).decibels;
    const case_array in = input_matrix(c, "in", "f4"), out = case_result(c, "f4", 2, in.shape);
    const ceria_view views[3] = {view_of(c, in), view_of(c, out)};
    finish(c, ceria_decibels_spawn(c->scheduler, &options, views[0], views[1], NULL, &c->error), views, out);
}

static void run_deltas(reference_case *c, ceria_feature feature) {
    const ceria_delta_options options = options_of(c, feature).deltas;
    const size_t parts = options.mode == CERIA_DELTA_KALDI ? options.order + 1 : 1;
    const case_array in = input_matrix(c, "in", "f4"),
                     out = new_matrix(c, "f4", in.shape[0], parts * in.shape[1]);
    const ceria_view views[3] = {view_of(c, in), view_of(c, out)};
    finish(c, ceria_deltas_spawn(c->scheduler, &options, views[0], views[1], NULL, &c->error), views, out);
}

static void run_librosa_delta(reference_case *c) {
    run_deltas(c, CERIA_LIBROSA_MFCC);
}

static void run_kaldi_deltas(reference_case *c) {
    run_deltas(c, CERIA_KALDI_MFCC);
}

/* ---- Fixed point ---- */

/* Zeros if the case has no such field. */
static case_array integers_of(reference_case *c, const char *key, size_t count) {
    const case_array array = case_has(c, key) ? case_input(c, key, "i4") : case_result(c, "i4", 1, &count);
    if (array.count != count)
        case_fail(c, "%s has %zu values, not %zu", key, array.count, count);
    return array;
}

/* A plain logarithm is that of a frame with one band and no offset. */
static void run_mel_log(reference_case *c) {
    const case_array in = case_input(c, "in", "i4"), out = case_result(c, "i4", in.axes, in.shape);
    const size_t frames = in.shape[0], bands = in.axes == 2 ? in.shape[1] : 1;
    const case_array offsets = integers_of(c, "offset", bands), shifts = integers_of(c, "shifts", frames);
    const ceria_view views[6] = {view_of(c, in), view_of(c, offsets), view_of(c, shifts),
                                 ceria_log_table(c->scheduler), view_of(c, out)};
    if (in.count)
        ceria_spawn(c->scheduler,
                    &(ceria_job){&ceria_mel_log_lookup, .in = {views[0], views[1], views[2], views[3]},
                                 .out = {views[4]}, .range = {bands, frames}});
    finish(c, CERIA_OK, views, out);
}

static void run_transform(reference_case *c, const ceria_task *task) {
    const case_array in = input_matrix(c, "in", "i4"), out = case_result(c, "i4", 2, in.shape);
    const size_t frames = in.shape[0], size = in.shape[1];
    const ceria_linear_transform_params params = {(unsigned)case_size(c, "shift"), case_flag(c, "do_shift")};
    const case_array matrix = integers_of(c, "matrix", size * size), offsets = integers_of(c, "offset", size);
    const ceria_view views[5] = {view_of(c, in), view_of(c, matrix), view_of(c, offsets), view_of(c, out)};
    if (in.count)
        ceria_spawn(c->scheduler, &(ceria_job){task, .in = {views[0], views[1], views[2]}, .out = {views[3]},
                                               .params = &params, .range = {size, frames}});
    finish(c, CERIA_OK, views, out);
}

static void run_linear(reference_case *c) {
    run_transform(c, &ceria_linear_transform);
}

static void run_inverse(reference_case *c) {
    run_transform(c, &ceria_inverse_transform);
}

const case_op speech_ops[] = {
    {"librosa_filters", run_filters},     {"librosa_melspectrogram", run_melspectrogram},
    {"librosa_mfcc", run_librosa_mfcc},   {"librosa_power_to_db", run_decibels},
    {"librosa_delta", run_librosa_delta}, {"kaldi_fbank", run_fbank},
    {"kaldi_mfcc", run_kaldi_mfcc},       {"kaldi_deltas", run_kaldi_deltas},
    {"whisper_logmel", run_whisper},      {"srec_log", run_mel_log},
    {"srec_mel_log", run_mel_log},        {"srec_linear", run_linear},
    {"srec_inverse", run_inverse},        {NULL, NULL}};
