#!/usr/bin/env python3
"""Reads the lines of compare.c, and prints one more for each case, with SciPy's time in float32.

SciPy keeps state only in lfilter and sosfilt. Its other functions get each block alone, which is less work.
"""

import re
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import signal  # type: ignore[import-untyped,import-not-found,unused-ignore]


def calls_of(name: str, block: int) -> tuple[list[Callable[[], Any]], int]:
    """Returns the ways to take one block, and how many values of the signal that is."""
    found = re.fullmatch(r"(\w+):(\d+)(?:/(\d+))?(?:x(\d+))?(:complex)?(-taps)?", name)
    assert found
    kind, size, down, channels = found[1], int(found[2]), int(found[3] or 1), int(found[4] or 1)
    if kind in ("stft", "istft", "welch"):
        block = max(block, size)
    x: Any = np.random.default_rng(1).random((channels, 2 * block), np.float32)
    x = x.view(np.complex64) if found[5] else x[:, :block].copy()
    calls: list[Callable[[], Any]]
    if kind == "fir":
        taps = signal.firwin(size, 0.1).astype(np.complex64 if found[6] else np.float32)
        state, one = np.zeros((channels, size - 1), x.dtype), np.ones(1, np.float32)
        calls = [lambda: signal.lfilter(taps, one, x, zi=state), lambda: signal.oaconvolve(x, taps[None], axes=1)]
    elif kind == "resample":
        taps = signal.firwin(20 * max(size, down) + 1, 0.1).astype(np.float32)
        calls = [lambda: signal.upfirdn(taps, x, size, down)]
    elif kind == "biquads":
        sections = signal.butter(2 * size, 0.1, output="sos").astype(np.float32)
        state = np.zeros((size, channels, 2), x.dtype)
        calls = [lambda: signal.sosfilt(sections, x, zi=state)]
    else:
        window = signal.get_window("hann", size).astype(np.float32)
        frames = {"window": window, "nperseg": size, "noverlap": size - down}
        sides = {"return_onesided": not found[5]}
        bins = signal.stft(x, **frames, **sides)[2]
        calls = [
            {
                "stft": lambda: signal.stft(x, boundary=None, padded=False, **frames, **sides),
                "istft": lambda: signal.istft(bins, input_onesided=not found[5], **frames),
                "welch": lambda: signal.welch(x, detrend=False, **frames, **sides),
            }[kind]
        ]
    return calls, channels * block


def main() -> None:
    cases = {(block, name): (ours, plan) for _, block, name, ours, _, plan in map(str.split, sys.stdin)}
    for (block, name), (ours, plan) in cases.items():
        calls, values = calls_of(name, int(block))
        seconds = min(min(timeit.repeat(call, number=1, repeat=5 if values > 4096 else 50)) for call in calls)
        print("scipy", block, name, ours, 1e9 * seconds / values, plan)


if __name__ == "__main__":
    main()
