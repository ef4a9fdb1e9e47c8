/* The workings of ceria/reduce.h, built on those of ceria/kernel_macros.h. Only ceria_reduce_range, and the
 * `task` of a reduction, are for direct use. */
#ifndef CERIA_REDUCE_MACROS_H
#define CERIA_REDUCE_MACROS_H

#include <ceria/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a reduction's params begin. The initial value follows, and then the PARAMs. */
typedef struct ceria_reduce_range {
    uint64_t extent[3], origin[3], width, height; /* as in ceria_reduce_options */
    uint32_t has_initial;
    uint32_t parts_; /* more than 1: the output gets that many partial values, and no initial one */
    uint32_t group_limit_, local_limit_; /* the device's */
} ceria_reduce_range;

/* Some rows of one plane, never empty. */
typedef struct ceria_reduce_block {
    size_t x, x_end, y, y_end, z, width, height;
    const ceria_span *in;
    const void *params;
} ceria_reduce_block;

/* What the library knows of a reduction, whose type it cannot see. */
typedef struct ceria_folding {
    void (*fold)(const ceria_reduce_block *block, void *value);
    void (*wide_fold)(const ceria_reduce_block *block, void *value); /* for AVX2; the same bits */
    void (*combine)(void *left, const void *right);
    const ceria_arg *inputs; /* with their flags; the list ends with a role of 0 */
    size_t value_bytes, value_offset, params_bytes, params_offset, job_bytes, grain;
    unsigned flags;
    unsigned *cost; /* picoseconds an index, as last timed; it decides only which threads work */
} ceria_folding;

enum {
    CERIA_ZERO_IF_EMPTY_ = 2,
    CERIA_IN_SECTIONS_ = 4,
    CERIA_DEVICE_SECTIONS_ = 8,
    CERIA_READY_MADE_ = 16 /* it is cheap, and its grain is the size of a section */
};

typedef struct ceria_reduction {
    ceria_task task;
    ceria_task finish; /* combines the partial values of a device's work-groups */
    const ceria_folding *folding;
} ceria_reduction;

CERIA_API extern const char ceria_reduce_source[];
CERIA_API ceria_status ceria_reduce_check(const ceria_folding *folding, const ceria_call *call);
CERIA_API ceria_status ceria_reduce_body(const ceria_folding *folding, bool finishes, const ceria_call *call);
CERIA_API void ceria_reduce_shape(const ceria_folding *folding, bool finishes, const void *params,
                                  ceria_launch_shape *shape);

#ifdef __cplusplus
}
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarations */

#define CERIA_FLAGGED_INPUTS_ CERIA_ARG_IN_, CERIA_A_REDUCTION_HAS_NO_OUT_, CERIA_SKIP_, CERIA_SKIP_,        \
    CERIA_SKIP_, CERIA_A_REDUCTION_HAS_NO_CHECK_

