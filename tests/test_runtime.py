"""Threads, and what a fit leaves behind in the process."""

import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import adjnet
from adjnet.base.memory import group_limits
from adjnet.base.threads import in_threads, serial_blas


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_results_come_in_order_from_no_more_threads_than_asked_for(threads):
    def work(item):
        time.sleep(0.001 * (item % 3))
        return item, threading.get_ident()

    items, workers = zip(*in_threads(work, range(40), threads))
    assert items == tuple(range(40)) and len(set(workers)) <= threads


def test_calls_may_nest():
    def total(count):
        return sum(in_threads(abs, range(count), 2))

    assert list(in_threads(total, [3, 4, 5], 2)) == [3, 6, 10]


def test_the_first_error_is_the_one_raised():
    def work(item):
        time.sleep(0.05 * (item == 1))
        if item:
            raise ValueError(f"item {item}")

    with pytest.raises(ValueError, match="item 1"):
        list(in_threads(work, range(5), 2))


def counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_any_thread_can_hold_blas_after_another_has():
    def held():
        with serial_blas():
            return counts()

    before = counts()
    with ThreadPoolExecutor(1) as other:
        assert held() == other.submit(held).result() == held() == {1}
    assert counts() == before


def test_blas_gets_its_threads_back_when_the_last_fit_ends():
    with threadpool_limits(2):
        before = counts()
        with serial_blas():
            with serial_blas():
                pass
            assert counts() == {1}
        assert counts() == before


HOST = """
import gc, numba, numpy as np, tracemalloc
from numba.core import event
listeners = {kind: len(some) for kind, some in event._registered.items() if some}
gc.disable = gc.enable = None
tracemalloc.start()
import adjnet.base.compiling
assert tracemalloc.get_traced_memory()[1] < 20e6  # a large block would retune the allocator
tracemalloc.stop()
from adjnet.passes.kernels import add_parents
add_parents(np.array([[1, 0]], np.int16), np.ones((2, 1)), False)
assert listeners == {kind: len(some) for kind, some in event._registered.items() if some}
exec("def f(x): return x + 1", scope := {})
assert numba.njit(scope["f"])(1) == 2
"""


def test_compiling_leaves_the_host_program_alone(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", HOST], env=environment, check=True)


def test_compiled_code_is_reused_until_a_constant_in_another_module_changes(tmp_path):
    package = tmp_path / "adjnet"
    shutil.copytree(Path(adjnet.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (package / "middle.py").write_text("from .far import STEP\n")
    (package / "near.py").write_text(
        "from .base.compiling import kernel\nfrom .middle import STEP\n"
        "@kernel\ndef step(x):\n    return x + STEP\n"
    )
    command = [sys.executable, "-B", "-c", "from adjnet.near import step; print(step(10))"]
    for constant, compiles in (1, True), (1, False), (2, True):
        (package / "far.py").write_text(f"STEP = {constant}\n")
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert int(run.stdout) == 10 + constant and ("compiling" in run.stderr) == compiles


@pytest.mark.parametrize(
    ("listing", "files"),
    [
        ("0::/pods/a/job", {"pods/a/job/memory.max": "max", "pods/a/memory.max": "700"}),
        ("0::/", {"memory.max": "700"}),
        ("5:cpu:/x\n4:memory:/slurm/job", {"memory/slurm/job/memory.limit_in_bytes": "700"}),
        ("4:memory:/docker/hidden", {"memory/memory.limit_in_bytes": "700"}),
    ],
)
def test_a_containers_memory_limit_is_found(listing, files, tmp_path):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | {"proc/self/cgroup": listing}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert [*group_limits(tmp_path)] == [700]
