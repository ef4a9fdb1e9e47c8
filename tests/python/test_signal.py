import copy
from typing import Any

import numpy as np
import pytest
import scipy.signal
from ceria import signal
from support import LAYOUTS, Array, assert_close, draw_array, draw_shape, pick


def exact(x: Array) -> Array:
    return x.astype(complex if x.dtype.kind == "c" else float)


def draw_signal(random: np.random.Generator, length: int, codes: str) -> tuple[Array, int]:
    shape = random.integers(1, 4, random.integers(1, 4))
    axis = int(random.integers(-len(shape), len(shape)))
    shape[axis] = length
    return draw_array(random, tuple(shape), codes), axis


def compare(random: np.random.Generator, name: str, x: Array, axis: int, **arguments: Any) -> None:
    """The type is that of SciPy's result, and the values are those that it gives in double precision."""
    theirs = getattr(scipy.signal, name)
    dtype = theirs(x=x.astype(x.dtype.newbyteorder("=")), axis=axis, **arguments).dtype
    want = theirs(x=exact(x), axis=axis, **arguments).astype(dtype)
    assert_close(getattr(signal, name)(x=x, axis=axis, **arguments), want, scale=9)
    out = pick(random, *LAYOUTS)(np.zeros_like(want))
    assert getattr(signal, name)(x=x, axis=axis, **arguments, out=out) is out
    assert_close(out.astype(dtype), want, scale=9)


@pytest.mark.parametrize("name", ["convolve", "correlate", "fftconvolve"])
def test_convolution_equals_scipys(name: str) -> None:
    random = np.random.default_rng(len(name))
    for _ in range(100):
        rank, mode = pick(random, 1, 2, 3), pick(random, "full", "same", "valid")
        shapes = [draw_shape(random, rank), tuple(random.integers(1, 9, rank))]
        if mode == "valid":
            shapes[0] = tuple(np.maximum(*shapes))
        a, b = (draw_array(random, shape, "qffdFD") for shape in shapes[:: pick(random, 1, -1)])
        want = getattr(scipy.signal, name.removeprefix("fft"))(exact(a), exact(b), mode, "direct")
        dtype = np.result_type(a, b)
        want = want.astype(float if name == "fftconvolve" and dtype.kind == "i" else dtype)
        assert_close(getattr(signal, name)(a, b, mode), want, scale=81)


def test_convolve2d_equals_scipys_for_each_boundary() -> None:
    random = np.random.default_rng(2)
    for boundary in "fill", "wrap", "symm":
        for mode in "full", "same", "valid":
            a, b = draw_array(random, (17, 9), "d"), draw_array(random, tuple(random.integers(1, 8, 2)), "d")
            assert_close(signal.convolve2d(a, b, mode, boundary), scipy.signal.convolve2d(a, b, mode, boundary))


def test_integers_too_large_for_an_exact_sum_are_refused() -> None:
    with pytest.raises(TypeError, match="too large"):
        signal.convolve([2**60 + 1, 1], [1, 1])


def test_filters_equal_scipys() -> None:
    random = np.random.default_rng(3)
    for _ in range(60):
        x, axis = draw_signal(random, pick(random, 1, 7, 100, 1500), "ffdFD")
        taps = draw_array(random, (pick(random, 1, 4, 31, 200),), "fdF").copy()
        taps = taps.astype(taps.dtype.newbyteorder("=")) / len(taps)
        up, down = pick(random, 1, 2, 3, 8), pick(random, 1, 2, 5)
        sos = scipy.signal.butter(pick(random, 1, 4, 7), 0.3, output="sos").astype(pick(random, "f", "d"))
        compare(random, "upfirdn", x, axis, h=taps, up=up, down=down)
        compare(random, "lfilter", x, axis, b=taps, a=np.float32(2))
        compare(random, "lfilter", x, axis, b=[1, 0.5], a=[2, -0.5, 0.25])
        compare(random, "sosfilt", x, axis, sos=sos)
        compare(random, "resample_poly", x, axis, up=up, down=down, window=pick(random, ("kaiser", 5.0), "hann"))


def test_more_channels_than_the_library_takes() -> None:
    x = np.random.default_rng(4).random((3, 70000))
    assert_close(
        signal.lfilter([1, 2], 1, x, axis=0), scipy.signal.lfilter([1, 2], 1, x.T.copy(), zi=np.zeros((70000, 1)))[0].T
    )


def test_a_stream_gives_the_whole_signals_result_however_it_is_cut() -> None:
    random = np.random.default_rng(5)
    x, taps, sos = random.random((500, 2)), random.random(9) * 1j, scipy.signal.butter(4, 0.2, output="sos")
    for stream, want in (
        (signal.fir_stream(taps, 3, 2, dtype=float, channels=2), scipy.signal.upfirdn(taps, x, 3, 2, axis=0)),
        (signal.resample_stream(2, 3, dtype=float, channels=2), scipy.signal.resample_poly(x, 2, 3)),
        (signal.sos_stream(sos, dtype=float, channels=2), scipy.signal.sosfilt(sos, x, axis=0)),
    ):
        stream.push(x[:50])
        stream.reset()
        blocks = np.split(x, np.sort(random.integers(0, 500, 6)))
        assert_close(np.concatenate([*map(stream.push, blocks), stream.flush()]), want)
        with pytest.raises(ValueError, match="must have the shape"):
            stream.push(x[:, 0])
        with pytest.raises(TypeError, match="cannot take"):
            stream.push(x * 1j)


