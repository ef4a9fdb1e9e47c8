#include "reshape_trials.h"

#include "support/random.h"
#include "support/suite.h"

#include <ceria/task_init.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

ceria_scheduler *open_for_arrays(const char *device, unsigned workers) {
    ceria_error error;
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.tasks = ceria_task_init, .device = device, .workers = workers}, &error);
    ck_assert_msg(scheduler, "%s", error.message);
    return scheduler;
}

/* An array in memory of its own, which ends with its highest element. */
typedef struct laid_out {
    ceria_strided array; /* with its strides spelled out */
    uint8_t *memory;
    size_t bytes, count;
} laid_out;

static void fastest_first(size_t rank, bool row_major, int32_t *axes) {
    for (size_t i = 0; i < rank; i++)
        axes[i] = (int32_t)(row_major ? rank - 1 - i : i);
}

static void shuffle(uint64_t *state, size_t rank, int32_t *axes) {
    for (size_t i = 0; i < rank; i++) {
        const size_t other = random_below(state, i + 1);
        axes[i] = other < i ? axes[other] : 0;
        axes[other] = (int32_t)i;
    }
}

/* Sets the array's offset, so that it starts `margin` bytes into its memory. */
static laid_out lay_out(ceria_strided *array, size_t size, bool row_major, size_t margin, uint64_t *state) {
    laid_out all = {.array = *array, .count = 1};
    int32_t axes[CERIA_MAX_AXES] = {0};
    fastest_first(array->rank, row_major, axes);
    int64_t below = 0, above = (int64_t)size;
    for (size_t i = 0; i < array->rank; i++) {
        const int64_t extent = array->extent[axes[i]];
        if (!array->has_strides)
            all.array.stride[axes[i]] = (int64_t)(all.count * size);
        const int64_t reach = extent ? (extent - 1) * all.array.stride[axes[i]] : 0;
        *(reach < 0 ? &below : &above) += reach;
        all.count *= (size_t)extent;
    }
    all.array.offset = array->offset = (int64_t)margin - below;
    all.bytes = (size_t)(array->offset + above);
    all.memory = malloc(all.bytes);
    ck_assert_ptr_nonnull(all.memory);
    for (size_t i = 0; i < all.bytes; i += 8)
        memcpy(all.memory + i, &(uint64_t){random_bits(state)}, all.bytes - i < 8 ? all.bytes - i : 8);
    return all;
}

/* Goes through an array's elements with `axes[0]` fastest, and then starts again. */
typedef struct cursor {
    const laid_out *over;
    int32_t axes[CERIA_MAX_AXES];
    int64_t index[CERIA_MAX_AXES], place;
} cursor;

static cursor in_element_order(const laid_out *over, bool row_major) {
    cursor at = {.over = over};
    fastest_first(over->array.rank, row_major, at.axes);
    return at;
}

static int64_t next_place(cursor *at) {
    const ceria_strided *const array = &at->over->array;
    const int64_t place = array->offset + at->place;
    for (size_t i = 0; i < array->rank; i++) {
        const int32_t axis = at->axes[i];
        at->place += array->stride[axis];
        if (++at->index[i] < array->extent[axis])
            break;
        at->place -= at->index[i] * array->stride[axis];
        at->index[i] = 0;
    }
    return place;
}

static uint8_t *expected_result(cursor source, cursor pad, cursor result, size_t size) {
    uint8_t *const want = malloc(result.over->bytes);
    ck_assert_ptr_nonnull(want);
    memcpy(want, result.over->memory, result.over->bytes);
    for (size_t k = 0; k < result.over->count; k++) {
        cursor *const from = k < source.over->count ? &source : &pad;
        memcpy(want + next_place(&result), from->over->memory + next_place(from), size);
    }
    return want;
}

typedef struct call {
    trial_call kind;
    union {
        ceria_reshape_options reshape;
        ceria_permute_options permute;
        ceria_copy_options copy;
    } options;
    laid_out source, pad, result;
    size_t result_start; /* where a packed result begins within its memory */
    uint8_t *want;
} call;

static ceria_reshaper *plan_of(ceria_scheduler *scheduler, const call *all, ceria_error *error) {
    ceria_reshaper *const plan =
        all->kind == TRY_RESHAPE   ? ceria_reshape_plan(scheduler, &all->options.reshape, error)
        : all->kind == TRY_PERMUTE ? ceria_permute_plan(scheduler, &all->options.permute, error)
                                   : ceria_strided_copy_plan(scheduler, &all->options.copy, error);
    ck_assert_msg(plan, "%s", error->message);
    return plan;
}

