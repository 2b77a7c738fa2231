"""Arguments that are also in X, rows that hold nothing, rare events, and settings in odd forms."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from books import FAMILIES, assert_same, book, cut

import adjnet
from adjnet import AdjNet, AdjNetCV
from adjnet.inputs.folds import deal, make_folds
from adjnet.inputs.tables import read_frame

BOOK = book(1500).assign(
    holder=np.arange(1500) // 3, fleet=lambda t: "f" + (t.index % 9).astype(str)
)
X, CLAIMS, YEARS = BOOK[["body", "driver_age"]], BOOK["claims"], BOOK["exposure"]
LIBRARIES = {"pandas": pd.DataFrame, "polars": pl.from_pandas, "arrow": pa.table, "dask": None}


def fit(library, table, model=None, y=CLAIMS, **given):
    "Fit with each argument as bare values, in the library's own form."
    model = model or AdjNetCV(family="poisson", cv=3, lams=3)
    given = {what: np.asarray(values) for what, values in (given | {"y": y}).items()}
    if library != "dask":
        return model.fit(LIBRARIES[library](table), **given)
    both = cut(table.assign(**{f"_{k}": values for k, values in given.items()}), [2, 2, 700, 1500])
    return model.fit(both[list(table)], **{what: both[f"_{what}"] for what in given})


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    ("column", "what", "values"),
    [
        (YEARS, "exposure", YEARS),
        ((365 * YEARS).astype("f4"), "exposure", YEARS),
        (BOOK["weight"], "sample_weight", BOOK["weight"] / BOOK["weight"].sum()),
        (BOOK["offset"], "offset", BOOK["offset"]),
        (YEARS, "offset", np.log(YEARS / 12)),
        (BOOK["holder"], "groups", BOOK["holder"]),
        (BOOK["fleet"], "groups", BOOK["fleet"]),
    ],
)
def test_an_argument_is_no_predictor_unless_a_setting_names_it(library, column, what, values):
    with pytest.raises(ValueError, match=f"'copy' repeats .*{what}.*penalty_factor"):
        fit(library, X.assign(copy=column), **{what: values})
    meant = AdjNetCV(family="poisson", cv=3, lams=3, penalty_factor={"copy": 1})
    assert "copy" in fit(library, X.assign(copy=column), meant, **{what: values}).feature_names_in_


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("column", [CLAIMS, CLAIMS > 0])
@pytest.mark.parametrize("settings", [{}, {"categorical": ["copy"]}])
def test_the_target_is_never_a_predictor(library, column, settings):
    with pytest.raises(ValueError, match="'copy' equals y"):
        fit(library, X.assign(copy=column), AdjNet(0.01, **settings), column)


@pytest.mark.parametrize("library", LIBRARIES)
def test_what_only_resembles_an_argument_is_a_predictor(library):
    flag = np.arange(1500) % 2
    table = X.assign(one=1.0, other=np.r_[flag[:700], 1 - flag[700:]])  # equal in some partitions
    given = {"sample_weight": np.ones(1500), "offset": 0.01 * X["driver_age"]}
    assert fit(library, table, y=flag, **given).n_features_in_ == 4


def test_an_exposure_is_known_by_its_name_and_in_an_array():
    model, table = AdjNet(0.01, family="poisson"), X.assign(exposure=YEARS)
    with pytest.raises(ValueError, match="exposure='exposure'"):
        model.fit(table, CLAIMS, exposure=table["exposure"].clip(upper=0.9))
    with pytest.raises(ValueError, match="'x1' repeats exposure"):
        model.fit(table.to_numpy()[:, 1:].astype(float), CLAIMS, exposure=YEARS)
    model.fit(table.assign(duration=YEARS), CLAIMS, exposure="exposure")
    assert list(model.feature_names_in_) == [*X, "duration"]


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("what", ["sample_weight", "exposure"])
def test_a_row_with_no_weight_may_hold_anything(library, family, what):
    kept, model = BOOK["weight"] > 0, AdjNet(1e-3, family=family, tol=1e-9)
    y, offset = BOOK[FAMILIES[family]].astype(float), BOOK["offset"]
    table = X.assign(y=y.where(kept), w=BOOK["weight"], o=offset.where(kept, -np.inf))
    given = {"y": "y", what: "w", "offset": "o"}
    coef, score = model.fit(table[kept], **given).coef_, model.score(table[kept], **given)
    whole = dd.from_pandas(table, 2) if library == "dask" else LIBRARIES[library](table)
    np.testing.assert_allclose(model.fit(whole, **given).coef_, coef, 1e-5, 1e-8)
    assert model.score(whole, **given) == pytest.approx(score)
    with pytest.raises(ValueError, match="y is missing"):
        model.fit(table.assign(w=1), **given)


NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
TWO = 1.0 * np.isin(np.arange(300), [4, 250])


@pytest.mark.parametrize("groups", [None, np.arange(300) // 10])
@pytest.mark.parametrize(
    ("family", "y"),
    [("binomial", TWO), ("binomial", 1 - TWO), ("poisson", TWO), ("tweedie", 9 * TWO)],
)
def test_two_events_are_enough_with_any_seed(family, y, groups):
    table, named = NOISE.assign(y=y), {}
    if groups is not None:
        table, named = table.assign(g=groups), {"groups": "g"}
    for seed in range(8):
        model = AdjNetCV(family=family, cv=2, lams=4, random_state=seed).fit(table, "y", **named)
        assert model.predict(NOISE).mean() == pytest.approx(y.mean(), 1e-3)
    assert_same(AdjNetCV(**model.get_params()).fit(cut(table, [3, 100, 300]), "y", **named), model)


@pytest.mark.parametrize("groups", [None, np.arange(50_000) // 100, np.arange(50_000) // 2])
def test_rare_events_are_spread_evenly_and_common_ones_dealt_as_ever(groups):
    frame, weight = read_frame(np.zeros((50_000, 1))), np.ones(50_000)

    def dealt(*marks):
        return make_folds(10, frame, weight, weight, groups, 0, marks)[0]

    rare = np.arange(50_000) % 2500 == 0
    assert (np.bincount(dealt(rare)[rare]) == 2).all()
    np.testing.assert_allclose(np.bincount(dealt(rare)), 5000, 0.06)
    assert np.array_equal(dealt(np.arange(50_000) % 250 == 0), dealt())
    assert groups is not None or np.array_equal(dealt(), deal(50_000, 10, np.random.default_rng(0)))


def test_one_event_cannot_be_cross_validated():
    model, table = AdjNetCV(family="poisson"), NOISE.assign(y=TWO, g=np.arange(300) % 41)
    for form in table, dd.from_pandas(table, 2):
        with pytest.raises(ValueError, match="all but one group.*AdjNet with a given lam"):
            model.fit(form, "y", groups="g")
    with pytest.raises(ValueError, match="all but one row"):
        model.fit(NOISE[:100], TWO[:100])


@pytest.mark.parametrize(
    "setting",
    [
        lambda: {"categorical": iter(["driver_age"])},
        lambda: {"ordinal": (name for name in ["driver_age"])},
        lambda: {"ordinal": {"driver_age": iter([30, 50])}},
        lambda: {"interactions": zip(["body"], ["driver_age"])},
        lambda: {"interactions": [iter(["body", "driver_age"])]},
        lambda: {"bounds": {"driver_age": iter([0, 1])}},
        lambda: {"bounds": {"driver_age": {0, 1}}},
        lambda: {"lams": iter([0.1, 0.01])},
        lambda: {"l1_ratio": iter([0.5, 1])},
        lambda: {"scaling": iter(["none"])},
        lambda: {"cv": [iter([[0, 1], [2]])]},
    ],
)
def test_a_setting_that_cannot_be_read_twice_is_refused(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting()))}"):
        AdjNetCV(**setting()).fit(X, CLAIMS)


@pytest.mark.parametrize(
    "settings",
    [
        {"categorical": ["driver_age"], "lams": [0.1, 0.01], "l1_ratio": [0.5, 1.0]},
        {"ordinal": ["driver_age"], "scaling": ["none", "adjusted"]},
        {"ordinal": {"driver_age": 4}, "monotone": {"driver_age": -1}, "base": {"body": "van"}},
        {"penalty_factor": {"body": 0.5}, "bounds": {"driver_age": (0, 1)}},
        {"interactions": [("body", "driver_age")]},
    ],
)
def test_a_series_means_its_list_or_dict(settings, tmp_path):
    expected = AdjNetCV(**{"cv": 3, "lams": 5} | settings).fit(X, CLAIMS)
    series = {name: pd.Series(value) for name, value in settings.items()}
    found = AdjNetCV(**{"cv": 3, "lams": 5} | series).fit(X, CLAIMS)
    assert_same(found, expected)
    pd.testing.assert_frame_equal(found.rating_table(), expected.rating_table())
    found.save(tmp_path / "model.json")
    assert_same(adjnet.load(tmp_path / "model.json").fit(X, CLAIMS), expected)
