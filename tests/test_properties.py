"""What must hold for any table, family and options, on tables that Hypothesis draws."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import FAMILIES, SCALINGS, Objective, draw_target, dummy_columns
from plans import look_up

import adjnet
from adjnet import AdjNet, AdjNetCV

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
quick = settings(max_examples=40)
SIZES = {"a": [2, 3, 7, 30], "b": [3, 5], "rank": [2, 4, 12]}


@st.composite
def cases(draw):
    "A table, its target, weights and offset, and the options of a model."
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.sampled_from([60, 257, 1000]))
    names = draw(
        st.lists(st.sampled_from([*SIZES, "x", "skewed", "flag"]), min_size=1, unique=True)
    )
    X, eta = pd.DataFrame(index=range(rows)), np.zeros(rows)
    for name in names:
        if name in SIZES:
            size = draw(st.sampled_from(SIZES[name]))
            codes = rng.choice(size, rows, p=rng.dirichlet(np.ones(size)))
            codes[:size] = rng.permutation(size)
            X[name] = codes if name == "rank" else [f"L{code}" for code in codes]
            eta += rng.normal(0, 0.5, size)[codes]
        else:
            z = rng.normal(size=rows)
            X[name] = {"x": 50 + 10 * z, "skewed": np.exp(1.5 * z), "flag": 5.0 * (z > 0.5)}[name]
            eta += rng.normal(0, 0.4) * z
    weight = rng.lognormal(0, draw(st.sampled_from([0.01, 1])), rows)
    offset = rng.normal(0, draw(st.sampled_from([0, 0.5])), rows)
    options = {
        "family": draw(st.sampled_from(FAMILIES)),
        "l1_ratio": draw(st.sampled_from([1, 0.5, 0])),
        "scaling": draw(st.sampled_from(SCALINGS)),
        "penalty_factor": draw(st.dictionaries(st.sampled_from(names), st.sampled_from([0.3, 4]))),
        "ordinal": ["rank"] if "rank" in X else None,
    }
    return X, draw_target(options["family"], eta + offset, rng), weight, offset, options


def pairs_of(X):
    pairs = [(a, b) for a in X for b in X if a != b]
    return st.lists(st.sampled_from(pairs), max_size=2) if pairs else st.none()


LAMS = st.sampled_from([3e-4, 3e-3, 0.03, 3])


@quick
@given(cases(), LAMS, st.data())
def test_the_optimality_conditions_hold(case, lam, data):
    X, y, weight, offset, options = case
    limits = st.sampled_from([(0, np.inf), (-0.05, 0.1)])
    bounds = data.draw(st.dictionaries(st.sampled_from(list(X)), limits, max_size=1))
    ordered = options.pop("ordinal") or ()
    if ordered and options["scaling"] == "adjusted":  # the oracle has no scale for steps
        options["scaling"] = "standardize"
    model = AdjNet(lam, bounds=bounds, ordinal=ordered, **options).fit(X, y, weight, offset=offset)
    columns = dummy_columns(X, weight, drop=bounds, ordered=ordered)
    objective = Objective(columns, y, weight, offset, bounds=bounds, **options)
    coef = objective.aligned(model.coef_, model.coef_names_)
    assert objective.kkt_violation(lam, model.intercept_, coef) < 1e-5


@quick
@given(cases(), LAMS, st.booleans(), st.data())
def test_names_orders_units_and_origins_change_no_prediction(case, lam, search, data):
    X, y, weight, offset, options = case
    options |= {"interactions": data.draw(pairs_of(X)), "tol": 1e-9}
    options["scaling"] = options["scaling"].replace("none", "adjusted")  # "none" goes by the units
    changes = {
        "a": lambda a: a.map({f"L{code}": f"M{99 - code}" for code in range(30)}),
        "b": lambda b: b.str.lower().astype("category"),
        "rank": lambda rank: 100 + 3 * rank,
        "x": lambda x: 1e6 - 1e3 * x,
        "skewed": lambda skewed: skewed / 1e5,
        "flag": lambda flag: 1 - flag / 5,
    }
    other = pd.DataFrame({name: changes[name](X[name]) for name in X.columns[::-1]})

    def predictions(table, order, unit):
        folds = [(order % 3 != k, order % 3 == k) for k in range(3)]
        model = AdjNetCV(lams=[30 * lam, lam], cv=folds) if search else AdjNet(lam)
        model.set_params(**options)
        model.fit(table.iloc[order], y[order], unit * weight[order], offset=offset[order])
        return model.predict(table, offset=offset)

    rows = np.arange(len(X))
    np.testing.assert_allclose(
        predictions(other, rows[::-1], 1e4), predictions(X, rows, 1), 1e-5, 1e-6
    )


@quick
@given(cases(), LAMS, st.sampled_from(["auto", "first", "most_common"]), st.booleans(), st.data())
def test_the_table_and_the_saved_model_predict_the_same(case, lam, base, search, data):
    X, y, weight, offset, options = case
    for name in X.columns.intersection(list(SIZES)) if data.draw(st.booleans()) else ():
        X[name] = X[name].where(X.index % 9 > 0)
    model = AdjNetCV(lams=[30 * lam, lam], cv=3, relax=True) if search else AdjNet(lam)
    model.set_params(base=base, interactions=data.draw(pairs_of(X)), **options)
    expected = model.fit(X, y, weight, offset=offset).predict(X, offset=0)
    np.testing.assert_allclose(look_up(model.rating_table(), X), expected, 1e-8, 1e-10)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.json")
        loaded = adjnet.load(Path(folder) / "model.json")
    np.testing.assert_array_equal(loaded.predict(X, offset=0), expected)
    pd.testing.assert_frame_equal(loaded.rating_table(), model.rating_table())