static void make_call(ceria_scheduler *scheduler, const call *all, trial_way way) {
    static const char *const names[] = {"RESHAPE", "PERMUTE", "STRIDED_COPY"};
    ceria_error error;
    ceria_reshaper *const plan = plan_of(scheduler, all, &error);
    uint8_t *const result = all->result.memory + all->result_start;
    if (way == ON_MEMORY) {
        assert_ok(ceria_reshape_run(plan, all->source.memory, all->pad.memory, result, &error), error);
    } else {
        const ceria_view views[] = {ceria_wrap_const(scheduler, all->source.memory, all->source.bytes),
                                    ceria_wrap_const(scheduler, all->pad.memory, all->pad.bytes),
                                    ceria_wrap(scheduler, all->result.memory, all->result.bytes)};
        const ceria_view out =
            ceria_slice(views[2], all->result_start, all->result.bytes - all->result_start);
        if (way == ON_VIEWS)
            assert_ok(ceria_reshape_spawn(plan, views[0], views[1], out, &error), error);
        else
            ceria_spawn(scheduler,
                        &(ceria_job){.name = names[all->kind],
                                     .in = {views[0], all->kind == TRY_RESHAPE ? views[1] : (ceria_view){0}},
                                     .out = {out},
                                     .params = &all->options,
                                     .range = {1}});
        for (size_t i = 0; i < 3; i++)
            ceria_free(scheduler, views[i]);
    }
    ceria_reshape_free(plan);
    assert_ok(ceria_wait_all(scheduler, &error), error);
}

static void check_call(ceria_scheduler *scheduler, call *all, trial_way way, uint64_t seed) {
    make_call(scheduler, all, way);
    const bool is_right = memcmp(all->result.memory, all->want, all->result.bytes) == 0;
    free(all->source.memory);
    free(all->pad.memory);
    free(all->result.memory);
    free(all->want);
    ck_assert_msg(is_right, "call %d, way %d, seed %llu is wrong", (int)all->kind, (int)way,
                  (unsigned long long)seed);
}

static void prepare_permutation(call *all, size_t margin, uint64_t *state) {
    ceria_permute_options *const options = &all->options.permute;
    const size_t size = options->source.element_bytes, rank = options->source.rank;
    all->source = lay_out(&options->source, size, options->row_major, margin, state);
    ceria_strided result = {.rank = rank};
    cursor from = in_element_order(&all->source, options->row_major);
    for (size_t i = 0; i < rank; i++) {
        result.extent[i] = options->source.extent[options->axes[i]];
        from.axes[i] = options->axes[from.axes[i]];
    }
    all->result = lay_out(&result, size, options->row_major, all->result_start = margin, state);
    all->want = expected_result(from, from, in_element_order(&all->result, options->row_major), size);
}

void check_permutation(ceria_scheduler *scheduler, ceria_permute_options options) {
    uint64_t state = 1;
    call all = {.kind = TRY_PERMUTE, .options.permute = options};
    prepare_permutation(&all, options.source.element_bytes, &state);
    check_call(scheduler, &all, ON_MEMORY, state);
}

/* Small extents are common, so that axes of two arrays often divide each other. */
static ceria_strided random_extents(uint64_t *state, size_t count) {
    ceria_strided array = {.rank = 1 + random_below(state, random_below(state, 4) ? 5 : CERIA_MAX_AXES)};
    const bool is_round = random_below(state, 2);
    double left = (double)count;
    int32_t axes[CERIA_MAX_AXES] = {0};
    shuffle(state, array.rank, axes);
    for (size_t i = 0; i < array.rank; i++) {
        const double share =
            i + 1 == array.rank ? 1 : fmin(1, 2 * random_fraction(state) / (double)(array.rank - i));
        const double extent = fmax(1, pow(left, share));
        array.extent[axes[i]] =
            (int64_t)(is_round && i + 1 < array.rank ? exp2(round(log2(extent))) : ceil(extent));
        left /= (double)array.extent[axes[i]];
    }
    if (!count)
        array.extent[axes[0]] = 0;
    return array;
}

static void random_strides(uint64_t *state, const reshape_trial *trial, size_t size, bool may_repeat,
                           ceria_strided *array) {
    int32_t axes[CERIA_MAX_AXES] = {0};
    shuffle(state, array->rank, axes);
    array->has_strides = random_below(state, 3) > 0;
    for (size_t i = 0, span = size, gaps = 0; i < array->rank && array->has_strides; i++) {
        if (gaps < 2 && random_below(state, 4) == 0)
            gaps++, span += trial->is_aligned || random_below(state, 2) ? size : 1 + random_below(state, 5);
        const size_t kind = random_below(state, 12);
        array->stride[axes[i]] = kind == 0 && may_repeat ? 0 : kind < 3 ? -(int64_t)span : (int64_t)span;
        span *= array->extent[axes[i]] ? (size_t)array->extent[axes[i]] : 1;
    }
}

