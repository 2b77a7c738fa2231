"""A book of policies for the Dask tests, and the comparison of two fitted models."""

import dask.dataframe as dd
import numpy as np
import pandas as pd

from adjnet.datasets import motor_portfolio

PREDICTORS = ["region", "body", "fuel", "driver_age", "vehicle_age", "value"]
RICH = {
    "l1_ratio": 0.9,  # with these terms, a pure lasso has more than one solution
    "ordinal": {"driver_age": 12, "vehicle_age": None},
    "interactions": [("body", "fuel"), ("driver_age", "fuel"), ("value", "body")],
    "monotone": {"vehicle_age": -1},
}
FAMILIES = {
    "gaussian": "claims",
    "poisson": "claims",
    "tweedie": "amount",
    "gamma": "cost",
    "binomial": "claimed",
}


def book(rows):
    "Policies in order of region, with a target for each family. Some have no weight."
    rng = np.random.default_rng(1)
    table = motor_portfolio(rows).astype({"region": str}).sort_values("region", ignore_index=True)
    return table.assign(
        value=rng.normal(size=rows),
        weight=rng.integers(4, size=rows),
        offset=rng.normal(0, 0.2, rows),
        claimed=table["claims"] > 0,
        cost=rng.gamma(2, table["driver_age"] * table["exposure"]),
    )


def cut(table, ends):
    "A Dask frame whose partitions end at these rows, and whose divisions are not known."
    return dd.from_map(lambda a, b: table.iloc[a:b], [0, *ends[:-1]], ends, meta=table.iloc[:0])


def assert_same(found, expected):
    "Two fitted `AdjNetCV` agree to 1e-6."
    assert list(found.coef_names_) == list(expected.coef_names_)
    assert found.base_levels_ == expected.base_levels_
    for name in "coef_", "intercept_", "lam_":
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), 1e-6, 1e-7)
    np.testing.assert_allclose(found.path_.coefs, expected.path_.coefs, 1e-6, 1e-7)
    pd.testing.assert_frame_equal(found.cv_results_, expected.cv_results_, rtol=1e-6)
