/* The workings of ceria/kernel.h. Nothing here is for direct use.
 *
 * A word of the list is pasted onto CERIA_WORD_, which makes it a tuple (kind, type, name, flags). Each part
 * of the definition is a "use": CERIA_EACH_(use, ...) calls CERIA_<use><kind> for every tuple. */
#ifndef CERIA_KERNEL_MACROS_H
#define CERIA_KERNEL_MACROS_H

#include <ceria/accumulate_macros.h>
#include <ceria/machine.h>
#include <ceria/task.h>

/* An exception must not unwind the scheduler's C code. */
#ifdef __cpp_exceptions
extern "C++" {
#include <exception>
#include <new>

/* Call this in a `catch` block. */
inline ceria_status ceria_fail_with_exception_(const ceria_call *call) noexcept {
    try {
        throw;
    } catch (const std::bad_alloc &) {
        return ceria_set_error(call->error, CERIA_NO_MEMORY, "it threw std::bad_alloc");
    } catch (const std::exception &thrown) {
        return ceria_set_error(call->error, CERIA_FAILED, "it threw an exception: %s", thrown.what());
    } catch (...) {
        return ceria_set_error(call->error, CERIA_FAILED,
                               "it threw an exception that is not a std::exception");
    }
}
}
#define CERIA_TRY_(...)                                                                                      \
    try {                                                                                                    \
        __VA_ARGS__                                                                                          \
    } catch (...) {                                                                                          \
        return ceria_fail_with_exception_(ceria_call_);                                                      \
    }
#else
#define CERIA_TRY_(...) __VA_ARGS__
#endif

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarations */

#define CERIA_UNUSED_ __attribute__((unused))
#define CERIA_NOTHING_()
#define CERIA_GLOBAL_() /* expands one scan after the text is taken, so the device can define it again */
#define CERIA_CONSTANT_() CERIA_UNUSED_ static const /* likewise */
#define CERIA_TEXT_(...) #__VA_ARGS__
#define CERIA_OPEN_(...) __VA_ARGS__
#define CERIA_FIRST_(...) CERIA_FIRST_OF_(__VA_ARGS__, )
#define CERIA_FIRST_OF_(first, ...) first

#define CERIA_WORD_IN(...) INPUT_, __VA_ARGS__, NO_, NO_, NO_, NO_,
#define CERIA_WORD_OUT(...) OUTPUT_, __VA_ARGS__, NO_, NO_, NO_, NO_,
#define CERIA_WORD_INOUT CERIA_WORD_OUT
#define CERIA_WORD_PARAM(type, name) PARAM_, type, name, NO_, NO_, NO_, NO_,
#define CERIA_WORD_USES(helpers) USES_, , helpers, NO_, NO_, NO_, NO_,
#define CERIA_WORD_GRAIN(indices) GRAIN_, , indices, NO_, NO_, NO_, NO_,
#define CERIA_WORD_CHECK(function) CHECK_, , function, NO_, NO_, NO_, NO_,
#define CERIA_WORD_DETACHES OPTION_, CERIA_DETACHES, detaches, NO_, NO_, NO_, NO_,
#define CERIA_WORD_PURE OPTION_, CERIA_PURE, pure, NO_, NO_, NO_, NO_,

/* These words have their operation, or their side, in place of the first flag. */
#define CERIA_WORD_ACCUMULATE(...) CERIA_WITH_OPERATION_(__VA_ARGS__, NO_, NO_, NO_, )
#define CERIA_WITH_OPERATION_(type, name, op, ...) ACCUMULATOR_, type, name, TAG_(op), __VA_ARGS__
#define CERIA_WORD_IN_LIST(...) CERIA_WITH_SIDE_(CERIA_IN_SIDE_, __VA_ARGS__, NO_, NO_, NO_, )
#define CERIA_WORD_OUT_LIST(...) CERIA_WITH_SIDE_(CERIA_OUT_SIDE_, __VA_ARGS__, NO_, NO_, NO_, )
#define CERIA_WITH_SIDE_(side, type, name, ...) LIST_, type, name, TAG_(side), __VA_ARGS__
#define CERIA_IN_SIDE_(in, out) in
#define CERIA_OUT_SIDE_(in, out) out
#define CERIA_FLAG_TAG_(tag) tag
#define CERIA_BY_SIDE_(side, in, out) CERIA_APPLY_(CERIA_OPEN_ side, in, out)
#define CERIA_APPLY_(macro, ...) macro(__VA_ARGS__)

