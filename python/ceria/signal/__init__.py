"""Convolution, filters, resampling and spectra, with the names, arguments and results of scipy.signal.

Functions that compute on signals also take `out=`, `workers=` and `device=`.
"""

from ._convolution import convolve, convolve2d, correlate, fftconvolve, oaconvolve
from ._design import butter, firwin, get_window
from ._filters import Stream, fir_stream, lfilter, resample_poly, resample_stream, sos_stream, sosfilt, upfirdn
from ._spectra import istft, stft, welch

__all__ = [
    "Stream",
    "butter",
    "convolve",
    "convolve2d",
    "correlate",
    "fftconvolve",
    "fir_stream",
    "firwin",
    "get_window",
    "istft",
    "lfilter",
    "oaconvolve",
    "resample_poly",
    "resample_stream",
    "sos_stream",
    "sosfilt",
    "stft",
    "upfirdn",
    "welch",
]
