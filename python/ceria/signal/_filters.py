"""FIR filters, resampling and biquads, for whole signals and for streams."""

import math
import threading
from collections.abc import Callable, Hashable
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _arrays, _core, _plans
from .._arrays import Array, DType
from . import _axes
from ._design import Window, firwin

_DEFAULT_WINDOW = ("kaiser", 5.0)


class _Filter(NamedTuple):
    make_plan: Callable[..., _core.Handle]
    options: tuple[Hashable, ...]
    coefficient_type: DType
    designed_taps: int = 0  # that the library makes itself

    def types(self, given: DType) -> tuple[DType, DType]:
        """The types of the input and of the output. As in SciPy, float64 coefficients make both double."""
        _arrays.working_type(given)
        result = _arrays.working_type(np.promote_types(given, self.coefficient_type))
        return result if given.kind == "c" else _arrays.real_type(result), result

    def plan(self, channels: int, dtype: DType, size: int, workers: int | None, device: str | None) -> _core.Handle:
        size += 2 * self.designed_taps * dtype.itemsize
        return _plans.plan(self.make_plan, size, workers, device, _axes.signal_format(channels, dtype), *self.options)

    def apply(self, x: ArrayLike, axis: int, out: Array | None, workers: int | None, device: str | None) -> Array:
        x = np.asarray(x)
        axis = _arrays.axis_index(axis, x.ndim)
        if math.prod(x.shape[axis + 1 :]) > _core.MAX_SIGNAL_CHANNELS:
            return _arrays.deliver(self.apply(x.swapaxes(axis, -1), -1, None, workers, device).swapaxes(axis, -1), out)
        in_type, out_type = self.types(x.dtype)
        signals = _axes.as_signals(x, axis, in_type)
        plan = self.plan(signals.shape[2], in_type, signals.nbytes, workers, device)
        shape = (*x.shape[:axis], _core.signal_length(plan, x.shape[axis]), *x.shape[axis + 1 :])
        return _arrays.deliver(_axes.run(plan, signals, _arrays.room_for_result(out, shape, out_type, signals)), out)


def _fir(h: ArrayLike | None, up: int, down: int, no_tail: bool = False, resamples: bool = False) -> _Filter:
    if up < 1 or down < 1:
        raise ValueError(f"up and down must be at least 1, not {up} and {down}")
    if h is None:
        return _Filter(_core.fir_plan, (None, False, up, down, no_tail, resamples), _arrays.FLOAT32)
    taps = np.asarray(h)
    if taps.ndim != 1 or not taps.size:
        raise ValueError(f"the taps must be a vector with some values, not of the shape {taps.shape}")
    is_complex = _arrays.working_type(taps.dtype).kind == "c"
    values = taps.astype(complex if is_complex else float, copy=False).tobytes()
    return _Filter(_core.fir_plan, (values, is_complex, up, down, no_tail, resamples), taps.dtype)


def _resampler(up: int, down: int, window: Window | ArrayLike) -> _Filter:
    if up != int(up) or down != int(down):
        raise ValueError(f"up and down must be whole numbers, not {up} and {down}")
    up, down = int(up), int(down)
    if not isinstance(window, (str, tuple)):
        return _fir(window, up, down, resamples=True)
    fastest = max(up, down) // max(math.gcd(up, down), 1)
    if window == _DEFAULT_WINDOW or fastest <= 1:
        return _fir(None, up, down, resamples=True)._replace(designed_taps=20 * fastest + 1)
    taps = firwin(20 * fastest + 1, 1 / fastest, window=window)
    return _fir(taps, up, down, resamples=True)._replace(coefficient_type=_arrays.FLOAT32)


def _biquads(sos: ArrayLike) -> _Filter:
    sections = np.atleast_2d(sos)
    if _arrays.working_type(sections.dtype).kind == "c":
        raise TypeError("the coefficients of a recursive filter must be real")
    if sections.ndim != 2 or sections.shape[1] != 6:
        raise ValueError(f"sos must have the shape (sections, 6), not {sections.shape}")
    return _Filter(_core.biquad_plan, (sections.astype(float, copy=False).tobytes(),), sections.dtype)


