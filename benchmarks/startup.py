"""How long a new process takes to import adjnet and fit a small model."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

from benchmarks.referee import ROOT, Results

_DATA = """
import numpy as np
X = np.random.default_rng(0).standard_normal((200, 6))
y = X[:, 0] + np.random.default_rng(1).standard_normal(200)
"""
_ADJNET = _DATA + "from adjnet import AdjNet; AdjNet(0.01).fit(X, y)"
_SCIKIT_LEARN = _DATA + "from sklearn.linear_model import Lasso; Lasso(0.01).fit(X, y)"
_FIRST_FIT = """
from adjnet import {name}
from adjnet.datasets import motor_portfolio
X = motor_portfolio(5000)
y, exposure, _ = X.pop("claims"), X.pop("exposure"), X.pop("amount")
{name}(family="poisson", ordinal=["driver_age"]).fit(X, y, exposure=exposure)
"""


def _seconds(script: str, **environment: str) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=os.environ | environment, check=True
    )
    return time.perf_counter() - start


def first_fit(estimator: str) -> Results:
    """A Poisson fit with nothing compiled yet."""
    with TemporaryDirectory() as empty:
        seconds = _seconds(_FIRST_FIT.format(name=estimator), NUMBA_CACHE_DIR=empty)
    return {"adjnet": {"status": "finished", "seconds": seconds}}


def new_process() -> Results:
    """The best of four, of which the first may have to compile."""
    return {
        solver: {"status": "finished", "seconds": min(_seconds(script) for _ in range(4))}
        for solver, script in {"adjnet": _ADJNET, "scikit-learn": _SCIKIT_LEARN}.items()
    }


FIRST_FITS = {"first-fit": "AdjNetCV", "first-fit-one": "AdjNet", "first-fit-auto": "AdjNetAuto"}
STARTS: dict[str, Callable[[], Results]] = {
    **{job: partial(first_fit, estimator) for job, estimator in FIRST_FITS.items()},
    "new-process": new_process,
}
