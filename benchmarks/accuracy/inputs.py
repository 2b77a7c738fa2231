"""The columns of a job, in the form that suits each kind of peer."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy.job import Job

TREE_LEVELS = 500  # trees overfit a factor with more
SKEWED = 2
SPLINE_VALUES = 5  # a number with fewer distinct values is a straight line
KNOTS = 15


def factors(X: pd.DataFrame, above: int = 0) -> list[str]:
    "The factors that have more than `above` levels."
    return [name for name in X.select_dtypes("category") if len(X[name].cat.categories) > above]


def for_trees(job: Job) -> Job:
    "A large factor becomes its labels' rank. Postcodes and schools sort near their neighbours."

    def ranked(X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{name: X[name].cat.codes for name in factors(X, TREE_LEVELS)})

    return replace(job, X=ranked(job.X), held_out=ranked(job.held_out))


def for_splines(job: Job) -> Job:
    """Numbers are kept to the training range, logged if skewed, and filled in with a flag.

    A factor of two levels becomes 0 and 1, and a constant column goes.
    """
    both, rows = pd.concat([job.X, job.held_out], ignore_index=True), len(job.X)
    for name in set(factors(both)) - set(factors(both, 2)):
        both[name] = both[name].cat.codes
    for name in both.select_dtypes("number"):
        seen = both[name][:rows].astype(float)
        column = both[name].astype(float).clip(seen.min(), seen.max())
        if seen.isna().any():
            both[f"{name}_missing"] = column.isna().astype(float)
        column = column.fillna(seen.median())
        both[name] = np.log1p(column) if seen.min() >= 0 and seen.skew() > SKEWED else column
    both = both.loc[:, both[:rows].nunique() > 1]
    return replace(job, X=both[:rows], held_out=both[rows:].reset_index(drop=True))


def knots(X: pd.DataFrame) -> dict[str, int]:
    "The size of the spline of each number that gets one."
    distinct = X.select_dtypes("number").nunique()
    return {name: min(KNOTS, n - 1) for name, n in distinct.items() if n >= SPLINE_VALUES}


def overdispersed(job: Job) -> bool:
    "Whether the target is a plain count that varies far more than a Poisson count would."
    counts = job.family == "poisson" and (job.weight == 1).all()
    return bool(counts and job.rate.var() > 2 * job.rate.mean())
