"""Threads, and what a fit leaves behind in the process."""

import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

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


@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(collecting):
    def double(x):
        return 2 * x

    double.__module__ = "adjnet.runtime"
    compiled = numba.njit(double)
    (gc.enable if collecting else gc.disable)()
    try:
        assert compiled(2) == 4 and gc.isenabled() == collecting
    finally:
        gc.enable()
