/* The ready-made reductions of one row on the CPU. A row is never empty. */
#ifndef CERIA_REDUCE_ROW_LOOPS_H
#define CERIA_REDUCE_ROW_LOOPS_H

#include <ceria/reduce.h>

enum {
    ROW_BYTES = 64 << 10,        /* at most, which the narrow sums rely on */
    FLOAT_ROW_BYTES = 256 << 10, /* for sums of floats: the processor's prefetching starts anew in each row */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DECLARE_ROW_LOOPS(suffix, SUFFIX, element, total)                                                    \
    total (*sum_##suffix)(const element *a, size_t count);                                                   \
    total (*dot_##suffix)(const element *a, const element *b, size_t count);                                 \
    element (*minimum_##suffix)(const element *a, size_t count);                                             \
    element (*maximum_##suffix)(const element *a, size_t count);                                             \
    size_t (*minimum_index_##suffix)(const element *a, size_t count);                                        \
    size_t (*maximum_index_##suffix)(const element *a, size_t count);                                        \
    ceria_moments (*moments_##suffix)(const element *a, size_t count);
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct row_loops {
    CERIA_NUMBER_TYPES(DECLARE_ROW_LOOPS)
} row_loops;

#endif
