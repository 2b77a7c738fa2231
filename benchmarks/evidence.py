"""Held-out error of adjnet's defaults, against other scalings and bases and against cv.glmnet.

Writes evidence.csv, which the guide's page on the defaults shows.
"""

import argparse
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.model_selection import PredefinedSplit
from threadpoolctl import threadpool_limits

from adjnet import AdjNetCV
from adjnet.base.arrays import Floats
from adjnet.glm.registry import get_family
from adjnet.glm.scaling import SCALINGS
from adjnet.solvers.problem import Problem
from benchmarks import install
from benchmarks.evidence_data import INSURANCE, NAMES, WIDE, Split, Table, read, splits

RESULTS = Path(__file__).with_suffix(".csv")
SPLITS = 5
BASES = ("auto", "most_common", "first")
Means = dict[str, list[Floats]]  # each method's predictions for each split; adjnet's defaults first


def fitted(table: Table, split: Split, **settings: Any) -> AdjNetCV:
    model = AdjNetCV(
        family=table.family, ordinal=table.ordered, cv=PredefinedSplit(split.fold),
        n_jobs=1, progress=False, **settings,
    )  # fmt: skip
    return model.fit(table.X.iloc[split.train], table.y[split.train], table.weight[split.train])


def predictions(table: Table, parts: list[Split], **settings: Any) -> list[Floats]:
    return [fitted(table, part, **settings).predict(table.X.iloc[part.test]) for part in parts]


def scalings_and_bases(table: Table, parts: list[Split], l1_ratio: float) -> Means:
    "Each scaling with each base, and the scaling that cross-validation prefers."
    means: Means = {}
    for part in parts:
        scores = {}
        for scaling, base in product(SCALINGS, BASES):
            model = fitted(table, part, l1_ratio=l1_ratio, scaling=scaling, base=base)
            method = f"{scaling} {base}"
            means.setdefault(method, []).append(model.predict(table.X.iloc[part.test]))
            if base == "auto":
                scores[method] = model.cv_results_["deviance"].min()
        means.setdefault("by CV auto", []).append(means[min(scores, key=scores.__getitem__)][-1])
    return means


def equal_errors(table: Table, parts: list[Split], l1_ratio: float) -> Means:
    "A probe, which adjnet does not offer: the adjusted units, with every standard error the same."
    with patch("adjnet.problem.standard_errors", lambda unit, *_: np.ones_like(unit)):
        return {"equal errors": predictions(table, parts, l1_ratio=l1_ratio)}


def glmnet(table: Table, parts: list[Split]) -> Means:
    "cv.glmnet's defaults, on R's treatment coding, with the same folds."
    columns = pd.get_dummies(table.X, drop_first=True, sparse=True, dtype=float)
    matrix = sparse.hstack([sparse.coo_array(np.c_[columns[c]].astype(float)) for c in columns])
    with TemporaryDirectory() as name:
        folder, arrays = Path(name), {"y": table.y, "weight": table.weight}
        for at, part in enumerate(parts):
            arrays |= {f"{key}{at}": rows for key, rows in vars(part).items()}
        for key, values in arrays.items():
            values.astype(float).tofile(folder / key)
        io.mmwrite(folder / "x.mtx", matrix)
        script = Path(__file__).with_suffix(".R")
        subprocess.run([install.rscript(), script, name, table.family, str(len(parts))], check=True)
        both = [np.fromfile(folder / f"means{at}").reshape(2, -1) for at in range(len(parts))]
    return {"glmnet min": [b[0] for b in both], "glmnet 1se": [b[1] for b in both]}


def steps(table: Table, parts: list[Split]) -> Means:
    "Ways to scale the steps of ordered factors."
    means = {f"{s} steps": predictions(table, parts, scaling=s) for s in SCALINGS}
    penalty_scale = Problem.penalty_scale

    def with_own_errors(problem: Problem, scaling: str) -> Floats:
        problem.rules = replace(problem.rules, step=np.zeros_like(problem.rules.step))
        return penalty_scale(problem, scaling)

    with patch.object(Problem, "penalty_scale", with_own_errors):
        means["own errors"] = predictions(table, parts)
    return means | {"plain bands": predictions(table.banded(), parts)}


def wide(table: Table, parts: list[Split]) -> Means:
    "The default λ grid against a longer one, and against glmnet's scaling and base."
    return {
        "adjusted auto": predictions(table, parts),
        "longer grid": predictions(table, parts, lams=133, lam_min_ratio=1e-4),
        "standardize first": predictions(table, parts, scaling="standardize", base="first"),
    }


def compared(table: Table, parts: list[Split], means: Means) -> Iterator[dict[str, Any]]:
    """Each method's mean deviance, and its paired change from the first method's, in percent.

    The splits share their rows, so the variance between splits alone would be too small. The
    variance between test units, of their difference summed over the splits, is added to it.
    """
    deviance = get_family(table.family).deviance
    shares = [table.weight[p.test] / table.weight[p.test].sum() for p in parts]
    units = np.concatenate([table.unit[p.test] for p in parts])
    unit_shares = np.bincount(units, np.concatenate(shares)) / len(parts)

    def losses(by_split: list[Floats]) -> list[Floats]:
        return [s * deviance(table.y[p.test], m) for s, p, m in zip(shares, parts, by_split)]

    reference = losses(next(iter(means.values())))
    level = np.mean([loss.sum() for loss in reference])
    for method, by_split in means.items():
        gaps = [(loss - first) / level for loss, first in zip(losses(by_split), reference)]
        changes = np.array([gap.sum() for gap in gaps])
        by_unit = np.bincount(units, np.concatenate(gaps)) / len(parts)
        change = changes.mean()
        variance = changes.var(ddof=1) / len(parts) + ((by_unit - change * unit_shares) ** 2).sum()
        yield {
            "method": method,
            "deviance": level * (1 + change),
            "change": 100 * change,
            "se": 100 * variance**0.5,
        }


def studies(name: str, table: Table, parts: list[Split]) -> Iterator[tuple[str, Means]]:
    if name in WIDE:
        yield "wide", wide(table, parts)
        return
    plain = table.banded()
    for study, l1_ratio in ("lasso", 1), ("ridge", 0):
        means = scalings_and_bases(plain, parts, l1_ratio) | equal_errors(plain, parts, l1_ratio)
        yield study, means | glmnet(plain, parts) if l1_ratio else means
    if name in INSURANCE:
        yield "steps", steps(table, parts)


def main(folder: Path, names: list[str]) -> None:
    "Run the studies of `names`, and replace their rows of the results."
    for name in names:
        table = read(name, folder)
        parts = list(splits(table, SPLITS))
        factors = table.banded().X.select_dtypes("category")
        about = {
            "data": name,
            "family": table.family,
            "train": len(parts[0].train),
            "test": len(parts[0].test),
            "numbers": table.X.shape[1] - factors.shape[1],
            "factors": factors.shape[1],
            "levels": int(factors.nunique().sum()),
        }
        with threadpool_limits(1):
            found = pd.DataFrame(
                about | {"study": study} | row
                for study, means in studies(name, table, parts)
                for row in compared(table, parts, means)
            )
        others = [pd.read_csv(RESULTS).query("data != @name")] if RESULTS.exists() else []
        pd.concat([*others, found]).to_csv(RESULTS, index=False, float_format="%.5g")
        print(name, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.evidence", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds beMTPL97.parquet and the others")
    parser.add_argument("names", nargs="*", default=[*NAMES, *WIDE], help="data sets; default all")
    main(**vars(parser.parse_args()))
