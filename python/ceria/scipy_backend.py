"""A backend for scipy.fft.set_backend and scipy.fft.set_global_backend.

SciPy itself answers every call that Ceria cannot, so a wrong argument gets SciPy's own exception.
"""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import fft

__ua_domain__ = "numpy.scipy.fft"

# Each function, and the position of its argument `workers`.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    name: (function, list(inspect.signature(function).parameters).index("workers"))
    for name, function in vars(fft).items()
    if inspect.isfunction(function) and function.__module__ == fft.__name__ and not name.startswith("_")
}


def _serve(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    function, workers_position = _FUNCTIONS[name]
    x = args[0] if args else kwargs["x"]
    if not isinstance(x, (np.ndarray, list, tuple)):
        return NotImplemented  # SciPy may keep another library's array in that library
    if len(args) <= workers_position and kwargs.get("workers") is None:
        kwargs = {**kwargs, "workers": sys.modules["scipy.fft"].get_workers()}
    return function(*args, **kwargs)


def __ua_function__(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return _serve(method.__name__, args, kwargs)
    except (KeyError, TypeError, ValueError):
        return NotImplemented
