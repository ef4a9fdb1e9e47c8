"""Times the Python package against SciPy. bench/python/run starts this."""

import math
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import ceria
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal

Call = Callable[[], Any]
Case = tuple[str, Call, Call]

TURNS, TURN_SECONDS = 5, 0.01
SEED = int(sys.argv[2]) if len(sys.argv) > 2 else time.time_ns() % 1000000
random = np.random.default_rng(SEED)


def seconds_for(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def race(*calls: Call) -> list[float]:
    """The median time of each call, in microseconds. They take turns."""
    repeats = [math.ceil(TURN_SECONDS / min(seconds_for(call, 1), seconds_for(call, 1))) for call in calls]
    turns = [list(map(seconds_for, calls, repeats)) for _ in range(TURNS)]
    return [1e6 * statistics.median(times) for times in zip(*turns)]


def report(title: str, cases: Iterator[Case]) -> None:
    print(f"\n{title:<52}{'Ceria us':>11}{'SciPy us':>11}{'ratio':>7}")
    ratios = []
    for name, ours, theirs in cases:
        got, want = (result[-1] if isinstance(result, tuple) else result for result in (ours(), theirs()))
        if not np.abs(got - want).max() <= 1e-3 * np.abs(want).max():
            sys.exit(f"{name}: the results differ")
        ours_us, theirs_us = race(ours, theirs)
        ratios.append(theirs_us / ours_us)
        print(f"{name:<52}{ours_us:>11.1f}{theirs_us:>11.1f}{ratios[-1]:>7.2f}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}, from {min(ratios):.2f} to {max(ratios):.2f}")


def draw_length(near: float) -> int:
    """A power of two, a length that SciPy calls fast, or any length."""
    length = max(4, round(near))
    return int(random.choice([2 ** round(math.log2(length)), scipy.fft.next_fast_len(length, real=True), length]))


def transforms(workers: int) -> Iterator[Case]:
    for _ in range(60):
        rank = random.choice([1, 2, 2, 3])
        shares = random.dirichlet([4] * rank) * random.uniform(4 * rank, 21)
        shape = tuple(draw_length(2**share) for share in shares)
        kind = random.choice(["fft", "ifft", "rfft", "irfft", "dct"])
        x = random.standard_normal(shape).astype(random.choice(["f", "d"]))
        x = x + 1j * x[::-1] if kind in ("fft", "ifft", "irfft") else x
        if kind == "irfft":
            x = x[..., : shape[-1] // 2 + 1].copy()
        axis = int(random.integers(-1, rank))
        name, arguments = (kind + "n", {}) if axis < 0 and rank > 1 else (kind, {"axis": axis})
        ours, theirs = (
            partial(getattr(module, name), x, workers=workers, **arguments) for module in (ceria.fft, scipy.fft)
        )
        yield f"{name} {x.dtype} {'x'.join(map(str, x.shape))} {f'axis {axis}' if arguments else ''}", ours, theirs


def signals() -> Iterator[Case]:
    taps, sos = scipy.signal.firwin(63, 0.2).astype("f"), scipy.signal.butter(8, 0.2, output="sos").astype("f")
    for count in 300, 300_000:
        x = random.standard_normal(count, np.float32)
        side = math.isqrt(count)
        picture = x[: side * side].reshape(side, side)
        for name, arguments in {
            "convolve": (x, taps),
            "lfilter": (taps, np.float32(1), x),
            "upfirdn": (taps, x, 1, 4),
            "resample_poly": (x, 160, 441),
            "sosfilt": (sos, x),
            "stft": (x,),
            "istft": (scipy.signal.stft(x)[-1],),
            "welch": (x,),
            "fftconvolve": (picture, picture[:7, :7]),
        }.items():
            ours = partial(getattr(ceria.signal, name), *arguments, workers=1)
            yield f"{name} of {count}", ours, partial(getattr(scipy.signal, name), *arguments)
        blur = partial(ceria.picture.gaussian_blur, picture, 3, workers=1)
        yield f"gaussian_blur of {side}x{side}", blur, partial(scipy.ndimage.gaussian_filter, picture, 3, truncate=5)


def first_calls() -> None:
    """Each length is new, so both sides make a plan."""
    print(f"\n{'first rfft at each of 50 lengths from':<52}{'Ceria us':>11}{'SciPy us':>11}{'ratio':>7}")
    ceria.fft.rfft(np.zeros(9))
    for start in (100, 1000, 10000, 100000):
        arrays = [random.standard_normal(start + i) for i in range(50)]
        contenders: tuple[Callable[..., Any], ...] = (ceria.fft.rfft, scipy.fft.rfft)
        ours, theirs = (
            1e6 * statistics.mean(seconds_for(partial(rfft, x, workers=1), 1) for x in arrays) for rfft in contenders
        )
        print(f"{start:<52}{ours:>11.1f}{theirs:>11.1f}{theirs / ours:>7.2f}")


def overhead() -> None:
    x = np.ones(16, np.complex64)
    out = np.empty_like(x)
    calls: dict[str, Call] = {
        "ceria.fft.fft": lambda: ceria.fft.fft(x),
        "the same with out=": lambda: ceria.fft.fft(x, out=out),
        "ceria.fft.fftn with axes=": lambda: ceria.fft.fftn(x, axes=(0,)),
        "ceria.fft.dct": partial(ceria.fft.dct, x.real.copy()),
        "scipy.fft.fft": lambda: scipy.fft.fft(x),
    }
    print("\nA whole call on 16 points, in us")
    for name, microseconds in zip(calls, race(*calls.values())):
        print(f"{name:<30}{microseconds:6.2f}")
    with scipy.fft.set_backend(ceria.scipy_backend):
        print(f"{'the same with our backend':<30}{race(calls['scipy.fft.fft'])[0]:6.2f}")


GROUPS: dict[str, Call] = {
    "first": first_calls,
    "overhead": overhead,
    "fft1": lambda: report("Transforms, 1 worker", transforms(1)),
    "fft2": lambda: report("Transforms, 2 workers", transforms(2)),
    "signal": lambda: report("Signals and pictures in float32, 1 worker", signals()),
}
print(f"SciPy {scipy.__version__}, NumPy {np.__version__}, seed {SEED}")
for group in sys.argv[1:2] or GROUPS:
    GROUPS[group]()
