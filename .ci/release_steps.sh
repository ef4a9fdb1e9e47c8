# shellcheck shell=sh
# Sourced by .ci/run: the steps that take too long for every change. They need root or sudo.
# shellcheck disable=SC2154 # $work, $jobs and the lists of packages are its own

last_release=dbf5048

# unpack_last_release FOLDER
unpack_last_release() {
    mkdir -p "$1"
    git archive "$last_release" | tar -x -C "$1"
}

# install_and_use SOURCE: builds it, installs it, removes it, and uses what is left.
install_and_use() {
    (
        cd "$1" || exit
        ./configure --quiet --prefix="$1.prefix"
        make -s -j"$jobs"
        make -s install >/dev/null
    )
    rm -rf "$1"
    tests/install/run "$1.prefix"
}

# Without static libraries, as distributions build.
step_distcheck() {
    configure_in distcheck
    make -s -j"$jobs" distcheck DISTCHECK_CONFIGURE_FLAGS=--disable-static
}

step_tarball() {
    (configure_in tarball && make -s dist && mkdir source && tar -xzf ceria-*.tar.gz -C source --strip-components=1)
    install_and_use "$work/tarball/source"
}

step_clone() {
    git clone --quiet "file://$PWD" "$work/clone/source"
    autoreconf --install "$work/clone/source"
    install_and_use "$work/clone/source"
}

# emulate NAME COMPILER EMULATOR OPTION...
emulate() {
    install_packages qemu-user
    name=$1
    export COMPILER="$2" EMULATOR="$3" CK_TIMEOUT_MULTIPLIER=10
    shift 3
    # shellcheck disable=SC2046 # one option for each part
    configure_in "$name" --disable-shared CC="$PWD/.ci/emulated_cc" $(without_optional_parts) "$@"
    make -s -j"$jobs" check VERBOSE=1
}

# All instruction sets are built, and the processor has none but the baseline.
step_no_avx() {
    emulate no_avx gcc 'qemu-x86_64 -cpu Nehalem'
}

# The other processor's libraries are unpacked in a folder, so the system stays as it is.
step_aarch64() {
    install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    root=$work/aarch64/root
    mkdir -p "$root/lists/partial"
    for action in update 'download libuv1 libuv1-dev check libsubunit0 libsubunit-dev'; do
        # shellcheck disable=SC2086 # several words
        (cd "$root" && apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root \
            -o Dir::State::Lists="$root/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$root" $action)
    done
    for package in "$root"/*.deb; do dpkg-deb -x "$package" "$root"; done
    libraries=$root/usr/lib/aarch64-linux-gnu
    export PKG_CONFIG_SYSROOT_DIR="$root" PKG_CONFIG_LIBDIR="$libraries/pkgconfig"
    emulate aarch64 aarch64-linux-gnu-gcc "qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$libraries" \
        --host=aarch64-linux-gnu --build="$(gcc -dumpmachine)" AR=aarch64-linux-gnu-ar
}

# Both commands of the README, in a root that has only Debian's essential packages. MIRROR may name an archive.
step_bare() {
    install_packages debootstrap
    root=$work/bare/root
    # shellcheck disable=SC2086 # empty for the default
    debootstrap --variant=minbase bookworm "$root" ${MIRROR-} >"$work/bare/debootstrap.log"
    git clone --quiet "file://$PWD" "$root/ceria"
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -ec 'for tree in dev proc sys; do mount --rbind "/$tree" "$1/$tree"; done
        chroot "$1" sh -ec "cd /ceria; ./bootstrap run; ./bootstrap check"' sh "$root"
}

# The source for 16 lanes on a processor without AVX-512: the compiler splits each vector. It needs AVX2.
step_wide_vectors() {
    # shellcheck disable=SC2046 # one option for each part
    configure_in wide_vectors --disable-shared CFLAGS=-O1 $(without_optional_parts)
    # shellcheck disable=SC2016 # for make
    make -s -j"$jobs" check VERBOSE=1 CPPFLAGS='"-D__builtin_cpu_supports(x)=1"' \
        AVX512_FLAGS='$(BASELINE_FLAGS) -DISA=avx512 -DVECTOR_BYTES=64 -Wno-psabi'
}

# Debian ranks MPICH below Open MPI, so installing it leaves mpicc and mpirun as they are.
step_mpich() {
    install_packages mpich libmpich-dev
    configure_in mpich --disable-shared --with-vectors=baseline CFLAGS=-O1 MPICC=mpicc.mpich
    MPIRUN=mpirun.mpich make -s -j"$jobs" check VERBOSE=1 TESTS='tests/mpi/found.sh tests/mpi/launches'
}

# Libraries that keep their soname must be compatible with those of the last release.
step_abi() {
    install_packages abigail-tools
    unpack_last_release "$work/abi/old"
    git clone --quiet "file://$PWD" "$work/abi/new"
    cd "$work/abi" || exit
    for tree in old new; do
        (cd $tree && autoreconf --install &&
            ./configure --quiet --disable-static --with-vectors=baseline CFLAGS='-O1 -g' --prefix="$PWD/prefix" &&
            make -s -j"$jobs" install >/dev/null)
    done
    for old in old/prefix/lib/*.so; do
        new=new/prefix/lib/${old##*/}
        if abidiff --no-added-syms --leaf-changes-only --ignore-soname \
            --headers-dir1 old/prefix/include --headers-dir2 new/prefix/include "$old" "$new"; then
            continue
        fi
        if [ "$(objdump -p "$old" | grep SONAME)" = "$(objdump -p "$new" | grep SONAME)" ]; then
            echo "${old##*/} has changed, and needs a new soname." >&2
            return 1
        fi
    done
}

# The programs of the last release's manual still build, and print the same.
step_released_manual() {
    unpack_last_release "$work/released_manual/old"
    configure_in released_manual --disable-shared --with-vectors=baseline
    # The filter's default edges have changed, so its program takes the upgrade step of NEWS.
    sed -i 's/\.cutoff = 0\.15/&, .edges = CERIA_EDGES_WRAP/' old/docs/filter.md
    make -s -j"$jobs"
    MANUAL=$PWD/old make -s check-TESTS TESTS=tests/examples/docs.sh VERBOSE=1
}

# The library's kernels fit the registers of NVIDIA's, AMD's and Intel's GPUs. It needs ptxas, from the CUDA toolkit.
step_gpu_spills() {
    install_packages clang-15 libclc-15 rocm-device-libs
    intel=$work/gpu_spills/intel
    unpack_package "$intel" intel-opencl-icd
    export PATH="$intel/usr/bin:$PATH" LD_LIBRARY_PATH="$intel/usr/lib/x86_64-linux-gnu"
    configure_in gpu_spills --with-vectors=baseline CFLAGS=-O1
    make -s -j"$jobs" libceria-tasks.la tests/backends/opencl/sources.so bench/speech/on_ceria
    JOBS=$jobs ../../bench/gpu/spills .
}
