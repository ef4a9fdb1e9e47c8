"""Runs the FFT tests that ship with the installed SciPy on Ceria's backend, and counts the calls that it serves."""

import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import ceria
import numpy as np
import pytest
import scipy.fft


class CountingBackend:
    __ua_domain__ = ceria.scipy_backend.__ua_domain__

    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()

    def __ua_function__(self, method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = ceria.scipy_backend.__ua_function__(method, args, kwargs)
        if result is not NotImplemented:
            self.calls["served"] += 1
        else:
            is_long = args and isinstance(args[0], np.ndarray) and args[0].dtype.char in "gG"
            self.calls["left to SciPy, in long double" if is_long else "left to SciPy, other"] += 1
        return result


backend = CountingBackend()
scipy.fft.register_backend("scipy")
scipy.fft.set_global_backend(backend)

# One of the tests starts processes, which import this file and so get the backend too.
if __name__ == "__main__":
    status = pytest.main(["--pyargs", "scipy.fft.tests", "-q", "-p", "no:cacheprovider", *sys.argv[1:]])
    print(f"SciPy {scipy.__version__}, calls: {dict(backend.calls)}")
    sys.exit(status or not backend.calls["served"])