/* The scheduler is told of no footprints: a job's range is not the reduction's. */
#define CERIA_BARE_INPUTS_ CERIA_BARE_INPUT_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_
#define CERIA_BARE_INPUT_(id, type, name, ...) {CERIA_INPUT, #name, #type, sizeof(type), 0, 0, 0},
#define CERIA_LAST_ARGS_(id, type)                                                                           \
    {CERIA_OUTPUT, "result", #type, sizeof(type), 0, CERIA_OVERWRITES, 0},                                   \
    {CERIA_PARAM, "job", "ceria_reduce_params", sizeof(id##_job_), 0, 0, 0}

/* The words as macros for the device's kernel. */
#define CERIA_BUFFER_TEXTS_ CERIA_BUFFER_TEXT_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_
#define CERIA_BUFFER_TEXT_(id, type, name, ...) " X(" #type ", " #name ")"
#define CERIA_PARAM_TEXTS_ CERIA_SKIP_, CERIA_SKIP_, CERIA_BUFFER_TEXT_, CERIA_SKIP_, CERIA_SKIP_

/* Shared text keeps C's meaning, as a kernel's does. */
#define CERIA_SHARED_TEXT_ "\n#define CERIA_SHARED_TEXT\n#define CERIA_GLOBAL_() __global\n"                    \
    "#pragma OPENCL FP_CONTRACT OFF\n"                                                                       \
    "static inline int ceria_abs(int value) { return value < 0 ? -value : value; }\n"                        \
    "#undef abs\n#define abs(value) ceria_abs(value)\n"

/* Declares `total`, the combination of VALUE(args, x) from `x` up to `x_end`. For accuracy four values meet
 * before they join a batch, and 32 of those before they join a lane. With more than one lane the order is mixed:
 * the loops are vector loops, and the four come from the run's quarters, since memory serves several long
 * streams faster than one. */
#define CERIA_FOLD_RUN_(type, combine, lanes, VALUE, args, x, x_end, total)                                  \
    type total;                                                                                              \
    if (x_end - x < (lanes)) {                                                                               \
        total = VALUE(args, x);                                                                              \
        while (++x < x_end)                                                                                  \
            total = combine(total, VALUE(args, x));                                                          \
    } else {                                                                                                 \
        const size_t ceria_n_ = (lanes);                                                                     \
        type ceria_lane_[lanes];                                                                             \
        for (size_t ceria_i_ = 0; ceria_i_ < ceria_n_; ceria_i_++)                                           \
            ceria_lane_[ceria_i_] = VALUE(args, x + ceria_i_);                                               \
        x += ceria_n_;                                                                                       \
        const size_t ceria_quarter_ = (x_end - x) / 4 / ceria_n_ * ceria_n_;                                 \
        const size_t ceria_apart_ = ceria_n_ > 1 ? ceria_quarter_ : 1;                                       \
        for (size_t ceria_done_ = 0; ceria_done_ < ceria_quarter_;) {                                        \
            const size_t ceria_stop_ = ceria_quarter_ - ceria_done_ < 32 * ceria_n_ ? ceria_quarter_         \
                                                                                    : ceria_done_ + 32 * ceria_n_; \
            type ceria_batch_[lanes];                                                                        \
            CERIA_EACH_LANE_(ceria_n_) ceria_batch_[ceria_i_] = CERIA_FOUR_(combine, VALUE, args, x);        \
            while ((ceria_done_ += ceria_n_) < ceria_stop_)                                                  \
                CERIA_EACH_LANE_(ceria_n_)                                                                   \
                    ceria_batch_[ceria_i_] = combine(ceria_batch_[ceria_i_], CERIA_FOUR_(combine, VALUE, args, x)); \
            CERIA_EACH_LANE_(ceria_n_) ceria_lane_[ceria_i_] = combine(ceria_lane_[ceria_i_], ceria_batch_[ceria_i_]); \
        }                                                                                                    \
        x += 4 * ceria_quarter_;                                                                             \
        for (; x_end - x >= ceria_n_; x += ceria_n_)                                                         \
            CERIA_EACH_LANE_(ceria_n_)                                                                       \
                ceria_lane_[ceria_i_] = combine(ceria_lane_[ceria_i_], VALUE(args, x + ceria_i_));           \
        CERIA_HALVE_(combine, VALUE, args, x, x_end, 16) CERIA_HALVE_(combine, VALUE, args, x, x_end, 8)     \
        CERIA_HALVE_(combine, VALUE, args, x, x_end, 4) CERIA_HALVE_(combine, VALUE, args, x, x_end, 2)      \
        CERIA_HALVE_(combine, VALUE, args, x, x_end, 1)                                                      \
        total = ceria_lane_[0];                                                                              \
    }
#define CERIA_FOUR_(combine, VALUE, args, x)                                                                 \
    combine(combine(VALUE(args, CERIA_NTH_(x, 0)), VALUE(args, CERIA_NTH_(x, 1))),                           \
            combine(VALUE(args, CERIA_NTH_(x, 2)), VALUE(args, CERIA_NTH_(x, 3))))
#define CERIA_NTH_(x, n) (x + (ceria_n_ > 1 ? 1 : 4) * ceria_done_ + n * ceria_apart_ + ceria_i_)

/* The last values join on the way, so that every loop has a known length and the lanes stay in registers. */
#define CERIA_HALVE_(combine, VALUE, args, x, x_end, half)                                                   \
    if (half < ceria_n_) {                                                                                   \
        CERIA_EACH_LANE_(half)                                                                               \
            ceria_lane_[ceria_i_] = combine(ceria_lane_[ceria_i_], ceria_lane_[ceria_i_ + half % ceria_n_]); \
        if (x_end - x >= half) {                                                                             \
            CERIA_EACH_LANE_(half)                                                                           \
                ceria_lane_[ceria_i_] = combine(ceria_lane_[ceria_i_], VALUE(args, x + ceria_i_));           \
            x += half;                                                                                       \
        }                                                                                                    \
    }

/* GCC finds the vectors in a loop more surely than in its unrolled statements. */
#ifdef __clang__
#define CERIA_EACH_LANE_(count) for (size_t ceria_i_ = 0; ceria_i_ < count; ceria_i_++)
#else
#define CERIA_EACH_LANE_(count) _Pragma("GCC unroll 4") for (size_t ceria_i_ = 0; ceria_i_ < count; ceria_i_++)
#endif

#define CERIA_LANES_(type, order)                                                                            \
    (!((order) & 1) || sizeof(type) > 32 ? 1 : sizeof(type) > 8 ? 4 : sizeof(type) > 4 ? 16 : 32)

/* A program is rarely built for its processor, so a fold that may have vector loops is compiled twice. */
#if defined(__x86_64__) && !defined(__AVX2__)
#define CERIA_WIDE_ __attribute__((target("avx2")))
#define CERIA_IS_WIDENED_(type, order, sections)                                                             \
    ((sections) ? !((order) & CERIA_READY_MADE_) : CERIA_LANES_(type, order) > 1)
#else
#define CERIA_WIDE_
#define CERIA_IS_WIDENED_(type, order, sections) 0
#endif

#define CERIA_TRANSFORM_(args, x) CERIA_TRANSFORM_OF_(x, CERIA_OPEN_ args)
#define CERIA_TRANSFORM_OF_(x, ...) CERIA_CALL_(x, __VA_ARGS__)
#define CERIA_CALL_(x, function, ...) function(x, __VA_ARGS__)
#define CERIA_ROW_0_(type, combine, order, args)                                                             \
    CERIA_FOLD_RUN_(type, combine, CERIA_LANES_(type, order), CERIA_TRANSFORM_, args, ceria_x_, ceria_end_, ceria_row_)
#define CERIA_ROW_1_(type, combine, order, args) type const ceria_row_ = CERIA_TRANSFORM_(args, ceria_x_);

#define CERIA_PARAMS_MEMBER_(id) id##_params params;
#define CERIA_PARAMS_PLACE_(id) sizeof(id##_params), offsetof(id##_job_, params)
#define CERIA_NO_PLACE_(id) 0, 0

#define CERIA_REDUCING_TASK_(id, name, args, role, entry, check)                                             \
    {name, args, sizeof args / sizeof(ceria_arg), sizeof(id##_job_), id##_run_##role, PTRDIFF_MAX,           \
     id##_source_, NULL, entry, id##_shape_##role, check, NULL}
#define CERIA_REDUCING_CALLS_(id, role, finishes)                                                            \
    static ceria_status id##_run_##role(const ceria_call *call) {                                            \
        return ceria_reduce_body(&id##_folding_, finishes, call);                                            \
    }                                                                                                        \
    static void id##_shape_##role(const void *params, ceria_launch_shape *shape) {                           \
        ceria_reduce_shape(&id##_folding_, finishes, params, shape);                                         \
    }

/* The body is the CPU's and the text the device's. Each takes sections or single indices. */
#define CERIA_REDUCTION_(storage, id, name, type, operation, order, body_sections, text_sections, words, text, ...) \
    typedef struct {                                                                                         \
        ceria_reduce_range range;                                                                            \
        type initial;                                                                                        \
        CERIA_IF_PARAMS_(words, CERIA_PARAMS_MEMBER_, CERIA_SKIP_)(id)                                       \
    } id##_job_;                                                                                             \
    static inline __attribute__((always_inline)) type id##_transform_(                                       \
        size_t x CERIA_UNUSED_, size_t x_end CERIA_UNUSED_, size_t y CERIA_UNUSED_, size_t z CERIA_UNUSED_,  \
        size_t width CERIA_UNUSED_, size_t height CERIA_UNUSED_ CERIA_EACH_(PLAIN_, id, words)) {            \
        __VA_ARGS__                                                                                          \
    }                                                                                                        \
    static void id##_combine_(void *ceria_left_, const void *ceria_right_) {                                 \
        *(type *)ceria_left_ = operation(*(type *)ceria_left_, *(type const *)ceria_right_);                 \
    }                                                                                                        \
    static inline __attribute__((always_inline)) void id##_rows_(const ceria_reduce_block *ceria_call_,      \
                                                                 void *ceria_value_) {                       \
        const ceria_span *ceria_in_ CERIA_UNUSED_ = ceria_call_->in;                                         \
        CERIA_EACH_(LOCALS_, id, words)                                                                      \
        const ceria_reduce_block ceria_b_ = *ceria_call_;                                                    \
        for (size_t ceria_y_ = ceria_b_.y; ceria_y_ < ceria_b_.y_end; ceria_y_++) {                          \
            size_t ceria_x_ = ceria_b_.x, ceria_end_ = ceria_b_.x_end;                                       \
            CERIA_ROW_##body_sections##_(type, operation, order, (id##_transform_, ceria_end_, ceria_y_,     \
                ceria_b_.z, ceria_b_.width, ceria_b_.height CERIA_EACH_(ACTUALS_, id, words)))               \
            if (ceria_y_ == ceria_b_.y)                                                                      \
                *(type *)ceria_value_ = ceria_row_;                                                          \
            else                                                                                             \
                id##_combine_(ceria_value_, &ceria_row_);                                                    \
        }                                                                                                    \
    }                                                                                                        \
    static void id##_fold_(const ceria_reduce_block *block, void *value) {                                   \
        id##_rows_(block, value);                                                                            \
    }                                                                                                        \
    static CERIA_WIDE_ void id##_wide_fold_(const ceria_reduce_block *block, void *value) {                  \
        id##_rows_(block, value);                                                                            \
    }                                                                                                        \
    static const ceria_arg id##_inputs_[] = {CERIA_EACH_(FLAGGED_INPUTS_, id, words)                         \
                                             {(ceria_role)0, NULL, NULL, 0, 0, 0, 0}};                       \
    static unsigned id##_cost_;                                                                              \
    static const ceria_folding id##_folding_ = {                                                             \
        id##_fold_, CERIA_IS_WIDENED_(type, order, body_sections) ? id##_wide_fold_ : id##_fold_,            \
        id##_combine_, id##_inputs_, sizeof(type), offsetof(id##_job_, initial),                             \
        CERIA_IF_PARAMS_(words, CERIA_PARAMS_PLACE_, CERIA_NO_PLACE_)(id), sizeof(id##_job_),                \
        CERIA_FIRST_(CERIA_EACH_(GRAINS_, id, words) 0),                                                     \
        (order) | body_sections * CERIA_IN_SECTIONS_ | text_sections * CERIA_DEVICE_SECTIONS_, &id##_cost_}; \
    static ceria_status id##_check_(const ceria_call *call) {                                                \
        return ceria_reduce_check(&id##_folding_, call);                                                     \
    }                                                                                                        \
    CERIA_REDUCING_CALLS_(id, whole_, false)                                                                 \
    CERIA_REDUCING_CALLS_(id, finish_, true)                                                                 \
    static const ceria_arg id##_args_[] = {CERIA_EACH_(BARE_INPUTS_, id, words) CERIA_LAST_ARGS_(id, type)}; \
    static const ceria_arg id##_finish_args_[] = {CERIA_BARE_INPUT_(id, type, parts, ) CERIA_LAST_ARGS_(id, type)}; \
    static const char id##_opening_[] = CERIA_SHARED_TEXT_;                                                  \
    __extension__ static const char id##_words_[] =                                                          \
        "typedef " #type " ceria_value;\n#define CERIA_COMBINE " #operation                                  \
        "\n#define CERIA_INPUTS(X)" CERIA_EACH_(BUFFER_TEXTS_, id, words)                                    \
        "\n#define CERIA_PARAMS(X)" CERIA_EACH_(PARAM_TEXTS_, id, words) "\n#define CERIA_BODY " text;       \
    static const char *const id##_source_[] = {id##_opening_, CERIA_EACH_(SOURCES_, id, words) id##_words_,  \
                                               ceria_reduce_source, NULL};                                   \
    storage const ceria_reduction id = {                                                                     \
        CERIA_REDUCING_TASK_(id, name, id##_args_, whole_, "ceria_reduce_parts", id##_check_),               \
        CERIA_REDUCING_TASK_(id, name, id##_finish_args_, finish_, "ceria_reduce_finish", NULL),             \
        &id##_folding_}

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
#endif
