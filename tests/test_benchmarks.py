"""The benchmark's arithmetic, rules and report. No test here depends on a speed."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso
from sklearn.metrics import log_loss, mean_tweedie_deviance

if sys.platform != "linux":
    pytest.skip("the benchmark runs on Linux only", allow_module_level=True)

from benchmarks import __main__ as cli
from benchmarks import page, referee, tables
from benchmarks.case import Case
from benchmarks.jobs import JOBS, prepare
from benchmarks.peers import scikit_learn, whole_job
from benchmarks.task import unit_deviance
from benchmarks.verdict import judge


def finished(seconds, **more):
    return {"status": "finished", "seconds": seconds, **more}


def capped(seconds):
    return {"status": "capped", "seconds": seconds}


def mixed_case(family, **changes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 27, 600),
            "size": rng.normal(5, 2, 600),
            "colour": pd.Categorical(rng.choice(list("rgby"), 600)),
            "fuel": pd.Categorical(rng.choice(["diesel", "petrol"], 600)),
            "power": pd.Categorical(rng.integers(8, 13, 600)),
        }
    )
    mean = np.exp((X["age"] < 22) + 0.1 * X["size"] - (X["colour"] == "g") + X["fuel"].cat.codes)
    y = rng.gamma(2, mean)
    if family == "binomial":
        return Case(X, 1.0 * (y > np.median(y)), family, **changes)
    exposure = None if family == "gaussian" else rng.uniform(0.5, 1, 600)
    return Case(X, y, family, exposure, **changes)


def test_deviances_match_scikit_learn():
    y, eta = np.array([0.5, 1, 3]), np.array([-1, 0.2, 1])
    for family, power in {"poisson": 1, "tweedie": 1.5, "gamma": 2}.items():
        expected = mean_tweedie_deviance(y, np.exp(eta), power=power)
        assert unit_deviance(family, y, eta).mean() == pytest.approx(expected)
    y = np.array([0, 1, 1])
    expected = 2 * log_loss(y, 1 / (1 + np.exp(-eta)))
    assert unit_deviance("binomial", y, eta).mean() == pytest.approx(expected)


def test_objective_and_first_lambda_are_the_lassos():
    _, task = mixed_case("gaussian", kind="path").for_a_race()
    X = task.matrix.toarray()
    sd = X.std(axis=0)
    lams = task.lams[0] * np.array([1.001, 0.99, 0.05])
    fits = [Lasso(lam, tol=1e-10, max_iter=10**5).fit(X / sd, task.y) for lam in lams]
    assert [fit.coef_.any() for fit in fits] == [False, True, True]
    expected = [
        np.mean((task.y - fit.predict(X / sd)) ** 2) / 2 + fit.alpha * np.abs(fit.coef_).sum()
        for fit in fits
    ]
    coefs = np.array([[fit.intercept_, *fit.coef_ / sd] for fit in fits])
    assert replace(task, lams=lams).objectives(coefs) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "tweedie", "gamma"])
@pytest.mark.parametrize("kind", ["cv", "path", "fit"])
def test_adjnets_answer_is_optimal_in_the_peers_columns(family, kind):
    """The referee's objective has no slope left, so both sides solve one problem."""
    case, task = mixed_case(family, kind=kind, ordinal=("age",)).for_a_race()
    coef, lam = case.solution(case.call()()).coefs[-1], task.lams[-1]
    nudges = 1e-3 * np.eye(len(coef))
    tried = np.vstack([coef, coef + nudges, coef - nudges])
    best, *others = replace(task, lams=np.full(len(tried), lam)).objectives(tried)
    assert best <= min(others) + 1e-10


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize("l1_ratio", [0, 0.3])
def test_the_referee_has_adjnets_ridge_part(family, l1_ratio):
    case = replace(tables.correlated(200, 6, family), kind="fit", options={"l1_ratio": l1_ratio})
    case, task = case.for_a_race()
    [coef] = case.solution(case.call()()).coefs
    tried = np.vstack([coef, coef + 1e-3 * np.eye(7), coef - 1e-3 * np.eye(7)])
    best, *others = replace(task, lams=task.lams.repeat(15)).objectives(tried)
    assert best <= min(others) + 1e-10


def test_peers_cross_validate_as_adjnet_does():
    case, task = mixed_case("gaussian").for_a_race()
    own = case.solution(case.call()())
    assert whole_job(task, scikit_learn(task))().held_out == pytest.approx(own.held_out, rel=1e-3)


def test_the_french_design_has_204_columns(data_folder):
    assert prepare("poisson-cv")[1].matrix.shape == (678_013, 204)
    assert len(tables.pg17(1).X["pol_insee_code"].cat.categories) == 17_794


