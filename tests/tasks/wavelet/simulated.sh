#!/bin/sh
# Looks for races and stray accesses in the wavelet's kernels, with Oclgrind in the place of the OpenCL library.
if ! command -v oclgrind >/dev/null; then
    echo "Oclgrind is not installed"
    exit 77
fi
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}" IS_SIMULATED=1
work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
simulate() {
    oclgrind --check-api --data-races --uniform-writes --log "$work/log" "$@" && ! grep . "$work/log"
}

# A device's denoising is the CPU's, to within a shade.
{ printf 'P6 5 3 255\n' && tail -c 45 "$(dirname "$0")/../../../examples/fft/pictures/camera.pgm"; } >"$work/in.ppm"
simulate tests/tasks/wavelet/on_device &&
    simulate ./ceria-wavelet denoise --device opencl --levels 2 "$work/in.ppm" "$work/device.ppm" &&
    ./ceria-wavelet denoise --device cpu --levels 2 "$work/in.ppm" "$work/cpu.ppm" &&
    cmp -l "$work/device.ppm" "$work/cpu.ppm" | while read -r _ a b; do
        [ $(((0$a - 0$b) * (0$a - 0$b))) -le 1 ] || exit 1
    done
