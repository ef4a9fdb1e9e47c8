import tracemalloc
from typing import Any

import ceria
import numpy as np
import pytest
import scipy.fft
from support import LAYOUTS, assert_close, draw_array, draw_shape, pick

FOURIER = [name + axes for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft") for axes in ("", "2", "n")]
COSINE = [name + axes for name in ("dct", "idct", "dst", "idst") for axes in ("", "n")]

# SciPy 1.10 scales the wrong end of its orthonormal sine transforms, so that they do not keep a vector's length.
HAS_ORTHONORMAL_SINES = np.isclose(np.linalg.norm(scipy.fft.dst([3, 4], norm="ortho")), 5)


def draw_arguments(random: np.random.Generator, name: str, shape: tuple[int, ...]) -> dict[str, Any]:
    count = 2 if name.endswith("2") else random.integers(len(shape)) + 1 if name.endswith("n") else 1
    axes = [int(axis) - pick(random, 0, len(shape)) for axis in random.permutation(len(shape))[:count]]
    lengths = pick(random, None, [max(2, shape[axis] + int(random.integers(-3, 4))) for axis in axes])
    has_ortho = "dst" not in name or HAS_ORTHONORMAL_SINES
    arguments = {"norm": pick(random, None, "backward", "forward", "ortho" if has_ortho else None)}
    if name in COSINE:
        arguments["type"] = pick(random, 1, 2, 3, 4)
    if name.endswith(("2", "n")):
        return {"s": lengths, "axes": axes, **arguments}
    return {"n": lengths and lengths[0], "axis": axes[0], **arguments}


@pytest.mark.parametrize("name", FOURIER + COSINE)
def test_any_type_layout_and_axes_give_scipys_result(name: str) -> None:
    random = np.random.default_rng(list(name.encode()))
    for _ in range(40):
        shape = draw_shape(random, pick(random, 2, 2, 3, 4), least=2)
        x = draw_array(random, shape, "?Bhqeffdd" + ("" if name.startswith(("rfft", "ihfft")) else "FFFDDD"))
        arguments, before = draw_arguments(random, name, shape), x.astype(x.dtype.char)
        want = getattr(scipy.fft, name)(before, **arguments)
        ours = getattr(ceria.fft, name)
        assert_close(ours(x, **arguments, workers=pick(random, None, 1, 2, -1)), want)
        out = pick(random, *LAYOUTS)(np.zeros_like(want))
        assert ours(x, **arguments, out=out) is out
        assert_close(out.astype(want.dtype), want)
        np.testing.assert_array_equal(x, before)
        assert_close(ours(x, **arguments, overwrite_x=True), want)


def test_the_output_may_be_the_input_or_overlap_it() -> None:
    random = np.random.default_rng(1)
    for layout in LAYOUTS:
        x = layout(draw_array(random, (6, 40), "D").astype(complex))
        want = np.fft.fft2(x)
        assert_close(ceria.fft.fft2(x, out=x).astype(complex), want)
    line = random.random(50) + 0j
    want = np.fft.fft(line[:40])
    assert_close(ceria.fft.fft(line[:40], out=line[10:]), want)


def test_a_strided_or_cropped_input_and_an_output_are_not_copied() -> None:
    x, out = np.ones((400, 600), complex)[::2, 1::2], np.empty((200, 500), complex)[:, :250]
    tracemalloc.start()
    ceria.fft.fft(x, 250, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < out.nbytes / 10
    assert out[-1, 0] == pytest.approx(250)


def test_lists_and_broadcast_read_only_or_empty_arrays() -> None:
    assert_close(ceria.fft.fft([1, 2, 3]), np.fft.fft([1, 2, 3]))
    for x in np.broadcast_to(np.arange(5j.imag) + 0j, (3, 5)), np.frombuffer(b"\1" * 96, complex).reshape(2, 3):
        assert_close(ceria.fft.fft2(x, overwrite_x=True), np.fft.fft2(x))
    assert ceria.fft.rfft(np.zeros((0, 8))).shape == (0, 5)
    assert_close(ceria.fft.fft(np.zeros(0), 4), np.zeros(4, complex))


@pytest.mark.parametrize(
    ("x", "arguments", "error", "cause"),
    [
        (np.ones(4, np.longdouble), {}, TypeError, "cannot compute on the type"),
        (np.array(["1"]), {}, TypeError, "cannot compute on the type"),
        (np.ones(4, complex), {}, TypeError, "takes real values"),
        (np.ones(0), {}, ValueError, "0 points"),
        (np.ones(4), {"n": -1}, ValueError, "at least 1"),
        (np.ones(4), {"axis": 1}, ValueError, "no axis 1"),
        (np.ones(4), {"norm": "unit"}, ValueError, "norm must be"),
        (np.ones(4), {"workers": 0}, ValueError, "workers cannot be 0"),
        (np.ones(4), {"device": "abacus"}, ValueError, "abacus"),
        (np.ones(4), {"out": np.ones(4, complex)}, ValueError, "out has the shape"),
        (np.ones(4), {"out": np.ones(3)}, TypeError, "cannot hold"),
        (np.ones(4), {"out": np.frombuffer(bytes(48), complex)}, ValueError, "read-only"),
    ],
)
def test_a_wrong_argument_is_named(x: Any, arguments: dict[str, Any], error: type[Exception], cause: str) -> None:
    ceria.fft.rfft(np.ones(4), out=np.ones(3, complex))  # a cached plan must not let a wrong call through
    with pytest.raises(error, match=cause):
        ceria.fft.rfft(x, **arguments)


def test_the_backend_serves_what_it_can_and_leaves_the_rest_to_scipy() -> None:
    x = np.arange(12.0).reshape(3, 4)
    want = scipy.fft.dctn(x, norm="ortho")
    with scipy.fft.set_backend(ceria.scipy_backend, only=True):
        assert_close(scipy.fft.dctn(x, norm="ortho"), want)
        assert_close(scipy.fft.fft(x, None, 0, None, False, 2), np.fft.fft(x, axis=0))
        with pytest.raises(NotImplementedError):
            scipy.fft.fft(x.astype(np.longdouble))
    with scipy.fft.set_backend(ceria.scipy_backend):
        assert scipy.fft.fft(x.astype(np.longdouble)).dtype == np.clongdouble
        assert not np.allclose(scipy.fft.dctn(x, norm="ortho", orthogonalize=False), want)
