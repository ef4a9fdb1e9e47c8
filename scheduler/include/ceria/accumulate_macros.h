/* The workings of ACCUMULATE, as part of ceria/kernel_macros.h. Nothing here is for direct use. */
#ifndef CERIA_ACCUMULATE_MACROS_H
#define CERIA_ACCUMULATE_MACROS_H

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarations */

#define CERIA_IF_ACCUMULATES_(words, with, without) CERIA_FIRST_(CERIA_EACH_(ACCUMULATING_, with, words) without)
#define CERIA_ACCUMULATING_ CERIA_FOR_ACCUMULATORS_(CERIA_CHOICE_)

/* ---- Operations ---- */

/* Both halves of each choice must compile without warnings for every arithmetic type. */
#define CERIA_IS_INTEGER_(type) ((type)0.5 <= (type)0)
#define CERIA_IS_SIGNED_(type) ((type)-1 < (type)1)
#define CERIA_TOP_BITS_(type) (UINT64_MAX >> (64 - 8 * sizeof(type) + CERIA_IS_SIGNED_(type)) % 64)
#define CERIA_INFINITY_(type) (CERIA_IS_INTEGER_(type) ? 0 : __builtin_inf())
#define CERIA_HIGHEST_(type) (CERIA_IS_INTEGER_(type) ? (type)CERIA_TOP_BITS_(type) : (type)CERIA_INFINITY_(type))
#define CERIA_LOWEST_(type) (CERIA_IS_INTEGER_(type) ? (type)~CERIA_TOP_BITS_(type) : (type)-CERIA_INFINITY_(type))

/* An operation is (the result, the identity, whether it is exact). The comma makes a known name come second. */
#define CERIA_OP_add(type) , ((type)(ceria_a + ceria_b), (type)0, CERIA_IS_INTEGER_(type))
#define CERIA_OP_multiply(type) , ((type)(ceria_a * ceria_b), (type)1, CERIA_IS_INTEGER_(type))
#define CERIA_OP_min(type) , ((type)(ceria_b < ceria_a ? ceria_b : ceria_a), (type)CERIA_HIGHEST_(type), CERIA_IS_INTEGER_(type))
#define CERIA_OP_max(type) , ((type)(ceria_b > ceria_a ? ceria_b : ceria_a), (type)CERIA_LOWEST_(type), CERIA_IS_INTEGER_(type))
#define CERIA_OP_bit_and(type) , ((type)(ceria_a & ceria_b), (type)-1, true)
#define CERIA_OP_bit_or(type) , ((type)(ceria_a | ceria_b), (type)0, true)
#define CERIA_OP_bit_xor(type) , ((type)(ceria_a ^ ceria_b), (type)0, true)
#define CERIA_OP_(part, type, tag) CERIA_OP_NAMED_(part, type, CERIA_OPEN_ tag)
#define CERIA_OP_NAMED_(part, type, op) CERIA_OP_PASTED_(part, type, op)
#define CERIA_OP_PASTED_(part, type, op)                                                                     \
    CERIA_OP_PART_(part, CERIA_PICK_(2, CERIA_OP_##op(type), (op(ceria_a, ceria_b), op##_identity(), false), ))
#define CERIA_OP_PART_(part, parts) part parts
#define CERIA_RESULT_(result, identity, is_exact) result
#define CERIA_RESULT_TEXT_(result, identity, is_exact) #result
#define CERIA_IDENTITY_(result, identity, is_exact) identity
#define CERIA_IS_EXACT_(result, identity, is_exact) is_exact

#define CERIA_OPERATIONS_(id, words)                                                                         \
    CERIA_EACH_(COMBINERS_, id, words)                                                                       \
    __extension__ static const ceria_operation id##_operations_[] = {CERIA_EACH_(OPERATION_ROWS_, id, words)};
#define CERIA_COMBINERS_ CERIA_FOR_ACCUMULATORS_(CERIA_COMBINER_)
#define CERIA_COMBINER_(id, type, name, op, ...)                                                             \
    static inline __attribute__((always_inline)) void id##_##name##_add_(type *ceria_to_, const type *ceria_from_) { \
        const type ceria_a = *ceria_to_, ceria_b = *ceria_from_;                                             \
        *ceria_to_ = CERIA_OP_(CERIA_RESULT_, type, op);                                                     \
    }                                                                                                        \
    static __attribute__((unused CERIA_OPTIMIZE_)) void id##_##name##_fill_(void *ceria_to_, size_t ceria_n_) { \
        for (size_t ceria_i_ = 0; ceria_i_ < ceria_n_; ceria_i_++)                                           \
            ((type *)ceria_to_)[ceria_i_] = CERIA_OP_(CERIA_IDENTITY_, type, op);                            \
    }                                                                                                        \
    static __attribute__((unused CERIA_OPTIMIZE_)) void id##_##name##_combine_(                              \
        void *ceria_to_, const void *ceria_from_, size_t ceria_n_) {                                         \
        for (size_t ceria_i_ = 0; ceria_i_ < ceria_n_; ceria_i_++)                                           \
            id##_##name##_add_((type *)ceria_to_ + ceria_i_, (const type *)ceria_from_ + ceria_i_);          \
    }
