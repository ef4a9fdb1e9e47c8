#include "trial.h"

#include "support/suite.h"
#include "tasks/filter/pictures.h"
#include "tasks/filter/reference.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD = 0xA5 };

/* A picture as a tile amid guard bytes. */
typedef struct frame {
    unsigned char *memory;
    size_t bytes, first;
    ceria_view tile;
} frame;

static void *allocate(size_t bytes) {
    void *const memory = malloc(bytes);
    if (!memory)
        abort();
    return memory;
}

ceria_scheduler *open_opencl(void) {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.device = "opencl"}, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

static ceria_filter_options completed(ceria_filter_options options) {
    options.picture.channels += !options.picture.channels;
    options.edges = options.edges ? options.edges : CERIA_EDGES_MIRROR;
    options.cutoff = options.cutoff > 0 ? options.cutoff : 0.125;
    options.upper_cutoff = options.upper_cutoff > 0 ? options.upper_cutoff : 0.3;
    return options;
}

static frame make_frame(ceria_scheduler *scheduler, const ceria_picture *picture, ceria_sample sample,
                        size_t margin) {
    const size_t unit = ceria_sample_bytes(sample), row_bytes = picture->width * picture->channels * unit;
    const size_t pitch = row_bytes + 2 * margin * unit, bytes = (picture->height + 2 * margin) * pitch;
    unsigned char *const memory = memset(allocate(bytes), GUARD, bytes);
    const ceria_view whole = ceria_matrix(ceria_wrap(scheduler, memory, bytes), pitch);
    return (frame){memory, bytes, margin * (pitch + unit),
                   ceria_tile(whole, margin * unit, margin, row_bytes, picture->height)};
}

static unsigned char *row_of(const frame *picture, size_t y) {
    return picture->memory + picture->first + y * picture->tile.pitch;
}

/* Copies the tile out, and checks that nothing around it has changed. */
static void *take_tile(const frame *picture) {
    const size_t row_bytes = picture->tile.row_bytes;
    unsigned char *const packed = allocate(row_bytes * picture->tile.rows);
    for (size_t y = 0; y < picture->tile.rows; y++) {
        memcpy(packed + y * row_bytes, row_of(picture, y), row_bytes);
        memset(row_of(picture, y), GUARD, row_bytes);
    }
    size_t changed = 0;
    for (size_t i = 0; i < picture->bytes; i++)
        changed += picture->memory[i] != GUARD;
    ck_assert_uint_eq(changed, 0);
    return packed;
}

void *run_trial(ceria_scheduler *scheduler, const filter_trial *trial) {
    const ceria_filter_options options = completed(trial->options);
    const ceria_picture *const picture = &options.picture;
    ceria_error error;
    ceria_filter *const plan = ceria_filter_plan(scheduler, &options, &error);
    ck_assert_msg(plan, "%s", error.message);
    const frame in = make_frame(scheduler, picture, picture->sample, trial->margin);
    const frame out = trial->in_place ? in : make_frame(scheduler, picture, options.output, trial->margin);
    const size_t row_bytes = in.tile.row_bytes;
    if (trial->after_nans) {
        for (size_t y = 0; y < picture->height; y++)
            memset(row_of(&in, y), 0xFF, row_bytes);
        assert_ok(ceria_filter_spawn(plan, in.tile, out.tile, &error), error);
        assert_ok(ceria_wait_all(scheduler, &error), error);
    }

    for (size_t y = 0; y < picture->height; y++)
        memcpy(row_of(&in, y), (const char *)trial->picture + y * row_bytes, row_bytes);
    assert_ok(ceria_filter_spawn(plan, in.tile, out.tile, &error), error);
    ceria_filter_free(plan);
    assert_ok(ceria_wait_all(scheduler, &error), error);

    void *const result = take_tile(&out);
    ceria_free(scheduler, in.tile);
    free(in.memory);
    if (!trial->in_place) {
        ceria_free(scheduler, out.tile);
        free(out.memory);
    }
    return result;
}

void check_trial(ceria_scheduler *scheduler, const filter_trial *given) {
    filter_trial trial = *given;
    trial.options = completed(trial.options);
    void *const noise = noise_picture(&trial.options.picture, 1);
    trial.picture = trial.picture ? trial.picture : noise;
    void *const result = run_trial(scheduler, &trial);
    assert_matches_reference(&trial.options, trial.picture, result);
    free(result);
    free(noise);
}
