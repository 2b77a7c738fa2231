"""Times every public function on small and large tables, and sees how its cost grows."""

import argparse
import json
import time
import tracemalloc
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl

import adjnet
from adjnet import AdjNet, AdjNetAuto, AdjNetClassifier, AdjNetCV, RatingPlan, diagnostics, plots
from benchmarks.calls_page import FRAMES, GROWTH, RESULTS, Frame

type Calls = Iterator[tuple[str, Callable[[], Any]]]
POISSON: dict[str, Any] = {"family": "poisson"}


def homes(rows: int, columns: int, levels: int) -> pd.DataFrame:
    "Claim counts of homes. Of each three columns, two are text and one is a number."
    rng = np.random.default_rng(7)
    X, eta = {}, np.zeros(rows)
    for at in range(columns):
        size = 0.25 / (1 + at / 3)
        if at % 3 == 2:
            X[f"x{at}"] = rng.gamma(3, 10, rows).round(1)
            eta += size * np.sin(X[f"x{at}"] / 20)
        else:
            count = levels if at == 0 else 3 + at % 5
            codes = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 8)))
            X[f"x{at}"] = pd.array([f"class {k}" for k in range(count)], "str").take(codes)
            eta += rng.normal(0, size, count)[codes]
    years = rng.uniform(0.2, 1, rows)
    return pd.DataFrame(X | {"years": years, "claims": rng.poisson(0.5 * years * np.exp(eta))})


def _fitting(data: dict[str, Any], auto: AdjNetAuto, cv: AdjNetCV) -> Calls:
    "What Dask can do too."
    X, lasso = data["X"], AdjNet(cv.lam_, **POISSON)
    done = (lambda lazy: lazy.compute()) if isinstance(X, dd.DataFrame) else np.asarray
    yield "AdjNetAuto.fit", lambda: AdjNetAuto(**POISSON, progress=False).fit(**data)
    yield "AdjNetCV.fit", lambda: AdjNetCV(**POISSON, progress=False).fit(**data)
    yield "AdjNet.fit", lambda: lasso.fit(**data)
    yield "AdjNet.path", lambda: lasso.path(**data, progress=False)
    yield "predict", lambda: done(auto.predict(X))
    yield "predict_interval", lambda: [*map(done, auto.predict_interval(X))]
    yield "score", lambda: auto.score(**data)


def _reviewing(data: dict[str, Any], auto: AdjNetAuto, cv: AdjNetCV) -> Calls:
    X, plan, lasso = data["X"], auto.plan(), AdjNet(cv.lam_, **POISSON)
    predictors, claimed = X[[*auto.feature_names_in_]], np.asarray(X["claims"]) > 0
    classifier = AdjNetClassifier(AdjNetAuto(progress=False))
    yield "AdjNetClassifier.fit", lambda: classifier.fit(predictors, claimed)
    yield "predict_proba", lambda: classifier.predict_proba(predictors)
    yield "out_of_fold", lambda: cv.out_of_fold(**data)
    yield "AdjNet(0).fit, inference", lambda: AdjNet(0, **POISSON).fit(**data).inference()
    yield "compare_bases", lambda: adjnet.compare_bases(lasso, **data, column="x1")
    numbers, y, years = X[[*auto.feature_names_in_[2::3]]], X["claims"], X["years"]
    scaler = adjnet.SEScaler(**POISSON)
    yield "SEScaler", lambda: scaler.fit(numbers, y, exposure=years).transform(numbers)
    yield "RatingPlan.predict", lambda: plan.predict(X)
    yield "RatingPlan.explain", lambda: plan.explain(X)
    yield "RatingPlan.score", lambda: plan.score(**data)
    yield "RatingPlan.balance", lambda: plan.balance(**data)
    for name in (
        *("deviance", "deviance_explained", "gini", "lorenz", "lift"),
        *("indications", "importance", "misfit"),
    ):
        yield name, partial(getattr(diagnostics, name), auto, **data)
    for name in "double_lift", "dislocation", "movers":
        yield name, partial(getattr(diagnostics, name), auto, cv, **data)
    yield "actual_vs_expected", lambda: diagnostics.actual_vs_expected(auto, **data, by="x0")
    yield "stability", lambda: diagnostics.stability(auto, **data, over="x1")
    yield "suggest_interactions", lambda: diagnostics.suggest_interactions(cv, **data)
    yield "bootstrap", lambda: diagnostics.bootstrap(cv, **data, progress=False)
    yield "report", lambda: adjnet.report(auto, **data, against=cv)


