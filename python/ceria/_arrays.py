"""Turns what a caller gives into arrays that the library can read and write."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

T = TypeVar("T")
Array = NDArray[Any]
DType = np.dtype[Any]
Shape = tuple[int, ...]

FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = (np.dtype(code) for code in "fdFD")

# By type code, which is the same in both byte orders.
_WORKING_TYPES: dict[str, DType] = {"e": FLOAT32, "f": FLOAT32, "F": COMPLEX64, "D": COMPLEX128}
_WORKING_TYPES.update(dict.fromkeys("?bBhHiIlLqQd", FLOAT64))


def working_type(dtype: DType) -> DType:
    """The type in which SciPy computes on such values."""
    try:
        return _WORKING_TYPES[dtype.char]
    except KeyError:
        raise TypeError(f"Ceria cannot compute on the type {dtype}: convert it to float64 or complex128") from None


def real_type(dtype: DType) -> DType:
    return FLOAT32 if dtype.char in "fF" else FLOAT64


def complex_type(dtype: DType) -> DType:
    return COMPLEX64 if dtype.char in "fF" else COMPLEX128


def precision(dtype: DType) -> int:
    return _core.FLOAT if dtype.char in "fF" else _core.DOUBLE


def packed(array: Array, dtype: DType) -> Array:
    """The array itself if it has that type and is aligned and in C order, and otherwise a copy that is."""
    flags = array.flags
    if array.dtype == dtype and flags.c_contiguous and flags.aligned:
        return array
    return array.astype(dtype, order="C")


def packed_floats(values: ArrayLike, name: str) -> Array:
    """Real values as float32, for the families that have no other precision."""
    array = np.asarray(values)
    if working_type(array.dtype).kind == "c":
        raise TypeError(f"{name} must be real, not {array.dtype}")
    if array.dtype.char != "d":
        return packed(array, FLOAT32)
    try:
        with np.errstate(over="raise", under="ignore"):
            return packed(array, FLOAT32)
    except FloatingPointError:
        raise ValueError(f"{name} has values that are too large for float32") from None


def check_out(out: Array, shape: Shape, dtype: DType) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {shape}")
    if not np.can_cast(dtype, out.dtype, "same_kind" if dtype.kind in "fc" else "safe"):
        raise TypeError(f"out has the type {out.dtype}, which cannot hold a result of {dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")


def room_for_result(out: Array | None, shape: Shape, dtype: DType, source: Array) -> Array:
    """`out` if the library can write to it while it reads `source`, and otherwise a new array."""
    if out is not None:
        check_out(out, shape, dtype)
        if out.dtype == dtype and out.flags.carray and not np.may_share_memory(out, source):
            return out
    return np.empty(shape, dtype)


def deliver(result: Array, out: Array | None) -> Array:
    if out is None or out is result:
        return result
    check_out(out, result.shape, result.dtype)
    out[...] = result
    return out


def join_parts(real: Array, imaginary: Array) -> Array:
    """real + 1j * imaginary, without the NaN that this would make of an infinity."""
    result = real.astype(complex_type(real.dtype))
    result.imag = imaginary
    return result


def axis_index(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"an array with {rank} axes has no axis {axis}")
    return range(rank)[axis]


def choose(choices: Mapping[Any, T], given: object, name: str) -> T:
    try:
        return choices[given]
    except (KeyError, TypeError):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; not {given!r}") from None
