#!/bin/sh
# Usage: scripts/make_wheel.sh BUILD_DIR
# Makes a wheel in BUILD_DIR/wheel that carries Ceria's libraries and libuv. It uses the system's OpenCL, if any.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
work=$build/wheel/work
rm -rf "$build/wheel"
mkdir -p "$work"
trap 'rm -rf "$work"' EXIT

make -C "$build" install DESTDIR="$work/stage"
libraries=$(dirname "$(find "$work/stage" -name libceria-tasks.so)")
cp -R "$root/python" "$work/source"
rm -rf "$work/source/build"
cp "$root/COPYING" "$work/source"
cp /usr/share/doc/libuv1-dev/copyright "$work/source/COPYING.libuv"
if [ -f "$libraries/ceria/opencl.so" ]; then
    install -D "$libraries/ceria/opencl.so" "$work/source/ceria/backends/opencl.so"
fi

"${PYTHON:-python3}" -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
pip install --quiet auditwheel patchelf
PKG_CONFIG_PATH=$libraries/pkgconfig PKG_CONFIG_SYSROOT_DIR=$work/stage \
    pip wheel --no-deps --wheel-dir "$work/linked" "$work/source"
LD_LIBRARY_PATH=$libraries auditwheel repair --strip --exclude libOpenCL.so.1 --wheel-dir "$build/wheel" "$work"/linked/*.whl
