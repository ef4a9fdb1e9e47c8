"""Times Ceria and its peers in turns, checks that they agree, and prints a line for each case."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import threadpoolctl
import torch
from peers import Case, Floats, Peer, peers_of

SMALL_FRAMES = {"sr": 16000, "n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 40, "n_mfcc": 13}
CASES = [
    Case("librosa-melspectrogram", "librosa-melspectrogram", 22050, {}),
    Case("librosa-mfcc", "librosa-mfcc", 22050, {}),
    Case("librosa-mfcc-16k", "librosa-mfcc", 16000, SMALL_FRAMES),
    Case("kaldi-fbank", "kaldi-fbank", 16000, {}),
    Case("kaldi-fbank-80", "kaldi-fbank", 16000, {"num_mel_bins": 80}),
    Case("kaldi-mfcc", "kaldi-mfcc", 16000, {}),
    Case("whisper-logmel", "whisper-logmel", 16000, {}),
]
SPEECH = Path(__file__).parents[2] / "tests/tasks/cases/data/speech/speech.npy"
TURN_SECONDS = 0.1


def time_ceria(settings: argparse.Namespace, case: Case, clip: Floats) -> tuple[float, Floats]:
    command = [settings.program, settings.device, settings.threads, TURN_SECONDS, case.feature]
    command += [word for option in case.options.items() for word in option]
    with tempfile.TemporaryFile() as samples:
        clip.tofile(samples)
        done = subprocess.run([str(word) for word in command], stdin=samples, capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return float(done.stderr.split()[0]), np.frombuffer(done.stdout, np.float32)


def time_peer(peer: Peer, on_gpu: bool) -> float:
    times: list[float] = []
    while sum(times) < TURN_SECONDS:
        start = time.perf_counter()
        peer.run()
        if on_gpu:
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    time.sleep(0.25)  # until its threads have stopped spinning
    return 1e3 * statistics.median(times)


def check(peer: Peer, result: Any, features: Floats) -> None:
    theirs = peer.rows(result).ravel()
    if theirs.shape != features.shape or not np.abs(theirs - features).max() <= 1e-3 * np.abs(theirs).max():
        sys.exit(f"Ceria and {peer.name} disagree")


def compare(settings: argparse.Namespace, case: Case, seconds: float) -> str:
    clip = (np.resize(np.load(SPEECH), round(seconds * case.rate)) / 32768).astype(np.float32)
    on_gpu = settings.device != "cpu" and torch.cuda.is_available()
    peers = peers_of(case, clip, "cuda" if on_gpu else "cpu")
    ours: list[float] = []
    theirs: dict[str, list[float]] = {peer.name: [] for peer in peers}
    for turn in range(settings.turns):
        milliseconds, features = time_ceria(settings, case, clip)
        ours.append(milliseconds)
        for peer in peers:
            if turn == 0:
                check(peer, peer.run(), features)
            theirs[peer.name].append(time_peer(peer, on_gpu))
    medians = {name: statistics.median(times) for name, times in theirs.items()}
    best, *others = sorted(medians, key=lambda name: medians[name])
    line = f"{case.name:23} {seconds:6g} {statistics.median(ours):9.3f} {medians[best]:9.3f} {best:18}"
    rest = "".join(f"  {medians[name]:9.3f} {name}" for name in others)
    return f"{line} {medians[best] / statistics.median(ours):6.1f}{rest}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="on_ceria")
    parser.add_argument("cases", nargs="*", help="some of: " + " ".join(case.name for case in CASES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--seconds", type=float, nargs="+", default=[3, 600])
    settings = parser.parse_args()
    torch.set_num_threads(settings.threads)
    if settings.device != "cpu" and not torch.cuda.is_available():
        print("PyTorch finds no GPU, so the peers run on the CPU.")
    print(f"{'case':23} {'s':>6} {'Ceria ms':>9} {'best peer':>9} {'':18} {'ratio':>6}  other peer")
    with threadpoolctl.threadpool_limits(settings.threads), torch.inference_mode():
        for seconds in settings.seconds:
            for case in CASES:
                if case.name in settings.cases or not settings.cases:
                    print(compare(settings, case, seconds), flush=True)


if __name__ == "__main__":
    main()
