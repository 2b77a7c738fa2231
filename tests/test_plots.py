"""The plots draw the right numbers, and their labels can be read."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from adjnet import AdjNet, AdjNetAuto, AdjNetCV, compare_bases, diagnostics, plots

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


def bars(ax):
    "The width and the height of each bar of weight."
    paths = ax.figure.axes[1].collections[0].get_paths()
    return np.array([np.ptp(path.vertices, axis=0) for path in paths])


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
    "by effect": lambda m, ax: plots.relativities(m, "age", order="effect", ax=ax),
    "indications": lambda m, ax: plots.relativities(
        m, "age", intervals=diagnostics.indications(m, X, Y), ax=ax
    ),
    "actual by number": lambda m, ax: plots.actual_vs_expected(
        diagnostics.actual_vs_expected(m, X, Y, by="age"), ax=ax
    ),
    "two-way": lambda m, ax: plots.actual_vs_expected(
        diagnostics.actual_vs_expected(m, X, Y, by=("$cover$", "age")), ax=ax
    ),
    "importance": lambda m, ax: plots.importance(diagnostics.importance(m, X, Y), ax=ax),
    "dislocation": lambda m, ax: plots.dislocation(diagnostics.dislocation(m, 1.0, X), ax=ax),
    "stability": lambda m, ax: plots.stability(
        diagnostics.stability(m, X, Y, over=2000 + CODES % 9), ax=ax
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
    if legend := ax.get_legend():
        assert not legend.get_window_extent().overlaps(ax.get_window_extent())


def test_relativities_are_the_tables_and_all_100_are_named(model):
    style = dict(plt.rcParams)
    ax, table = plots.relativities(model, "$cover$"), model.rating_table()
    table = table[table["factor"] == "$cover$"].set_index("level", drop=False)
    table = table.loc[[f"${k}_^-${k + 1}" for k in range(100)]]
    assert np.allclose(ax.collections[-1].get_offsets()[:, 1], table["relativity"])
    assert np.allclose(bars(ax)[:, 1], table["weight"])
    assert [t.get_text().replace(r"\$", "$") for t in ax.get_xticklabels()] == list(table["level"])
    assert plt.rcParams["axes.grid"] == style["axes.grid"] and plt.gca() is ax


def test_both_choices_of_lam_are_marked(model):
    marked = [line.get_xdata()[0] for line in plots.cv_curve(model).lines[-2:]]
    assert marked == [model.lam_min_, model.lam_1se_]


def test_hundreds_of_levels_are_ranked_or_else_cut_to_the_heaviest():
    table = pd.DataFrame({"town": [f"t{k}" for k in CODES * rng.integers(1, 5, len(CODES))]})
    model = AdjNet(1e-3).fit(table, Y)
    ax, rows = plots.relativities(model, "town"), model.rating_table()[1:]
    assert f"{len(rows)} levels" in ax.get_xlabel()
    assert rows.loc[rows["coefficient"].idxmax(), "level"] in ax.texts[0].get_text()
    share, effect = ax.lines[-1].get_xydata()[:-1].T
    assert np.isclose(
        share[effect < 0].max(), rows.query("coefficient < 0").weight.sum() / len(Y), atol=2e-3
    )
    ax = plots.relativities(model, "town", order="natural")
    assert len(ax.get_xticklabels()) == 100 and "100 heaviest" in ax.get_xlabel()


def test_a_band_is_as_wide_as_its_numbers_and_its_bar_has_the_area_of_its_weight():
    model = AdjNet(0, family="poisson", ordinal={"age": [20, 21, 30, 60]}).fit(X[["age"]], Y)
    ax, table = plots.relativities(model, "age"), model.rating_table()[1:]
    assert bars(ax)[1:4, 0].tolist() == [1, 9, 30]
    assert np.allclose(bars(ax).prod(1), table["weight"])
    drawn = ax.lines[-1].get_ydata()
    assert np.allclose(drawn[~np.isnan(drawn)][::2], table["relativity"])
    assert ax.get_xticklabels()[-1].get_text() == "missing"


def test_a_plan_is_drawn_with_its_edits_and_a_band_that_lies_far_from_them(model):
    plan = model.plan().band({"age": [30, 45, 60]}).override({"age": {20: 0.2}})
    indicated = diagnostics.indications(plan, X, Y)
    ax = plots.relativities(plan, "age", intervals=indicated)
    assert np.isclose(ax.lines[-1].get_ydata()[0], 0.2)
    assert [label.get_text() for label in ax.get_xticklabels()] == ["30", "45", "60", "missing"]
    assert ax.get_ylim()[1] > indicated.query("factor == 'age'")["relativity_lower"].max()
    with pytest.raises(ValueError, match="does not have this model's table for 'age'"):
        plots.relativities(model, "age", intervals=indicated)


def test_a_skewed_column_has_a_log_axis_and_a_wild_value_no_room(model):
    density = pd.Series(np.exp(5 + 1.5 * X["value"]))
    table = diagnostics.actual_vs_expected(model, X, Y, by=density)
    assert plots.actual_vs_expected(table).get_xscale() == "log"
    table = diagnostics.actual_vs_expected(model, X, Y, by=X["value"].where(X.index > 0, 1e9))
    assert plots.actual_vs_expected(table).get_xlim()[1] < 6


@pytest.mark.parametrize("pair", [("lat", "long"), ("long", "lat")])
def test_longitude_runs_across_and_north_is_up(pair):
    places = pd.DataFrame({"lat": 49 + CODES / 30, "long": 4 + X["value"].clip(-2, 2)})
    model = AdjNet(1e-3, ordinal={"lat": 12, "long": 6}, interactions=[pair])
    ax = plots.relativities(model.fit(places, CODES + Y), pair)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("long", "lat") and not ax.yaxis_inverted()
    red, _, blue, _ = ax.collections[0].get_array()[[0, -1], 3].T
    assert red[0] < blue[0] and red[1] > blue[1]


def test_a_models_own_intervals_and_its_triples_are_drawn():
    table = pd.DataFrame({"a": CODES % 2, "b": CODES // 2 % 5, "c": X["_fuel"]}).astype(str)
    model = AdjNetAuto(interactions=[("a", "b", "c")], progress=False)
    model.fit(table, Y + (table["a"] + table["b"] + table["c"] == "13gas"))
    rows = model.rating_table().query("factor == 'b'")
    bands = plots.relativities(model, "b").collections[0].get_segments()
    assert np.allclose(np.array(bands)[:, :, 1], rows[["lower", "upper"]])
    panels = plots.relativities(model, ("c", "a", "b")).child_axes
    assert [panel.get_title() for panel in panels] == ["a 0", "a 1"]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda m: plots.relativities(m, "agee"), "Did you mean 'age'"),
        (lambda m: plots.relativities(m, "value"), "has a slope"),
        (lambda m: plots.cv_curve(AdjNet()), "needs a fitted AdjNetCV"),
        (lambda m: plots.coefficient_path(AdjNet()), r"model.path\(X, y\)"),
        (lambda m: plots.relativities(m, "age", order="size"), "order='size'"),
        (lambda m: plots.importance(X), "diagnostics.importance returns"),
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
