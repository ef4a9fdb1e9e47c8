#!/bin/sh
# Shows as a skip when Ceria is built without MPI, whose tests are then left out.
grep -q '^#define HAVE_MPI 1' config.h || exit 77
command -v "${MPIRUN:-mpirun}"
