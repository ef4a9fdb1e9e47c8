#!/bin/sh
# Runs tests/tasks/common/arrays_on_device under Oclgrind, which reports races and stray accesses on standard error. Its
# device is small, so that a few indices fill several groups.
if ! command -v oclgrind >/dev/null; then
    echo "Oclgrind is not installed"
    exit 77
fi
# It cannot run what its compiler leaves of an inlined function that returns a large struct.
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}" IS_SIMULATED=1
{ findings=$(oclgrind --data-races --uniform-writes --build-options -fno-inline --max-wgsize 64 --compute-units 1 \
    tests/tasks/common/arrays_on_device 2>&1 >&3); } 3>&1
status=$?
# Its compiler counts its own warnings there too.
if printf %s "$findings" | grep -v ' generated\.$'; then exit 1; fi
exit $status