def _drawn(plot: Callable[..., Any], *arguments: Any) -> None:
    figure, ax = plt.subplots()
    plot(*arguments, ax=ax)
    figure.savefig(BytesIO())
    plt.close(figure)


def _rowless(auto: AdjNetAuto, cv: AdjNetCV, folder: Path) -> Calls:
    plan, file, book = auto.plan(), folder / "model.json", folder / "plan.xlsx"
    yield "rating_table", auto.rating_table
    yield "summary", auto.summary
    yield "at", lambda: cv.at("1se")
    yield "plan", auto.plan
    yield "save", lambda: auto.save(file)
    yield "load", lambda: adjnet.load(file)
    yield "RatingPlan.simplify", plan.simplify
    yield "RatingPlan.band", lambda: plan.band({"x0": 5, "x2": 5})
    yield "RatingPlan.round, scale, without", lambda: plan.round().scale(1.1).without("x1")
    yield "RatingPlan * RatingPlan", lambda: plan * plan
    yield "to_excel", lambda: plan.to_excel(book)
    yield "RatingPlan.read", lambda: RatingPlan.read(book)
    yield "RatingPlan.to_sql", lambda: plan.to_sql("homes")
    yield "plots.relativities", lambda: _drawn(plots.relativities, auto, "x0")
    yield "plots.coefficient_path", lambda: _drawn(plots.coefficient_path, cv.path_)
    yield "plots.cv_curve", lambda: _drawn(plots.cv_curve, cv)


def calls(frame: Frame, folder: Path) -> Calls:
    table = homes(frame.rows, frame.columns, frame.levels)
    data: dict[str, Any] = {"X": table, "y": "claims", "exposure": "years"}
    auto, cv = (kind(**POISSON, progress=False).fit(**data) for kind in (AdjNetAuto, AdjNetCV))
    convert: dict[str, Any] = {
        "Polars": pl.from_pandas,
        "Dask": partial(dd.from_pandas, npartitions=4),
    }
    data["X"] = convert[frame.library](table) if frame.library in convert else table
    yield from _fitting(data, auto, cv)
    if frame.library != "Dask":
        yield from _reviewing(data, auto, cv)
    if frame.library == "pandas":
        yield from _rowless(auto, cv, folder)


def measured(call: Callable[[], Any], traced: bool) -> dict[str, float]:
    "The best time of up to five calls and, if `traced`, the bytes that one more holds at its peak."
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 0.15:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    found = {"seconds": float(f"{min(seconds):.3g}")}
    if traced:
        tracemalloc.start()
        call()
        found["bytes"] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return found


def main(frames: list[str]) -> None:
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    with TemporaryDirectory() as folder:
        for library in "pandas", "Dask":  # imports and compiles
            for _, call in calls(Frame(library, 3000), Path(folder)):
                call()
        for title, frame in FRAMES.items():
            if any(fnmatch(title, pattern) for pattern in frames):
                each, traced = calls(frame, Path(folder)), title in ("base", *GROWTH.values())
                results[title] = {name: measured(call, traced) for name, call in each}
                RESULTS.write_text(json.dumps(results, indent=1) + "\n")
                print(title, "done", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.calls", description=__doc__)
    parser.add_argument("frames", nargs="*", default=["*"], help=f"patterns for: {[*FRAMES]}")
    main(parser.parse_args().frames)
