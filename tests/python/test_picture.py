from typing import Any

import numpy as np
import pytest
import scipy.fft
import scipy.ndimage
from ceria.picture import filter_picture, gaussian_blur
from support import LAYOUTS, assert_close, draw_array, draw_shape, pick


def test_any_type_and_layout_gives_the_defined_result() -> None:
    random = np.random.default_rng(1)
    for _ in range(40):
        height, width = draw_shape(random, 2)
        channels = pick(random, (), (1,), (3,))
        x = draw_array(random, (height, width, *channels), "?BHbiefd")
        frequency = np.hypot(*np.ix_(np.arange(height) / (2 * height), np.arange(width) / (2 * width)))
        gain = (1 / (1 + (frequency / 0.1) ** 4)).reshape(height, width, *(1 for _ in channels))
        want = scipy.fft.idctn(scipy.fft.dctn(x.astype(float), axes=(0, 1)) * gain, axes=(0, 1)).astype("f")
        assert_close(filter_picture(x, "low-pass", 0.1, shape="butterworth", dtype="f"), want, scale=9)


def test_pixels_keep_their_type_and_may_be_blurred_in_place() -> None:
    pixels = np.random.default_rng(2).integers(0, 60000, (40, 70, 3), np.uint16)
    want = scipy.ndimage.gaussian_filter(pixels.astype(float), (3, 3, 0), mode="wrap", truncate=8)
    assert gaussian_blur(pixels, 3).dtype == np.uint16
    for layout in LAYOUTS:
        x = layout(pixels)
        assert gaussian_blur(x, 3, edges="wrap", out=x) is x
        np.testing.assert_allclose(x, want, rtol=0, atol=0.6)


def test_a_band_pass_and_its_band_stop_add_up_to_the_picture() -> None:
    x = np.random.default_rng(3).random((30, 31), np.float32)
    band = filter_picture(x, "band-pass", (0.1, 0.3))
    assert band.std() > 0.05
    assert_close(band + filter_picture(x, "band-stop", (0.1, 0.3)), x)


def test_what_would_give_a_wrong_picture_is_refused() -> None:
    with pytest.raises(ValueError, match="too large for float32"):
        gaussian_blur(np.full((4, 4), 1e300), 1)
    with pytest.raises(TypeError, match="must be real"):
        gaussian_blur(np.ones((4, 4), complex), 1)
    with pytest.raises(ValueError, match="channels"):
        gaussian_blur(np.ones((4, 4, 5)), 1)
    with pytest.raises(ValueError, match="row 2"):
        filter_picture(np.array([[0], [1], [np.nan]]), "low-pass", 0.1, dtype=np.uint8)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"cutoff": (0.1, 0.3)}, "one cutoff"),
        ({"sigma": 2, "amount": 5}, "only for"),
        ({"sigma": 2, "stretch": True}, "give dtype"),
        ({"sigma": 0}, "sigma must"),
        ({"sigma": 2, "shape": "butterworth"}, "give cutoff"),
    ],
)
def test_an_argument_without_effect_is_refused(arguments: dict[str, Any], cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        filter_picture(np.zeros((4, 4)), "low-pass", **arguments)
