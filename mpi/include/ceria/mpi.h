/* One task program on the ranks of an MPI communicator. docs/mpi.md is the manual.
 *
 * On every rank, one thread makes the same calls of ceria.h and <ceria/ranks.h> in the same order. Waits,
 * ceria_acquire, ceria_free_graph and ceria_close are collective, and each waits for all earlier jobs. */
#ifndef CERIA_MPI_H
#define CERIA_MPI_H

#include <ceria/ranks.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ceria_open for all ranks of `communicator`, which fails on all if it does on one. The scheduler talks on
 * copies of the communicator, so the program may go on using it.
 *
 * MPI must have been started with MPI_THREAD_MULTIPLE. If it has not been started, this does so, and
 * ceria_close ends it. By default, ranks that may use the same cores divide them among their workers. */
CERIA_API ceria_scheduler *ceria_mpi_open(MPI_Comm communicator, const ceria_options *options,
                                          ceria_error *error);

/* What this rank has sent so far. Bytes are those of buffers alone. */
typedef struct ceria_mpi_traffic {
    uint64_t messages, message_bytes;       /* to one rank: inputs, halos, results, and ends of jobs */
    uint64_t collectives, collective_bytes; /* exchanges and gathers; bytes count once for each receiver */
    uint64_t checks;                        /* collectives of a few words, on the program and on failures */
} ceria_mpi_traffic;

/* For the spawning thread, after a wait. All zeros for a scheduler from ceria_open. */
CERIA_API ceria_mpi_traffic ceria_mpi_count_traffic(ceria_scheduler *scheduler);

#ifdef __cplusplus
}
#endif
#endif
