"""Threads, forks, the cache of plans, devices and the manual's programs."""

import multiprocessing
import re
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import ceria
import numpy as np
import pytest
from ceria import _plans
from support import ROOT, assert_close


def run_python(program: str) -> str:
    return subprocess.run(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, text=True, check=True, timeout=300
    ).stdout


def test_threads_share_plans_while_the_cache_turns_over(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_plans, "MAX_PLANS", 5)
    random = np.random.default_rng(1)
    arrays = [random.random((random.choice([1, 3, 300]), random.integers(90, 100))) for _ in range(300)]
    with ThreadPoolExecutor(6) as pool:
        for x, got in zip(arrays, pool.map(ceria.fft.rfft2, arrays)):
            assert_close(got, np.fft.rfft2(x))
    assert len(_plans.cache) <= 5


def test_a_transform_lets_other_threads_run() -> None:
    x, has_run = np.ones((512, 512), complex), threading.Event()
    out = ceria.fft.fft2(x)
    start = threading.Event()

    def follow() -> None:
        start.wait()
        has_run.set()

    other = threading.Thread(target=follow)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so only a call that gives up the interpreter lets the other thread run
    try:
        other.start()
        start.set()
        for _ in range(10000):
            if not has_run.is_set():
                ceria.fft.fft2(x, out=out)
        assert has_run.is_set()
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_can_use_ceria_after_their_parent() -> None:
    x = np.random.default_rng(2).random((512, 512))
    want = ceria.fft.fft2(x)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for got in pool.map_async(ceria.fft.fft2, [x] * 3).get(timeout=300):
            np.testing.assert_array_equal(got, want)


def test_devices_work_and_a_forked_child_is_told_that_it_cannot_use_them() -> None:
    answer = run_python("""if True:
        import os, ceria, numpy as np
        if "opencl:0" not in ceria.list_devices():
            raise SystemExit
        x = np.arange(64, dtype=np.complex64)
        print(np.allclose(ceria.fft.fft(x, device="opencl"), np.fft.fft(x), atol=1e-3), flush=True)
        if os.fork():
            os.wait()
        else:
            print(ceria.fft.fft(x)[0].real, flush=True)
            try:
                ceria.fft.fft(x, device="opencl")
            except RuntimeError as error:
                print("spawn" in str(error), flush=True)
            os._exit(0)""")
    if not answer:
        pytest.skip("there is no OpenCL device")
    assert answer.split() == ["True", "2016.0", "True"]


def test_the_manuals_programs_print_what_it_says() -> None:
    examples = re.findall(
        r"```python\n(.*?)```\n\n```output\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL
    )
    assert examples
    assert run_python("".join(program for program, _ in examples)) == "".join(output for _, output in examples)


def test_the_cache_counts_the_tables_of_plans(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_plans, "MAX_BYTES", 1 << 20)
    calls: list[Callable[[int], object]] = [
        lambda n: ceria.fft.fft(np.zeros(n)),
        lambda n: ceria.signal.fir_stream(np.ones(n)),
        lambda n: ceria.signal.resample_poly(np.zeros(9), n // 4, 997),
    ]
    for call in calls:
        ceria.clear_plans()
        for n in range(8000, 8032, 4):
            call(n)
        assert len(_plans.cache) == 2
