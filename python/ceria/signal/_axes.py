"""The library's signals are [sample][channel]. An array is therefore seen as [signal][sample][channel]."""

import math

from .. import _arrays, _core
from .._arrays import Array, DType

Format = tuple[int, bool, int]


def signal_format(channels: int, dtype: DType) -> Format:
    return max(channels, 1), dtype.kind == "c", _arrays.precision(dtype)


def as_signals(x: Array, axis: int, dtype: DType) -> Array:
    """The axes before `axis` count signals, and those after it channels."""
    shape = x.shape
    return _arrays.packed(x, dtype).reshape(math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))


def run(plan: _core.Handle, signals: Array, result: Array) -> Array:
    if result.size:
        _core.run(plan, signals, result)
    return result
