"""Blurring, sharpening and filtering pictures in the frequency domain. docs/filter.md defines the results."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _core, _plans
from ._arrays import Array

_SAMPLES = {np.dtype("B"): _core.U8, np.dtype("H"): _core.U16, np.dtype("f"): _core.F32}
_BANDS = {
    "low-pass": _core.LOW_PASS,
    "high-pass": _core.HIGH_PASS,
    "band-pass": _core.BAND_PASS,
    "band-stop": _core.BAND_STOP,
    "sharpen": _core.SHARPEN,
    "flatten": _core.FLATTEN,
}
_SHAPES = {"ideal": _core.IDEAL, "gaussian": _core.GAUSSIAN, "butterworth": _core.BUTTERWORTH}
_EDGES = {"mirror": _core.EDGES_MIRROR, "wrap": _core.EDGES_WRAP}


def filter_picture(
    picture: ArrayLike,
    band: str,
    cutoff: float | tuple[float, float] | None = None,
    *,
    sigma: float | None = None,
    shape: str = "ideal",
    amount: float = 1.0,
    edges: str = "mirror",
    alpha: bool = False,
    stretch: bool = False,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """Filters an array [row][column], or [row][column][channel] with up to four channels.

    band     "low-pass", "high-pass", "band-pass", "band-stop", "sharpen" or "flatten"
    cutoff   in cycles per pixel; a pair for "band-pass" and "band-stop"
    shape    "ideal", "gaussian" or "butterworth"
    sigma    instead of `cutoff` and `shape`: a Gaussian with this standard deviation in pixels
    amount   the strength of "sharpen"
    edges    "mirror" or "wrap"
    alpha    the last channel is alpha
    dtype    of the result: uint8, uint16 or float32. The first two are rounded and clamped, and are the default for
             such a picture. Any other picture gives float32.
    stretch  scale an integer result so that its largest value is white
    """
    given = np.asarray(picture)
    if given.dtype.char in "BH":
        pixels = _arrays.packed(given, np.dtype(given.dtype.char))
    else:
        pixels = _arrays.packed_floats(given, "the picture")
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise ValueError(f"a picture has rows, columns and perhaps channels, but this has the shape {pixels.shape}")
    if (cutoff is None) == (sigma is None):
        raise ValueError("give either cutoff or sigma")
    if amount == 0:
        raise ValueError("amount must not be 0")
    result_type = pixels.dtype if dtype is None else np.dtype(np.dtype(dtype).char)
    if amount != 1 and band != "sharpen":
        raise ValueError(f'amount is only for "sharpen", not for {band!r}')
    if stretch and result_type.kind == "f":
        raise ValueError("stretch needs a result of uint8 or uint16: give dtype")
    if sigma is not None and not sigma > 0:
        raise ValueError(f"sigma must be above 0, not {sigma}")
    if sigma is not None and shape == "butterworth":
        raise ValueError("sigma describes a Gaussian: for another shape, give cutoff")
    cutoffs = [0] if cutoff is None else np.ravel(cutoff).tolist()
    needed = 2 if band in ("band-pass", "band-stop") else 1
    if len(cutoffs) != needed:
        raise ValueError(f"{band!r} takes {'a pair of cutoffs' if needed == 2 else 'one cutoff'}")
    lower, upper = (*cutoffs, 0)[:2]

    plan = _plans.plan(
        _core.filter_plan,
        4 * pixels.size,
        workers,
        device,
        (*pixels.shape, 1)[:3],
        alpha,
        _SAMPLES[pixels.dtype],
        _arrays.choose(_SAMPLES, result_type, "dtype"),
        _arrays.choose(_BANDS, band, "band"),
        _arrays.choose(_SHAPES, shape, "shape"),
        _arrays.choose(_EDGES, edges, "edges"),
        lower,
        upper,
        sigma or 0,
        amount,
        stretch,
    )
    result = _arrays.room_for_result(out, pixels.shape, result_type, pixels)
    _core.run(plan, pixels, result)
    return _arrays.deliver(result, out)


def gaussian_blur(
    picture: ArrayLike,
    sigma: float,
    *,
    edges: str = "mirror",
    alpha: bool = False,
    out: Array | None = None,
    workers: int | None = None,
    device: str | None = None,
) -> Array:
    """A low-pass with that standard deviation in pixels.

    Its gain is a Gaussian. scipy.ndimage samples a Gaussian kernel instead, which differs for a sigma below about 1.
    """
    return filter_picture(
        picture, "low-pass", sigma=sigma, edges=edges, alpha=alpha, out=out, workers=workers, device=device
    )
