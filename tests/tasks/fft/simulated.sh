#!/bin/sh
# Runs tests/tasks/fft/simulated with Oclgrind in the place of the OpenCL library.
if ! command -v oclgrind >/dev/null; then
    echo "Oclgrind is not installed"
    exit 77
fi
# Oclgrind's library is loaded first, which GCC's AddressSanitizer would object to.
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"
exec oclgrind --check-api --data-races --uniform-writes tests/tasks/fft/simulated
