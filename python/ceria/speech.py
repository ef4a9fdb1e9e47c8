"""The speech features of librosa, Kaldi and Whisper, each laid out as its own convention does.

Sound is an array [...][sample] of floats from -1 to 1, or of int16. Leading axes are a batch of clips. Options have the
names that their convention gives them: `ceria-speech --help` lists them, and docs/speech.md defines the results.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _plans
from ._arrays import Array

_INT16 = np.dtype(np.int16)

# Where librosa takes None, Ceria's option has this value.
_INSTEAD_OF_NONE = {"fmax": "0", "win_length": "0"}


def _text(name: str, value: object) -> str:
    if value is None:
        return _INSTEAD_OF_NONE.get(name, "none")
    return "max" if value is np.max else str(value)


def _rows(feature: int, sound: ArrayLike, options: dict[str, Any], out: Array | None = None) -> Array:
    """The features as [...][frame][feature]."""
    workers, device = options.pop("workers", None), options.pop("device", None)
    given = np.asarray(sound)
    if given.dtype.kind != "f" and given.dtype.char != "h":
        raise TypeError(f"sound must be floats from -1 to 1, or int16; the full scale of {given.dtype} is not known")
    if not given.ndim:
        raise ValueError("sound needs an axis of samples")
    is_integer = given.dtype.char == "h"
    samples = _arrays.packed(given, _INT16) if is_integer else _arrays.packed_floats(given, "the sound")
    *batch, count = samples.shape

    settings = tuple((name, _text(name, value)) for name, value in options.items())
    sample = _core.SOUND_S16 if is_integer else _core.SOUND_F32
    plan = _plans.plan(_core.speech_plan, samples.nbytes, workers, device, feature, sample, settings)
    result = _arrays.room_for_result(out, (*batch, *_core.speech_shape(plan, count)), _arrays.FLOAT32, samples)
    _core.run(plan, samples.reshape(math.prod(batch), count), result)
    return _arrays.deliver(result, out)


def _columns(rows: Array, out: Array | None) -> Array:
    return _arrays.deliver(rows.swapaxes(-1, -2), out)


def stft(
    y: ArrayLike,
    *,
    n_fft: int = 2048,
    hop_length: int | None = None,
    win_length: int | None = None,
    out: Array | None = None,
    **options: Any,
) -> Array:
    """As librosa.stft: complex [...][bin][frame]."""
    hop = (win_length or n_fft) // 4 if hop_length is None else hop_length
    # Passing `power` too makes Python refuse another value for it.
    settings = dict(n_fft=n_fft, hop_length=hop, win_length=win_length, power=0, delta_order=0, **options)
    return _columns(_rows(_core.STFT, y, settings).view(np.complex64), out)


def _with_hop(options: dict[str, Any]) -> dict[str, Any]:
    if options.get("hop_length", 0) is None:
        options["hop_length"] = (options.get("win_length") or options.get("n_fft", 2048)) // 4
    return options


def melspectrogram(y: ArrayLike, *, out: Array | None = None, **options: Any) -> Array:
    """As librosa.feature.melspectrogram: [...][band][frame]. With db=True, power_to_db follows."""
    return _columns(_rows(_core.LIBROSA_MELSPECTROGRAM, y, _with_hop(options)), out)


def mfcc(
    y: ArrayLike,
    *,
    dct_type: int = 2,
    norm: str = "ortho",
    mel_norm: str | None = "slaney",
    out: Array | None = None,
    **options: Any,
) -> Array:
    """As librosa.feature.mfcc: [...][coefficient][frame]. As in librosa 1.0, each clip has its own floor of decibels."""
    if dct_type != 2 or norm != "ortho":
        raise ValueError("Ceria has only dct_type=2 with norm='ortho'; the filters' normalisation is mel_norm")
    return _columns(_rows(_core.LIBROSA_MFCC, y, _with_hop(dict(options, norm=mel_norm))), out)


def kaldi_fbank(waveform: ArrayLike, *, out: Array | None = None, **options: Any) -> Array:
    """As Kaldi's compute-fbank-feats --dither=0: [...][frame][band]. A float of 1 counts as 32768."""
    return _rows(_core.KALDI_FBANK, waveform, options, out)


def kaldi_mfcc(waveform: ArrayLike, *, out: Array | None = None, **options: Any) -> Array:
    """As Kaldi's compute-mfcc-feats --dither=0: [...][frame][coefficient]. A float of 1 counts as 32768."""
    return _rows(_core.KALDI_MFCC, waveform, options, out)


def log_mel_spectrogram(
    audio: ArrayLike, n_mels: int = 80, padding: int = 0, *, out: Array | None = None, **options: Any
) -> Array:
    """As Whisper's function of that name: [...][band][frame], from sound at 16 kHz."""
    return _columns(_rows(_core.WHISPER_LOGMEL, audio, dict(n_mels=n_mels, padding=padding, **options)), out)
