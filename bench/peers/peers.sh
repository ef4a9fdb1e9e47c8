# shellcheck shell=sh
# Sourced by the benchmarks against FFTW, MKL and Intel IPP, which set $root to the checkout.
# shellcheck disable=SC2154
# shellcheck source=scripts/packages.sh
. "$root/scripts/packages.sh"

# shellcheck disable=SC2034 # for the callers' usage
peer_settings="  PEERS='fftw mkl mkl-any-maker'   only those peers; some benchmarks also have ipp
  MKL=PREFIX, IPP=PREFIX           an MKL or an Intel IPP that is installed already
  ISA=avx2                         nothing wider than AVX2, for Ceria and for the peers
  PLAN_SECONDS=3                   how long FFTW may measure for one plan"

# set_up_peers BUILD_DIR NAME [PEERS]
# Installs the peers: by default FFTW and MKL. Sets $peers, and $work to a folder that lasts between runs.
set_up_peers() {
    build=$(cd "$1" && pwd)
    work=$build/bench/$2${ISA:+-$ISA}
    peers=${PEERS:-${3:-fftw mkl mkl-any-maker}}
    mkl=${MKL:-$build/bench/mkl}
    ipp=${IPP:-$build/bench/ipp}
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
            leave_out_peer mkl
        fi
        ;;
    esac
    case $peers in *ipp*)
        if [ ! -e "$ipp/lib/libipps.a" ] && ! install_ipp; then
            echo "IPP is left out, so ratios may be too high. IPP may name its prefix." >&2
            leave_out_peer ipp
        fi
        ;;
    esac
}

# The static libraries choose their instruction set without loading any others.
install_ipp() {
    echo "Installing from PyPI in $ipp: ipp-static ipp-include" >&2
    install_packages python3-venv && python3 -m venv --clear "$ipp" &&
        "$ipp/bin/python" -m pip install --quiet ipp-static ipp-include >&2
}

# leave_out_peer NAME: takes the peers whose names start so out of $peers. FFTW remains if no other does.
leave_out_peer() {
    peers=$(echo "$peers" | sed "s/$1[a-z-]* *//g")
    peers=${peers:-fftw}
}

refuse() {
    echo "$*" >&2
    exit 2
}

# These two are for a benchmark whose folder, $here, has the files `cases` and `draw.awk`.
list_groups() {
    echo "$(awk '!/^#/ && !seen[$1]++ { printf "%s ", $1 }' "$here/cases")random"
}

# list_cases [GROUP | CASE]...
# Writes a line GROUP/CASE for each case to $work/cases. If some are random, $drawn names their seed.
list_cases() {
    seed=${SEED:-$(date +%s)} drawn=
    if [ $# -eq 0 ] && [ -n "${QUICK-}" ]; then
        awk '!/^#/ { print $1 "/" $2 }' "$here/cases" >"$work/cases"
        return
    fi
    # shellcheck disable=SC2046 # a list of words
    [ $# -gt 0 ] || set -- $(list_groups)
    for name; do
        case $name in
        random)
            awk -v seed="$seed" -f "$here/draw.awk"
            # shellcheck disable=SC2034 # for the caller's title
            drawn=", SEED=$seed"
            ;;
        *[:,]*) echo "chosen/$name" ;;
        *)
            awk -v group="$name" '$1 == group { for (i = 2; i <= NF; i++) print $1 "/" $i; found = 1 } END { exit !found }' \
                "$here/cases" || refuse "There is no group '$name'. The groups are: $(list_groups)"
            ;;
        esac
    done >"$work/cases"
}

# link_peer PEER PROGRAM ARGUMENT...
# Builds $work/PROGRAM unless it is up to date. The loops around a peer's transforms are compiled for this
# very processor. The peer ipp has FFTW too, and defines WITH_IPP.
link_peer() {
    library=$1 program=$work/$2
    shift 2
    case $library in
    fftw) set -- "$@" -lfftw3f_omp -lfftw3f -lfftw3_omp -lfftw3 ;;
    mkl | mkl-any-maker) set -- "$@" -Wl,--no-as-needed "$mkl/lib/libmkl_rt.so" -Wl,-rpath,"$mkl/lib" ;;
    ipp)
        set -- -DWITH_IPP ${ISA:+-DAT_MOST_AVX2} -isystem "$ipp/include" "$root/bench/peers/ipp_start.c" "$@" \
            "$ipp/lib/libippi.a" "$ipp/lib/libipps.a" "$ipp/lib/libippvm.a" "$ipp/lib/libippcore.a" \
            -lfftw3f_omp -lfftw3f -lfftw3_omp -lfftw3
        ;;
    opencv) set -- "$@" -lopencv_imgproc -lopencv_core -lstdc++ ;;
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
