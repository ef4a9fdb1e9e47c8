"""Arrays in the types and layouts that users have, and the comparison with a reference."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ROOT = Path(__file__).resolve().parents[2]


def _unaligned(x: Array) -> Array:
    copy: Array = np.ndarray(x.shape, x.dtype, np.empty(x.nbytes + 1, np.uint8), offset=1)
    copy[...] = x
    return copy


def _in_record(x: Array) -> Array:
    records = np.zeros(x.shape, np.dtype([("value", x.dtype), ("other", "f4")], align=True))
    records["value"] = x
    return records["value"]


# Each gives a writable array with the same values.
LAYOUTS: list[Callable[[Array], Array]] = [
    np.copy,
    lambda x: x.copy(order="F"),
    lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    lambda x: np.repeat(x, 3, axis=0)[1::3],
    lambda x: np.flip(np.flip(x).copy()),
    lambda x: x.astype(x.dtype.newbyteorder()),
    _unaligned,
    _in_record,
]


def pick(random: np.random.Generator, *choices: Any) -> Any:
    return choices[random.integers(len(choices))]


def draw_shape(random: np.random.Generator, rank: int, least: int = 1) -> tuple[int, ...]:
    """One axis may be far longer than the others."""
    lengths = random.integers(least, least + 6, rank)
    lengths[random.integers(rank)] = random.integers(least, pick(random, 20, 300))
    return tuple(lengths.tolist())


def draw_array(random: np.random.Generator, shape: tuple[int, ...], codes: str) -> Array:
    """Noise of one of those types, in any layout."""
    dtype = np.dtype(pick(random, *codes))
    values = random.uniform(0 if dtype.kind in "bu" else -9, 9, (2, *shape))
    noise = values[0] + 1j * values[1] if dtype.kind == "c" else values[0] > 4 if dtype.kind == "b" else values[0]
    layout: Callable[[Array], Array] = pick(random, *LAYOUTS)
    return layout(noise.astype(dtype))


def assert_close(got: Array, want: Array, scale: float = 0) -> None:
    """The same shape and type, and errors within 50 roundings of the largest value, or of `scale`."""
    assert (got.shape, got.dtype) == (want.shape, want.dtype.newbyteorder("="))
    epsilon = np.finfo(got.dtype).eps if got.dtype.kind in "fc" else 0
    np.testing.assert_allclose(got, want, rtol=0, atol=50 * epsilon * max(np.abs(want).max(initial=0), scale))


def reference_cases(family: str, *prefixes: str) -> list[dict[str, Any]]:
    """The stored cases whose op starts so. Their .npy files are read."""
    folder = ROOT / "tests/tasks/cases/data" / family

    def read(value: str) -> Any:
        return [np.load(folder / name) for name in value.split(",")] if value.endswith(".npy") else value

    lines = (
        dict(field.split("=") for field in line.split()) for line in (folder / "cases.txt").read_text().splitlines()
    )
    cases = [{key: read(value) for key, value in line.items()} for line in lines if line["op"].startswith(prefixes)]
    assert cases
    return cases
