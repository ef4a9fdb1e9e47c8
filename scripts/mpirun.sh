#!/bin/sh
# Usage: scripts/mpirun.sh shm|tcp RANKS [MPIRUN_OPTION]... COMMAND...
# Starts ranks on this machine alone, for tests and benchmarks: through shared memory, or through TCP on the
# loopback interface. It works as root and with more ranks than cores, and ends all after MPIRUN_SECONDS.
# MPIRUN may name the launcher, of Open MPI or of MPICH.
set -eu
case $1 in
shm) transport=vader ;;
tcp) transport=tcp ;;
*) echo "$0: the transport is shm or tcp, not $1" >&2 && exit 2 ;;
esac
ranks=$2 seconds=${MPIRUN_SECONDS:-200}
shift 2

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl="self,$transport" OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
# Over TCP, MPICH 4.0 often hangs in MPI_Finalize, with any program. So there "tcp" takes its path for networks, but
# on shared memory.
[ "$transport" != tcp ] || export MPIR_CVAR_NOLOCAL=1
# POSIX shared memory is a file, and one test limits the size of files.
export UCX_TLS=self,sysv HYDRA_IFACE=lo MPIEXEC_TIMEOUT="$seconds"
# Open MPI keeps memory to the end in plug-ins that it has unloaded, which no suppression can name.
export ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0"
exec timeout --foreground --kill-after=10 $((seconds + 10)) "${MPIRUN:-mpirun}" -n "$ranks" "$@"
