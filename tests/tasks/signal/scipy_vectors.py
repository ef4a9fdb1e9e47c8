#!/usr/bin/env python3
"""Prints scipy_vectors.txt: what SciPy gives for the cases of accuracy.c, which asks for them by name."""

import numpy as np
import scipy  # type: ignore[import-untyped,import-not-found,unused-ignore]
from numpy.typing import ArrayLike
from scipy import signal  # type: ignore[import-untyped,import-not-found,unused-ignore]


def show(name: str, array: ArrayLike) -> None:
    values = np.ascontiguousarray(array).view(np.float64).ravel()
    print(name, len(values), *(f"{value:.13g}" for value in values))


def main() -> None:
    print(f"# Computed by SciPy {scipy.__version__} (BSD 3-Clause, the SciPy developers), with scipy_vectors.py.")
    x = np.sin(np.arange(84.0) ** 2) + 0.5
    real, both = x[:42], x.view(np.complex128)
    taps = x[50:59]
    show("lfilter", signal.lfilter(taps, 1, real))
    show("upfirdn", signal.upfirdn(both[25:30], both, 2, 3))
    show("resample_6_4", signal.resample_poly(real, 6, 4))
    show("resample_stereo", signal.resample_poly(x.reshape(-1, 2), 147, 160))
    show("resample_given", signal.resample_poly(real, 2, 5, window=taps[:8]))
    show("sosfilt", signal.sosfilt(signal.butter(5, 0.2, output="sos"), real))

    show("stft", signal.stft(real, nperseg=9)[2].T)
    frames = signal.stft(both, 8, nperseg=8, noverlap=1, nfft=10, scaling="psd", return_onesided=False)[2]
    show("stft_complex", frames.T)
    show("istft", signal.istft(x[:80].view(np.complex128).reshape(8, 5).T, nperseg=8, noverlap=5)[1])
    show("welch", signal.welch(real, 100, nperseg=16)[1])
    show("welch_complex", signal.welch(both, nperseg=7, scaling="spectrum", return_onesided=False)[1])

    show("kaiser", signal.get_window(("kaiser", 8.6), 9))
    show("blackman", signal.get_window("blackman", 8, fftbins=False))
    for kind, cutoff in ("lowpass", 300), ("highpass", 2500), ("bandpass", [100, 3000]), ("bandstop", [900, 1400]):
        show(f"firwin_{kind}", signal.firwin(11, cutoff, pass_zero=kind, fs=8000))
        for order in 1, 4, 5:
            show(f"butter_{kind}_{order}", signal.butter(order, cutoff, kind, output="sos", fs=8000))


if __name__ == "__main__":
    main()
