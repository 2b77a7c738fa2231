"""Held-out Poisson deviance: adjnet against tuned histogram gradient boosting.

`python -m benchmarks.boosting FOLDER` reads the insurance data from FOLDER and writes
boosting.json, which the guide's page on boosting shows.
"""

import argparse
import json
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

import adjnet
from adjnet.base.arrays import Floats, Ints
from adjnet.diagnostics import suggest_interactions
from adjnet.glm.registry import get_family

RESULTS = Path(__file__).with_suffix(".json")
FOLDS = 5
EVERY = 10  # boosting may stop after every tenth tree
PAIRS = 10  # how many suggested interactions adjnet is given


@dataclass(frozen=True)
class Study:
    "A data set's columns, and the settings that boosting is tuned over."

    claims: str
    exposure: str
    factors: str
    ordered: str
    leaves: tuple[int, ...] = (2, 4, 8, 16)
    leaf_rows: tuple[int, ...] = (50, 500)
    rate: float = 0.07
    trees: int = 400


STUDIES = {
    "beMTPL97": Study(
        "nclaims", "expo", "coverage sex fuel use fleet", "ageph bm power agec postcode long lat"
    ),
    "dataCar": Study(
        "numclaims", "exposure", "veh_body gender area", "veh_value veh_age agecat", trees=200
    ),
    "dataOhlsson": Study("antskad", "duration", "kon", "agarald fordald zon mcklass bonuskl"),
    "freMTPL2freq": Study(
        "ClaimNb",
        "Exposure",
        "Area VehBrand VehGas Region",
        "VehPower VehAge DrivAge BonusMalus Density",
        leaves=(24, 48, 96),
        leaf_rows=(20, 50),
        rate=0.1,
        trees=250,
    ),
}


@dataclass(frozen=True, eq=False)
class Table:
    "The rows with exposure, dealt at random to folds."

    X: pd.DataFrame
    claims: Floats
    exposure: Floats
    fold: Ints

    @classmethod
    def read(cls, folder: Path, name: str) -> Table:
        study, rows = STUDIES[name], pd.read_parquet(folder / f"{name}.parquet")
        rows = rows[rows[study.exposure] > 0].reset_index(drop=True)
        claims, exposure = rows[[study.claims, study.exposure]].to_numpy(float).T
        fold = np.random.default_rng(0).permutation(len(rows)) % FOLDS
        return cls(rows[f"{study.factors} {study.ordered}".split()], claims, exposure, fold)

    def deviance(self, rate: Any, rows: Any = slice(None)) -> Floats:
        "Each row's deviance."
        return get_family("poisson").deviance(self.claims[rows], rate * self.exposure[rows])


def boosted(study: Study, table: Table) -> tuple[Floats, list[dict[str, int]]]:
    "Each row's held-out rate, and each fold's settings: those that did best on the other folds."
    settings, rates = [], []
    for leaves, leaf_rows in product(study.leaves, study.leaf_rows):
        counts = range(EVERY, study.trees + 1, EVERY)
        settings += [{"leaves": leaves, "leaf_rows": leaf_rows, "trees": n} for n in counts]
        staged = np.empty((len(counts), len(table.X)), np.float32)
        for fold in range(FOLDS):
            train = table.fold != fold
            model = HistGradientBoostingRegressor(
                loss="poisson",
                learning_rate=study.rate,
                max_iter=study.trees,
                max_leaf_nodes=leaves,
                min_samples_leaf=leaf_rows,
                l2_regularization=5.0,
                early_stopping=False,
                random_state=0,
            )
            exposure = table.exposure[train]
            model.fit(table.X[train], table.claims[train] / exposure, sample_weight=exposure)
            stages = model.staged_predict(table.X[~train])
            staged[:, ~train] = list(islice(stages, EVERY - 1, None, EVERY))
        rates += list(staged)
    by_fold = np.array([np.bincount(table.fold, table.deviance(rate)) for rate in rates])
    best = (by_fold.sum(1, keepdims=True) - by_fold).argmin(0)
    return np.choose(table.fold, [rates[at] for at in best]), [settings[at] for at in best]


def penalized(study: Study, table: Table) -> tuple[Floats, Floats, list[list[str]]]:
    "Each row's held-out rate without and with suggested interactions, and each fold's pairs."
    (plain, paired), chosen = np.empty((2, len(table.X))), []
    for fold in range(FOLDS):
        train = table.fold != fold
        X, claims, exposure = table.X[train], table.claims[train], table.exposure[train]
        model = adjnet.AdjNetCV(family="poisson", ordinal=study.ordered.split(), progress=False)
        plain[~train] = model.fit(X, claims, exposure=exposure).predict(table.X[~train])
        found = suggest_interactions(model, X, claims, exposure=exposure).query("gain > 0")
        pairs = list(found["pair"].head(PAIRS))
        model.set_params(interactions=pairs, cv=3, lams=20, lam_min_ratio=0.002)
        paired[~train] = model.fit(X, claims, exposure=exposure).predict(table.X[~train])
        chosen.append([*map(":".join, pairs)])
    return plain, paired, chosen


def compare(table: Table, boosting: Floats, plain: Floats, paired: Floats) -> dict[str, Any]:
    "Percent of deviance explained, and paired differences with their standard errors over rows."
    null = table.deviance(table.claims.sum() / table.exposure.sum())
    theirs, ours, more = (table.deviance(rate) for rate in (boosting, plain, paired))

    def ratio(top: Floats, bottom: Floats) -> list[float]:
        value = top.sum() / bottom.sum()
        error = np.sqrt(((top - value * bottom) ** 2).sum()) / abs(bottom.sum())
        return [round(100 * float(number), 3) for number in (value, error)]

    return {
        "boosting": ratio(null - theirs, null),
        "adjnet": ratio(null - ours, null),
        "adjnet with pairs": ratio(null - more, null),
        "lead": ratio(theirs - ours, null),
        "lead with pairs": ratio(theirs - more, null),
        "gap closed": ratio(ours - more, ours - theirs),
    }


def main(folder: Path) -> None:
    results = {}
    for name, study in STUDIES.items():
        table = Table.read(folder, name)
        with threadpool_limits(1):
            boosting, settings = boosted(study, table)
        plain, paired, pairs = penalized(study, table)
        scores = compare(table, boosting, plain, paired)
        print(name, scores, flush=True)
        size = {"rows": len(table.X), "claims": int(table.claims.sum())}
        results[name] = size | scores | {"study": vars(study), "settings": settings, "pairs": pairs}
    versions = {"adjnet": adjnet.__version__, "scikit-learn": sklearn.__version__}
    RESULTS.write_text(json.dumps({"versions": versions, "data": results}, indent=1) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds beMTPL97.parquet and the others")
    main(parser.parse_args().folder)
