#!/usr/bin/env python3
"""Checks the errors of streams in float against those of SciPy in float32, as docs/signal.md gives them.

The filters, formats and block sizes are random. An error is the L2 distance from SciPy's result in double.
Usage, in the build folder: against_scipy.py [TRIALS [FIRST_SEED [DEVICE]]]
"""

import ctypes
import subprocess
import sys
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from typing import Any

# lfilter takes dot products with many partial sums, which round less than any convolution by transforms.
LIMITS = {"lfilter": 4, "upfirdn": 2, "resample_poly": 2, "sosfilt": 2, "stft": 2, "istft": 2, "welch": 2}
SKIPPED = 77
LIBRARY = ".libs/libceria-tasks.so"
try:
    import numpy as np
    from scipy import signal  # type: ignore[import-untyped,import-not-found,unused-ignore]
except ImportError:
    sys.exit(SKIPPED)


def struct(*values: Any) -> Any:
    fields = [(f"member{i}", type(value)) for i, value in enumerate(values)]
    return type("Options", (ctypes.Structure,), {"_fields_": fields})(*values)


def address(array: Any) -> c_void_p:
    return c_void_p(array.ctypes.data)


class Trial:
    """One seed's signal, as [sample][channel]. Each kind's method returns Ceria's result and SciPy's call."""

    def __init__(self, library: Any, scheduler: c_void_p, seed: int, device: bytes) -> None:
        self.library, self.scheduler, self.device = library, scheduler, c_char_p(device)
        self.random = np.random.default_rng(seed)
        self.channels = self.lopsided(20) if self.one_in(2) else 1
        self.is_complex = self.one_in(3)
        self.format = struct(c_size_t(self.channels), c_bool(self.is_complex), c_int(0))
        self.x = self.noise((max(16000 // self.channels, 4000), self.channels), self.is_complex)

    def one_in(self, count: int) -> bool:
        return bool(self.random.integers(count) == 0)

    def lopsided(self, most: int) -> int:
        return int((most + 0.999) ** self.random.random())

    def noise(self, shape: tuple[int, ...], is_complex: bool) -> Any:
        values = self.random.standard_normal((*shape, 2), np.float32)
        return values.view(np.complex64)[..., 0] if is_complex else values[..., 0].copy()

    def stream(self, kind: str, *members: Any) -> Any:
        def call(name: str, result: Any, *arguments: Any) -> Any:
            function = getattr(self.library, f"ceria_{name}")
            function.restype = result
            return function(*arguments)

        options = struct(self.format, *members, self.device)
        plan = c_void_p(call(f"{kind}_plan", c_void_p, self.scheduler, ctypes.byref(options), None))
        state = c_void_p(call("signal_open", c_void_p, plan, None))
        reals = call("signal_output_bytes", c_size_t, plan) // 4
        cuts = np.cumsum(self.random.integers(2 * (8 + self.lopsided(2000)), size=len(self.x) // 8))
        pieces, given = [], c_size_t()
        for block in *np.split(self.x, cuts[cuts < len(self.x)]), None:
            count = c_size_t(0 if block is None else len(block))
            out = np.empty(call("signal_room", c_size_t, plan, count) * reals, np.float32)
            name, inputs = ("signal_flush", ()) if block is None else ("signal_push", (address(block), count))
            assert call(name, c_int, state, *inputs, address(out), ctypes.byref(given), None) == 0
            pieces.append(out[: given.value * reals])
        call("signal_close", None, state)
        call("signal_free", None, plan)
        return np.concatenate(pieces)

    def filter(self, kind: str, taps: Any, up: int, down: int, no_tail: bool) -> Any:
        wide = widened(taps)
        members = c_size_t(len(taps)), c_bool(np.iscomplexobj(taps)), c_size_t(up), c_size_t(down), c_bool(no_tail)
        return self.stream(kind, address(wide), *members)

    def taps(self) -> Any:
        count = 1 + self.lopsided(1500)
        if self.one_in(2):
            return signal.firwin(count, self.random.uniform(0.02, 0.9)).astype(np.float32)
        return self.noise((count,), self.one_in(2))

    def lfilter(self) -> tuple[Any, Callable[..., Any]]:
        taps = self.taps()
        ours = self.filter("fir", taps, 1, 1, True)
        return ours, lambda cast: signal.lfilter(cast(taps), cast(np.ones(1, np.float32)), cast(self.x), axis=0)

    def upfirdn(self) -> tuple[Any, Callable[..., Any]]:
        taps, up, down = self.taps(), self.lopsided(12), self.lopsided(30)
        if self.one_in(3):
            up = down = 1
        ours = self.filter("fir", taps, up, down, False)
        return ours, lambda cast: signal.upfirdn(cast(taps), cast(self.x), up, down, axis=0)

    def resample_poly(self) -> tuple[Any, Callable[..., Any]]:
        down = self.lopsided(200)
        up = self.lopsided(min(6 * down, 200))
        ours = self.stream("resample", c_void_p(), c_size_t(), c_bool(), c_size_t(up), c_size_t(down), c_bool())
        return ours, lambda cast: signal.resample_poly(cast(self.x), up, down)

    def sosfilt(self) -> tuple[Any, Callable[..., Any]]:
        band = self.random.choice(["lowpass", "highpass", "bandpass", "bandstop"])
        edges = np.sort(0.95 * 0.005 ** self.random.random(2))
        design = {"btype": band, "ftype": self.random.choice(["butter", "cheby1", "cheby2", "ellip"]), "output": "sos"}
        sections = signal.iirfilter(self.lopsided(10), edges if "band" in band else edges[0], 1, 60, **design)
        sections = sections.astype(np.float32)
        wide = widened(sections)
        ours = self.stream("biquad", address(wide), c_size_t(len(sections)))
        return ours, lambda cast: signal.sosfilt(cast(sections), cast(self.x), axis=0)

    def frames(self) -> dict[str, int]:
        length = 8 << self.lopsided(7) if self.one_in(2) else 7 + self.lopsided(1000)
        return {"nperseg": length, "noverlap": length - length // int(self.random.integers(2, 6))}

    def spectrum(self, kind: str, nperseg: int, noverlap: int) -> Any:
        defaults, no_padding = (c_size_t(), c_void_p(), c_double(), c_int(), c_int(), c_bool()), c_bool(True)
        return self.stream(kind, c_size_t(nperseg), c_size_t(nperseg - noverlap), *defaults, no_padding)

    def transform(self, x: Any, frames: dict[str, int]) -> Any:
        """Padding would make SciPy compute in double."""
        return signal.stft(x, axis=0, padded=False, return_onesided=not self.is_complex, **frames)[2].T.copy()

    def stft(self) -> tuple[Any, Callable[..., Any]]:
        frames = self.frames()
        return self.spectrum("stft", **frames), lambda cast: self.transform(cast(self.x), frames)

    def istft(self) -> tuple[Any, Callable[..., Any]]:
        frames = self.frames()
        self.x = self.transform(self.x, frames)
        options = {"input_onesided": not self.is_complex, "time_axis": 0, "freq_axis": 2, **frames}
        return self.spectrum("istft", **frames), lambda cast: signal.istft(cast(self.x), **options)[1]

    def welch(self) -> tuple[Any, Callable[..., Any]]:
        """The mean of a spectrogram is the same, and is computed in float32, which recent versions of welch are not."""
        frames = self.frames()
        options = {"window": "hann", "return_onesided": not self.is_complex, **frames}
        return self.spectrum("welch", **frames), lambda cast: signal.spectrogram(cast(self.x.T), **options)[2].mean(-1)


def widened(array: Any) -> Any:
    return array.astype(np.result_type(array, np.float64))


def error_ratio(ours: Any, scipy: Callable[..., Any]) -> float:
    exact, rounded = (np.ascontiguousarray(scipy(cast)).ravel() for cast in (widened, np.asarray))
    rounded = rounded.astype(np.complex64 if np.iscomplexobj(exact) else np.float32)
    error = float(np.linalg.norm(ours.view(rounded.dtype) - exact))
    return error and error / float(np.linalg.norm(rounded - exact))


def main(trials: str = "6", first_seed: str = "0", device: str = "cpu") -> int:
    # A sanitizer's build cannot be loaded into Python, and ends the process that tries.
    if subprocess.run([sys.executable, "-c", f"import ctypes; ctypes.CDLL('{LIBRARY}')"], check=False).returncode:
        return SKIPPED
    library = ctypes.CDLL(LIBRARY)
    library.ceria_open.restype = c_void_p
    scheduler = c_void_p(library.ceria_open(None, None))
    seeds = range(int(first_seed), int(first_seed) + int(trials))
    failures = 0
    for kind, limit in LIMITS.items():
        ratios = [error_ratio(*getattr(Trial(library, scheduler, seed, device.encode()), kind)()) for seed in seeds]
        failed = [f"seed {seed}: {ratio:.2f}" for seed, ratio in zip(seeds, ratios, strict=True) if not ratio <= limit]
        print(f"{kind:14} median {np.median(ratios):.2f}, largest {max(ratios):.2f}", *failed, sep="; ")
        failures += len(failed)
    library.ceria_close(scheduler)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
