"""Long fits can be watched and stopped, say when they fall short, and need nowhere to write."""

import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from oracle import FAMILIES, POLICIES, PREDICTORS
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_info

import adjnet
from adjnet import AdjNet, AdjNetCV
from adjnet.base.progress import Progress
from adjnet.solvers import newton
from adjnet.tuning import path, selection

rng = np.random.default_rng(0)
WIDE, WIDE_Y = rng.normal(size=(100, 2500)), rng.poisson(2, 100)
JOBS = {
    "gaussian": lambda: AdjNetCV(lams=9).fit(PREDICTORS, POLICIES["gaussian"]).coef_,
    "poisson": lambda: (
        AdjNetCV(family="poisson", lams=9).fit(PREDICTORS, POLICIES["poisson"]).coef_
    ),
    "path": lambda: AdjNet(family="gamma").path(PREDICTORS, POLICIES["gamma"], lams=9).coefs,
    "wide": lambda: AdjNet(family="poisson").path(WIDE, WIDE_Y, lams=9, lam_min_ratio=0.3).coefs,
    "apart": lambda: AdjNetCV(lams=9, lam_min_ratio=0.3, n_jobs=2).fit(WIDE, WIDE_Y).path_.coefs,
}
every_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


def bar_appears_after(monkeypatch, seconds):
    for module in path, selection:
        monkeypatch.setattr(module, "Progress", partial(Progress, delay=seconds))


@every_job
def test_only_a_long_fit_shows_a_bar(job, monkeypatch, capsys):
    bar_appears_after(monkeypatch, 1e9)
    job()
    assert "/9" not in "".join(capsys.readouterr())
    bar_appears_after(monkeypatch, 0)
    job()
    printed = capsys.readouterr()
    assert "/9" in printed.err and not printed.out


def test_the_bar_can_be_turned_off(monkeypatch, capsys):
    bar_appears_after(monkeypatch, 0)
    AdjNetCV(lams=9, progress=False).fit(PREDICTORS, POLICIES["gaussian"])
    AdjNet().path(PREDICTORS, POLICIES["gaussian"], lams=9, progress=False)
    assert "/9" not in "".join(capsys.readouterr())


@every_job
def test_ctrl_c_leaves_nothing_behind(job, monkeypatch):
    expected, threads = job(), threadpool_info()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Progress, "advance", lambda *_: signal.raise_signal(signal.SIGINT))
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            job()
        finally:
            signal.signal(signal.SIGINT, handler)
    assert threadpool_info() == threads
    np.testing.assert_array_equal(job(), expected)


@pytest.mark.parametrize("job", ["poisson", "path", "wide"])
def test_a_fit_that_falls_short_says_so(job, monkeypatch):
    monkeypatch.setattr(newton, "MOST_PASSES", 1)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        assert np.isfinite(JOBS[job]()).all()


def test_fits_of_every_kind_at_once():
    table = PREDICTORS.iloc[np.arange(60_000) % len(PREDICTORS)]

    def tall(family):  # large enough to use threads of its own
        model = AdjNetCV(family=family, lams=4, cv=3, ordinal={"age": 8}, n_jobs=2)
        return model.fit(table, POLICIES[family][table.index]).predict(table)

    jobs, threads = [*JOBS.values(), *(partial(tall, f) for f in FAMILIES)], threadpool_info()
    with ThreadPoolExecutor(len(jobs)) as pool:
        together = [*pool.map(lambda job: job(), jobs)]
    assert threadpool_info() == threads
    for job, found in zip(jobs, together):
        np.testing.assert_array_equal(found, job())


def test_a_kernel_runs_where_no_cache_can_be_written(tmp_path):
    package = tmp_path / "adjnet"
    shutil.copytree(Path(adjnet.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    (blocked := package / "passes/__pycache__").touch()  # this stops even root
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = (
        "import numpy as np; from adjnet.passes import sums;"
        "chain = sums.Layout((2,), parents=np.array([[2, 1]]));"
        "print(sums.__file__, sums.effects(chain, np.ones(3)))"
    )
    command = [sys.executable, "-c", code]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | homes, text=True)
    assert printed.strip() == f"{package / 'passes/sums.py'} [1. 1. 2.]"
