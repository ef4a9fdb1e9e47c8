# shellcheck shell=sh
# Sourced by ./bootstrap, .ci/run and bench/*/run.

# shellcheck disable=SC2034 # read by those scripts
build_packages='gcc libc6-dev make autoconf autoconf-archive automake libtool pkgconf libuv1-dev check
    ocl-icd-opencl-dev pocl-opencl-icd libtiff-dev libvips-dev liblcms2-dev libsndfile1-dev libsoxr-dev
    libavformat-dev libopenblas-dev liblapacke-dev libopenmpi-dev openmpi-bin'
# shellcheck disable=SC2034
test_packages='libclblast-dev graphviz jq oclgrind spin locales
    python3-dev python3-numpy python3-scipy python3-pytest'

# install_packages PACKAGE...
# Installs those of the Debian packages that are missing, and says which. Without apt it only lists them.
install_packages() (
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt. Going on in the hope that it has its own form of: $*" >&2
        return 0
    fi
    for package; do
        shift
        dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            set -- "$@" "$package"
    done
    [ $# -gt 0 ] || return 0

    echo "Installing: $*" >&2
    as_root=
    if [ "$(id -u)" -ne 0 ]; then
        as_root=sudo
        if ! command -v sudo >/dev/null; then
            echo "That needs root, and there is no sudo. As root, run: apt-get install $*" >&2
            return 1
        fi
    fi
    # One unreachable source fails the update, though the others may have all that is needed.
    $as_root apt-get -qq update >&2 || true
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=120 install -y --no-install-recommends "$@" >&2
)

# install_from_conda PREFIX PACKAGE...
# Installs conda-forge's packages in a new folder, for peers that Debian lacks. Fails without a conda client.
install_from_conda() (
    prefix=$1
    shift
    if ! client=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Installing $* from conda-forge needs micromamba, mamba or conda." >&2
        return 1
    fi
    echo "Installing from conda-forge in $prefix: $*" >&2
    "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
)

# unpack_package FOLDER PACKAGE
# Unpacks a Debian package in a folder, and installs only what it depends on. This is for OpenCL drivers, which
# every program on the system would load if they were installed.
unpack_package() (
    mkdir -p "$1"
    cd "$1" || exit
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$2" >&2
    # shellcheck disable=SC2046 # a list of words
    install_packages $(dpkg-deb -f "$2"_*.deb Depends | tr , '\n' | awk '{ print $1 }')
    dpkg-deb -x "$2"_*.deb .
)