#define CERIA_OPERATION_ROWS_ CERIA_FOR_ACCUMULATORS_(CERIA_OPERATION_ROW_)
#define CERIA_OPERATION_ROW_(id, type, name, op, ...)                                                        \
    {id##_##name##_fill_, id##_##name##_combine_, CERIA_OP_(CERIA_IS_EXACT_, type, op),                      \
     CERIA_OP_(CERIA_RESULT_TEXT_, type, op)},

/* ---- Lanes ----
 *
 * A compiler may not reorder a sum of floats. So if each of a kernel's accumulators is one small element, the
 * indices of a row take turns among 32 copies of it. That loop vectorises at any width, and gives the same bits. */

enum { CERIA_LANE_COUNT_ = 32, CERIA_LANE_BYTES_ = 16 };

#define CERIA_LANES_ROW_(id, words)                                                                          \
    size_t ceria_x_ = ceria_x0_;                                                                             \
    for (; ceria_x1_ - ceria_x_ >= CERIA_LANE_COUNT_; ceria_x_ += CERIA_LANE_COUNT_)                                   \
        CERIA_SOME_LANES_(id, words, CERIA_LANE_COUNT_)                                                           \
    CERIA_SOME_LANES_(id, words, ceria_x1_ - ceria_x_)
#define CERIA_SOME_LANES_(id, words, count)                                                                  \
    for (size_t ceria_i_ = 0; ceria_i_ < count; ceria_i_++)                                                  \
        id##_index_(ceria_x_ + ceria_i_, y, z, width, height, depth CERIA_EACH_(ONE_LANE_, id, words));
#define CERIA_ONE_LANE_ CERIA_ACTUALS_WITH_(CERIA_LANE_OF_)
#define CERIA_LANE_OF_(id, type, name, ...) , name + ceria_i_, name##_pitch

#define CERIA_RUN_IN_LANES_(id, words)                                                                       \
    bool ceria_has_lanes_ = true;                                                                            \
    ceria_out_ = ceria_call_->out;                                                                           \
    CERIA_EACH_(LANE_TESTS_, id, words)                                                                      \
    if (ceria_has_lanes_) {                                                                                  \
        CERIA_EACH_(LANE_FILLS_, id, words)                                                                  \
        CERIA_TRY_(CERIA_LOOP_OF_(id##_lanes)(ceria_call_ CERIA_EACH_(ALL_LANES_, id, words));)              \
        CERIA_EACH_(LANE_SUMS_, id, words)                                                                   \
        return CERIA_OK;                                                                                     \
    }
#define CERIA_LANE_TESTS_ CERIA_FOR_DATA_(CERIA_SKIP_, CERIA_NEXT_OUTPUT_, CERIA_SKIP_, CERIA_LANE_TEST_, CERIA_SKIP_)
#define CERIA_NEXT_OUTPUT_(...) ceria_out_++;
#define CERIA_LANE_TEST_(id, type, name, ...)                                                                \
    ceria_has_lanes_ &= sizeof(type) <= CERIA_LANE_BYTES_ && ceria_out_->rows * ceria_out_->row_bytes == sizeof(type); \
    ceria_out_++;
#define CERIA_LANE_FILLS_ CERIA_FOR_ACCUMULATORS_(CERIA_LANE_FILL_)
#define CERIA_LANE_FILL_(id, type, name, op, ...)                                                            \
    char name##_bytes_[CERIA_LANE_COUNT_ * CERIA_LANE_BYTES_] __attribute__((aligned(64)));                       \
    type *const name##_lanes_ = (type *)(void *)name##_bytes_;                                               \
    for (size_t ceria_i_ = 0; ceria_i_ < CERIA_LANE_COUNT_; ceria_i_++)                                           \
        name##_lanes_[ceria_i_] = CERIA_OP_(CERIA_IDENTITY_, type, op);
#define CERIA_ALL_LANES_ CERIA_ACTUALS_WITH_(CERIA_LANES_OF_)
#define CERIA_LANES_OF_(id, type, name, ...) , name##_lanes_, name##_pitch
#define CERIA_LANE_SUMS_ CERIA_FOR_ACCUMULATORS_(CERIA_LANE_SUM_)
#define CERIA_LANE_SUM_(id, type, name, ...)                                                                 \
    CERIA_FOLD_HALF_(id, name, 16) CERIA_FOLD_HALF_(id, name, 8) CERIA_FOLD_HALF_(id, name, 4) CERIA_FOLD_HALF_(id, name, 2) \
    CERIA_FOLD_HALF_(id, name, 1) id##_##name##_add_(name, name##_lanes_);
#define CERIA_FOLD_HALF_(id, name, half)                                                                         \
    for (size_t ceria_i_ = 0; ceria_i_ < half; ceria_i_++)                                                   \
        id##_##name##_add_(name##_lanes_ + ceria_i_, name##_lanes_ + ceria_i_ + half);

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
#endif
