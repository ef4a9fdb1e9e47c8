"""Times a corpus of short utterances going into one Kaldi archive, by ceria-speech and by a script.

The script uses kaldi-native-fbank and kaldiio, in one process for each core. Each process writes an archive of
its own, as Kaldi's recipes do, and is not charged for joining them.
"""

import argparse
import multiprocessing
import subprocess
import tempfile
import time
import wave
from pathlib import Path

import kaldi_native_fbank
import kaldiio
import numpy as np

RATE = 16000
BANDS = 80
SPEECH = Path(__file__).parents[2] / "tests/tasks/cases/data/speech/speech.wav"


def read_samples(path: str) -> np.typing.NDArray[np.int16]:
    with wave.open(path) as sound:
        return np.frombuffer(sound.readframes(sound.getnframes()), np.int16)


def make_corpus(folder: Path, count: int) -> list[str]:
    """Writes pieces of speech of 0.5 to 2.5 s, and returns the lines of their wav.scp."""
    speech = read_samples(str(SPEECH))
    random = np.random.default_rng(1)
    lines = []
    for i in range(count):
        length = random.integers(RATE // 2, 5 * RATE // 2)
        start = random.integers(len(speech) - length)
        path = folder / f"{i:06}.wav"
        with wave.open(str(path), "wb") as sound:
            sound.setparams((1, 2, RATE, 0, "NONE", ""))
            sound.writeframes(speech[start : start + length].tobytes())
        lines.append(f"{path.stem} {path}\n")
    return lines


def write_with_peer(lines: list[str], stem: Path) -> None:
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = BANDS
    with kaldiio.WriteHelper(f"ark,scp:{stem}.ark,{stem}.scp") as write:
        for line in lines:
            key, path = line.rstrip().split(maxsplit=1)
            online = kaldi_native_fbank.OnlineFbank(options)
            online.accept_waveform(RATE, read_samples(path).astype(np.float32).tolist())
            online.input_finished()
            write(key, np.array([online.get_frame(i) for i in range(online.num_frames_ready)]))


def time_peer(lines: list[str], folder: Path, threads: int) -> float:
    start = time.perf_counter()
    with multiprocessing.Pool(threads) as pool:
        pool.starmap(write_with_peer, [(lines[i::threads], folder / f"peer{i}") for i in range(threads)])
    return time.perf_counter() - start


def time_ceria(program: str, lines: list[str], folder: Path, threads: int) -> tuple[float, float]:
    """Returns the seconds and the peak memory in MiB."""
    (folder / "wav.scp").write_text("".join(lines))
    (folder / "ceria.ark").unlink(missing_ok=True)
    command = ["time", "-f", "%M", program, "kaldi-fbank", f"--num-mel-bins={BANDS}", f"--cpu={threads}"]
    command += [f"scp:{folder}/wav.scp", f"ark,scp:{folder}/ceria.ark,{folder}/ceria.scp"]
    start = time.perf_counter()
    result = subprocess.run(command, check=True, stderr=subprocess.PIPE)
    return time.perf_counter() - start, int(result.stderr) / 1024


def greatest_difference(folder: Path) -> float:
    ours = kaldiio.load_scp(str(folder / "ceria.scp"))
    return max(float(np.abs(ours[key] - rows).max()) for key, rows in kaldiio.load_ark(str(folder / "peer0.ark")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of ceria-speech")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--utterances", type=int, default=10000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = make_corpus(folder, arguments.utterances)
        print(f"{'program':20}{'utterances':>12}{'seconds':>10}{'peak MiB':>10}")
        for count in (len(lines) // 10, len(lines)):
            runs = [time_ceria(arguments.program, lines[:count], folder, arguments.threads) for _ in range(3)]
            seconds, memory = sorted(runs)[1]
            print(f"{'ceria-speech':20}{count:12}{seconds:10.2f}{memory:10.1f}", flush=True)
        peer = time_peer(lines, folder, arguments.threads)
        print(f"{'kaldi-native-fbank':20}{len(lines):12}{peer:10.2f}")
        print(f"Ratio {peer / seconds:.1f}; the features differ by at most {greatest_difference(folder):.1e}.")


if __name__ == "__main__":
    main()
