from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import scipy.fft
from ceria import speech
from support import LAYOUTS, Array, assert_close, reference_cases

FUNCTIONS: dict[str, Callable[..., Array]] = {
    "kaldi_fbank": speech.kaldi_fbank,
    "kaldi_mfcc": speech.kaldi_mfcc,
    "librosa_melspectrogram": speech.melspectrogram,
    "librosa_mfcc": speech.mfcc,
    "whisper_logmel": speech.log_mel_spectrogram,
}


def test_features_equal_their_conventions() -> None:
    for number, case in enumerate(reference_cases("speech", *FUNCTIONS)):
        name, op, (sound,), (want,), start, count, atol, rtol = map(
            case.pop, ("name", "op", "in", "out", "start", "count", "atol", "rtol")
        )
        clip = LAYOUTS[number % len(LAYOUTS)](sound[int(start) :][: int(count)])
        if op == "librosa_mfcc" and "norm" in case:
            case["mel_norm"] = case.pop("norm")
        got = FUNCTIONS[op](clip, **case)
        np.testing.assert_allclose(
            got if op.startswith("kaldi") else got.T, want, float(rtol), float(atol), err_msg=name
        )


def test_stft_is_laid_out_as_librosas() -> None:
    y = np.random.default_rng(1).uniform(-1, 1, (2, 3, 500))
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(y, [(0, 0), (0, 0), (32, 32)]), 64, axis=-1)[:, :, ::16]
    want = np.fft.rfft(frames * np.hanning(65)[:-1]).swapaxes(-1, -2)
    assert_close(speech.stft(y, n_fft=64), want.astype(np.complex64))


def test_python_values_are_taken_as_options() -> None:
    y = np.random.default_rng(2).uniform(-1, 1, 4000)
    options: dict[str, Any] = {"sr": 8e3, "n_fft": np.int64(256), "n_mels": 20, "fmax": None, "norm": None}
    power = speech.melspectrogram(y, **options)
    decibels = speech.melspectrogram(y, **options, db=True, ref=np.max, top_db=None)
    assert_close(decibels, 10 * np.log10(power / power.max()), scale=30)


def test_an_unknown_scale_or_option_is_refused() -> None:
    with pytest.raises(TypeError, match="full scale of int32"):
        speech.mfcc(np.zeros(4000, np.int32))
    with pytest.raises(TypeError, match="num_ceps"):
        speech.mfcc(np.zeros(4000), num_ceps=3)
    with pytest.raises(ValueError, match="dither"):
        speech.kaldi_mfcc(np.zeros(4000), dither=1)


def test_mfccs_norm_is_that_of_its_cosine_transform() -> None:
    y = np.random.default_rng(3).uniform(-1, 1, 4000)
    decibels = speech.melspectrogram(y, norm=None, db=True, n_fft=400, hop_length=100)
    want = scipy.fft.dct(decibels, axis=0, norm="ortho")[:20]
    assert_close(speech.mfcc(y, norm="ortho", mel_norm=None, n_fft=400, hop_length=None), want, scale=30)
    with pytest.raises(ValueError, match="mel_norm"):
        speech.mfcc(y, norm="slaney")
