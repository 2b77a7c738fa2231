"""t-boost at its defaults. It encodes large factors itself, so only postcodes become numbers."""

from t_boost import TBoostClassifier, TBoostRegressor

from benchmarks.accuracy.inputs import factors, for_trees
from benchmarks.accuracy.job import Job, Outcome, timed

PACKAGES = ("t-boost",)


def run(job: Job) -> Outcome:
    job = for_trees(job) if job.spatial else job
    options = {"n_jobs": 1, "categorical_features": factors(job.X)}
    if job.family == "binomial":
        model = TBoostClassifier(**options)
    else:
        objective = "squared_error" if job.family == "gaussian" else job.family
        model = TBoostRegressor(objective=objective, **options)
    _, seconds = timed(lambda: model.fit(job.X, job.rate, job.weight, groups=job.groups))
    X = job.held_out
    rates = model.predict_proba(X)[:, 1] if job.family == "binomial" else model.predict(X)
    return Outcome(rates, seconds)
