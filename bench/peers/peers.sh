# shellcheck shell=sh
# Sourced by the benchmarks against FFTW and MKL, which set $root to the checkout.
# shellcheck disable=SC2154
# shellcheck source=scripts/packages.sh
. "$root/scripts/packages.sh"

# shellcheck disable=SC2034 # for the callers' usage
peer_settings="  PEERS='fftw mkl mkl-any-maker'   only those peers
  MKL=PREFIX                       an MKL that is installed already
  ISA=avx2                         nothing wider than AVX2, for Ceria and for the peers
  PLAN_SECONDS=3                   how long FFTW may measure for one plan"

# set_up_peers BUILD_DIR NAME
# Installs the peers. Sets $peers, and $work to a folder that lasts between runs.
set_up_peers() {
    build=$(cd "$1" && pwd)
    work=$build/bench/$2${ISA:+-$ISA}
    peers=${PEERS:-fftw mkl mkl-any-maker}
    mkl=${MKL:-$build/bench/mkl}
    case ${ISA-} in
    '') processor=native ;;
    avx2)
        processor=haswell
        export CERIA_ISA=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2
        ;;
    *) refuse "ISA can only be avx2" ;;
    esac
    export KMP_BLOCKTIME=20 MKL_THREADING_LAYER=GNU

    install_packages libfftw3-dev
    mkdir -p "$work"
    : >"$work/figures"
    case $peers in *mkl*)
        if [ ! -e "$mkl/lib/libmkl_rt.so" ] && ! install_from_conda "$mkl" mkl-devel; then
            echo "MKL is left out, so ratios may be too high. MKL may name its prefix." >&2
            peers=fftw
        fi
        ;;
    esac
}

refuse() {
    echo "$*" >&2
    exit 2
}

# link_peer PEER PROGRAM ARGUMENT...
# Builds $work/PROGRAM unless it is up to date. The loops around a peer's transforms are compiled for this
# very processor.
link_peer() {
    library=$1 program=$work/$2
    shift 2
    case $library in
    fftw) set -- "$@" -lfftw3f_omp -lfftw3f -lfftw3_omp -lfftw3 ;;
    mkl | mkl-any-maker) set -- "$@" -Wl,--no-as-needed "$mkl/lib/libmkl_rt.so" -Wl,-rpath,"$mkl/lib" ;;
    *) refuse "There is no peer '$library'" ;;
    esac
    [ "$library" != mkl-any-maker ] || set -- -rdynamic "$root/bench/peers/mkl_any_maker.c" "$@"

    if [ -x "$program" ] && [ "$(cat "$program.command")" = "$*" ] &&
        [ -z "$(find "$root/bench" "$root"/*/include -name '*.[ch]' -newer "$program")" ]; then
        return 0
    fi
    echo "$*" >"$program.command"
    rm -f "$program"
    cc -std=c11 -D_GNU_SOURCE -O3 -march="$processor" -mtune=native -ffp-contract=fast -fopenmp -o "$program" \
        -I"$root/bench" -I"$root/scheduler/include" -I"$root/tasks/include" "$root/bench/peers/contest.c" \
        "$@" -L"$build/.libs" -Wl,-rpath,"$build/.libs" -lceria-tasks -lceria -lm
}

# time_peer PEER PROGRAM ARGUMENT...: keeps the lines that it prints for the report.
time_peer() {
    library=$1 program=$work/$2
    shift 2
    echo "Timing against ${program##*/}" >&2
    "$program" "$@" >"$work/lines"
    sed "s/^/$library /" "$work/lines" >>"$work/figures"
}

# report TITLE
report() {
    echo "$1${ISA:+, at most $ISA}, on:$(sed -n 's/^model name[^:]*://p' /proc/cpuinfo | head -n 1)"
    LC_ALL=C awk -f "$root/bench/peers/report.awk" "$work/figures"
}
