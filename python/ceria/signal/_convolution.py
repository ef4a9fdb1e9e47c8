"""Convolution and correlation of arrays with up to three axes."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays, _core, _plans
from .._arrays import Array, DType

_EXTENTS = {"full": _core.FULL, "same": _core.SAME, "valid": _core.VALID}
_EDGES = {"fill": _core.EDGES_ZERO, "wrap": _core.EDGES_WRAP, "symm": _core.EDGES_MIRROR}

# Below this, the rounding errors of a double's transform stay far under a half.
_LARGEST_EXACT_SUM = 2.0**44


def _convolve_real(
    x: Array,
    kernel: Array,
    dtype: DType,
    mode: str,
    edges: int,
    out: Array | None,
    workers: int | None,
    device: str | None,
) -> Array:
    values = kernel.astype(dtype, copy=False).tobytes()
    extent = _arrays.choose(_EXTENTS, mode, "mode")
    options = (_arrays.precision(dtype), extent, edges, x.shape, kernel.shape, values)
    plan = _plans.plan(_core.convolution_plan, x.size * dtype.itemsize, workers, device, *options)
    sign = 1 if mode == "full" else -1
    shape = x.shape if mode == "same" else tuple([n + sign * (k - 1) for n, k in zip(x.shape, kernel.shape)])
    x = _arrays.packed(x, dtype)
    result = _arrays.room_for_result(out, shape, dtype, x)
    _core.run(plan, x, result)
    return _arrays.deliver(result, out)


def _convolve(
    x: Array, kernel: Array, mode: str, edges: int, out: Array | None, workers: int | None, device: str | None
) -> Array:
    if x.ndim != kernel.ndim or not x.ndim or not x.size or not kernel.size:
        raise ValueError(
            f"the inputs need as many axes and some values, but have the shapes {x.shape} and {kernel.shape}"
        )
    if mode != "same" and kernel.size > x.size and (mode == "valid" or edges == _core.EDGES_ZERO):
        x, kernel = kernel, x
    common = x.dtype if x.dtype is kernel.dtype else np.result_type(x, kernel)
    working = _arrays.working_type(common)
    if working.kind != "c":
        return _convolve_real(x, kernel, working, mode, edges, out, workers, device)

    def product(a: Array, b: Array) -> Array:
        return _convolve_real(a, b, _arrays.real_type(working), mode, edges, None, workers, device)

    if kernel.dtype.kind != "c":
        parts = product(x.real, kernel), product(x.imag, kernel)
    elif x.dtype.kind != "c":
        parts = product(x, kernel.real), product(x, kernel.imag)
    else:
        real = product(x.real, kernel.real) - product(x.imag, kernel.imag)
        parts = real, product(x.real, kernel.imag) + product(x.imag, kernel.real)
    return _arrays.deliver(_arrays.join_parts(*parts), out)


def _convolve_around_nans(
    x: Array, kernel: Array, mode: str, edges: int, out: Array | None, workers: int | None, device: str | None
) -> Array:
    """As with direct sums, a value that is not finite spoils only the outputs that it takes part in."""
    if out is not None and (np.may_share_memory(out, x) or np.may_share_memory(out, kernel)):
        return _arrays.deliver(_convolve_around_nans(x, kernel, mode, edges, None, workers, device), out)
    result = _convolve(x, kernel, mode, edges, out, workers, device)
    # The library sees to that, unless the value has spoilt a whole channel, and so its first output.
    firsts = result[tuple([slice(None) if min(n, k) == 1 < max(n, k) else 0 for n, k in zip(x.shape, kernel.shape)])]
    if np.isfinite(firsts).all():
        return result

    def convolved(a: Array, b: Array) -> Array:
        return _convolve(a, b, mode, edges, None, workers, device)

    good_x, good_taps = np.isfinite(x), np.isfinite(kernel)
    bad_terms = convolved(~good_x, np.ones(kernel.shape)) + convolved(np.ones(x.shape), ~good_taps)
    np.copyto(result, convolved(np.where(good_x, x, 0), np.where(good_taps, kernel, 0)), where=bad_terms < 0.5)
    return result


def _convolve_keeping_integers(
    x: Array, kernel: Array, mode: str, edges: int, out: Array | None, workers: int | None, device: str | None
) -> Array:
    if x.dtype.kind not in "biu" or kernel.dtype.kind not in "biu":
        return _convolve_around_nans(x, kernel, mode, edges, out, workers, device)
    signal, taps = x.astype(float), kernel.astype(float)
    if np.abs(signal).max(initial=0) * np.abs(taps).sum() > _LARGEST_EXACT_SUM:
        raise TypeError("these integers are too large to convolve exactly: convert them to float64")
    sums = np.rint(_convolve(signal, taps, mode, edges, None, workers, device)).astype(np.int64)
    return _arrays.deliver(sums.astype(np.result_type(x, kernel), copy=False), out)


def fftconvolve(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.fftconvolve. Ceria chooses the method, and integers give float64."""
    return _convolve(np.asarray(in1), np.asarray(in2), mode, _core.EDGES_ZERO, out, workers, device)


oaconvolve = fftconvolve


def convolve(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.convolve with direct sums, up to rounding. Ceria chooses the method, whatever `method` says."""
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"method must be 'auto', 'direct' or 'fft', not {method!r}")
    return _convolve_keeping_integers(np.asarray(in1), np.asarray(in2), mode, _core.EDGES_ZERO, out, workers, device)


def correlate(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    method: str = "auto",
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.correlate. Ceria chooses the method, whatever `method` says."""
    kernel = np.flip(in2)
    return convolve(
        in1,
        kernel.conj() if kernel.dtype.kind == "c" else kernel,
        mode,
        method,
        out=out,
        workers=workers,
        device=device,
    )


def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    *,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """As scipy.signal.convolve2d, with a `fillvalue` of 0."""
    x = np.asarray(in1)
    if x.ndim != 2:
        raise ValueError(f"convolve2d takes two axes, not the shape {x.shape}")
    edges = _arrays.choose(_EDGES, boundary, "boundary")
    return _convolve_keeping_integers(x, np.asarray(in2), mode, edges, out, workers, device)
