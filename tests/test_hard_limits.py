"""Fits that are too large are refused with their size and the limit, under a cap on memory."""

import re
import sys
import tracemalloc

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.model_selection import LeaveOneOut

from adjnet import AdjNet, AdjNetAuto, AdjNetCV
from adjnet.sources.budget import needs

ROWS = 30_000
rng = np.random.default_rng(0)
X = pd.DataFrame({name: rng.integers(0, 1000, ROWS) for name in "abc"})
Y = rng.poisson(np.exp(X["c"] / 1000))
GRID = {"categorical": ["a", "b"], "interactions": [("a", "b")], "family": "poisson"}
FLAGS = np.broadcast_to(np.arange(ROWS, dtype=np.int8)[:, None], (ROWS, 2500))


@pytest.fixture
def half_a_gigabyte():
    "Cap the address space, as `ulimit -v` does."
    if sys.platform != "linux":
        pytest.skip("only Linux enforces the cap")
    AdjNetCV(family="poisson", lams=2).fit(X, Y)  # compiles, and starts the threads
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 500_000_000, before[1]))
    yield
    process.rlimit(psutil.RLIMIT_AS, before)


@pytest.mark.parametrize(
    ("job", "cause"),
    [
        (lambda: AdjNetCV(**GRID).fit(X, Y), "11 fits × 1,002,002 coefficients"),
        (lambda: AdjNetCV(categorical=["a"], cv=2000).fit(X, Y), "2,001 fits × 1,003 coeff"),
        (lambda: AdjNet(**GRID).path(X, Y, lams=1000), "1,000 λ × 1,002,002 coefficients"),
        (lambda: AdjNetCV(lams=10**9).fit(X, Y), "1,000,000,000 λ"),
        (lambda: AdjNetCV(cv=ROWS).fit(X, Y), "30,000 folds"),
        (lambda: AdjNetCV(cv=LeaveOneOut()).fit(X, Y), "30,000 folds"),
        (lambda: AdjNet(n_jobs=1).fit(FLAGS, Y), "30,000 rows × 2,500 numeric columns"),
    ],
)
def test_too_large_for_memory(half_a_gigabyte, job, cause):
    with pytest.raises(MemoryError, match=cause) as refusal:
        job()
    need, limit = (float(n.replace(",", "")) for n in re.findall(r"(\S+) GB", str(refusal.value)))
    assert limit < 0.6 <= need


@pytest.mark.parametrize("estimator", [AdjNet, AdjNetAuto])
def test_too_many_rows_to_read(half_a_gigabyte, estimator):
    rows = np.broadcast_to(1.0, (10**8, 2))
    with pytest.raises(MemoryError, match="100,000,000 rows. Use a Dask frame"):
        estimator().fit(rows, rows[:, 0])


def test_too_large_on_dask():
    table = pytest.importorskip("dask.dataframe").from_pandas(X.assign(y=Y), 2)
    with pytest.raises(MemoryError, match="20,001 fits × 1,002,002 coefficients"):
        AdjNetCV(cv=20_000, **GRID).fit(table, "y")


def test_what_fits_is_not_refused(half_a_gigabyte):
    assert AdjNet(**GRID).fit(X % 400, Y).coef_.size == 400 * 400 + 2 * 400 + 1


@pytest.mark.parametrize("settings", [{"cv": 5}, {"cv": 3, "relax": True}, {"cv": 2, "lams": 100}])
def test_the_estimate_is_near_what_a_fit_takes(settings):
    model = AdjNetCV(**{"lams": 2, "lam_min_ratio": 0.9} | GRID | settings).fit(X[:99], Y[:99])
    tracemalloc.start()
    model.fit(X % 200, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    estimate = sum(needs(vars(model), model.terms_.layout, ROWS, model.cv).values())
    assert estimate == pytest.approx(peak, rel=0.35)


def test_too_many_cells_or_bands():
    wide = X.assign(a=np.arange(ROWS) % 3000)
    with pytest.raises(ValueError, match="3,000 × 1,000 cells, and the limit is 2,000,000"):
        AdjNet(**GRID).fit(wide, Y)
    ranked = wide.assign(a=pd.Categorical(wide["a"], ordered=True))
    with pytest.raises(ValueError, match="'a' has 3,000 bands, and the limit is 1,000"):
        AdjNet().fit(ranked, Y)
    assert AdjNet(ordinal={"a": 64}).fit(ranked, Y).coef_.size == 63 + 2
