#!/bin/sh
# The CLBlast example checks its own result. Its summary must show that only one matrix came back.
set -eu
[ -x examples/tiled-gemm ] || exit 77
summary=$(CERIA_STATS=1 examples/tiled-gemm 2>&1) || { echo "$summary" && exit 1; }
echo "$summary"
for line in '^0 of 36864 elements are wrong' '^ *54 .* gemm on opencl:0$' ' 144 KiB  copy to host on'; do
    echo "$summary" | grep -q "$line"
done
