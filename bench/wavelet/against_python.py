"""Runs each case through Ceria and its peer. bench/wavelet/run starts this."""

import importlib
import logging
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

# These have no type information.
np: Any = importlib.import_module("numpy")
dtcwt: Any = importlib.import_module("dtcwt")
line_filters: Any = importlib.import_module("dtcwt.numpy.lowlevel")
restoration: Any = importlib.import_module("skimage.restoration")

BUILD, THREADS, DEVICE = sys.argv[1:4]
PICTURES = Path(__file__).parents[2] / "examples/fft/pictures"
LEVELS = 4


def peer_ms(job: Callable[[], object]) -> float:
    """The median of as many runs as fit in half a second, and at least three."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.5:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def ceria_figures(*words: str) -> list[float]:
    command = [f"{BUILD}/bench/wavelet_times", THREADS, DEVICE, *words]
    return [float(word) for word in subprocess.check_output(command).split()]


def show(case: str, ours: float, theirs: float, more: str = "") -> None:
    print(f"{case:<22}{ours:>10.4g}{theirs:>10.4g}{theirs / ours:>8.1f}  {more}", flush=True)


def compare_transform(case: str) -> None:
    shape = [int(length) for length in case.split("x")]
    forward, inverse, copy, memory = ceria_figures(*case.split("x"))
    transform = getattr(dtcwt, f"Transform{len(shape)}d")()
    signal = np.random.default_rng(0).random(shape, dtype=np.float32)
    pyramid = transform.forward(signal, LEVELS)
    extra = f"; working memory {memory:.2f} inputs" if DEVICE == "cpu" and signal.size >= 1 << 22 else ""
    theirs = peer_ms(lambda: transform.forward(signal, LEVELS))
    show(f"{case} forward", forward, theirs, f"{forward / copy:.2f} copies of {copy:.3g} ms{extra}")
    theirs = peer_ms(lambda: transform.inverse(pyramid))
    show(f"{case} inverse", inverse, theirs, f"{inverse / copy:.2f} copies")


def compare_lines() -> None:
    figures = iter(ceria_figures("lines"))
    random = np.random.default_rng(0)
    picture = random.random((2048, 2048), dtype=np.float32)
    taps = random.random(10, dtype=np.float32)
    for name, filters in ("colfilter", [taps[:7]]), ("coldfilt", [taps, taps]), ("colifilt", [taps, taps]):
        for axis, view in enumerate((picture, picture.T)):
            theirs = peer_ms(partial(getattr(line_filters, name), view, *filters))
            show(f"{name.upper()} axis {axis}", next(figures), theirs)


def decibels(clean: Any, noisy: Any, result: Any) -> float:
    return float(10 * np.log10(np.mean((noisy - clean) ** 2) / np.mean((result - clean) ** 2)))


def compare_denoising(name: str, sigma: int) -> None:
    """Both get the same 8-bit picture and estimate its noise. The peer gets its best wavelet."""
    _, size, _, pixels = (PICTURES / f"{name}.pgm").read_bytes().split(b"\n", 3)
    width, height = (int(word) for word in size.split())
    clean = np.frombuffer(pixels, np.uint8).reshape(height, width).astype(float)
    noisy = (clean + np.random.default_rng(0).normal(0, sigma, clean.shape)).round().clip(0, 255)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "noisy.pgm")
        source.write_bytes(b"P5 %d %d 255\n" % (width, height) + noisy.astype(np.uint8).tobytes())
        options = ["--cpu", THREADS, "--device", DEVICE, "--repeat", "50", "--time"]
        command = [f"{BUILD}/ceria-wavelet", "denoise", *options, str(source), "-"]
        done = subprocess.run(command, capture_output=True, check=True)
    ours = np.frombuffer(done.stdout[-clean.size :], np.uint8).reshape(clean.shape)

    scaled = (noisy / 255).astype(np.float32)
    wavelets = "db1", "db2", "db4", "sym4", "sym8", "coif2"
    peers = {name: partial(restoration.denoise_wavelet, scaled, wavelet=name) for name in wavelets}
    gains = {name: decibels(clean, noisy, 255 * peer().clip(0, 1)) for name, peer in peers.items()}
    best = max(gains, key=gains.__getitem__)
    quality = f"gains {decibels(clean, noisy, ours):.2f} dB; scikit-image {gains[best]:.2f} with {best}"
    show(f"{name} sigma {sigma}", float(done.stderr.split(b"=")[-1]), peer_ms(peers[best]), quality)


def main() -> None:
    logging.disable(logging.WARNING)  # python-dtcwt remarks on each odd size
    print(f"{'case':<22}{'Ceria ms':>10}{'peer ms':>10}{'ratio':>8}")
    for case in sys.argv[4:]:
        if case == "lines":
            compare_lines()
        elif case == "denoise":
            for name, sigma in ("camera", 10), ("camera", 25), ("camera", 50), ("chelsea", 25):
                compare_denoising(name, sigma)
        else:
            compare_transform(case)


if __name__ == "__main__":
    main()
