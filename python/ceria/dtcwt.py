"""The dual-tree complex wavelet transform, with the names and results of python-dtcwt, in single precision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _plans
from ._arrays import Array, DType, Shape

FilterSet = str | Sequence[ArrayLike]


@dataclass(eq=False)
class Pyramid:
    """The result of a transform. You may change or replace its arrays before the inverse."""

    lowpass: Array
    highpasses: Sequence[Array]  # the finest level first


class _Part(NamedTuple):
    offset: int
    shape: Shape
    dtype: DType


class _Layout(NamedTuple):
    """A plan, and where the lowpass and the levels lie in the block of memory that it fills."""

    plan: _core.Handle
    size: int
    parts: list[_Part]

    def views(self, block: Array) -> list[Array]:
        return [np.ndarray(part.shape, part.dtype, block, part.offset) for part in self.parts]

    def block_with(self, arrays: Sequence[Array]) -> Array:
        """The block that these arrays lie in already, or else a new one with copies of them."""
        base = arrays[0].base
        if isinstance(base, np.ndarray) and base.shape == (self.size,) and base.dtype == np.uint8:
            places = zip(arrays, self.views(base))
            if all(given.__array_interface__ == view.__array_interface__ for given, view in places):
                return base
        block = np.empty(self.size, np.uint8)
        for level, (given, view) in enumerate(zip(arrays, self.views(block))):
            if given.shape != view.shape:
                name = f"level {level}" if level else "the lowpass"
                raise ValueError(f"{name} of the pyramid has the shape {given.shape}, but should have {view.shape}")
            np.copyto(view, given, casting="same_kind")
        return block


def _hashable(filters: FilterSet) -> str | tuple[bytes, ...]:
    if isinstance(filters, str):
        return filters
    return tuple(_arrays.packed_floats(taps, "a filter").tobytes() for taps in filters)


class _Transform:
    _rank: int

    def __init__(
        self,
        biort: FilterSet = "near_sym_a",
        qshift: FilterSet = "qshift_a",
        ext_mode: int = 4,
        *,
        workers: int | None = None,
        device: str | None = None,
    ) -> None:
        """A set is a name, or its filters in python-dtcwt's order. `ext_mode` is for three dimensions."""
        self._filters = (_hashable(biort), _hashable(qshift), ext_mode)
        self._workers, self._device = workers, device

    def _layout(self, shape: Shape, levels: int) -> _Layout:
        key = (_Layout, shape, levels, self._filters, self._workers, self._device)
        if (known := _plans.cache.get(key)) is not None:
            return cast(_Layout, known)
        if len(shape) != self._rank or 0 in shape or levels < 0:
            raise ValueError(f"a {self._rank}-D transform cannot make {levels} levels of the shape {shape}")
        scheduler = _plans.scheduler(self._workers, self._device)
        plan = _core.wavelet_plan(scheduler, self._device, shape, levels or _core.NO_LEVELS, *self._filters)
        parts = []
        for level in range(levels + 1):
            offset, lengths, subbands = _core.pyramid_level(plan, level)
            last = (subbands,) if subbands > 1 else ()
            parts.append(_Part(offset, lengths[: self._rank] + last, _arrays.COMPLEX64 if level else _arrays.FLOAT32))
        return _plans.remember(key, _Layout(plan, _core.pyramid_bytes(plan), parts), 6 * math.prod(shape))

    def forward(self, X: ArrayLike, nlevels: int = 3) -> Pyramid:
        signal = _arrays.packed_floats(X, "the input")
        layout = self._layout(signal.shape, nlevels)
        block = np.empty(layout.size, np.uint8)
        _core.run(layout.plan, signal, block)
        lowpass, *highpasses = layout.views(block)
        return Pyramid(lowpass, tuple(highpasses))

    def inverse(self, pyramid: Pyramid, gain_mask: ArrayLike | None = None, *, out: Array | None = None) -> Array:
        """`gain_mask` is [subband][level], and multiplies the subbands."""
        arrays = [np.asarray(array) for array in (pyramid.lowpass, *pyramid.highpasses)]
        levels = len(arrays) - 1
        shape = tuple(2 * length for length in arrays[1].shape[: self._rank]) if levels else arrays[0].shape
        layout = self._layout(shape, levels)
        block = layout.block_with(arrays)
        gains = None
        if gain_mask is not None and levels:
            gains = np.atleast_2d(_arrays.packed_floats(gain_mask, "gain_mask"))
            subbands = math.prod(layout.parts[1].shape[self._rank :])
            if gains.ndim != 2 or len(gains) != subbands or gains.shape[1] < levels:
                raise ValueError(f"gain_mask has the shape {gains.shape}, but needs {(subbands, levels)}")
            gains = gains[:, :levels].copy()
        result = _arrays.room_for_result(out, shape, _arrays.FLOAT32, block)
        _core.wavelet_inverse(layout.plan, block, gains, result)
        return _arrays.deliver(result, out)


class Transform1d(_Transform):
    """Transforms a vector, or each column of a matrix. The pyramid's arrays are [position][column]."""

    _rank = 1

    def forward(self, X: ArrayLike, nlevels: int = 3) -> Pyramid:
        signal = np.asarray(X)
        if signal.ndim not in (1, 2) or not signal.size:
            raise ValueError(f"a 1-D transform takes a vector or a matrix, not the shape {signal.shape}")
        pyramids = [_Transform.forward(self, column, nlevels) for column in signal.reshape(len(signal), -1).T]
        levels = zip(*((pyramid.lowpass, *pyramid.highpasses) for pyramid in pyramids))
        lowpass, *highpasses = (np.stack(level, 1) if len(level) > 1 else level[0][:, None] for level in levels)
        return Pyramid(lowpass, tuple(highpasses))

    def inverse(self, pyramid: Pyramid, gain_mask: ArrayLike | None = None, *, out: Array | None = None) -> Array:
        """`gain_mask` has a gain for each level."""
        levels = (np.reshape(array, (len(array), -1)).T for array in (pyramid.lowpass, *pyramid.highpasses))
        pyramids = [Pyramid(lowpass, highpasses) for lowpass, *highpasses in zip(*levels, strict=True)]
        if len(pyramids) == 1:
            return super().inverse(pyramids[0], gain_mask, out=out)
        return _arrays.deliver(np.stack([_Transform.inverse(self, each, gain_mask) for each in pyramids], 1), out)


class Transform2d(_Transform):
    """Each level is [row][column][6]. A side of odd length comes back from the inverse one sample longer."""

    _rank = 2


class Transform3d(_Transform):
    """Each level is [plane][row][column][28]. Lengths must be even, or multiples of 4 with an `ext_mode` of 8."""

    _rank = 3
