"""AdjNetAuto in use: inputs, refusals, tables, files and scikit-learn."""

import json
import pickle
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from test_marginal import ETA, X, Y, draw, fitted, link

import adjnet
from adjnet import AdjNet, AdjNetAuto, AdjNetCV, diagnostics
from adjnet.results.rating import rating_tables
from adjnet.sources import budget


@parametrize_with_checks([AdjNetAuto()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, pd.DataFrame.to_numpy])
def test_every_kind_of_table_gives_the_same_model(convert):
    model = AdjNetAuto(family="poisson").fit(convert(X), Y)
    np.testing.assert_allclose(model.predict(convert(X)), fitted().predict(X), rtol=1e-9)


def test_dask_gives_the_same_model():
    rng = np.random.default_rng(0)
    table = X.assign(y=Y, years=rng.uniform(0.5, 1, len(X)), holder=rng.integers(2000, size=len(X)))
    table = table.assign(power=table["power"].mask(Y == 3), lat=rng.uniform(50, 51, len(X)))
    table = table.sort_values("region", ignore_index=True)
    parts = dd.from_pandas(table, npartitions=5)
    settings = {"family": "poisson", "spatial": ("noise", "lat"), "monotone": {"age": -1}}
    here, there = (
        AdjNetAuto(**settings).fit(rows, "y", exposure="years", groups="holder")
        for rows in (table, parts)
    )
    np.testing.assert_allclose(there.predict(parts).compute(), here.predict(table), rtol=1e-6)
    ends = (model.predict_interval(rows) for model, rows in ((there, parts), (here, table)))
    for lazy, known in zip(*ends):
        np.testing.assert_allclose(lazy.compute(), known, rtol=1e-6)


def test_the_rating_table_is_the_model():
    model = fitted()
    frame, tables = model.terms_.read(X), rating_tables(model.fitted_, {"region": "a"})
    np.testing.assert_allclose(
        sum(table.eta(frame) for table in tables), link(model, X), atol=1e-12
    )
    table = model.rating_table()
    totals = table.groupby("factor")[["weight", "observed", "fitted"]].sum()
    np.testing.assert_allclose(totals, [[len(X), Y.sum(), Y.sum()]] * len(totals))
    assert (table["lower"] < table["coefficient"]).all()
    assert (table["coefficient"] < table["upper"]).all()
    assert table["credibility"][1:].between(0, 1).all()
    regions = table.query("factor == 'region'")
    assert regions["credibility"].corr(regions["observed"], method="spearman") > 0.95


def test_intervals_follow_exposure_offset_and_coverage():
    model, some = fitted(), X[:50]
    lower, upper = model.predict_interval(some)
    np.testing.assert_allclose(np.sqrt(lower * upper), model.predict(some))
    moved = model.predict_interval(some, exposure=2.0, offset=np.log(3))
    np.testing.assert_allclose(moved, [6 * lower, 6 * upper])
    low, high = model.predict_interval(some, coverage=0.5)
    np.testing.assert_allclose(np.log(high / low) / np.log(upper / lower), 0.67449 / 1.95996, 1e-5)
    with pytest.raises(ValueError, match="coverage=95"):
        model.predict_interval(some, coverage=95)


@pytest.mark.parametrize("estimator", [AdjNet(1e-3, l1_ratio=0), AdjNetCV(cv=3), AdjNetAuto()])
def test_rules_for_new_levels(estimator):
    model = estimator.set_params(family="poisson", interactions=[("region", "fuel")]).fit(X, Y)
    new = X[:5].assign(region="z")
    with pytest.raises(ValueError, match="did not see"):
        model.set_params(unseen={"region": "error", "fuel": "base"}).predict(new)
    based = model.set_params(unseen={"region": "base"}).predict(new)
    np.testing.assert_allclose(based, model.predict(new.assign(region="l")))

    tables = model.terms_.tables({"coefficient": model.fitted_.effects})
    frame = model.terms_.read(X[:5])
    rest = sum(table.eta(frame) for table in tables if "region" not in table.columns)
    np.testing.assert_allclose(link(model.set_params(unseen="average"), new), rest)
    with pytest.raises(ValueError, match="Did you mean 'a'"):
        model.predict(new.assign(region="A "))


def test_a_missing_number_that_is_new_is_rated_at_the_median():
    rates = (fitted().predict(X[:5].assign(age=age)) for age in (np.nan, X["age"].median()))
    np.testing.assert_array_equal(*rates)


@pytest.mark.parametrize("estimator", [AdjNet(1e-4), AdjNetCV(cv=3), AdjNetAuto()])
def test_importance_is_the_spread_of_each_terms_effect(estimator):
    model = estimator.set_params(ordinal=["age"]).fit(X, draw("gaussian", ETA))
    found, frame = model.importance(), model.terms_.read(X)
    assert [*found] == ["term", "kind", "edf", "importance"]
    assert found["importance"].is_monotonic_decreasing
    found = found.set_index("term")
    for table in model.terms_.tables({"coefficient": model.fitted_.effects})[1:]:
        assert found.loc[table.name, "importance"] == pytest.approx(table.eta(frame).std())
    assert found.loc[["age", "region"], "kind"].tolist() == ["curve", "factor"]
    assert 8 < found.loc["region", "edf"] <= 11


