/* Buffers and jobs for a program that may run on several processes, or ranks, as with <ceria/mpi.h>. A
 * scheduler from ceria_open counts as one rank, so all of this works without MPI too. See docs/mpi.md.
 *
 * Every rank has its own copy of a buffer from ceria_alloc or ceria_wrap. A job that writes only such
 * buffers runs on every rank. */
#ifndef CERIA_RANKS_H
#define CERIA_RANKS_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

CERIA_API size_t ceria_rank(const ceria_scheduler *scheduler);
CERIA_API size_t ceria_rank_count(const ceria_scheduler *scheduler);

/* Makes a buffer of zeros that lives on one rank: `owner` modulo the number of ranks. Do not call this
 * from a task. */
CERIA_API ceria_view ceria_alloc_on(ceria_scheduler *scheduler, size_t owner, size_t bytes);

/* Makes a matrix of zeros whose rows go to the ranks in turn, `block_rows` at a time. If `block_rows` is
 * 0, each rank gets one block: its ceria_even_share. Do not call this from a task. */
CERIA_API ceria_view ceria_alloc_spread(ceria_scheduler *scheduler, size_t rows, size_t row_bytes,
                                        size_t block_rows);

/* True if the view's buffer came from ceria_alloc_on or ceria_alloc_spread, and there are several ranks. */
CERIA_API bool ceria_is_placed(ceria_view view);

typedef struct ceria_rows {
    size_t first, count;
} ceria_rows;

/* The rows that a rank gets when `rows` are shared equally. Each gets `rows / rank_count`, rounded up, so
 * the last ranks may get fewer or none. */
static inline ceria_rows ceria_even_share(size_t rows, size_t rank, size_t rank_count) {
    const size_t most = rows / rank_count + (rows % rank_count != 0);
    const size_t first = rank * most < rows ? rank * most : rows;
    const ceria_rows share = {first, most < rows - first ? most : rows - first};
    return share;
}

/* Finds the next consecutive rows of a view that this rank owns, searching from row `from`. A rank owns a
 * row if it owns the row's first byte. The count is 0 if there are no more. ceria_acquire returns the
 * first row that the rank owns, and its later rows lie at their usual distance from that one. */
CERIA_API ceria_rows ceria_own_rows(ceria_view view, size_t from);

/* A task that does an all-to-all exchange. Its input and its output are ranges of bytes of the same size,
 * in buffers that every rank has. Each consists of one piece for each rank. Piece q of rank p's input
 * becomes piece p of rank q's output. A rank's piece for itself is not copied. */
CERIA_API extern const ceria_task ceria_exchange;

#ifdef __cplusplus
}
#endif
#endif
