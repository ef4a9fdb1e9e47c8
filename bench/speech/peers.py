"""The peers' ways to compute each case. Whatever can be made once is made before the clock starts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import kaldi_native_fbank
import librosa
import numpy as np
import torch
import torchaudio
from numpy.typing import NDArray

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Case:
    name: str
    feature: str
    rate: int
    options: dict[str, Any]


@dataclass(frozen=True)
class Peer:
    """`run` is timed. `rows` turns what it returns into [frame][feature], and is not."""

    name: str
    run: Callable[[], Any]
    rows: Callable[[Any], Any]


def whisper_scale(mels: Any, arrays: Any) -> Any:
    logs = arrays.log10(mels.clip(min=1e-10))
    return (logs.clip(min=logs.max() - 8) + 4) / 4


def mel_options(case: Case) -> dict[str, Any]:
    if case.feature == "whisper-logmel":
        return {"n_fft": 400, "hop_length": 160, "n_mels": 80, "pad_mode": "reflect"}
    given = {name: value for name, value in case.options.items() if name not in ("sr", "n_mfcc")}
    return {"n_fft": 2048, "hop_length": 512, "n_mels": 128, "pad_mode": "constant"} | given


def with_librosa(case: Case, clip: Floats) -> Peer:
    options = mel_options(case)
    filters = librosa.filters.mel(sr=case.rate, n_fft=options["n_fft"], n_mels=options.pop("n_mels"))

    def run() -> Any:
        mels = filters @ np.abs(librosa.stft(clip, **options)) ** 2
        if case.feature == "librosa-mfcc":
            return librosa.feature.mfcc(S=librosa.power_to_db(mels), n_mfcc=case.options.get("n_mfcc", 20))
        return whisper_scale(mels[:, :-1], np) if case.feature == "whisper-logmel" else mels

    return Peer("librosa", run, np.transpose)


def with_transforms(case: Case, clip: Floats, device: str) -> Peer:
    options = mel_options(case) | {"norm": "slaney", "mel_scale": "slaney"}
    transform = (
        torchaudio.transforms.MFCC(case.rate, case.options.get("n_mfcc", 20), melkwargs=options)
        if case.feature == "librosa-mfcc"
        else torchaudio.transforms.MelSpectrogram(case.rate, **options)
    ).to(device)
    samples = torch.from_numpy(clip).to(device)

    def run() -> Any:
        result = transform(samples)
        return whisper_scale(result[:, :-1], torch) if case.feature == "whisper-logmel" else result

    return Peer("torchaudio", run, lambda result: result.cpu().numpy().T)


def with_compliance(case: Case, clip: Floats, device: str) -> Peer:
    samples = torch.from_numpy(clip * 32768)[None].to(device)
    is_mfcc = case.feature == "kaldi-mfcc"
    compute = torchaudio.compliance.kaldi.mfcc if is_mfcc else torchaudio.compliance.kaldi.fbank
    options = {"use_energy": is_mfcc, "energy_floor": 0} | case.options
    return Peer("torchaudio", lambda: compute(samples, **options), lambda result: result.cpu().numpy())


def with_native_fbank(case: Case, clip: Floats) -> Peer:
    """It computes as it accepts samples, so fetching the frames one by one is left out of its time."""
    kind = "Mfcc" if case.feature == "kaldi-mfcc" else "Fbank"
    options = getattr(kaldi_native_fbank, f"{kind}Options")()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = case.options.get("num_mel_bins", 23)
    samples = (clip * 32768).tolist()

    def run() -> Any:
        online = getattr(kaldi_native_fbank, f"Online{kind}")(options)
        online.accept_waveform(case.rate, samples)
        online.input_finished()
        return online

    def rows(online: Any) -> Any:
        return np.array([online.get_frame(i) for i in range(online.num_frames_ready)])

    return Peer("kaldi-native-fbank", run, rows)


def peers_of(case: Case, clip: Floats, device: str) -> list[Peer]:
    """kaldi-native-fbank's Whisper frames lie half a hop from Whisper's own, so it has only Kaldi's cases."""
    if case.feature.startswith("kaldi"):
        return [with_compliance(case, clip, device)] + ([with_native_fbank(case, clip)] if device == "cpu" else [])
    return [with_transforms(case, clip, device)] + ([with_librosa(case, clip)] if device == "cpu" else [])
