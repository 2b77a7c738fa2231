"""The plots draw the right numbers, and their labels can be read."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from adjnet import AdjNet, AdjNetCV, compare_bases, diagnostics, plots

rng = np.random.default_rng(0)
CODES = rng.integers(100, size=20_000)
X = pd.DataFrame(
    {
        "$cover$": np.array([f"${k}_^-${k + 1}" for k in range(100)])[CODES],
        "age": np.where(rng.random(20_000) < 0.02, np.nan, rng.integers(18, 90, 20_000)),
        "_fuel": rng.choice(["diesel", "petrol", "gas"], 20_000),
        "value": rng.normal(size=20_000),
    }
)
Y = rng.poisson(np.exp(np.sin(CODES) / 3 + (X["age"] < 30) * (0.3 + (X["_fuel"] == "gas") / 2)))


@pytest.fixture(scope="module")
def model():
    settings = {"ordinal": ["age"], "interactions": [("age", "_fuel")], "l1_ratio": [1, 0.5]}
    return AdjNetCV(family="poisson", lams=15, cv=3, progress=False, **settings).fit(X, Y)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def bases(ax):
    comparison = compare_bases(AdjNet(1e-3), X[["$cover$"]], Y, "$cover$")
    return plots.base_comparison(comparison, ax=ax)


PLOTS = {
    "path": lambda m, ax: plots.coefficient_path(m, ax=ax),
    "factor's path": lambda m, ax: plots.coefficient_path(m, "$cover$", ax=ax),
    "cv": lambda m, ax: plots.cv_curve(m, ax=ax),
    "factor": lambda m, ax: plots.relativities(m, "$cover$", ax=ax),
    "bands": lambda m, ax: plots.relativities(m, "age", ax=ax),
    "pair": lambda m, ax: plots.relativities(m, ("_fuel", "age"), ax=ax),
    "bases": lambda m, ax: bases(ax),
    "actual": lambda m, ax: plots.actual_vs_expected(
        diagnostics.actual_vs_expected(m, X, Y, by="$cover$"), ax=ax
    ),
    "lift": lambda m, ax: plots.lift(diagnostics.lift(m, X, Y), ax=ax),
    "double lift": lambda m, ax: plots.lift(diagnostics.double_lift(m, 1.0, X, Y), ax=ax),
    "lorenz": lambda m, ax: plots.lorenz({"$1^^$": diagnostics.lorenz(m, X, Y)}, ax=ax),
}


@pytest.mark.parametrize("name", PLOTS)
def test_each_plot_draws_on_its_axes_with_no_overlap(model, name):
    ax = plt.subplots(figsize=(5, 3))[1]
    assert PLOTS[name](model, ax) is ax and len(plt.get_fignums()) == 1
    ax.figure.canvas.draw()  # the levels are not valid mathematics
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert not any(a.padded(-0.5).overlaps(b.padded(-0.5)) for a, b in zip(boxes, boxes[1:]))


def test_relativities_are_the_tables_and_all_100_are_named(model):
    style = dict(plt.rcParams)
    ax, table = plots.relativities(model, "$cover$"), model.rating_table()
    table = table[table["factor"] == "$cover$"]
    assert np.allclose(ax.collections[-1].get_offsets()[:, 1], table["relativity"])
    assert np.allclose([bar.get_height() for bar in ax.figure.axes[1].patches], table["weight"])
    assert [t.get_text().replace(r"\$", "$") for t in ax.get_xticklabels()] == list(table["level"])
    assert plt.rcParams["axes.grid"] == style["axes.grid"] and plt.gca() is ax


def test_both_choices_of_lam_are_marked(model):
    marked = [line.get_xdata()[0] for line in plots.cv_curve(model).lines[-2:]]
    assert marked == [model.lam_min_, model.lam_1se_]


def test_the_lightest_of_many_levels_are_left_out_and_the_label_says_so():
    table = pd.DataFrame({"town": [f"t{k}" for k in CODES * rng.integers(1, 5, len(CODES))]})
    ax = plots.relativities(AdjNet(1e-3).fit(table, Y), "town")
    assert len(ax.get_xticklabels()) == 100 and "100 heaviest" in ax.get_xlabel()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda m: plots.relativities(m, "agee"), "Did you mean 'age'"),
        (lambda m: plots.relativities(m, "value"), "has a slope"),
        (lambda m: plots.cv_curve(AdjNet()), "needs a fitted AdjNetCV"),
        (lambda m: plots.coefficient_path(AdjNet()), r"model.path\(X, y\)"),
        (lambda m: plots.lift(m), "diagnostics.lift returns"),
        (lambda m: plots.base_comparison(m), "compare_bases"),
    ],
)
def test_bad_input_is_named(model, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(model)


def test_a_level_with_no_interval_is_marked():
    shops = pd.DataFrame({"shop": [*"aaabbbxx", *"xxyz" * 200]})
    claims = np.random.default_rng(0).poisson(shops["shop"].map({"y": 0.1, "z": 0.6}).fillna(0.3))
    model = AdjNet(0.01, family="poisson").fit(shops, claims)
    intervals = diagnostics.bootstrap(model, shops, claims, samples=30)
    ax = plots.relativities(model, "shop", intervals=intervals)
    [hollow], _ = ax.get_legend_handles_labels()
    assert hollow.get_offsets()[:, 0].tolist() == [0, 1] and ax.get_xlabel() == "shop"
