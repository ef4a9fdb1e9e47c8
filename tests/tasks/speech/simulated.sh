#!/bin/sh
# Runs tests/tasks/speech/simulated on a small simulated device. Oclgrind tells of faults in its log alone.
command -v oclgrind >/dev/null || exit 77
export ASAN_OPTIONS="verify_asan_link_order=0:${ASAN_OPTIONS-}"
log=$(mktemp) || exit 1
trap 'rm -f "$log"' EXIT
oclgrind --check-api --data-races --uniform-writes --max-wgsize 16 tests/tasks/speech/simulated 2>"$log"
status=$?
! grep -v 'warnings\{0,1\} generated' "$log" && exit $status