def test_spectra_equal_scipys() -> None:
    random = np.random.default_rng(6)
    for _ in range(60):
        x, axis = draw_signal(random, pick(random, 64, 333, 2000), "fdFD")
        x_exact, single = exact(x), x.dtype.char in "fF"
        length, onesided = pick(random, 16, 25, 64), x.dtype.kind != "c" and pick(random, True, True, False)
        frames = {
            "fs": 8000,
            "window": pick(random, "hamming", ("kaiser", 4), random.uniform(0.5, 1, length)),
            "nperseg": length,
            "noverlap": pick(random, None, 0, length - 5),
            "nfft": pick(random, length, 100),
        }
        common = {**frames, "axis": axis, "return_onesided": onesided, "detrend": pick(random, False, "constant")}
        edges = {"boundary": pick(random, "zeros", None), "padded": pick(random, True, False)}
        spectra = scipy.signal.stft(x_exact, **common, **edges)
        *got, _ = ours = signal.stft(x, **common, **edges)
        assert_close(ours[-1], spectra[-1].astype("F" if single else "D"))
        for ticks, want in zip(got, spectra):
            assert_close(ticks, want)

        want = scipy.signal.welch(x_exact, **common)[1]
        assert_close(signal.welch(x, **common)[1], want.astype("f" if single else "d"))

        inverse = {
            **frames,
            "input_onesided": onesided,
            "boundary": pick(random, True, False),
            "freq_axis": axis % x.ndim,
        }
        assert_close(signal.istft(spectra[-1], **inverse)[1], scipy.signal.istft(spectra[-1], **inverse)[1])


def test_designs_equal_scipys() -> None:
    for cutoff, pass_zero in (100, True), (100, False), ([50, 200], True), ([50, 200], "bandpass"):
        arguments: dict[str, Any] = {"pass_zero": pass_zero, "window": ("kaiser", 6), "fs": 1000}
        assert_close(signal.firwin(31, cutoff, **arguments), scipy.signal.firwin(31, cutoff, **arguments))
    for edges, kind in (0.2, "low"), (0.7, "highpass"), ([0.1, 0.3], "band"), ([0.1, 0.3], "bandstop"):
        sections = signal.butter(5, edges, kind, output="sos"), scipy.signal.butter(5, edges, kind, output="sos")
        got, want = (scipy.signal.sosfreqz(sos)[1] for sos in sections)
        np.testing.assert_allclose(got, want, atol=1e-12)
    with pytest.raises(ValueError, match="has 2 cutoff"):
        signal.butter(2, 0.5, "band", output="sos")


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.complex128])
@pytest.mark.parametrize("complex_taps", [False, True])
def test_a_gap_in_a_long_filters_input_spoils_only_what_the_taps_reach(dtype: Any, complex_taps: bool) -> None:
    rng = np.random.default_rng(1)
    x = rng.standard_normal((9000, 2)).astype(dtype)
    x[3001:3040, 0] = np.nan
    x[7003, 1] = np.inf
    taps = rng.standard_normal(301) * (1 + 2j if complex_taps else 1)
    got = signal.lfilter(taps, 1, x, axis=0)
    with np.errstate(invalid="ignore"):
        want = scipy.signal.lfilter(taps, 1, x, axis=0)
    np.testing.assert_array_equal(np.isfinite(got), np.isfinite(want))
    np.testing.assert_allclose(got[np.isfinite(want)], want[np.isfinite(want)], atol=1e-11)


@pytest.mark.parametrize(
    ("shape", "kernel_shape", "is_in_kernel"),
    [((20, 20, 20), (3, 3, 3), False), ((100,), (100,), True), ((9000, 2), (40, 2), False), ((300, 3), (200, 1), True)],
)
def test_a_nan_spreads_as_with_direct_sums(shape: Any, kernel_shape: Any, is_in_kernel: bool) -> None:
    random = np.random.default_rng(2)
    x, kernel = random.standard_normal(shape), random.standard_normal(kernel_shape)
    (kernel if is_in_kernel else x).flat[-1] = np.nan
    want = np.zeros(np.add(shape, kernel_shape) - 1)
    for place, tap in np.ndenumerate(kernel):
        want[tuple(map(slice, place, np.add(place, shape)))] += tap * x
    np.testing.assert_allclose(signal.convolve(x, kernel), want, atol=1e-12)


def test_whole_numbers_may_be_floats_as_in_scipy() -> None:
    x = np.random.default_rng(3).standard_normal(999)
    number: Any = 4.0
    rate: Any = np.array(9.0)
    assert_close(signal.resample_poly(x, number, 3), scipy.signal.resample_poly(x, 4, 3))
    assert_close(signal.welch(x, rate, nperseg=16 * number)[1], scipy.signal.welch(x, 9, nperseg=64)[1])


def test_a_copy_of_a_stream_is_refused() -> None:
    with pytest.raises(TypeError, match="copied"):
        copy.copy(signal.fir_stream([1.0, 2.0]))
