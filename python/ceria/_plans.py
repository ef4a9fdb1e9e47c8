"""The process's schedulers, and its cache of plans.

Nothing here takes a lock, so a fork at any moment leaves the child usable. Each change is one dictionary operation.
"""

import operator
import os
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from . import _core

T = TypeVar("T")

# The cache counts an estimate of each plan's memory. It may keep working memory as large as its arrays, and its tables
# are several times as large as a line that it transforms, or as its taps or window.
MAX_PLANS = 1024
MAX_BYTES = 1 << 30
TABLE_FACTOR = 10

cache: dict[Hashable, Any] = {}
_bytes_by_age: OrderedDict[Hashable, int] = OrderedDict()
_schedulers: dict[int, _core.Handle] = {}
_process_with_drivers: int | None = None

# A wheel carries its own plug-ins.
_backends = Path(__file__).resolve().with_name("backends")
if _backends.is_dir():
    os.environ["CERIA_BACKEND_PATH"] = f"{os.environ.get('CERIA_BACKEND_PATH', '')}:{_backends}"


def _allow_drivers() -> None:
    global _process_with_drivers
    if _process_with_drivers not in (None, os.getpid()):
        raise RuntimeError(
            "a forked process cannot use a device once its parent has: start it with multiprocessing's method 'spawn'"
        )
    _process_with_drivers = os.getpid()


def _open(count: int) -> _core.Handle:
    return _schedulers.get(count) or _schedulers.setdefault(count, _core.open_scheduler(count))


def scheduler(workers: int | None, device: str | None) -> _core.Handle:
    """The scheduler with that many workers. As in SciPy, -1 means all cores and -2 all but one."""
    if device not in (None, "cpu"):
        _allow_drivers()
    widest = _open(0)
    if workers is None:
        return widest
    count, cores = operator.index(workers), _core.worker_count(widest)
    if count == 0 or count < -(os.cpu_count() or cores):
        raise ValueError(f"workers cannot be {count}: give a positive number, or -1 for all cores")
    count = count if count > 0 else max(cores + 1 + count, 1)
    return widest if count >= cores else _open(count)


def remember(key: Hashable, value: T, plan_bytes: int) -> T:
    """Caches `value`, and drops the oldest entries if there are too many. The two newest always stay."""
    cache[key] = value
    _bytes_by_age[key] = plan_bytes
    while len(_bytes_by_age) > 2 and (len(_bytes_by_age) > MAX_PLANS or sum(_bytes_by_age.values()) > MAX_BYTES):
        cache.pop(_bytes_by_age.popitem(last=False)[0], None)
    return value


def plan(
    make: Callable[..., _core.Handle], array_bytes: int, workers: int | None, device: str | None, *options: Hashable
) -> _core.Handle:
    """Returns make(scheduler, device, *options), from the cache if it is there."""
    key = (make, workers, device, options)
    found: _core.Handle | None = cache.get(key)
    if found is not None:
        return found
    table_bytes = TABLE_FACTOR * sum(len(option) for option in options if isinstance(option, bytes))
    return remember(key, make(scheduler(workers, device), device, *options), array_bytes + table_bytes)


def clear_plans() -> None:
    """Frees the cached plans and their working memory."""
    cache.clear()
    _bytes_by_age.clear()


def list_devices() -> dict[str, str]:
    """The description of each device, by the name that `device=` takes."""
    _allow_drivers()
    return _core.list_devices(_open(0))


def _start_afresh() -> None:
    clear_plans()
    _schedulers.clear()


os.register_at_fork(after_in_child=_start_afresh)
