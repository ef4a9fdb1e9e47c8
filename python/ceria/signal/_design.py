"""Windows, and the design of filters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays, _core
from .._arrays import Array

Window = str | tuple[str, float]

_WINDOWS = {"hann": _core.HANN, "hamming": _core.HAMMING, "blackman": _core.BLACKMAN, "boxcar": _core.RECTANGULAR}
_RESPONSES = {
    "lowpass": _core.RESPONSE_LOWPASS,
    "highpass": _core.RESPONSE_HIGHPASS,
    "bandpass": _core.RESPONSE_BANDPASS,
    "bandstop": _core.RESPONSE_BANDSTOP,
}
_SHORT_NAMES = {"low": "lowpass", "high": "highpass", "band": "bandpass", "stop": "bandstop"}


def get_window(window: Window, Nx: int, fftbins: bool = True) -> Array:
    """As scipy.signal.get_window, for "hann", "hamming", "blackman", "boxcar" and ("kaiser", beta)."""
    values = np.empty(Nx)
    if isinstance(window, tuple) and len(window) == 2 and window[0] == "kaiser":
        _core.fill_window(_core.KAISER, window[1], fftbins, values)
    else:
        _core.fill_window(_arrays.choose(_WINDOWS, window, "a window other than ('kaiser', beta)"), 0, fftbins, values)
    return values


def _passband(name: str, cutoff: ArrayLike, fs: float | None) -> tuple[int, float, float, float]:
    name = _SHORT_NAMES.get(name, name)
    response = _arrays.choose(_RESPONSES, name, "the kind of filter")
    edges, needed = np.ravel(cutoff).tolist(), 2 if name.startswith("band") else 1
    if len(edges) != needed:
        raise ValueError(f"a {name} filter has {needed} cutoff frequencies, not {len(edges)}")
    if fs is not None and not fs > 0:
        raise ValueError(f"fs must be positive, not {fs}")
    return response, edges[0], edges[1] if needed == 2 else 0, fs or 2


def firwin(
    numtaps: int,
    cutoff: float | Sequence[float],
    *,
    window: Window = "hamming",
    pass_zero: bool | str = True,
    fs: float | None = None,
) -> Array:
    """As scipy.signal.firwin, with one or two cutoffs."""
    if not isinstance(pass_zero, str):
        names = ("bandpass", "bandstop") if np.size(cutoff) > 1 else ("highpass", "lowpass")
        pass_zero = names[bool(pass_zero)]
    taps = get_window(window, numtaps, fftbins=False)
    _core.firwin(_passband(pass_zero, cutoff, fs), taps)
    return taps


def butter(N: int, Wn: float | Sequence[float], btype: str = "low", *, output: str, fs: float | None = None) -> Array:
    """As scipy.signal.butter, for a digital filter. You must give output="sos"."""
    if output != "sos":
        raise ValueError(f"output must be 'sos', not {output!r}")
    band = _passband(btype, Wn, fs)
    sections = np.empty((_core.MAX_BUTTER_ORDER, 6))
    _core.butter(band, N, sections)
    return sections[: N if np.size(Wn) == 2 else (N + 1) // 2].copy()
