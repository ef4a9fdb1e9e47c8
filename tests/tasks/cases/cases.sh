#!/bin/sh
# Runs every folder of reference cases on each device.
set --
for list in "$(dirname "$0")"/data/*/cases.txt; do
    [ -f "$list" ] || exit 77
    set -- "$@" "${list%/*}"
done
exec tests/reference "$@"