@pytest.mark.parametrize(
    ("peers", "speed_up", "outcome"),
    [
        ({"glum": finished(30), "glmnet": finished(25)}, "25×", "met"),
        ({"glum": finished(10), "glmnet": capped(10.5)}, "10×", "missed"),
        ({"glum": finished(150), "glmnet": capped(90)}, "more than 90×", "met"),
        ({"glum": capped(15), "glmnet": {"status": "failed"}}, "more than 15×", "not settled"),
        ({"glum": finished(30, objectives=[1, 1 - 2e-6])}, "30×", "missed: objective"),
        ({"glum": finished(30, objectives=[1.1, None])}, "30×", "met"),
    ],
)
def test_verdicts(peers, speed_up, outcome):
    own = {"adjnet": finished(1, objectives=[1, 1]), "adjnet-1": finished(2, objectives=[1, 1])}
    verdict = judge(own | peers, 20)
    assert (verdict.speed_up, verdict.outcome) == (speed_up, outcome)


def test_caps():
    cap = referee.Referee(patience=60, repeat_for=0).cap
    assert cap("glum", {"adjnet": finished(1)}, 20) == 60
    assert cap("glum", {"adjnet": finished(1), "glmnet": finished(20)}, 20) == 21
    assert cap("glum", {"adjnet": finished(1), "glmnet": finished(170)}, 20) == 60
    assert cap("glum", {"adjnet": finished(5), "glmnet": capped(60)}, 20) == 120


def test_a_slow_solver_is_stopped():
    script = "import time; print('start', flush=True); time.sleep(60)"
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", script], **options) as process:
        assert referee._watch(process, {"start": 0.1}) == ("start", "")
    assert process.returncode < 0


def test_partial_runs_merge(tmp_path):
    path = tmp_path / "results.json"
    for solver in ("scikit-learn", "adjnet"):
        cli.run_jobs(cli.parse(["small-cv", "--quick", f"--results={path}", "--solvers", solver]))
    results = json.loads(path.read_text())["jobs"]["small-cv"]["solvers"]
    assert judge(results, JOBS["small-cv"].target).excess < 1e-6
    assert cli.load(path, quick=False)["jobs"] == {}


def test_choosing_solvers():
    def chosen(*arguments):
        saved = {"gaussian-cv": {"solvers": {"adjnet": finished(1), "glmnet": capped(9)}}}
        return cli.entrants("gaussian-cv", cli.parse(list(arguments)), saved)

    assert len(chosen()) == 7
    assert chosen("--quick") == ["adjnet", "adjnet-1", "scikit-learn"]
    assert chosen("--quick", "--solvers", "glum", "adjnet") == ["adjnet", "glum"]
    assert chosen("--peers=3", "--resume") == ["adjnet-1", "scikit-learn", "adelie"]


@pytest.mark.parametrize(("seconds", "expected"), [(9, ["adjnet", "adjnet-1", "glum"]), (11, [])])
def test_a_short_race_is_run_again_by_both_sides(seconds, expected):
    solvers = {"adjnet": finished(1), "glum": finished(seconds), "glmnet": capped(12)}
    saved = {"gaussian-cv": {"solvers": solvers}}
    assert cli.entrants("gaussian-cv", cli.parse(["--again"]), saved) == expected


def test_both_sides_of_a_thread_ratio_are_run_again():
    assert cli.entrants("postcodes-cv", cli.parse(["--again"]), {}) == ["adjnet", "adjnet-1"]
    assert cli.entrants("motor", cli.parse(["--again"]), {}) == []


def test_a_quick_run_leaves_the_published_results_alone():
    assert cli.parse([]).results == cli.PUBLISHED != cli.parse(["--quick"]).results


def test_the_page_names_losses_and_gaps(tmp_path):
    jobs = {"poisson-cv": {"solvers": {"adjnet": finished(4, peak_bytes=2e9), "glum": finished(2)}}}
    run = {"machine": "2 cores", "date": "2027-01-01", "quick": True, "jobs": jobs}
    text = page.write(run, tmp_path).read_text()
    assert "**slower** than a peer on: Poisson CV (0.5×)" in text
    assert "| Poisson CV | 4 s | glum, 2 s | 0.5× | 20× | **missed** |" in text
    assert "| 2,000 MB | ≤ 1,000 MB | **missed** |" in text
    assert "| Gamma CV | not run |  |  | 20× | **no result** |" in text
    assert "From a quick run" in text


def test_the_published_page_is_that_of_the_published_results(tmp_path):
    written = page.write(json.loads(cli.PUBLISHED.read_text()), tmp_path)
    published = referee.ROOT / "nbs/guide" / written.name
    assert written.read_text() == published.read_text(), "run: make bench ARGS=--page-only"