static void prepare_reshape(call *all, const reshape_trial *trial, size_t size, size_t margin,
                            uint64_t *state) {
    ceria_reshape_options *const options = &all->options.reshape;
    *options = (ceria_reshape_options){.row_major = random_below(state, 2)};
    ceria_strided result = random_extents(state, random_below(state, 30) ? trial->bytes / size + 1 : 0);
    options->rank = result.rank;
    memcpy(options->shape, result.extent, sizeof result.extent);
    all->result = lay_out(&result, size, options->row_major, all->result_start = margin, state);
    cursor to = in_element_order(&all->result, options->row_major);
    if (random_below(state, 3)) {
        shuffle(state, result.rank, to.axes);
        for (size_t i = 0; i < result.rank; i++)
            options->order[i] = to.axes[i] + 1;
    }
    const size_t count = all->result.count, fifths = random_below(state, 9);
    options->source = random_extents(state, fifths < 5 ? count * fifths / 5 : count);
    options->source.element_bytes = size;
    random_strides(state, trial, size, true, &options->source);
    all->source = lay_out(&options->source, size, options->row_major, margin, state);
    if (all->source.count < count || random_below(state, 2)) {
        options->pad = random_extents(state, 1 + random_below(state, random_below(state, 2) ? 4 : count + 1));
        random_strides(state, trial, size, true, &options->pad);
        all->pad = lay_out(&options->pad, size, options->row_major, margin, state);
    }
    all->want = expected_result(in_element_order(&all->source, options->row_major),
                                in_element_order(&all->pad, options->row_major), to, size);
}

static void prepare_copy(call *all, const reshape_trial *trial, ceria_strided source, size_t margin,
                         uint64_t *state) {
    ceria_copy_options *const options = &all->options.copy;
    const size_t size = source.element_bytes;
    *options = (ceria_copy_options){
        .source = source, .destination = {.rank = source.rank}, .row_major = random_below(state, 2)};
    memcpy(options->destination.extent, source.extent, sizeof source.extent);
    random_strides(state, trial, size, false, &options->destination);
    all->source = lay_out(&options->source, size, options->row_major, margin, state);
    all->result = lay_out(&options->destination, size, options->row_major, margin, state);
    options->destination.rank *= random_below(state, 2);
    const cursor from = in_element_order(&all->source, false);
    all->want = expected_result(from, from, in_element_order(&all->result, false), size);
}

void check_random_call(ceria_scheduler *scheduler, const reshape_trial *trial) {
    static const size_t sizes[] = {1, 1, 1, 2, 2, 3, 4, 4, 4, 6, 8, 8, 12, 16, 24, 32, 40, 100, 3000};
    uint64_t state = trial->seed;
    const size_t size = trial->element_bytes ? trial->element_bytes
                                             : sizes[random_below(&state, sizeof sizes / sizeof *sizes)];
    const size_t margin = trial->is_aligned ? size : random_below(&state, 70);
    call all = {.kind = trial->call};
    ceria_strided source = random_extents(&state, trial->bytes / size + 1);
    source.element_bytes = size;
    random_strides(&state, trial, size, true, &source);
    if (trial->call == TRY_RESHAPE) {
        prepare_reshape(&all, trial, size, margin, &state);
    } else if (trial->call == TRY_PERMUTE) {
        all.options.permute = (ceria_permute_options){.source = source, .row_major = random_below(&state, 2)};
        shuffle(&state, source.rank, all.options.permute.axes);
        prepare_permutation(&all, margin, &state);
    } else {
        prepare_copy(&all, trial, source, margin, &state);
    }
    check_call(scheduler, &all, trial->way, trial->seed);
}

void check_overlapping_arrays(ceria_scheduler *scheduler, trial_way way) {
    int32_t memory[9] = {1, 2, 3, 4, 5, 8, 9, 0, 77};
    const ceria_reshape_options options = {.source = {.rank = 1, .extent = {5}, .element_bytes = 4},
                                           .pad = {.rank = 1, .extent = {2}, .offset = 20},
                                           .rank = 2,
                                           .shape = {2, 4},
                                           .order = {2, 1}};
    ceria_error error;
    if (way == ON_MEMORY) {
        assert_ok(ceria_reshape(scheduler, &options, memory, memory, memory, &error), error);
    } else {
        ceria_reshaper *const plan = ceria_reshape_plan(scheduler, &options, &error);
        const ceria_view all = ceria_wrap(scheduler, memory, sizeof memory);
        assert_ok(ceria_reshape_spawn(plan, all, all, all, &error), error);
        ceria_reshape_free(plan);
        ceria_free(scheduler, all);
        assert_ok(ceria_wait_all(scheduler, &error), error);
    }
    static const int32_t want[] = {1, 5, 2, 8, 3, 9, 4, 8, 77};
    ck_assert_mem_eq(memory, want, sizeof want);
}
