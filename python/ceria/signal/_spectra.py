"""The short-time Fourier transform, its inverse, and Welch's spectrum."""

import functools
import math
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays, _core, _plans
from .._arrays import Array
from . import _axes
from ._design import Window, get_window

_DETRENDS = {False: _core.DETREND_NONE, None: _core.DETREND_NONE, "constant": _core.DETREND_MEAN}
_STFT_SCALINGS = {"spectrum": _core.SPECTRUM_AMPLITUDE, "psd": _core.SPECTRUM_DENSITY}
_WELCH_SCALINGS = {"spectrum": _core.SPECTRUM_AMPLITUDE, "density": _core.SPECTRUM_DENSITY}


class _Frames(NamedTuple):
    window: bytes
    hop: int
    fft_length: int
    fs: float

    @property
    def length(self) -> int:
        return len(self.window) // _arrays.FLOAT64.itemsize


@functools.lru_cache(maxsize=16)
def _named_window(window: Window, length: int) -> bytes:
    return get_window(window, length).tobytes()


def _find_frames(
    window: Window | ArrayLike,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    fs: float,
    samples: int | None,
) -> _Frames:
    if samples == 0:
        raise ValueError("the signal has no samples")
    if isinstance(window, (str, tuple)):
        length = 256 if nperseg is None else int(nperseg)
        if samples is not None and length > samples:
            warnings.warn(f"nperseg is {length}, but the signal has only {samples} samples: using that", stacklevel=3)
            length = samples
        values = _named_window(window, length)
    else:
        array = np.asarray(window).astype(float, casting="same_kind")
        length, values = array.size, array.tobytes()
        if array.ndim != 1 or nperseg not in (None, length) or length > (length if samples is None else samples):
            raise ValueError("the window must be a vector of nperseg values, and no longer than the signal")
    hop = length - (length // 2 if noverlap is None else int(noverlap))
    fft_length = length if nfft is None else int(nfft)
    if length < 1 or hop < 1 or fft_length < length or not fs > 0:
        raise ValueError("nperseg must be at least 1, above noverlap and at most nfft; and fs must be positive")
    return _Frames(values, hop, fft_length, float(fs))


def _analyse(
    kind: int,
    x: Array,
    axis: int,
    onesided: bool,
    frames: _Frames,
    options: tuple[int, int, bool, bool],
    workers: int | None,
    device: str | None,
) -> tuple[Array, Array]:
    """The frequencies, and the spectra with their frames along `axis` and their bins along a new last axis."""
    dtype = _arrays.working_type(x.dtype if x.dtype.kind in "fc" else np.promote_types(x.dtype, np.float32))
    dtype = dtype if onesided else _arrays.complex_type(dtype)
    frequencies = (np.fft.fftfreq if dtype.kind == "c" else np.fft.rfftfreq)(frames.fft_length, 1 / frames.fs)
    signals = _axes.as_signals(x, axis, dtype)
    signal_format = _axes.signal_format(signals.shape[2], dtype)
    size = signals.nbytes + _plans.TABLE_FACTOR * frames.fft_length * dtype.itemsize
    plan = _plans.plan(_core.spectrum_plan, size, workers, device, signal_format, kind, *frames, *options)
    shape = (*x.shape[:axis], _core.signal_length(plan, x.shape[axis]), *x.shape[axis + 1 :], len(frequencies))
    result_type = _arrays.complex_type(dtype) if kind == _core.SIGNAL_STFT else _arrays.real_type(dtype)
    return frequencies, _axes.run(plan, signals, np.empty(shape, result_type))


def stft(
    x: ArrayLike,
    fs: float = 1.0,
    window: Window | ArrayLike = "hann",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> tuple[Array, Array, Array]:
    """As scipy.signal.stft: the frequencies, the times and the spectra. `boundary` is "zeros" or None."""
    x = np.asarray(x)
    axis = _arrays.axis_index(axis, x.ndim)
    frames = _find_frames(window, nperseg, noverlap, nfft, fs, x.shape[axis])
    no_boundary = _arrays.choose({"zeros": False, None: True}, boundary, "boundary")
    options = (
        _arrays.choose(_STFT_SCALINGS, scaling, "scaling"),
        _arrays.choose(_DETRENDS, detrend, "detrend"),
        no_boundary,
        not padded,
    )
    frequencies, spectra = _analyse(_core.SIGNAL_STFT, x, axis, return_onesided, frames, options, workers, device)
    times = (np.arange(spectra.shape[axis]) * frames.hop + no_boundary * frames.length / 2) / fs
    return frequencies, times, _arrays.deliver(spectra.swapaxes(axis, -1), out)


def welch(
    x: ArrayLike,
    fs: float = 1.0,
    window: Window | ArrayLike = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> tuple[Array, Array]:
    """As scipy.signal.welch: the frequencies, and the mean power at each."""
    x = np.asarray(x)
    axis = _arrays.axis_index(axis, x.ndim)
    frames = _find_frames(window, nperseg, noverlap, nfft, fs, x.shape[axis])
    options = (
        _arrays.choose(_WELCH_SCALINGS, scaling, "scaling"),
        _arrays.choose(_DETRENDS, detrend, "detrend"),
        True,
        True,
    )
    frequencies, power = _analyse(_core.SIGNAL_WELCH, x, axis, return_onesided, frames, options, workers, device)
    return frequencies, _arrays.deliver(power.swapaxes(axis, -1)[..., 0], out)


def istft(
    Zxx: ArrayLike,
    fs: float = 1.0,
    window: Window | ArrayLike = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> tuple[Array, Array]:
    """As scipy.signal.istft: the times, and the signal."""
    given = np.asarray(Zxx)
    time_axis, freq_axis = (_arrays.axis_index(axis, given.ndim) for axis in (time_axis, freq_axis))
    spectra = np.moveaxis(given, (time_axis, freq_axis), (-2, -1))
    *batch, count, bins = spectra.shape
    points = 2 * (bins - 1) if input_onesided else bins
    nperseg = points if nperseg is None else nperseg
    if nfft is None:
        nfft = nperseg if input_onesided and nperseg == points + 1 else points
    if bins != (nfft // 2 + 1 if input_onesided else nfft):
        raise ValueError(f"a transform of {nfft} points does not have {bins} bins")
    frames = _find_frames(window, nperseg, noverlap, nfft, fs, None)

    dtype = _arrays.complex_type(_arrays.working_type(given.dtype))
    result_type = _arrays.real_type(dtype) if input_onesided else dtype
    options = (_arrays.choose(_STFT_SCALINGS, scaling, "scaling"), _core.DETREND_NONE, not boundary, False)
    signal_format = _axes.signal_format(1, result_type)
    plan = _plans.plan(
        _core.spectrum_plan, given.nbytes, workers, device, signal_format, _core.SIGNAL_ISTFT, *frames, *options
    )
    signals = _arrays.packed(spectra, dtype).reshape(math.prod(batch), count, bins)
    result = _axes.run(plan, signals, np.empty((*batch, _core.signal_length(plan, count)), result_type))
    times = np.arange(result.shape[-1]) / fs
    return times, _arrays.deliver(np.moveaxis(result, -1, time_axis - (freq_axis < time_axis)), out)