#define CERIA_WORD_NO_ NO_, , , NO_, NO_, NO_, NO_,

#define CERIA_EACH_(use, id, words) CERIA_PAD_(use, id, CERIA_OPEN_ words)
#define CERIA_PAD_(use, id, ...) CERIA_EACH24_(use, id, __VA_ARGS__, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, \
    NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, NO_, )
#define CERIA_EACH24_(u, id, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, v, w, x, y, z, ...) \
    CERIA_EACH6_(u, id, a, b, c, d, e, f) CERIA_EACH6_(u, id, g, h, i, j, k, l)                              \
    CERIA_EACH6_(u, id, m, n, o, p, q, r) CERIA_EACH6_(u, id, s, t, v, w, x, y) CERIA_AT_MOST_24_WORDS_##z
#define CERIA_AT_MOST_24_WORDS_NO_
#define CERIA_EACH6_(u, id, a, b, c, d, e, f)                                                                \
    CERIA_ONE_(u, id, CERIA_WORD_##a) CERIA_ONE_(u, id, CERIA_WORD_##b) CERIA_ONE_(u, id, CERIA_WORD_##c)    \
    CERIA_ONE_(u, id, CERIA_WORD_##d) CERIA_ONE_(u, id, CERIA_WORD_##e) CERIA_ONE_(u, id, CERIA_WORD_##f)
#define CERIA_ONE_(use, id, ...) CERIA_USE_(use, id, __VA_ARGS__)
#define CERIA_USE_(use, id, kind, type, name, a, b, c, d, ...)                                               \
    CERIA_ON_##kind(CERIA_##use)(id, type, name, (CERIA_FLAG_##a), (CERIA_FLAG_##b), (CERIA_FLAG_##c),       \
                                 (CERIA_FLAG_##d))

/* A use is a row of what to do for an input, an output, a parameter, helpers, a grain, a check, an option, an
 * accumulator and a list. The last four may be left out. */
#define CERIA_ON_INPUT_(...) CERIA_FIRST_(__VA_ARGS__)
#define CERIA_ON_OUTPUT_(...) CERIA_PICK_(2, __VA_ARGS__, )
#define CERIA_ON_PARAM_(...) CERIA_PICK_(3, __VA_ARGS__, )
#define CERIA_ON_USES_(...) CERIA_PICK_(4, __VA_ARGS__, )
#define CERIA_ON_GRAIN_(...) CERIA_PICK_(5, __VA_ARGS__, )
#define CERIA_ON_CHECK_(...) CERIA_PICK_(6, __VA_ARGS__, CERIA_SKIP_, )
#define CERIA_ON_OPTION_(...) CERIA_PICK_(7, __VA_ARGS__, CERIA_SKIP_, CERIA_SKIP_, )
#define CERIA_ON_ACCUMULATOR_(...) CERIA_PICK_(8, __VA_ARGS__, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, )
#define CERIA_ON_LIST_(...) CERIA_PICK_(9, __VA_ARGS__, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, )
#define CERIA_ON_NO_(...) CERIA_SKIP_
#define CERIA_PICK_(n, ...) CERIA_PICK##n##_(__VA_ARGS__)
#define CERIA_PICK2_(a, b, ...) b
#define CERIA_PICK3_(a, b, c, ...) c
#define CERIA_PICK4_(a, b, c, d, ...) d
#define CERIA_PICK5_(a, b, c, d, e, ...) e
#define CERIA_PICK6_(a, b, c, d, e, f, ...) f
#define CERIA_PICK7_(a, b, c, d, e, f, g, ...) g
#define CERIA_PICK8_(a, b, c, d, e, f, g, h, ...) h
#define CERIA_PICK9_(a, b, c, d, e, f, g, h, i, ...) i
#define CERIA_SKIP_(...)

/* Rows for uses that treat only buffers and parameters, only accumulators, or only lists. */
#define CERIA_FOR_DATA_(in, out, param, accumulator, list)                                                   \
    in, out, param, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, accumulator, list
#define CERIA_FOR_ACCUMULATORS_(what) CERIA_FOR_DATA_(CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, what, CERIA_SKIP_)
#define CERIA_FOR_LISTS_(what) CERIA_FOR_DATA_(CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, what)

/* A flag is (bits, halo, what it puts before the choice of `__restrict`, and before that of IF_VOLUME_). */
#define CERIA_FLAG_NO_ 0, 0, CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_OVERWRITES CERIA_OVERWRITES, 0, CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_IN_PLACE CERIA_IN_PLACE, 0, CERIA_COMMA_, CERIA_NOTHING_
#define CERIA_FLAG_OWN_ELEMENT CERIA_OWN_ELEMENT, 0, CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_OWN_ROWS CERIA_OWN_ROWS, 0, CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_OWN_SHARE CERIA_OWN_SHARE, 0, CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_ATOMIC CERIA_ATOMIC, 0, CERIA_COMMA_, CERIA_NOTHING_
#define CERIA_FLAG_HALO(rows) CERIA_OWN_ROWS, (rows), CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_HALO_X(elements) CERIA_OWN_ELEMENT, (elements), CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_HALO_Z(planes) CERIA_OWN_PLANES | CERIA_VOLUME, (planes), CERIA_NOTHING_, CERIA_KEEP_
#define CERIA_FLAG_OWN_PLANES CERIA_FLAG_HALO_Z(0)
#define CERIA_FLAG_VOLUME CERIA_VOLUME, 0, CERIA_NOTHING_, CERIA_KEEP_
#define CERIA_FLAG_GHOSTS CERIA_GHOSTS, 0, CERIA_NOTHING_, CERIA_NOTHING_
#define CERIA_FLAG_WITHIN_INPUT CERIA_WITHIN_INPUT, 0, CERIA_COMMA_, CERIA_NOTHING_
#define CERIA_FLAG_ANY_ORDER CERIA_ANY_ORDER, 0, CERIA_NOTHING_, CERIA_NOTHING_
/* As ceria/task.h spells them. */
#define CERIA_FLAG_CERIA_ANY_ORDER CERIA_FLAG_ANY_ORDER
#define CERIA_FLAG_CERIA_OWN_PLANES CERIA_FLAG_OWN_PLANES
#define CERIA_FLAG_CERIA_VOLUME CERIA_FLAG_VOLUME
#define CERIA_FLAG_CERIA_GHOSTS CERIA_FLAG_GHOSTS
#define CERIA_FLAG_CERIA_WITHIN_INPUT CERIA_FLAG_WITHIN_INPUT
#define CERIA_FLAG_CERIA_OVERWRITES CERIA_FLAG_OVERWRITES
#define CERIA_FLAG_CERIA_IN_PLACE CERIA_FLAG_IN_PLACE
#define CERIA_FLAG_CERIA_OWN_ELEMENT CERIA_FLAG_OWN_ELEMENT
#define CERIA_FLAG_CERIA_OWN_ROWS CERIA_FLAG_OWN_ROWS
#define CERIA_FLAG_CERIA_OWN_SHARE CERIA_FLAG_OWN_SHARE
#define CERIA_FLAG_CERIA_ATOMIC CERIA_FLAG_ATOMIC
#define CERIA_COMMA_() ,
#define CERIA_KEEP_() CERIA_OPEN_,
#define CERIA_BITS_(bits, halo, alias, volume) (unsigned)(bits)
#define CERIA_HALO_(bits, halo, alias, volume) halo
#define CERIA_ALIAS_(bits, halo, alias, volume) alias()
#define CERIA_VOLUME_(bits, halo, alias, volume) volume()
/* CERIA_IF_VOLUME_(flags)(text) keeps the text only for a volume. */
#define CERIA_IF_VOLUME_(a, b, c, d)                                                                         \
    CERIA_FIRST_(CERIA_VOLUME_ a CERIA_VOLUME_ b CERIA_VOLUME_ c CERIA_VOLUME_ d CERIA_SKIP_)
#define CERIA_FLAGS_(a, b, c, d) CERIA_BITS_ a | CERIA_BITS_ b | CERIA_BITS_ c | CERIA_BITS_ d,              \
    CERIA_HALO_ a + CERIA_HALO_ b + CERIA_HALO_ c + CERIA_HALO_ d

#define CERIA_MEMBERS_ CERIA_SKIP_, CERIA_SKIP_, CERIA_MEMBER_, CERIA_SKIP_, CERIA_SKIP_
#define CERIA_MEMBER_(id, type, name, ...) type name;

/* The first of a list that ends with a default: `with` if there is any parameter, else `without`. */
#define CERIA_IF_PARAMS_(words, with, without)                                                               \
    CERIA_FIRST_(CERIA_EACH_(CHOICES_, with, words) without)
#define CERIA_CHOICES_ CERIA_SKIP_, CERIA_SKIP_, CERIA_CHOICE_, CERIA_SKIP_, CERIA_SKIP_
#define CERIA_CHOICE_(choice, ...) choice,

#define CERIA_FORMALS_ CERIA_FOR_DATA_(CERIA_FORMAL_IN_, CERIA_FORMAL_OUT_, CERIA_FORMAL_PARAM_,             \
    CERIA_FORMAL_ACCUMULATOR_, CERIA_FORMAL_LIST_)
#define CERIA_PLAIN_ CERIA_FOR_DATA_(CERIA_FORMAL_IN_, CERIA_PLAIN_OUT_, CERIA_FORMAL_PARAM_,                \
    CERIA_PLAIN_ACCUMULATOR_, CERIA_FORMAL_LIST_)
#define CERIA_FORMAL_ACCUMULATOR_(id, type, name, ...) , type *__restrict name, size_t name##_pitch
#define CERIA_PLAIN_ACCUMULATOR_(id, type, name, ...) , type *name CERIA_UNUSED_, size_t name##_pitch CERIA_UNUSED_
#define CERIA_FORMAL_LIST_(id, type, name, ...)                                                              \
    , const id##_##name##_span_ *name CERIA_UNUSED_, size_t name##_count CERIA_UNUSED_
#define CERIA_PITCHES_(pitch, plane_pitch, ...)                                                              \
    size_t pitch CERIA_UNUSED_ CERIA_IF_VOLUME_(__VA_ARGS__)(, size_t plane_pitch CERIA_UNUSED_)
#define CERIA_PLAIN_OUT_(id, type, name, ...)                                                                \
    , type *name CERIA_UNUSED_, CERIA_PITCHES_(name##_pitch, name##_plane_pitch, __VA_ARGS__)
#define CERIA_FORMAL_IN_(id, type, name, ...)                                                                \
    , type const *name CERIA_UNUSED_, CERIA_PITCHES_(name##_pitch, name##_plane_pitch, __VA_ARGS__)
#define CERIA_FORMAL_OUT_(id, type, name, a, b, c, d)                                                        \
    , type *CERIA_FIRST_(CERIA_ALIAS_ a CERIA_ALIAS_ b CERIA_ALIAS_ c CERIA_ALIAS_ d __restrict) name        \
    CERIA_UNUSED_, CERIA_PITCHES_(name##_pitch, name##_plane_pitch, a, b, c, d)
#define CERIA_FORMAL_PARAM_(id, type, name, ...) , type name CERIA_UNUSED_

#define CERIA_ACTUALS_ CERIA_ACTUALS_WITH_(CERIA_ACTUAL_ACCUMULATOR_)
#define CERIA_ACTUALS_WITH_(accumulator)                                                                     \
    CERIA_FOR_DATA_(CERIA_ACTUAL_VIEW_, CERIA_ACTUAL_VIEW_, CERIA_ACTUAL_PARAM_, accumulator, CERIA_ACTUAL_LIST_)
#define CERIA_ACTUAL_ACCUMULATOR_(id, type, name, ...) , name, name##_pitch
#define CERIA_ACTUAL_LIST_(id, type, name, ...) , name, name##_count
#define CERIA_ACTUAL_VIEW_(id, type, name, ...) , name, name##_pitch CERIA_IF_VOLUME_(__VA_ARGS__)(, name##_plane_pitch)
#define CERIA_ACTUAL_PARAM_(id, type, name, ...) , name

#define CERIA_LOCALS_ CERIA_FOR_DATA_(CERIA_LOCAL_IN_, CERIA_LOCAL_OUT_, CERIA_LOCAL_PARAM_,                 \
    CERIA_LOCAL_ACCUMULATOR_, CERIA_LOCAL_LIST_)
#define CERIA_LOCAL_ACCUMULATOR_(id, type, name, ...) type *const name = (type *)ceria_out_->data;           \
    const size_t name##_pitch = ceria_out_++->pitch / sizeof(type);
#define CERIA_LOCAL_LIST_(id, type, name, side, ...)                                                         \
    const id##_##name##_span_ *const name = (const id##_##name##_span_ *)CERIA_BY_SIDE_(side, ceria_in_, ceria_out_); \
    const size_t name##_count = (size_t)CERIA_BY_SIDE_(side, (ceria_call_->in + ceria_call_->in_count - ceria_in_), \
                                                       (ceria_call_->out + ceria_call_->out_count - ceria_out_));
#define CERIA_LOCAL_IN_(id, type, name, ...) type const *const name = (type const *)ceria_in_->data;         \
    CERIA_LOCAL_PITCHES_(ceria_in_, type, name##_pitch, name##_plane_pitch, __VA_ARGS__)
#define CERIA_LOCAL_OUT_(id, type, name, ...) type *const name = (type *)ceria_out_->data;                   \
    CERIA_LOCAL_PITCHES_(ceria_out_, type, name##_pitch, name##_plane_pitch, __VA_ARGS__)
#define CERIA_LOCAL_PITCHES_(span, type, rows, planes, ...)                                                  \
    CERIA_IF_VOLUME_(__VA_ARGS__)(const size_t planes = ceria_span_dimensions(span).plane_pitch / sizeof(type);)  \
    const size_t rows = CERIA_IF_VOLUME_(__VA_ARGS__)(ceria_row_pitch_)(span++->pitch) / sizeof(type);
#define CERIA_LOCAL_PARAM_(id, type, name, ...)                                                              \
    type const name = ((const id##_params *)ceria_call_->params)->name;

#define CERIA_ARGS_ CERIA_ARG_IN_, CERIA_ARG_OUT_, CERIA_ARG_PARAM_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, \
    CERIA_ARG_OPTION_, CERIA_ARG_ACCUMULATOR_, CERIA_ARG_LIST_
#define CERIA_ARG_OPTION_(id, role, name, ...) {role, #name, NULL, 0, 0, 0, 0},
#define CERIA_ARG_ACCUMULATOR_(id, type, name, op, ...)                                                      \
    {CERIA_OUTPUT, #name, #type, sizeof(type), 0, CERIA_ACCUMULATES | CERIA_FLAGS_((CERIA_FLAG_NO_), __VA_ARGS__)},
#define CERIA_ARG_LIST_(id, type, name, side, ...)                                                           \
    {CERIA_BY_SIDE_(side, CERIA_INPUT, CERIA_OUTPUT), #name, #type, sizeof(type), 0,                         \
     CERIA_LIST | CERIA_FLAGS_((CERIA_FLAG_NO_), __VA_ARGS__)},
#define CERIA_ARG_IN_(id, type, name, ...) {CERIA_INPUT, #name, #type, sizeof(type), 0, CERIA_FLAGS_(__VA_ARGS__)},
#define CERIA_ARG_OUT_(id, type, name, ...) {CERIA_OUTPUT, #name, #type, sizeof(type), 0, CERIA_FLAGS_(__VA_ARGS__)},
#define CERIA_ARG_PARAM_(id, type, name, ...)                                                                \
    {CERIA_PARAM, #name, #type, sizeof(type), offsetof(id##_params, name), 0, 0},

/* A hand-written params struct whose member has another type fails to compile here. */
#define CERIA_CHECKS_ CERIA_SKIP_, CERIA_SKIP_, CERIA_CHECK_, CERIA_SKIP_, CERIA_SKIP_
#define CERIA_CHECK_(id, type, name, ...) (void)sizeof(&((const id##_params *)ceria_call_->params)->name - &name);

#define CERIA_SOURCES_ CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_NAME_, CERIA_SKIP_
#define CERIA_GRAINS_ CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_NAME_
#define CERIA_VETOES_ CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_SKIP_, CERIA_NAME_
#define CERIA_NAME_(id, type, name, ...) name,

#define CERIA_PARAMS_(id, words) CERIA_IF_PARAMS_(words, CERIA_STRUCT_, CERIA_SKIP_)(id, words)
#define CERIA_STRUCT_(id, words) typedef struct id##_params { CERIA_EACH_(MEMBERS_, id, words) } id##_params;

/* A ceria_span whose data has a type. */
#define CERIA_SPAN_TYPES_ CERIA_FOR_LISTS_(CERIA_SPAN_TYPE_)
#define CERIA_SPAN_TYPE_(id, type, name, side, ...)                                                          \
    typedef struct __attribute__((may_alias)) {                                                              \
        type CERIA_BY_SIDE_(side, const, ) *data;                                                            \
        size_t row_bytes, rows, pitch;                                                                       \
    } id##_##name##_span_;

#define CERIA_UNPACK_(id, words)                                                                             \
    const ceria_span *ceria_in_ CERIA_UNUSED_ = ceria_call_->in;                                             \
    const ceria_span *ceria_out_ CERIA_UNUSED_ = ceria_call_->out;                                           \
    CERIA_EACH_(LOCALS_, id, words)                                                                          \
    CERIA_EACH_(CHECKS_, id, words)

#define CERIA_ROW_(id, words)                                                                                \
    for (size_t x = ceria_x0_; x < ceria_x1_; x++)                                                           \
        id##_index_(x, y, z, width, height, depth CERIA_EACH_(ACTUALS_, id, words));

/* GCC is told to vectorise, and to unroll: left tight, a loop's speed varies from one build to the next. Clang
 * does both from -O2, but below -O3 it leaves a stencil's test for the first and last row inside the loop,
 * unless those rows have a loop of their own. Without optimisation, a kernel stays easy to debug. */
#ifndef __OPTIMIZE__
#define CERIA_OPTIMIZE_
#define CERIA_FAST_ROW_ CERIA_ROW_
#elif defined __clang__
#define CERIA_OPTIMIZE_
#define CERIA_FAST_ROW_(id, words)                                                                           \
    if (y == 0 || y == height - 1) { CERIA_ROW_(id, words) } else { CERIA_ROW_(id, words) }
#else
/* For a body that ignores y, GCC would move the loop over y inside, and then not vectorise at all. */
#define CERIA_OPTIMIZE_ , optimize("O3", "no-loop-interchange")
#define CERIA_FAST_ROW_(id, words) _Pragma("GCC unroll 4") CERIA_ROW_(id, words)
#endif

/* The loop is a function of its own, because compilers trust `__restrict` on parameters alone. */
#define CERIA_LOOP_(id, suffix, words, row, ...)                                                             \
    static __attribute__((__VA_ARGS__)) void id##suffix(                                                     \
        const ceria_call *ceria_call_ CERIA_EACH_(FORMALS_, id, words)) {                                    \
        const size_t width = ceria_call_->range[0], height = ceria_call_->range[1],                          \
                     depth = ceria_call_->range[2], ceria_x0_ = ceria_call_->begin[0],                       \
                     ceria_x1_ = ceria_call_->end[0];                                                        \
        const size_t ceria_y0_ = ceria_call_->begin[1], ceria_y1_ = ceria_call_->end[1];                     \
        for (size_t z = ceria_call_->begin[2]; z < ceria_call_->end[2]; z++)                                 \
            for (size_t y = ceria_y0_; y < ceria_y1_; y++) {                                                 \
                row(id, words)                                                                               \
            }                                                                                                \
    }

/* On x86-64 a kernel gets a second loop for AVX2, unless the compiler's flags already go that far. It has no FMA,
 * which rounds differently. That rules out AVX-512, where neither compiler can be kept from using FMA. */
#if defined __x86_64__ && defined __ELF__ && defined __OPTIMIZE__ && defined __SSE2_MATH__ &&                \
    !defined __AVX2__ && !defined __FMA__ && !defined __FMA4__
/* The reference is weak, so that a plug-in with kernels needs no symbol of the library. */
static const ceria_machine *ceria_linked_machine_(void) __attribute__((weakref("ceria_get_machine"), unused));
#define CERIA_LOOPS_(id, kind, words, row, fast_row)                                                         \
    CERIA_LOOP_(id, kind##_loop_, words, row, noinline CERIA_OPTIMIZE_)                                      \
    CERIA_LOOP_(id, kind##_avx2_loop_, words, fast_row, noinline, target("avx2") CERIA_OPTIMIZE_)
#define CERIA_LOOP_OF_(id)                                                                                   \
    (ceria_linked_machine_ && ceria_linked_machine_()->isa >= CERIA_ISA_AVX2 ? id##_avx2_loop_ : id##_loop_)
#else
#define CERIA_LOOPS_(id, kind, words, row, fast_row) CERIA_LOOP_(id, kind##_loop_, words, fast_row, noinline CERIA_OPTIMIZE_)
#define CERIA_LOOP_OF_(id) id##_loop_
#endif

/* Comes before a kernel's text on a device. These keywords of OpenCL C are everyday names in C. */
#define CERIA_RENAME_(word) "#undef " #word "\n#define " #word " ceria_" #word "_\n"
#define CERIA_OPENING_TEXT_ "\n#define CERIA_GLOBAL_() __global\n" CERIA_RENAME_(constant) CERIA_RENAME_(generic) \
    CERIA_RENAME_(global) CERIA_RENAME_(half) CERIA_RENAME_(kernel) CERIA_RENAME_(local) CERIA_RENAME_(private)

#define CERIA_DEFINE_(storage, id, name, words, text, ...)                                                   \
    CERIA_EACH_(SPAN_TYPES_, id, words)                                                                      \
    CERIA_IF_ACCUMULATES_(words, CERIA_OPERATIONS_, CERIA_SKIP_)(id, words)                                  \
    static inline __attribute__((always_inline)) void id##_index_(                                           \
        size_t x CERIA_UNUSED_, size_t y CERIA_UNUSED_, size_t z CERIA_UNUSED_, size_t width CERIA_UNUSED_,  \
        size_t height CERIA_UNUSED_, size_t depth CERIA_UNUSED_ CERIA_EACH_(PLAIN_, id, words)) {            \
        __VA_ARGS__                                                                                          \
    }                                                                                                        \
    CERIA_LOOPS_(id, , words, CERIA_ROW_, CERIA_FAST_ROW_)                                                   \
    CERIA_IF_ACCUMULATES_(words, CERIA_LOOPS_, CERIA_SKIP_)(id, _lanes, words, CERIA_LANES_ROW_, CERIA_LANES_ROW_) \
    static ceria_status id##_run_(const ceria_call *ceria_call_) {                                           \
        CERIA_UNPACK_(id, words)                                                                             \
        CERIA_IF_ACCUMULATES_(words, CERIA_RUN_IN_LANES_, CERIA_SKIP_)(id, words)                            \
        CERIA_TRY_(CERIA_LOOP_OF_(id)(ceria_call_ CERIA_EACH_(ACTUALS_, id, words));)                        \
        return CERIA_OK;                                                                                     \
    }                                                                                                        \
    static const ceria_arg id##_args_[] = {CERIA_EACH_(ARGS_, id, words)};                                   \
    static const char *const id##_source_[] = {CERIA_OPENING_TEXT_, CERIA_EACH_(SOURCES_, id, words) NULL};  \
    __extension__ storage const ceria_task id = {                                                            \
        name, id##_args_, sizeof id##_args_ / sizeof(ceria_arg),                                             \
        CERIA_IF_PARAMS_(words, sizeof(id##_params), 0), id##_run_,                                          \
        CERIA_FIRST_(CERIA_EACH_(GRAINS_, id, words) 2048), id##_source_, text, NULL, NULL,                  \
        CERIA_FIRST_(CERIA_EACH_(VETOES_, id, words) NULL), CERIA_IF_ACCUMULATES_(words, id##_operations_, NULL)}

#define CERIA_DEFINE_TASK_(id, words, ...)                                                                   \
    CERIA_EACH_(SPAN_TYPES_, id, words)                                                                      \
    CERIA_IF_ACCUMULATES_(words, CERIA_OPERATIONS_, CERIA_SKIP_)(id, words)                                  \
    static inline ceria_status id##_part_(const ceria_call *call CERIA_UNUSED_ CERIA_EACH_(PLAIN_, id, words)) { \
        __VA_ARGS__                                                                                          \
    }                                                                                                        \
    static ceria_status id##_run_(const ceria_call *ceria_call_) {                                           \
        CERIA_UNPACK_(id, words)                                                                             \
        CERIA_TRY_(return id##_part_(ceria_call_ CERIA_EACH_(ACTUALS_, id, words));)                         \
    }                                                                                                        \
    static const ceria_arg id##_args_[] = {CERIA_EACH_(ARGS_, id, words)};                                   \
    static const ceria_task id = {                                                                           \
        #id, id##_args_, sizeof id##_args_ / sizeof(ceria_arg), CERIA_IF_PARAMS_(words, sizeof(id##_params), 0), \
        id##_run_, CERIA_FIRST_(CERIA_EACH_(GRAINS_, id, words) 0), NULL, NULL, NULL, NULL,                  \
        CERIA_FIRST_(CERIA_EACH_(VETOES_, id, words) NULL), CERIA_IF_ACCUMULATES_(words, id##_operations_, NULL)}

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */
#endif
