"""The workings of the accuracy race. The race itself is `make evidence`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_poisson_deviance

from benchmarks.accuracy import runs
from benchmarks.accuracy.inputs import for_splines, for_trees
from benchmarks.accuracy.runs import ENTRANTS, Run
from benchmarks.accuracy.scores import losses, publish, scored, share
from benchmarks.accuracy.summary import Summary
from benchmarks.accuracy.tasks import SPLITS, TASKS, table

DONE = {"status": "done", "seconds": 1.0}


def book(seed=0, rows=600, repeats=1):
    rng = np.random.default_rng(seed)
    age, years = rng.uniform(size=rows), rng.uniform(1, 2, rows)
    X = pd.DataFrame({"age": age, "body": rng.choice(["van", "car", "bus"], rows)})
    copy = np.arange(rows).repeat(repeats)
    claims = rng.poisson(years * np.exp(age))[copy]
    return table(X.iloc[copy], claims, "poisson", years[copy], pd.DataFrame({"driver": copy}))


def keep(cache, rows, entrant, slope, splits=range(SPLITS)):
    for split in splits:
        rates = np.exp(slope * rows.job(split).held_out.age.to_numpy())
        Run("book", entrant, split, cache).keep(DONE, rates)


def test_each_row_is_held_out_once_and_with_its_whole_unit():
    rows = book(repeats=4)
    held_out = np.array([rows.held_out(split) for split in range(SPLITS)])
    assert (held_out.sum(0) == 1).all()
    assert (pd.Series(held_out.argmax(0)).groupby(rows.unit).nunique() == 1).all()
    assert len(np.unique(rows.job(0).groups)) == 400 and book().job(0).groups is None


def test_scores_are_scikit_learns_on_the_splits_that_all_finished(tmp_path):
    rows = book()
    keep(tmp_path, rows, "AdjNetAuto", 1.0)
    keep(tmp_path, rows, "bam", 0.5, splits=[0])
    Run("book", "EBM", 0, tmp_path).keep({"status": "capped", "seconds": 9})
    found = scored("book", rows, tmp_path).set_index("entrant")

    test = rows.held_out(0)
    y, weight, age = rows.rate[test], rows.weight[test], rows.X.age[test]
    flat = np.full(len(y), np.average(rows.rate[~test], weights=rows.weight[~test]))
    null, ours, theirs = (
        mean_poisson_deviance(y, rates, sample_weight=weight)
        for rates in (flat, np.exp(age), np.exp(age / 2))
    )
    assert (found.splits == 1).all()
    assert found.explained["AdjNetAuto"] == pytest.approx(100 * (1 - ours / null))
    assert found.lead["bam"] == pytest.approx(100 * (theirs - ours) / null)
    assert found.seconds["EBM"] == 9 and np.isnan(found.explained["EBM"])


@pytest.mark.parametrize("repeats", [1, 5])
def test_the_standard_error_is_the_spread_between_data_sets(repeats):
    def lead(rows):
        ages = {split: rows.X.age[rows.held_out(split)].to_numpy() for split in range(SPLITS)}
        ours, theirs = (
            losses(rows, {split: np.exp(slope * age) for split, age in ages.items()})
            for slope in (1, 0.7)
        )
        return share(theirs - ours, theirs, rows.unit)

    leads, errors = np.array([lead(book(seed, 300, repeats)) for seed in range(200)]).T
    assert errors.mean() == pytest.approx(leads.std(), rel=0.15)


def test_a_partial_race_does_not_replace_a_whole_one(tmp_path):
    rows, results = book(), tmp_path / "results.csv"
    for cache, entrants in ("whole", ["AdjNetAuto", "bam"]), ("partial", ["AdjNetAuto"]):
        for entrant in entrants:
            keep(tmp_path / cache, rows, entrant, 1.0)
        publish({"book": rows}, tmp_path / cache, results)
        assert pd.read_csv(results).entrant.tolist() == ["AdjNetAuto", "bam"]


def test_a_change_to_adjnet_outdates_only_its_own_runs(tmp_path, monkeypatch):
    ours, theirs = (Run("book", entrant, 0, tmp_path) for entrant in ("AdjNetCV", "bam"))
    for run in ours, theirs:
        run.keep(DONE)
        assert run.record()
    monkeypatch.setattr(runs, "_adjnet_digest", lambda: "another")
    assert ours.record() is None and theirs.record()


def test_a_failed_run_keeps_its_error(tmp_path):
    job, run = book().job(0), Run("book", "AdjNetCV", 0, tmp_path)
    job.rate[0] = -1
    run.start(job, cap=600)
    assert run.record()["status"] == "failed" and "ValueError" in run.record()["error"]


def test_the_peers_inputs_learn_nothing_from_held_out_rows():
    rows = book(rows=1800)
    rows.X["age"] = np.where(rows.held_out(0), 1e6, np.exp(20 * rows.X.age))
    rows.X.loc[::7, "age"] = np.nan
    rows.X["postcode"] = pd.Categorical([f"{k % 600:03}" for k in range(1800)])
    job = rows.job(0)
    smooth = for_splines(job)
    filled = np.log1p(job.X.age.fillna(job.X.age.median()))
    assert np.allclose(smooth.X.age, filled) and (smooth.X.age_missing == job.X.age.isna()).all()
    trees = for_trees(job).held_out
    assert (trees.postcode == job.held_out.postcode.astype(int)).all()
    assert trees.body.dtype == "category"


def test_the_results_cover_every_task_and_entrant():
    status = Summary().status
    assert set(status.index) == set(TASKS) and set(status) == set(ENTRANTS)
