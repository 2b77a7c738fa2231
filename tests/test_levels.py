"""One level has one identity, and a column of any type is read or refused in adjnet's words."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from adjnet import AdjNet, AdjNetCV
from adjnet.inputs.levels import as_levels, hashes
from adjnet.inputs.tables import read_frame
from adjnet.terms.summaries import Counts

CODE = np.arange(900) % 3
Y = np.array([1.0, 2.0, 4.0])[CODE]
LIBRARIES = {
    "pandas": lambda table: table,
    "arrow": pa.table,
    "arrow-backed": lambda table: pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
}


def fitted(X, **settings):
    return AdjNet(1e-9, **settings).fit(X, Y)


def recovers(model, X):
    np.testing.assert_allclose(model.predict(X), Y, rtol=1e-5)


def bands(kind):
    return pd.DataFrame({"x": pd.cut(CODE * 30 + 5, np.array([0, 30, 50, 120], kind))})


def test_intervals_match_whatever_their_edges():
    forms = [bands(int), bands(float), bands(float).astype(str)]
    listed = list(bands(float)["x"].cat.categories)
    for form in forms:
        for settings in (
            {"categorical": ["x"], "base": {"x": listed[1]}},
            {"ordinal": {"x": listed}},
        ):
            model = fitted(form, **settings)
            for other in forms:
                recovers(model, other)


def test_levels_stored_in_another_spelling_still_match():
    spelt = "(0.0, 30.0]", "(30.0, 50.0]", "(50.0, 120.0]"
    for field, settings in ("levels", {"categorical": ["x"]}), ("order", {}):
        term = replace(fitted(bands(int), **settings).terms_.members[0], **{field: spelt})
        for kind in int, float:
            assert np.array_equal(term.reader(read_frame(bands(kind)))(slice(None)), CODE)


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(("first", "dtype"), [(2**60, "Int64"), (2**63 + 5, "UInt64")])
def test_long_integers_stay_apart(library, first, dtype):
    X = pd.DataFrame({"x": pd.array([first + int(k) if k else None for k in CODE], dtype)})
    model = fitted(LIBRARIES[library](X), categorical=["x"])
    assert list(model.coef_names_) == [f"x[{first + 1}]", f"x[{first + 2}]", "x[(missing)]"]
    recovers(model, X)
    recovers(model, X.astype(object))
    assert model.predict(X.dropna().astype(dtype.lower()))[:2] == pytest.approx([2, 4])


def test_partitions_of_different_dtypes_agree_on_levels_and_groups():
    ids = pd.array([2**60 + int(k) if at else None for at, k in enumerate(CODE)], "Int64")
    X = pd.DataFrame({"x": ids, "g": pd.array(2**60 + np.arange(900) // 9, "Int64"), "y": Y})
    model = AdjNetCV(categorical=["x"], cv=3, lams=5)
    expected = model.fit(X, "y", groups="g").cv_results_
    found = model.fit(dd.from_pandas(X, 3), "y", groups="g").cv_results_
    pd.testing.assert_frame_equal(found, expected, rtol=1e-6)
    assert len(model.coef_) == 4


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (np.array([2**60, 2**60 + 1]), np.array([2**60 + 1], "u8")),
        (np.array([2**60 + 1, 3]), np.array([3.0])),
        (np.array([0.5, 0.1]), np.array([0.1], "f4")),
        (np.array(["2020", "2021"], "M8[ns]"), np.array(["2021"], "M8[s]")),
        (np.array(["(0, 1]", "(1, 2]"], object), np.array(["(1.0, 2.0]"], object)),
    ],
)
def test_counts_merge_by_level(ours, theirs):
    first, second = (Counts(v, np.ones(len(v)), None, "text") for v in (ours, theirs))
    both = first.merge(second, "x")
    assert as_levels(both.values) == as_levels(ours) and both.weight.tolist() == [1, 2]


def test_zoned_times_are_instants_in_every_library():
    days = pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(CODE, "D")
    X = pd.DataFrame({"x": days})
    for library in LIBRARIES.values():
        model = fitted(library(X), categorical=["x"])
        assert model.coef_names_[0] == "x[2024-01-01 00:00:00+01:00]"
        for other in LIBRARIES.values():
            recovers(model, other(X.assign(x=days.tz_convert("Asia/Tokyo"))))
    in_utc = fitted(X.assign(x=days.tz_convert(None)), categorical=["x"])  # as format 1 may hold
    recovers(in_utc, pl.from_pandas(X))


def test_a_level_has_one_hash():
    day = pd.Timestamp("2024-01-01", tz="UTC")
    for forms in (
        [np.array([3]), np.array([3.0]), np.array([Decimal(3)]), np.array([3, "a"], object)],
        [np.array([0.1]), np.array([0.1], "f4"), np.array([Decimal("0.1")])],
        [np.array([-7]), np.array([-7], object)],
        [np.array([pd.Interval(0, 1)]), np.array([pd.Interval(0.0, 1.0)])],
        [np.array([day]), np.array([day.tz_convert("Asia/Tokyo")])],
        [np.array([day.date()]), np.array(["2024-01-01"], "M8[ns]")],
    ):
        assert len({hashes(form)[0] for form in forms}) == 1


@pytest.mark.parametrize(
    "codes",
    [
        ["2PRM21", "3ACC19", "1LIA20"],
        ["40-47-84", "20-00-00", "60-16-13"],
        ["45.20.11", "45.31.12", "47.78.90"],
        ["1234-56-78", "4711-13-01", "8000-01-01"],
    ],
)
def test_product_codes_are_levels(codes):
    X = pd.DataFrame({"x": np.array(codes)[CODE]})
    recovers(fitted(X), X)


def arrow(values, kind=None):
    return pa.table({"x": pa.array([values[k] for k in CODE], kind)})


def in_each_library(table):
    return table, table.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(table)


@pytest.mark.parametrize(
    "table",
    [
        arrow([Decimal("0.10"), Decimal("2.50"), None], pa.decimal128(5, 2)),
        arrow([Decimal(10**30 + k) for k in range(3)], pa.decimal128(38, 0)),
        arrow([dt.timedelta(1), dt.timedelta(2), None]),
        arrow([dt.time(1), dt.time(2), None]),
        arrow([dt.date(2020, 1, 1), dt.date(2021, 1, 1), None]),
        arrow([b"a", b"\xff", None]),
        arrow([True, False, None]),
        arrow(["a", "b", None], pa.string_view()),
        arrow([0.5, 1.5, None], pa.float16()),
    ],
    ids=lambda table: str(table.schema.types[0]),
)
def test_unusual_types_are_read_alike(table):
    for X in in_each_library(table):
        model = fitted(X, categorical=["x"])
        for other in in_each_library(table):
            recovers(model, other)


def test_decimals_and_wide_integers_are_numbers():
    wide = pl.DataFrame({"x": pl.Series(Y * 2).cast(pl.Int128)})
    for X in *in_each_library(arrow([Decimal(2), Decimal(4), Decimal(8)])), wide:
        assert fitted(X).coef_ == pytest.approx([0.5])


@pytest.mark.parametrize("values", [[[1], [2], []], [{"a": 1}] * 3, [dt.timedelta(1)] * 3])
def test_other_types_are_refused_by_name_unless_unused(values):
    table = arrow(values).append_column("code", pa.array(Y * 2))
    model = fitted(table.select(["code"]))
    for X in in_each_library(table):
        with pytest.raises((TypeError, ValueError), match="^Column 'x' holds"):
            fitted(X)
        recovers(model, X)
    with pytest.raises((TypeError, ValueError), match="^y (holds|must hold)"):
        AdjNet().fit(table.select(["code"]), table["x"])


@pytest.mark.parametrize(
    "values",
    [
        pa.array(CODE).cast(pa.time64("ns")),
        pa.array(CODE * 10**7, pa.int32()).cast(pa.date32()),
        pa.UnionArray.from_sparse(pa.array(0 * CODE, pa.int8()), [pa.array(CODE)]),
    ],
)
def test_what_arrow_cannot_convert_is_refused_by_name(values):
    with pytest.raises(TypeError, match="^Column 'x' holds values of the type"):
        fitted(pa.table({"x": values}))


def test_a_column_of_nulls_changes_nothing():
    for X in in_each_library(arrow([None] * 3).append_column("code", pa.array(Y * 2))):
        recovers(fitted(X, categorical=["x"]), X)


def test_the_index_that_pandas_left_in_an_arrow_table_is_no_predictor():
    X = pd.DataFrame({"x": CODE}, index=np.arange(900) ** 2)
    for table in pa.table(X), pa.RecordBatch.from_pandas(X):
        assert list(fitted(table).coef_names_) == ["x"]
