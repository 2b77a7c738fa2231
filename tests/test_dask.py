"""Dask frames on the local scheduler, against the same tables in memory."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from books import FAMILIES, PREDICTORS, RICH, assert_same, book, cut
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, PredefinedSplit, TimeSeriesSplit

from adjnet import AdjNet, AdjNetAuto, AdjNetCV
from adjnet.inputs.tables import read_frame
from adjnet.sources import dask_training

POLICIES = book(6000)
SMALL = POLICIES[["body", "driver_age", "value", "exposure", "claims"]]
# Sorted by region, with empty partitions, one of a single row, and more than one round of merging.
ENDS = [0, 1, 300, 300, 900, 1500, 2000, 2600, 3500, 4100, 5000, 6000, 6000]


def quick(**params):
    return AdjNetCV(**{"family": "poisson", "lams": 8, "cv": 3, "lam_min_ratio": 0.02} | params)


def both(model, table, lazy, **arguments):
    "The model, fitted to the Dask frame, once that is known to equal the fit in memory."
    expected = quick().set_params(**model.get_params()).fit(table, "claims", **arguments)
    assert_same(model.fit(lazy, "claims", **arguments), expected)
    return model


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_fits_predicts_and_scores_as_in_memory(family):
    y, lazy = FAMILIES[family], cut(POLICIES, ENDS)

    def arguments(table):
        beside = {"exposure": table["exposure"], "offset": table["offset"]}
        beside |= {"exposure": None} if family == "binomial" else {}
        return (table[PREDICTORS], table[y], table["weight"]), beside

    (rows, beside), (lazy_rows, lazy_beside) = arguments(POLICIES), arguments(lazy)
    expected = quick(family=family, **RICH).fit(*rows, **beside)
    model = quick(family=family, **RICH).fit(*lazy_rows, **lazy_beside)
    assert np.count_nonzero(model.path_.coefs[-1]) > 10
    assert_same(model, expected)
    pd.testing.assert_frame_equal(model.rating_table(), expected.rating_table(), rtol=1e-6)
    predicted = model.predict(lazy, **lazy_beside).compute()
    assert predicted.index.equals(POLICIES.index)
    np.testing.assert_allclose(predicted, expected.predict(POLICIES, **beside), 1e-6, 1e-9)
    score = expected.score(*rows, **beside)
    assert model.score(*lazy_rows, **lazy_beside) == pytest.approx(score, abs=1e-9)


def test_a_lasso_with_many_solutions_has_the_same_fitted_values():
    table = POLICIES[[*PREDICTORS, "claims"]]
    model = AdjNet(3e-4, family="poisson", **RICH | {"l1_ratio": 1})
    found, expected = (model.fit(t, "claims").predict(table) for t in (cut(table, ENDS), table))
    np.testing.assert_allclose(found, expected, 1e-6)


def test_one_lambda_and_a_path():
    model, lazy = AdjNet(0, family="poisson"), cut(SMALL, ENDS)
    found, expected = (model.path(t, "claims", exposure="exposure", lams=5) for t in (lazy, SMALL))
    np.testing.assert_allclose(found.coefs, expected.coefs, atol=1e-6)
    found, expected = (
        model.fit(t, "claims", 2.0, exposure="exposure").coef_ for t in (lazy, SMALL)
    )
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("parquet", [{}, {"write_index": False}])
def test_series_from_other_files_line_up(tmp_path, parquet):
    for name in "ab":
        dd.from_pandas(POLICIES, 8).to_parquet(tmp_path / name, **parquet)
    a, b = dd.read_parquet(tmp_path / "a"), dd.read_parquet(tmp_path / "b")
    model = quick().fit(a[PREDICTORS], b["claims"], exposure=a["exposure"])
    assert_same(
        model, quick().fit(POLICIES[PREDICTORS], POLICIES.claims, exposure=POLICIES.exposure)
    )
    expected = model.predict(POLICIES, exposure="exposure")
    for exposure in a["exposure"], b["exposure"], "exposure":
        np.testing.assert_allclose(model.predict(a, exposure=exposure).compute(), expected)
    priced = a.assign(premium=model.predict(a, exposure="exposure"))
    np.testing.assert_allclose(priced.compute()["premium"], expected)


def test_a_filter_and_a_shuffle_keep_rows_together():
    lazy = dd.from_pandas(SMALL, 4).query("driver_age > 30").shuffle("body", ignore_index=True)
    table, model = SMALL.query("driver_age > 30"), AdjNet(1e-3, family="poisson")
    found, expected = (model.fit(t[["body", "value"]], t["claims"]).coef_ for t in (lazy, table))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_series_that_is_cut_elsewhere_is_matched_by_its_index():
    X, y = SMALL[["body", "value"]], SMALL["claims"]
    assert_same(quick().fit(dd.from_pandas(X, 4), dd.from_pandas(y, 7)), quick().fit(X, y))


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        (cut(SMALL, [6000])["claims"], ValueError, "2 partitions, but y has 1"),
        (cut(SMALL, [2000, 6000])["claims"], ValueError, "has 3,000 rows, but y has [24],000"),
        (cut(SMALL[::-1], [3000, 6000])["claims"], ValueError, "index of y is not that of X"),
        (SMALL["claims"], TypeError, "y must be a Dask series, not a Series in memory"),
        (cut(SMALL, [3000, 6000])["claims"].values, TypeError, "not a Dask array"),
        (None, ValueError, "y is None"),
        ("claim", ValueError, "needs the column 'claim'"),
    ],
)
def test_rows_that_do_not_line_up_are_refused(y, error, message):
    with pytest.raises(error, match=message):
        quick().fit(cut(SMALL[["body"]], [3000, 6000]), y)


def test_a_dask_series_beside_a_frame_in_memory_has_its_index_checked():
    with pytest.raises(ValueError, match="index of y"):
        quick().fit(SMALL[["body"]], cut(SMALL[::-1], [6000])["claims"])


def test_partitions_with_their_own_categories_and_dtypes():
    table = POLICIES[["region", "driver_age", "claims"]].copy()
    table.loc[:299, ["region", "driver_age"]] = np.nan
    parts = [table[a:b].copy() for a, b in [(300, 2000), (0, 300), (2000, 6000)]]
    parts[0] = parts[0].astype({"region": "category", "driver_age": int})
    parts[1] = parts[1].astype(float)  # as read_csv reads a blank column
    parts[2]["region"] = pd.Categorical(parts[2]["region"], parts[2]["region"].unique()[::-1])
    lazy = dd.from_map(lambda at: parts[at], range(3), meta=table[:0], enforce_metadata=False)
    with dask.config.set({"dataframe.convert-string": False}):
        raw = dd.from_map(lambda at: parts[at], range(3), meta=table[:0], enforce_metadata=False)
    table = table.loc[np.concatenate([part.index for part in parts])]
    for frame in lazy, raw:
        model = both(quick(ordinal=["driver_age"]), table, frame)
        np.testing.assert_allclose(model.predict(frame).compute(), model.predict(table))


def test_orders_that_disagree_need_the_users():
    orders = [["low", "mid"], ["mid", "high"]]
    parts = [
        pd.DataFrame({"risk": pd.Categorical(order * 20, order, True), "claims": [at, 2] * 20})
        for at, order in enumerate(orders)
    ]
    lazy = dd.from_map(lambda at: parts[at], range(2), meta=parts[0][:0], enforce_metadata=False)
    with pytest.raises(ValueError, match="order the categories of 'risk' differently"):
        quick().fit(lazy, "claims")
    both(quick(ordinal={"risk": ["low", "mid", "high"]}), pd.concat(parts), lazy)


def test_checks_look_at_the_whole_table():
    table = SMALL.sort_values("claims", ignore_index=True)  # most partitions have no claim
    table["exposure"] *= table.index >= 1000  # the first have no weight
    table["late"] = np.where(table.index % 3000 < 2000, 1.0, 5.0)  # constant in each of them
    both(quick(), table, cut(table, range(1000, 6001, 1000)), exposure="exposure")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"claims": 0}, "y is 0 throughout"),
        ({"exposure": 0.0, "claims": 0}, "weight or exposure is zero"),
        (
            {"claims": lambda t: t.claims.mask(t.index == 4500, -1)},
            "partition 10: y .*row 4500",
        ),
        ({"value": lambda t: t.value.mask(t.index == 7, np.inf)}, "'value' is infinite .* row 7"),
        ({"id": lambda t: "P" + t.index.astype(str)}, "'id' looks like an identifier"),
        ({"value": lambda t: t.value.round(1).astype(str)}, "'value' holds numbers as text"),
    ],
)
def test_bad_values_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(cut(SMALL.assign(**change), ENDS), "claims", exposure="exposure")


def test_what_cannot_work_is_refused_by_name(monkeypatch):
    lazy = cut(SMALL, ENDS)
    with pytest.raises(ValueError, match="cv=KFold cannot split a Dask frame"):
        quick(cv=KFold(3)).fit(lazy, "claims")
    with pytest.raises(ValueError, match="cv=None is not valid"):
        quick(cv=None).fit(lazy, "claims")
    with pytest.raises(TypeError, match="not a Dask Array"):
        quick().fit(lazy[["value"]].values, lazy["claims"])
    with pytest.raises(TypeError, match="needs a table in memory"):
        read_frame(lazy)
    with pytest.raises(ValueError, match="also among the predictors"):
        quick().fit(lazy, lazy["claims"])
    with pytest.raises(ValueError, match="no rows"):
        quick().fit(lazy[lazy["claims"] < 0], "claims")
    with pytest.raises(ValueError, match="more folds than there are groups"):
        quick(cv=7).fit(lazy, "claims", groups="body")
    monkeypatch.setattr(dask_training, "MOST_LEVELS", 1000)
    with pytest.raises(ValueError, match="'value' has over 1,000 levels"):
        quick(categorical=["value"]).fit(lazy, "claims")


def test_a_source_that_changes_between_reads_is_refused():
    sizes = iter([3000, 2000])
    lazy = dd.from_map(lambda _: SMALL[: next(sizes)], [0], meta=SMALL[:0])
    with pytest.raises(ValueError, match="other rows when it was read again"):
        quick().fit(lazy, "claims")


def test_folds_follow_the_seed_and_not_the_partitions():
    table = book(40_000)[["body", "weight", "claims"]]  # longer than one deck
    deviances = [
        both(quick(random_state=seed), table, dd.from_pandas(table, parts), sample_weight="weight")
        .cv_results_["deviance"][0]
        for seed, parts in [(0, 1), (0, 7), (1, 7)]
    ]  # fmt: skip
    assert deviances[0] == pytest.approx(deviances[1], 1e-12) != deviances[2]


@pytest.mark.parametrize("count", [3, 500, 15_000])
@pytest.mark.parametrize("kind", [int, str])
def test_groups_are_dealt_as_in_memory(count, kind):
    table = book(30_000)[["body", "claims"]].assign(owner=(np.arange(30_000) % count).astype(kind))
    both(quick(), table, dd.from_pandas(table, 9), groups="owner")


def test_given_folds():
    fold, lazy = np.arange(6000) % 3, cut(SMALL, ENDS)
    given = both(quick(cv=PredefinedSplit(fold)), SMALL, lazy)
    assert_same(quick().fit(cut(SMALL.assign(fold=fold), ENDS), "claims", groups="fold"), given)
    both(quick(cv=list(TimeSeriesSplit(3).split(SMALL))), SMALL, lazy)


@pytest.mark.parametrize("how", [10, None, [-1.2345, 0, 0.77]])
def test_a_column_of_too_many_values_gets_the_bands_that_it_has_in_memory(how):
    table = book(250_000)[["value", "body", "claims"]]
    both(quick(ordinal={"value": how}), table, cut(table, [0, 0, 10, 140_000, 250_000]))


LONG = {
    "skewed": lambda x: np.exp(3 * x),
    "mostly zero": lambda x: np.where(x > 0.2, x, 0),
    "gaps": lambda x: np.where(np.arange(len(x)) % 7, x, np.nan),
    "float32": lambda x: x.astype("f4"),
    "whole": lambda x: (1e6 * x).astype(int),
}


@pytest.mark.parametrize("kind", LONG)
def test_a_curve_of_too_many_values_is_that_of_the_full_list(kind):
    rng = np.random.default_rng(0)
    x, weight = np.sort(rng.normal(size=450_000)), rng.lognormal(size=450_000).round()
    table = pd.DataFrame({"x": LONG[kind](x), "y": rng.normal(np.sin(2 * x)), "w": weight})
    listed = AdjNetAuto(ordinal={"x": 255}).fit(table, "y", "w")  # counts every value
    for source in table, table[::-1], cut(table, [0, 5, 250_000, 450_000]):
        model = AdjNetAuto().fit(source, "y", "w")
        assert model.terms_.members == listed.terms_.members
        np.testing.assert_allclose(model.coef_, listed.coef_, atol=1e-8)


def test_predict_is_lazy_and_keeps_the_model_as_it_was():
    reads = []
    lazy = dd.from_map(lambda _: reads.append(1) or SMALL, [0], meta=SMALL[:0])
    with pytest.raises(NotFittedError):
        AdjNet().predict(lazy)
    model = AdjNet().fit(SMALL, "claims", offset="exposure")
    with pytest.raises(ValueError, match="fitted with an offset"):
        model.predict(lazy)
    with pytest.raises(ValueError, match="needs the column 'body'"):
        model.predict(lazy.drop(columns="body"), offset=0)
    predicted, expected = model.predict(lazy, offset=0), model.predict(SMALL, offset=0)
    assert isinstance(predicted, dd.Series) and not reads
    unseen = model.predict(lazy.assign(body="tank"), offset=0)
    model.fit(SMALL[:100], "claims")
    np.testing.assert_allclose(predicted.compute(), expected)
    with pytest.raises(ValueError, match="'body' has 'tank'"):
        unseen.compute()
