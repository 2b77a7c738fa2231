"""The explainable boosting machine, at its defaults but for fewer bags than its 14."""

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

from benchmarks.accuracy.inputs import for_trees
from benchmarks.accuracy.job import Job, Outcome, timed

PACKAGES = ("interpret-core",)
OBJECTIVES = {
    "gaussian": "rmse",
    "poisson": "poisson_deviance",
    "gamma": "gamma_deviance",
    "tweedie": "tweedie_deviance:variance_power=1.5",
}
LARGE = 100_000  # training rows


def run(job: Job) -> Outcome:
    job, bags = for_trees(job), 4 if len(job.X) < LARGE else 2
    if job.family == "binomial":
        model = ExplainableBoostingClassifier(outer_bags=bags, n_jobs=1)
    else:
        objective = OBJECTIVES[job.family]
        model = ExplainableBoostingRegressor(objective=objective, outer_bags=bags, n_jobs=1)
    sides = None
    if job.groups is not None:  # a group is wholly in a bag's training rows (1) or out (-1)
        draws = np.random.default_rng(0).random((job.groups.max() + 1, bags))[job.groups]
        sides = np.where(draws < model.validation_size, -1, 1).astype(np.int8)
    _, seconds = timed(lambda: model.fit(job.X, job.rate, job.weight, bags=sides))
    X = job.held_out
    rates = model.predict_proba(X)[:, 1] if job.family == "binomial" else model.predict(X)
    return Outcome(rates, seconds, {"bags": bags})
