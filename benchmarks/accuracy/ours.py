"""adjnet's estimators. Each is given the family, and only the settings written here."""

from dataclasses import replace
from typing import Any

import adjnet
from benchmarks.accuracy.compiled import timed_warm
from benchmarks.accuracy.job import Job, Outcome


def _model(name: str, job: Job) -> Any:
    shared: dict[str, Any] = {"family": job.family, "n_jobs": 1, "progress": False}
    match name:
        case "AdjNetAuto":
            return adjnet.AdjNetAuto(spatial=job.spatial, **shared)
        case "main effects":
            return adjnet.AdjNetAuto(spatial=job.spatial, interactions=None, **shared)
        case "AdjNetCV":
            return adjnet.AdjNetCV(
                ordinal=list(job.X.select_dtypes("number")), unseen="average", **shared
            )
        case "adjusted lasso":
            return adjnet.AdjNetCV(unseen="average", **shared)
        case "standardized lasso":
            return adjnet.AdjNetCV(scaling="standardize", base="first", unseen="base", **shared)
    raise ValueError(f"adjnet has no entrant named {name!r}.")


def run(job: Job, name: str) -> Outcome:
    if name.endswith("lasso"):  # a number gets a slope, so it cannot be missing
        medians = job.X.median(numeric_only=True)
        job = replace(job, X=job.X.fillna(medians), held_out=job.held_out.fillna(medians))

    def fitted(job: Job) -> Any:
        return _model(name, job).fit(job.X, job.rate, job.weight, groups=job.groups)

    model, seconds = timed_warm(fitted, job)
    return Outcome(model.predict(job.held_out), seconds)
