"""AdjNetAuto where the answer is known: its intervals, shuffled targets, and growth with rows."""

import argparse
import json
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import train_test_split

from adjnet import AdjNetAuto
from adjnet.datasets import motor_portfolio
from benchmarks.accuracy.job import Floats, timed
from benchmarks.accuracy.tasks import TASKS, Table
from benchmarks.worker import resident

RESULTS = Path(__file__).with_suffix(".json")
FAMILIES = ("gaussian", "poisson", "gamma", "tweedie", "binomial")
BOOKS, POLICIES = 20, 10_000
SIZES = (100_000, 1_000_000, 10_000_000)


def known_book(family: str, seed: int) -> tuple[pd.DataFrame, Floats, Floats]:
    "Columns, targets and true means: a curve, a jump, a factor, a pair and an idle column."
    rng = np.random.default_rng(seed)
    age, power, idle = rng.uniform(size=(3, POLICIES))
    region, diesel = rng.integers(40, size=POLICIES), rng.integers(2, size=POLICIES)
    eta = np.sin(5 * age) / 2 + 0.4 * (power > 0.7) + rng.normal(0, 0.2, 40)[region]
    eta += 0.6 * diesel * age - 1
    mean = {"gaussian": eta, "binomial": expit(eta)}.get(family, np.exp(eta))
    y = {
        "gaussian": rng.normal(mean),
        "poisson": rng.poisson(abs(mean)),
        "gamma": rng.gamma(2, abs(mean) / 2),
        "tweedie": rng.gamma(rng.poisson(np.sqrt(abs(mean))), np.sqrt(abs(mean))),
        "binomial": rng.uniform(size=POLICIES) < mean,
    }[family]
    columns = {"age": age, "power": power, "idle": idle, "diesel": diesel}
    return pd.DataFrame(columns | {"region": pd.Categorical(region)}), np.asarray(y, float), mean


def coverage(family: str) -> dict[str, float]:
    "The percentage of rows whose 95% interval holds the true mean, and its standard error."
    shares = pd.Series(np.zeros(BOOKS))
    for seed in range(BOOKS):
        X, y, mean = known_book(family, seed)
        model = AdjNetAuto(family=family, n_jobs=1, progress=False).fit(X, y)
        lower, upper = model.predict_interval(X)
        shares[seed] = 100 * ((lower <= mean) & (mean <= upper)).mean()
    return {"coverage": shares.mean(), "se": shares.sem()}


def shuffled(table: Table) -> dict[str, float]:
    "What is left of a task once each target, with its weight, is moved to a random row."
    order = np.random.default_rng(0).permutation(len(table.X))
    X, X_test, rate, rate_test, weight, weight_test = train_test_split(
        table.X, table.rate[order], table.weight[order], test_size=1 / 3, random_state=0
    )
    model = AdjNetAuto(family=table.family, spatial=table.spatial, n_jobs=1, progress=False)
    terms = model.fit(X, rate, weight).importance()
    flat = np.full(len(X_test), np.average(rate, weights=weight))
    ours, null = (
        weight_test @ model.family_.deviance(rate_test, rates)
        for rates in (model.predict(X_test), flat)
    )
    return {
        "explained": 100 * (1 - ours / null),
        "edf": terms.edf.sum(),
        "interactions": int((terms.kind == "interaction").sum()),
    }


def growth(rows: int) -> dict[str, float]:
    "A fit on two threads, in a new process, after a small one has loaded the compiled code."
    model = AdjNetAuto(family="poisson", n_jobs=2, progress=False)
    model.fit(motor_portfolio(50_000).drop(columns="amount"), "claims", exposure="exposure")
    policies = motor_portfolio(rows).drop(columns="amount")
    Path("/proc/self/clear_refs").write_text("5")  # forgets this process's peak so far
    before, own = resident("VmRSS"), time.thread_time()
    _, seconds = timed(lambda: model.fit(policies, "claims", exposure="exposure"))
    return {
        "seconds": seconds,
        "calling thread": time.thread_time() - own,
        "frame": int(policies.memory_usage(deep=True).sum()),
        "added": resident("VmHWM") - before,
    }


def main(folder: Path) -> None:
    found: dict[str, Any] = {"coverage": {family: coverage(family) for family in FAMILIES}}
    found["shuffled"] = {name: shuffled(task.read(folder)) for name, task in TASKS.items()}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        found["growth"] = dict(zip(SIZES, pool.map(growth, SIZES)))
    rounded = json.loads(json.dumps(found), parse_float=lambda text: round(float(text), 3))
    RESULTS.write_text(json.dumps(rounded, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds beMTPL97.parquet and the others")
    main(parser.parse_args().folder)
