"""LightGBM: six settings, each stopped early by four-fold cross-validation, and a refit."""

from itertools import product
from typing import Any

import lightgbm
import numpy as np
from sklearn.model_selection import GroupKFold

from benchmarks.accuracy.inputs import for_trees
from benchmarks.accuracy.job import Job, Outcome, timed

PACKAGES = ("lightgbm",)
SHARED = {"learning_rate": 0.05, "feature_fraction": 0.7, "lambda_l2": 10, "verbose": -1}
GRID = [{"num_leaves": n, "min_data_in_leaf": rows} for n, rows in product((4, 12, 40), (20, 200))]
MOST_TREES, PATIENCE = 3000, 50


def tuned(job: Job) -> tuple[Any, dict[str, int]]:
    objective = {"gaussian": "l2", "binomial": "binary"}.get(job.family, job.family)
    shared = SHARED | {"objective": objective, "num_threads": 1}
    units = np.arange(len(job.X)) if job.groups is None else job.groups
    folds = list(GroupKFold(4, shuffle=True, random_state=0).split(units, groups=units))

    def rows() -> Any:
        return lightgbm.Dataset(job.X, job.rate, weight=job.weight)

    def losses(setting: dict[str, int]) -> Any:
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        found = lightgbm.cv(shared | setting, rows(), MOST_TREES, folds, callbacks=[stop])
        return next(values for name, values in found.items() if name.endswith("-mean"))

    curve, best = min(zip(map(losses, GRID), GRID), key=lambda tried: tried[0][-1])
    return lightgbm.train(shared | best, rows(), len(curve)), best | {"trees": len(curve)}


def run(job: Job) -> Outcome:
    job = for_trees(job)
    (model, settings), seconds = timed(lambda: tuned(job))
    return Outcome(model.predict(job.held_out), seconds, settings)
