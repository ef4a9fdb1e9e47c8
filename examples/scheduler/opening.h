/* All that differs between an example and its -mpi build, which runs under mpirun. */
#ifndef EXAMPLES_SCHEDULER_OPENING_H
#define EXAMPLES_SCHEDULER_OPENING_H

#ifdef ON_MPI
#include <ceria/mpi.h>
#define open_scheduler(options, error) ceria_mpi_open(MPI_COMM_WORLD, options, error)
#else
#include <ceria/ranks.h>
#define open_scheduler(options, error) ceria_open(options, error)
#endif

#endif
