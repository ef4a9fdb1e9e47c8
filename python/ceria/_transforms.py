"""One function behind all of ceria.fft. What it works out from the arguments is cached with the plan."""

import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core, _plans
from ._arrays import Array, DType, Shape

Integers = int | Sequence[int] | None
Transform = Callable[..., Array]

_SCALINGS = {
    None: _core.SCALE_INVERSE,
    "backward": _core.SCALE_INVERSE,
    "forward": _core.SCALE_FORWARD,
    "ortho": _core.SCALE_BOTH,
}
_REAL_KINDS = (_core.REAL_FORWARD, _core.REAL_INVERSE)
_COMPLEX_KINDS = (_core.FORWARD, _core.INVERSE)

# Where a plan writes: to a new array, to the caller's `out`, or over what it reads.
_NEW, _OUT, _INPUT = "new", "out", "input"


class Shapes(NamedTuple):
    axes: Shape
    transformed: Shape  # after cropping and padding; for a real transform, that of the real array
    read: Shape
    written: Shape


class Recipe(NamedTuple):
    plan: _core.Handle | None  # None if the result is empty
    shape: Shape  # of the result
    dtype: DType
    copy_shape: Shape | None  # of the copy that the plan reads, or None if it reads the input itself
    copy_type: DType
    target: str


def as_tuple(numbers: Integers) -> Shape | None:
    if numbers is None:
        return None
    return tuple(map(operator.index, numbers)) if hasattr(numbers, "__iter__") else (operator.index(numbers),)


def _find_shapes(kind: int, shape: Shape, lengths: Shape | None, axes: Shape | None) -> Shapes:
    if axes is None:
        axes = tuple(range(-len(shape if lengths is None else lengths), 0))
    axes = tuple(_arrays.axis_index(axis, len(shape)) for axis in axes)
    if not axes or len(set(axes)) < len(axes):
        raise ValueError(f"a transform needs at least one axis, and each only once, but the axes are {axes}")
    if lengths is not None and len(lengths) != len(axes):
        raise ValueError(f"there are {len(lengths)} lengths for {len(axes)} axes")

    transformed, last = list(shape), axes[-1]
    if lengths is None and kind == _core.REAL_INVERSE:
        transformed[last] = 2 * (shape[last] - 1)
    for axis, length in zip(axes, lengths or ()):
        transformed[axis] = shape[axis] if length == -1 else operator.index(length)
    for axis in axes:
        if transformed[axis] < 1:
            raise ValueError(f"the transform along axis {axis} would have {transformed[axis]} points")
    whole = tuple(transformed)
    half = (*whole[:last], whole[last] // 2 + 1, *whole[last + 1 :])
    return Shapes(
        axes, whole, half if kind == _core.REAL_INVERSE else whole, half if kind == _core.REAL_FORWARD else whole
    )


def _find_types(kind: int, given: DType) -> tuple[DType, DType]:
    working = _arrays.working_type(given)
    real, complex_ = _arrays.real_type(working), _arrays.complex_type(working)
    read = complex_ if kind in (*_COMPLEX_KINDS, _core.REAL_INVERSE) else real
    if working.kind == "c" and read.kind != "c":
        raise TypeError(f"this transform takes real values, not {given}")
    return read, complex_ if kind in (*_COMPLEX_KINDS, _core.REAL_FORWARD) else real


def _strides(array: Array, dtype: DType) -> Shape | None:
    """The strides in elements, or None if the library cannot use the array as it is."""
    if array.dtype != dtype or not array.flags.aligned:
        return None
    if array.flags.c_contiguous:
        return ()
    strides = [stride if length > 1 else array.itemsize for stride, length in zip(array.strides, array.shape)]
    if any(stride <= 0 or stride % array.itemsize for stride in strides):
        return None
    return tuple(stride // array.itemsize for stride in strides)


def _make_recipe(
    x: Array,
    out: Array | None,
    overwrite_x: bool,
    kind: int,
    variant: int,
    lengths: Shape | None,
    axes: Shape | None,
    norm: str | None,
    workers: int | None,
    device: str | None,
) -> Recipe:
    shapes = _find_shapes(kind, x.shape, lengths, axes)
    read_type, written_type = _find_types(kind, x.dtype)
    scaling = _arrays.choose(_SCALINGS, norm, "norm")
    scheduler = _plans.scheduler(workers, device)
    if 0 in shapes.written:
        return Recipe(None, shapes.written, written_type, None, read_type, _NEW)

    # Cropping needs no copy: the plan reads less.
    cropped = x[tuple(map(slice, shapes.read))]
    in_strides = _strides(cropped, read_type) if cropped.shape == shapes.read else None
    is_copied = in_strides is None
    out_strides = None
    if out is not None:
        _arrays.check_out(out, shapes.written, written_type)
        if is_copied or not np.may_share_memory(out, x):
            out_strides = _strides(out, written_type)
    may_overwrite = out is x or overwrite_x
    if out_strides is not None:
        target = _OUT
    elif kind not in _REAL_KINDS and (is_copied or (may_overwrite and in_strides == () and x.shape == shapes.read)):
        target = _INPUT
    else:
        target = _NEW
    plan = _core.fft_plan(
        scheduler,
        device,
        kind,
        variant,
        _arrays.precision(read_type),
        scaling,
        shapes.transformed,
        in_strides or (),
        out_strides or (),
        shapes.axes,
        target is _INPUT,
    )
    return Recipe(plan, shapes.written, written_type, shapes.read if is_copied else None, read_type, target)


def _fitted_copy(x: Array, shape: Shape, dtype: DType) -> Array:
    if shape == x.shape:
        return x.astype(dtype, order="C")
    copy = np.zeros(shape, dtype)
    common = tuple(map(slice, map(min, shape, x.shape)))
    copy[common] = x[common]
    return copy


def transform(
    x: ArrayLike,
    kind: int,
    variant: int,
    lengths: Shape | None,
    axes: Shape | None,
    norm: str | None,
    overwrite_x: bool,
    workers: int | None,
    out: Array | None,
    device: str | None,
) -> Array:
    """`variant` is the type of a cosine or sine transform, and otherwise 0."""
    x = np.asarray(x)
    if out is None:
        destination: Hashable = x.flags.writeable if overwrite_x else False
    elif isinstance(out, np.ndarray):
        shares = "all" if out is x else np.may_share_memory(out, x)
        destination = (shares, out.shape, out.strides, out.dtype, out.flags.aligned, out.flags.writeable)
    else:
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    key = (
        kind,
        variant,
        lengths,
        axes,
        norm,
        workers,
        device,
        x.shape,
        x.strides,
        x.dtype,
        x.flags.aligned,
        destination,
    )
    recipe: Recipe | None = _plans.cache.get(key)
    if recipe is None:
        recipe = _make_recipe(x, out, destination is True, kind, variant, lengths, axes, norm, workers, device)
        longest = max(recipe.shape[axis] for axis in axes) if axes else max(recipe.shape)
        _plans.remember(key, recipe, (math.prod(recipe.shape) + _plans.TABLE_FACTOR * longest) * recipe.dtype.itemsize)

    plan, shape, dtype, copy_shape, copy_type, target = recipe
    if copy_shape is not None:
        x = _fitted_copy(x, copy_shape, copy_type)
    result = np.empty(shape, dtype) if target is _NEW else out if target is _OUT and out is not None else x
    if plan is not None:
        _core.run(plan, x, result)
    return result if out is None else _arrays.deliver(result, out)
