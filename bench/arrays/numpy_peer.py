"""Adds NumPy's milliseconds to each line that `permutations` printed."""

import sys
import time

import numpy as np

TYPES = {"1": "u1", "4": "f4", "8": "f8", "16": "c16"}


def time_case(size: str, extents: str, axes: str) -> float:
    shape = [int(extent) for extent in extents.split("x")]
    source = np.ones(shape, TYPES[size], order="F")
    turned = source.transpose([int(axis) for axis in axes.split(",")])
    result = np.ones(turned.shape, TYPES[size], order="F")
    start = time.perf_counter()
    np.copyto(result, turned)
    return 1e3 * (time.perf_counter() - start)


for line in sys.stdin:
    print(line.strip(), time_case(*line.split()[:3]), flush=True)