def upfirdn(
    h: ArrayLike,
    x: ArrayLike,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.upfirdn, with zeros beyond the ends."""
    return _fir(h, up, down).apply(x, axis, out, workers, device)


def resample_poly(
    x: ArrayLike,
    up: int,
    down: int,
    axis: int = 0,
    window: Window | ArrayLike = _DEFAULT_WINDOW,
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.resample_poly, with zeros beyond the ends."""
    return _resampler(up, down, window).apply(x, axis, out, workers, device)


def sosfilt(
    sos: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.sosfilt. Instead of `zi`, use sos_stream. Biquads run on the CPU, whatever the device."""
    return _biquads(sos).apply(x, axis, out, workers, device)


def lfilter(
    b: ArrayLike,
    a: ArrayLike,
    x: ArrayLike,
    axis: int = -1,
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.lfilter, for an FIR filter or one biquad. Instead of `zi`, use fir_stream."""
    numerator, denominator = np.atleast_1d(b, a)
    if numerator.ndim != 1 or denominator.ndim != 1 or not denominator.size or denominator[0] == 0:
        raise ValueError("b and a must be vectors, and a[0] must not be 0")
    if denominator.size == 1:
        taps = np.divide(numerator, denominator, dtype=_arrays.working_type(np.result_type(numerator, denominator)))
        return _fir(taps, 1, 1, no_tail=True).apply(x, axis, out, workers, device)
    if max(numerator.size, denominator.size) > 3:
        raise ValueError("for a recursive filter of an order above 2, use sosfilt")
    section = np.zeros(6, np.promote_types(numerator.dtype, denominator.dtype))
    section[: numerator.size], section[3 : 3 + denominator.size] = numerator, denominator
    return _biquads(section).apply(x, axis, out, workers, device)


class Stream:
    """Filters a signal that comes in blocks. The results of all pushes and a flush are that of the whole signal.

    Blocks are [sample], or [sample][channel] if the stream was made with `channels`.
    """

    def __init__(self, kind: _Filter, dtype: DTypeLike, channels: int | None, device: str | None) -> None:
        if channels is not None and channels < 1:
            raise ValueError(f"channels must be at least 1, not {channels}")
        in_type = _arrays.working_type(np.dtype(dtype))
        is_complex = kind.coefficient_type.kind == "c"
        self._in_type, self._out_type = in_type, _arrays.complex_type(in_type) if is_complex else in_type
        self._sample_shape = () if channels is None else (channels,)
        self._plan = kind.plan(channels or 1, in_type, 0, None, device)
        self._state = _core.open_stream(self._plan)
        self._lock = threading.Lock()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a stream's state cannot be copied or pickled: make another stream")

    def _advance(self, block: Array | None) -> Array:
        count = 0 if block is None else len(block)
        result = np.empty((_core.signal_room(self._plan, count), *self._sample_shape), self._out_type)
        with self._lock:
            return result[: _core.push(self._state, block, count, result)]

    def push(self, block: ArrayLike) -> Array:
        """Returns the samples that this block completes."""
        samples = np.asarray(block)
        if not samples.ndim or samples.shape[1:] != self._sample_shape:
            raise ValueError(f"a block must have the shape {('samples', *self._sample_shape)}, not {samples.shape}")
        if not np.can_cast(_arrays.working_type(samples.dtype), self._in_type, "same_kind"):
            raise TypeError(f"a stream of {self._in_type} cannot take {samples.dtype}")
        return self._advance(_arrays.packed(samples, self._in_type))

    def flush(self) -> Array:
        """Ends the signal and returns its remaining samples. The next block starts a new one."""
        return self._advance(None)

    def reset(self) -> None:
        """Forgets the signal so far."""
        with self._lock:
            _core.reset_stream(self._state)


def fir_stream(
    h: ArrayLike,
    up: int = 1,
    down: int = 1,
    *,
    dtype: DTypeLike = np.float32,
    channels: int | None = None,
    device: str | None = None,
) -> Stream:
    """upfirdn in blocks, computed in `dtype`. Without a change of rate, the pushes alone are lfilter(h, 1, x)."""
    return Stream(_fir(h, up, down), dtype, channels, device)


def resample_stream(
    up: int,
    down: int,
    window: Window | ArrayLike = _DEFAULT_WINDOW,
    *,
    dtype: DTypeLike = np.float32,
    channels: int | None = None,
    device: str | None = None,
) -> Stream:
    """resample_poly in blocks, computed in `dtype`."""
    return Stream(_resampler(up, down, window), dtype, channels, device)


def sos_stream(sos: ArrayLike, *, dtype: DTypeLike = np.float32, channels: int | None = None) -> Stream:
    """sosfilt in blocks, computed in `dtype`."""
    return Stream(_biquads(sos), dtype, channels, None)
