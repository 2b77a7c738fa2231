"""Timing for entrants that use numba, which compiles once for each installation."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numba.core.event import install_recorder

from benchmarks.accuracy.job import Job, timed


def _toy(family: str, rows: int = 2000) -> Job:
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, rows))
    X = pd.DataFrame({"a": a, "b": b, "c": pd.Categorical(rng.choice(list("pqrs"), rows))})
    counts = rng.poisson(np.exp(a + 2 * a * b)).astype(float)
    rate = {"binomial": counts.clip(max=1), "gamma": counts + 1}.get(family, counts)
    return Job(X, rate, np.ones(rows), X, family)


def timed_warm[T](fit: Callable[[Job], T], job: Job) -> tuple[T, float]:
    "Load the compiled code with a small fit. If the real fit still compiles, time it again."
    fit(_toy(job.family))
    with install_recorder("numba:compile") as compiled:
        found = timed(lambda: fit(job))
    return timed(lambda: fit(job)) if compiled.buffer else found
