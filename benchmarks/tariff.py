"""What a simpler tariff costs in held-out deviance, and how fast a plan rates and is edited.

Run it as `make bench-tariff`. It writes tariff.json, which the guide's page on tariffs shows.
"""

import argparse
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time
from typing import Any

import lightgbm
import numpy as np
from threadpoolctl import threadpool_limits

from adjnet import AdjNetAuto, RatingPlan
from benchmarks.__main__ import machine
from benchmarks.accuracy.peers.lightgbm import GRID, MOST_TREES, PATIENCE, SHARED
from benchmarks.accuracy.tasks import SPLITS, TASKS, Table

RESULTS = Path(__file__).with_suffix(".json")
LOSSES = 0.0025, 0.005, 0.01, 0.02, 0.05, 0.1


def seconds(call: Callable[[], Any], repeats: int = 3, calls: int = 1) -> float:
    "The least CPU time of one call."
    times = []
    for _ in range(repeats):
        start = process_time()
        for _ in range(calls):
            call()
        times.append((process_time() - start) / calls)
    return min(times)


def fitted(table: Table, split: int) -> AdjNetAuto:
    job = table.job(split)
    model = AdjNetAuto(family=job.family, spatial=job.spatial, n_jobs=1, progress=False)
    return model.fit(job.X, job.rate, job.weight, groups=job.groups)


def sizes(table: Table, split: int) -> list[dict[str, Any]]:
    "The model's plan, then simpler ones. `listed` counts each level of a group as a row."
    plan, test, found = fitted(table, split).plan(), table.held_out(split), []
    for loss in 0.0, *LOSSES:
        simple = plan.simplify(loss) if loss else plan
        axes = [axis for own in simple.tables for axis in own.axes]
        grouped = sum(len(levels) for axis in axes for levels in axis.contents if levels[1:])
        scores = {
            name: simple.score(table.X[rows], table.rate[rows], table.weight[rows])
            for name, rows in (("held out", test), ("training", ~test))
        }
        rows = len(simple.table())
        found.append({"max_loss": loss, "rows": rows, "listed": rows + grouped} | scores)
    return found


def boosted(table: Table) -> tuple[Any, dict[str, int]]:
    "The best of the accuracy race's six settings, each stopped early on a quarter of the drivers."
    job = table.job(0)
    aside = np.asarray(job.groups) % 4 == 0
    shared, tried = SHARED | {"objective": job.family, "num_threads": 1}, []
    for setting in GRID:
        rows = [
            lightgbm.Dataset(job.X[k], job.rate[k], weight=job.weight[k]) for k in (~aside, aside)
        ]
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        model = lightgbm.train(shared | setting, rows[0], MOST_TREES, rows[1:], callbacks=[stop])
        tried.append((model.best_score["valid_0"][job.family], model, setting))
    _, model, setting = min(tried, key=lambda each: each[0])
    return model, setting | {"trees": model.best_iteration}


def rating(table: Table, plan: RatingPlan) -> dict[str, Any]:
    "LightGBM is given its quickest input, an array of floats and codes, made beforehand."
    (model, setting), X = boosted(table), table.X
    codes = {name: X[name].cat.codes for name in X.select_dtypes("category")}
    array, policy = X.assign(**codes).to_numpy(float), X.head(1).to_dict("records")[0]
    theirs = partial(model.predict, num_threads=1)
    np.testing.assert_allclose(theirs(array[:100]), theirs(X[:100]))
    return {
        "rows": len(X),
        "setting": setting,
        "bulk": {
            "plan": seconds(lambda: plan.predict(X)),
            "LightGBM": seconds(lambda: theirs(array), 1),
        },
        "one policy": {
            "plan": seconds(lambda: plan.predict(policy), 5, 1000),
            "LightGBM": seconds(lambda: theirs(array[:1]), 5, 1000),
        },
    }


def editing(table: Table, plan: RatingPlan, severity: RatingPlan) -> dict[str, float]:
    job = table.job(0)
    calls: dict[str, Callable[[], Any]] = {
        "fit": lambda: fitted(table, 0),
        "*": lambda: plan * severity,
        "override": lambda: plan.override({"VehGas": {job.X["VehGas"][0]: 1.1}}),
        "cap": lambda: plan.cap({"Region": (0.8, 1.2)}),
        "round": plan.round,
        "scale": lambda: plan.scale(1.25),
        "band": lambda: plan.band({"DrivAge": 8, "Region": 6}),
        "without": lambda: plan.without("VehBrand"),
        "balance": lambda: plan.balance(job.X, job.rate, job.weight),
        "simplify": plan.simplify,
    }
    return {name: seconds(call, 2) for name, call in calls.items()}


def main(folder: Path, parts: list[str]) -> None:
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    french = TASKS["freMTPL2"].read(folder)
    if "sizes" in parts:
        tables = {"freMTPL2": french, "beMTPL97": TASKS["beMTPL97"].read(folder)}
        results["sizes"] = {k: [sizes(t, at) for at in range(SPLITS)] for k, t in tables.items()}
    if "rating" in parts:
        results["rating"] = rating(french, fitted(french, 0).plan())
    if "editing" in parts:
        severity = fitted(TASKS["freMTPL2 size"].read(folder), 0).plan()
        results["editing"] = editing(french, fitted(french, 0).plan(), severity)
    RESULTS.write_text(json.dumps(results | {"machine": machine()}, indent=1) + "\n")


if __name__ == "__main__":
    parser, every = argparse.ArgumentParser(description=__doc__), ["sizes", "rating", "editing"]
    parser.add_argument("folder", type=Path, help="holds beMTPL97.parquet and the others")
    parser.add_argument("--parts", nargs="*", choices=every, default=every)
    with threadpool_limits(1):
        main(**vars(parser.parse_args()))
