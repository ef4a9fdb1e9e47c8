"""Fourier, cosine and sine transforms, with the names, arguments and results of scipy.fft.

Each function also takes `out=` and `device=`. Unlike in SciPy, `workers` defaults to all cores.
"""

from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import Array, Shape
from ._transforms import Integers, Transform, as_tuple, transform

F = TypeVar("F")


class OneAxis(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array: ...


class ManyAxes(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        s: Integers = None,
        axes: Integers = ...,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array: ...


class CosineOneAxis(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array: ...


class CosineManyAxes(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        type: int = 2,
        s: Integers = None,
        axes: Integers = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array: ...


def _named(function: F, name: str) -> F:
    """With its own name, a function can be pickled, as multiprocessing needs."""
    for attribute, value in ("__name__", name), ("__qualname__", name), ("__doc__", f"As scipy.fft.{name}."):
        setattr(function, attribute, value)
    return function


def _hermitian(
    x: ArrayLike,
    kind: int,
    variant: int,
    lengths: Shape | None,
    axes: Shape | None,
    norm: str | None,
    overwrite_x: bool,
    workers: int | None,
    out: Array | None,
    device: str | None,
) -> Array:
    """hfft and ihfft are the real transforms in the opposite direction, with the complex side conjugated."""
    norm = {None: "forward", "backward": "forward", "forward": "backward"}.get(norm, norm)
    x = np.asarray(x)
    result = transform(
        x.conj() if x.dtype.kind == "c" else x, kind, variant, lengths, axes, norm, False, workers, out, device
    )
    return np.conjugate(result, out=result) if kind == _core.REAL_FORWARD else result


def _one_axis(name: str, kind: int, run: Transform = transform) -> OneAxis:
    def function(
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array:
        return run(
            x, kind, 0, _one_length(n) if n is not None else None, (axis,), norm, overwrite_x, workers, out, device
        )

    return _named(function, name)


def _one_length(n: int) -> Shape:
    if n < 1:
        raise ValueError(f"n must be at least 1, not {n}")
    return (n,)


def _many_axes(name: str, kind: int, default_axes: Shape | None, run: Transform = transform) -> ManyAxes:
    def function(
        x: ArrayLike,
        s: Integers = None,
        axes: Integers = default_axes,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array:
        return run(
            x,
            kind,
            0,
            as_tuple(s),
            default_axes if axes is default_axes else as_tuple(axes),
            norm,
            overwrite_x,
            workers,
            out,
            device,
        )

    return _named(function, name)


def _cosine(
    x: ArrayLike,
    kind: int,
    variant: int,
    lengths: Shape | None,
    axes: Shape | None,
    norm: str | None,
    overwrite_x: bool,
    workers: int | None,
    orthogonalize: bool | None,
    out: Array | None,
    device: str | None,
) -> Array:
    if variant not in (1, 2, 3, 4):
        raise ValueError(f"type must be 1, 2, 3 or 4; not {variant!r}")
    if orthogonalize is not None and bool(orthogonalize) != (norm == "ortho") and variant != 4:
        raise ValueError("Ceria orthogonalizes a transform exactly when norm is 'ortho'")
    x = np.asarray(x)
    if x.dtype.kind != "c":
        return transform(x, kind, variant, lengths, axes, norm, overwrite_x, workers, out, device)
    real, imaginary = (
        transform(part, kind, variant, lengths, axes, norm, False, workers, None, device) for part in (x.real, x.imag)
    )
    return _arrays.deliver(_arrays.join_parts(real, imaginary), out)


def _cosine_one_axis(name: str, kind: int) -> CosineOneAxis:
    def function(
        x: ArrayLike,
        type: int = 2,
        n: int | None = None,
        axis: int = -1,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array:
        lengths = _one_length(n) if n is not None else None
        return _cosine(x, kind, type, lengths, (axis,), norm, overwrite_x, workers, orthogonalize, out, device)

    return _named(function, name)


def _cosine_many_axes(name: str, kind: int) -> CosineManyAxes:
    def function(
        x: ArrayLike,
        type: int = 2,
        s: Integers = None,
        axes: Integers = None,
        norm: str | None = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        orthogonalize: bool | None = None,
        *,
        out: Array | None = None,
        device: str | None = None,
    ) -> Array:
        return _cosine(
            x, kind, type, as_tuple(s), as_tuple(axes), norm, overwrite_x, workers, orthogonalize, out, device
        )

    return _named(function, name)


fft = _one_axis("fft", _core.FORWARD)
fft2 = _many_axes("fft2", _core.FORWARD, (-2, -1))
fftn = _many_axes("fftn", _core.FORWARD, None)
ifft = _one_axis("ifft", _core.INVERSE)
ifft2 = _many_axes("ifft2", _core.INVERSE, (-2, -1))
ifftn = _many_axes("ifftn", _core.INVERSE, None)
rfft = _one_axis("rfft", _core.REAL_FORWARD)
rfft2 = _many_axes("rfft2", _core.REAL_FORWARD, (-2, -1))
rfftn = _many_axes("rfftn", _core.REAL_FORWARD, None)
irfft = _one_axis("irfft", _core.REAL_INVERSE)
irfft2 = _many_axes("irfft2", _core.REAL_INVERSE, (-2, -1))
irfftn = _many_axes("irfftn", _core.REAL_INVERSE, None)
hfft = _one_axis("hfft", _core.REAL_INVERSE, _hermitian)
hfft2 = _many_axes("hfft2", _core.REAL_INVERSE, (-2, -1), _hermitian)
hfftn = _many_axes("hfftn", _core.REAL_INVERSE, None, _hermitian)
ihfft = _one_axis("ihfft", _core.REAL_FORWARD, _hermitian)
ihfft2 = _many_axes("ihfft2", _core.REAL_FORWARD, (-2, -1), _hermitian)
ihfftn = _many_axes("ihfftn", _core.REAL_FORWARD, None, _hermitian)
dct = _cosine_one_axis("dct", _core.DCT)
dctn = _cosine_many_axes("dctn", _core.DCT)
idct = _cosine_one_axis("idct", _core.INVERSE_DCT)
idctn = _cosine_many_axes("idctn", _core.INVERSE_DCT)
dst = _cosine_one_axis("dst", _core.DST)
dstn = _cosine_many_axes("dstn", _core.DST)
idst = _cosine_one_axis("idst", _core.INVERSE_DST)
idstn = _cosine_many_axes("idstn", _core.INVERSE_DST)
