"""Fits on a cluster of worker processes, on loopback."""

import gc
import os
import time

import dask.dataframe as dd
import numpy as np
import psutil
import pytest
from books import PREDICTORS, RICH, assert_same, book
from distributed import Client, LocalCluster

from adjnet import AdjNet, AdjNetAuto, AdjNetCV
from adjnet.sources.cluster import ClusterRows

POLICIES = book(20_000)[[*PREDICTORS, "exposure", "claims"]]


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as client:
        yield client


@pytest.fixture(scope="module")
def lazy(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("policies")
    dd.from_pandas(POLICIES, 12).to_parquet(folder)
    return dd.read_parquet(folder)


@pytest.fixture
def before_each_pass(monkeypatch):
    "Takes a function to call with the rows, before each pass over them."
    total = ClusterRows.total
    return lambda call: monkeypatch.setattr(
        ClusterRows, "total", lambda rows, *request: (call(rows), total(rows, *request))[1]
    )


def fit(table, **params):
    model = AdjNetCV(**{"family": "poisson", "lams": 8, "cv": 3, "lam_min_ratio": 0.02} | params)
    return model.set_params(**RICH).fit(table, "claims", exposure="exposure")


def test_the_fit_is_that_in_memory_and_the_rows_stay_put(client, lazy, before_each_pass):
    places, tasks = [], []

    def look(rows):
        places.append(client.who_has(rows.blocks))
        tasks.append(len(rows.shares()))

    before_each_pass(look)
    model, expected = fit(lazy), fit(POLICIES)
    assert_same(model, expected)
    assert len(places) > 10 and all(place == places[0] for place in places) and max(tasks) <= 2
    assert [len(workers) for workers in places[0].values()] == [1] * 12

    np.testing.assert_allclose(model.predict(lazy).compute(), expected.predict(POLICIES), 1e-6)
    score = expected.score(POLICIES, "claims", exposure="exposure")
    assert model.score(lazy, lazy["claims"], exposure="exposure") == pytest.approx(score, 1e-6)

    gc.collect()
    deadline = time.monotonic() + 20
    while any(client.has_what().values()):
        assert time.monotonic() < deadline, "the workers still hold rows"
        time.sleep(0.05)


def test_a_gaussian_cv_takes_a_few_passes_however_many_lambdas(lazy, before_each_pass):
    passes = []
    before_each_pass(lambda rows: passes.append(1))
    params = {"family": "gaussian", "lams": 100}
    assert_same(fit(lazy, **params), fit(POLICIES, **params))
    assert 1 <= len(passes) <= 4


def test_rows_that_were_spilled_are_summed_in_small_shares(client, lazy, before_each_pass):
    def spill(dask_worker):
        while dask_worker.data.fast:
            dask_worker.data.evict()

    def squeeze(rows):
        rows.memory = rows.piece_bytes
        client.run(spill)
        assert len(rows.shares()) == 12  # enough to be added up on the workers

    before_each_pass(squeeze)
    assert_same(fit(lazy, lams=3), fit(POLICIES, lams=3))


def test_an_error_on_a_worker_reaches_the_user(lazy):
    with pytest.raises(ValueError, match="In partition .*exposure is negative"):
        fit(lazy.assign(exposure=-1.0))


@pytest.mark.parametrize("moment", ["between passes", "within a pass"])
def test_a_killed_worker_changes_nothing(client, lazy, monkeypatch, tmp_path, moment):
    client.wait_for_workers(2, timeout=60)
    total, passes, pids, mark = ClusterRows.total, [], client.run(os.getpid), tmp_path / "killed"

    def with_a_kill(rows, function, jobs):
        passes.append(1)
        if len(passes) != 8:
            return total(rows, function, jobs)
        victim = pids[rows.shares()[0][0]]

        def kill():
            mark.write_text(str(victim))
            psutil.Process(victim).kill()

        def fatal(*arguments):
            if os.getpid() == victim:
                kill()
            return function(*arguments)

        if moment == "between passes":
            kill()
        return total(rows, fatal, jobs)

    monkeypatch.setattr(ClusterRows, "total", with_a_kill)
    assert_same(fit(lazy), fit(POLICIES))
    assert len(passes) > 8 and int(mark.read_text()) not in client.run(os.getpid).values()


def test_theta_out_of_fold_predictions_and_standard_errors(lazy):
    given = {"y": "claims", "exposure": "exposure"}
    found, expected = (fit(table, family="negative_binomial") for table in (lazy, POLICIES))
    assert found.theta_ == pytest.approx(expected.theta_, rel=1e-4)
    held_out = expected.out_of_fold(POLICIES, **given)
    np.testing.assert_allclose(found.out_of_fold(lazy, **given), held_out, rtol=1e-4)
    found, expected = (
        AdjNet(0, family="poisson").fit(table, **given) for table in (lazy, POLICIES)
    )
    np.testing.assert_allclose(found.inference(), expected.inference(), rtol=1e-5)
    clustered = expected.inference(POLICIES, **given, groups="driver_age")
    np.testing.assert_allclose(found.inference(lazy, **given, groups="driver_age"), clustered, 1e-5)


def test_adjnetauto_on_a_cluster_is_the_model_in_memory(lazy):
    here, there = (
        AdjNetAuto(family="poisson", interactions=["auto", ("body", "driver_age")]).fit(
            rows[["body", "region", "driver_age", "exposure", "claims"]],
            "claims",
            exposure="exposure",
        )
        for rows in (POLICIES, lazy)
    )
    np.testing.assert_allclose(there.predict(POLICIES), here.predict(POLICIES), rtol=1e-8)
