/* Buffers and jobs for a program that may run on several ranks, such as those of <ceria/mpi.h>. A scheduler
 * from ceria_open is one rank, so all of this works there too. docs/mpi.md has the model.
 *
 * Every rank has all of a buffer from ceria_alloc or ceria_wrap, and runs the jobs that write only such. */
#ifndef CERIA_RANKS_H
#define CERIA_RANKS_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

CERIA_API size_t ceria_rank(const ceria_scheduler *scheduler);
CERIA_API size_t ceria_rank_count(const ceria_scheduler *scheduler);

/* A buffer of zeros that one rank stores: `owner` modulo the number of ranks. Not for bodies. */
CERIA_API ceria_view ceria_alloc_on(ceria_scheduler *scheduler, size_t owner, size_t bytes);

/* A matrix of zeros whose rows are dealt to the ranks in turn, `block_rows` at a time. With 0, each rank gets
 * its even share as one block. Not for bodies. */
CERIA_API ceria_view ceria_alloc_spread(ceria_scheduler *scheduler, size_t rows, size_t row_bytes,
                                        size_t block_rows);

/* True if the view's buffer is one of those two, and there are several ranks. */
CERIA_API bool ceria_is_placed(ceria_view view);

typedef struct ceria_rows {
    size_t first, count;
} ceria_rows;

/* Each rank in turn takes `rows / rank_count`, rounded up, while there are any left. */
static inline ceria_rows ceria_even_share(size_t rows, size_t rank, size_t rank_count) {
    const size_t most = rows / rank_count + (rows % rank_count != 0);
    const size_t first = rank * most < rows ? rank * most : rows;
    const ceria_rows share = {first, most < rows - first ? most : rows - first};
    return share;
}

/* The first run of a view's rows, from row `from` on, that begin in this rank's share. The count is 0 when
 * there are no more. ceria_acquire gives the first row of all that is the rank's, and the others lie at their
 * usual distance from it. */
CERIA_API ceria_rows ceria_own_rows(ceria_view view, size_t from);

/* The task of an all-to-all exchange. Its input and its output are byte ranges of one size, in buffers that
 * every rank has, and consist of one piece for each rank. Piece q of rank p's input becomes piece p of rank
 * q's output, except that a rank's piece for itself is not copied. */
CERIA_API extern const ceria_task ceria_exchange;

#ifdef __cplusplus
}
#endif
#endif
