"""superglm's discrete REML: a spline for each number and a random effect for each factor."""

from typing import Any

import superglm

from benchmarks.accuracy.compiled import timed_warm
from benchmarks.accuracy.inputs import factors, for_splines, knots, overdispersed
from benchmarks.accuracy.job import Job, Outcome

PACKAGES = ("superglm",)


def fitted(job: Job) -> Any:
    features = {name: superglm.Numeric() for name in job.X}
    for name, k in knots(job.X).items():
        features[name] = superglm.Spline(kind="cr", k=k, knot_strategy="quantile")
    features |= {name: superglm.RandomEffect() for name in factors(job.X)}
    family = superglm.Tweedie(p=1.5) if job.family == "tweedie" else job.family
    model = superglm.SuperGLM(
        family=superglm.NegativeBinomial(theta="auto") if overdispersed(job) else family,
        features=features,
        interactions=[job.spatial] if job.spatial else None,
        discrete=True,
        n_jobs=1,
    )
    return model.fit_reml(job.X, job.rate, sample_weight=job.weight)


def run(job: Job) -> Outcome:
    job = for_splines(job)
    model, seconds = timed_warm(fitted, job)
    return Outcome(model.predict(job.held_out), seconds)
