from typing import Any

import numpy as np
import pytest
from ceria import dtcwt
from support import LAYOUTS, Array, assert_close, reference_cases


def transform_for(case: dict[str, Any]) -> Any:
    kind = getattr(dtcwt, "Transform" + case["op"][-2:])
    return kind(case["biort"], case["qshift"], int(case.get("ext_mode", 4)))


def stored_pyramid(case: dict[str, Any]) -> list[Array]:
    arrays = [*case["lo"], *(pairs[..., 0] + 1j * pairs[..., 1] for pairs in case.get("hi") or [])]
    return [array.reshape(len(array), 1) for array in arrays] if case["op"].endswith("1d") else arrays


def test_forward_equals_python_dtcwt_in_any_layout() -> None:
    for case in reference_cases("dtcwt", "forward"):
        for layout in LAYOUTS:
            pyramid = transform_for(case).forward(layout(case["in"][0]), int(case["levels"]))
            for got, want in zip([pyramid.lowpass, *pyramid.highpasses], stored_pyramid(case), strict=True):
                assert got.shape == want.shape
                np.testing.assert_allclose(got, want, rtol=0, atol=float(case["atol"]) * 2**0.5)


def test_inverse_equals_python_dtcwt() -> None:
    for case in reference_cases("dtcwt", "inverse"):
        lowpass, *highpasses = stored_pyramid(case)
        got = transform_for(case).inverse(dtcwt.Pyramid(lowpass, highpasses), case["gain"][0])
        np.testing.assert_allclose(got, case["out"][0], rtol=0, atol=float(case["atol"]))


def test_the_inverse_sees_changed_and_replaced_arrays() -> None:
    x, transform = np.random.default_rng(1).random((20, 36), np.float32), dtcwt.Transform2d()
    changed, replaced = transform.forward(x, 2), transform.forward(x, 2)
    assert_close(transform.inverse(changed), x)
    want = transform.inverse(changed, [[0, 1]] * 6)
    changed.highpasses[0][...] = 0
    replaced.highpasses = [0 * replaced.highpasses[0], replaced.highpasses[1]]
    assert_close(transform.inverse(changed), want)
    assert_close(transform.inverse(replaced), want)
    replaced.lowpass = replaced.lowpass[:1]
    with pytest.raises(ValueError, match="the lowpass of the pyramid has the shape"):
        transform.inverse(replaced)


def test_columns_with_filters_of_ones_own() -> None:
    x = np.random.default_rng(2).random((30, 3), np.float32)
    legall = (
        np.array([-1, 2, 6, 2, -1]) / 8,
        np.array([1, 2, 1]) / 4,
        np.array([-1, 2, -1]) / 4,
        np.array([-1, -2, 6, -2, -1]) / 8,
    )
    pyramid = dtcwt.Transform1d(legall).forward(x)
    assert_close(pyramid.highpasses[0][:, 2:], dtcwt.Transform1d("legall").forward(x[:, 2]).highpasses[0])
    assert_close(dtcwt.Transform1d(legall).inverse(pyramid), x)
