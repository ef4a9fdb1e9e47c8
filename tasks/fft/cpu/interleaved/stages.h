/* The stages of plan.h for one instruction set and precision. */
#ifndef CERIA_FFT_INTERLEAVED_STAGES_H
#define CERIA_FFT_INTERLEAVED_STAGES_H

#include "common/vector.h"
#include "plan.h"
#include "radices.h"

#define find_row_stage FOR_ISA(ceria__find_row_stage)
stage_finder find_row_stage;

#define find_side_by_side FOR_ISA(ceria__find_side_by_side)
#define find_sums FOR_ISA(ceria__find_sums)
#define find_product FOR_ISA(ceria__find_product)
routine_finder find_side_by_side, find_sums, find_product;

/* The function, or NULL if its size has no code here. It is then never compiled. */
#define IF_COMPILED(size, function) ((size) <= LARGEST_RADIX(VECTOR_BYTES, REAL_BYTES) ? (function) : NULL)

/* Defines a stage_function that passes its arguments, and then the others, to `body`. */
#define DEFINE_STAGE(name, body, ...)                                                                        \
    static void name(const interleaved_stage *stage, const char *from, char *to, size_t lines,               \
                     const char *ahead) {                                                                    \
        body(stage, from, to, lines, ahead, __VA_ARGS__);                                                    \
    }

/* The same for an axis_routine that needs no scratch memory. */
#define DEFINE_ROUTINE(name, body, ...)                                                                      \
    static void name(const void *plan, const char *from, char *to, size_t lines, char *scratch) {            \
        (void)scratch;                                                                                       \
        body(plan, from, to, lines, __VA_ARGS__);                                                            \
    }

#endif
