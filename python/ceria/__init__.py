"""Ceria's signal processing for NumPy arrays. docs/python.md is the manual.

fft            transforms, as scipy.fft
scipy_backend  the same, for scipy.fft.set_backend
signal         convolution, filters, resampling and spectra, as scipy.signal
picture        blurring, sharpening and filtering pictures
dtcwt          dual-tree complex wavelets, as python-dtcwt
speech         the speech features of librosa, Kaldi and Whisper
"""

from . import _core, dtcwt, fft, picture, scipy_backend, signal, speech
from ._plans import clear_plans, list_devices

__version__ = _core.version()
__all__ = ["clear_plans", "dtcwt", "fft", "list_devices", "picture", "scipy_backend", "signal", "speech"]