def test_a_saved_model_is_the_same_model(tmp_path):
    table = X.assign(postcode=np.arange(len(X)) % 100, lat=50 + X["age"] % 7 / 7, year=2020)
    model = AdjNetAuto(
        family="poisson", categorical=["postcode"], spatial=("noise", "lat"),
        fixed={"region": {"a": 1.1}}, unseen={"fuel": "error"},
    ).fit(table, Y)  # fmt: skip
    model.save(path := tmp_path / "model.json")
    new = table[:200].assign(postcode=np.arange(200))
    for again in adjnet.load(path), pickle.loads(pickle.dumps(model)):
        assert again.get_params() == model.get_params()
        assert np.array_equal(again.predict(new), model.predict(new))
        np.testing.assert_allclose(again.predict_interval(new), model.predict_interval(new), 1e-12)
        assert again.rating_table().equals(model.rating_table())
        assert again.importance().equals(model.importance())


@pytest.mark.parametrize("damage", [{"root": "AAAA"}, {"size": 3}, {"terms": []}, None])
def test_damaged_uncertainty_is_refused(tmp_path, damage):
    fitted().save(path := tmp_path / "model.json")
    document = json.loads(path.read_text("utf-8"))
    document |= {"sha256": None, "uncertainty": damage and document["uncertainty"] | damage}
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"is damaged: uncertainty"):
        adjnet.load(path)


def test_a_file_of_format_2_still_opens():
    "This file is never written again: it stands for the ones that users hold."
    folder = Path(__file__).parent / "format2/marginal"
    model, rows = adjnet.load(folder / "model.json"), pd.read_csv(folder / "expected.csv")
    found = model.predict(rows), *model.predict_interval(rows)
    np.testing.assert_allclose(found, rows[["rate", "lower", "upper"]].T, rtol=1e-9)
    assert {*model.importance()["kind"]} == {"curve", "factor", "location", "interaction"}


BAD_TABLES = {
    "infinite": (X.assign(power=X["power"].mask(Y == 4, np.inf)), Y),
    "blank": (X.assign(power=np.nan), Y),
    "numbers as text": (X.assign(power=X["power"].astype(str)), Y),
    "dates": (X.assign(age=pd.to_datetime(X["age"], unit="D")), Y),
    "the target": (X.assign(noise=Y), Y),
    "negative": (X, Y - 1),
    "no claims": (X, 0 * Y),
    "short": (X, Y[1:]),
    "empty": (X[:0], Y[:0]),
}


@pytest.mark.parametrize("fault", BAD_TABLES)
def test_bad_input_gets_the_errors_of_adjnet(fault):
    messages = []
    for estimator in AdjNet, AdjNetAuto:
        with pytest.raises(ValueError) as caught:
            estimator(family="poisson").fit(*BAD_TABLES[fault])
        messages.append(str(caught.value))
    assert messages[0] == messages[1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_order": 4}, "max_order=4"),
        ({"interactions": "all"}, "'auto', None"),
        ({"interactions": [("age", "age")]}, "different columns"),
        ({"interactions": [("age", "Fuel")]}, "Did you mean 'fuel'"),
        ({"spatial": "age"}, "two columns"),
        ({"spatial": ("age", "region")}, "does not hold numbers"),
        ({"spatial": ("age", "power")}, "in degrees"),
        ({"monotone": {"region": 1}}, "no order"),
        ({"monotone": {"age": 1}, "fixed": {"age": {30: 1}}}, "both fixed and monotone"),
        ({"fixed": {"region": {"z": 1.1}}}, "fixed names 'z'"),
        ({"fixed": {"region": {"a": 0}}}, "above 0"),
        ({"fixed": {"region": 1.1}}, "by level"),
        ({"fixed": {"age": {200: 1.1, 300: 1.2}}}, "one value for all of the band"),
        ({"unseen": "mean"}, "'average'"),
        ({"unseen": {"Region": "base"}}, "Did you mean 'region'"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        AdjNetAuto(family="poisson", **settings).fit(X, Y)


@pytest.mark.parametrize("tool", [diagnostics.bootstrap, diagnostics.suggest_interactions])
def test_tools_that_it_makes_needless_say_so(tool):
    with pytest.raises(TypeError, match="AdjNetAuto"):
        tool(fitted(), X, Y)


def test_a_fit_that_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(budget, "spare_bytes", lambda: 10**7)
    with pytest.raises(MemoryError, match="a factor of 6,000 levels"):
        AdjNetAuto(categorical=["noise"]).fit(X, Y)


@pytest.mark.parametrize("rows", [1, 2, 5, 30])
@pytest.mark.parametrize("family", ["gaussian", "gamma"])
def test_tiny_tables_give_finite_models(family, rows):
    y = draw("gamma", ETA[:rows])
    model = AdjNetAuto(family=family).fit(X[:rows], y)
    assert np.isfinite([model.predict(X), *model.predict_interval(X)]).all()
    assert model.predict(X[:rows]).sum() == pytest.approx(y.sum())
