"""The same table in any container or dtype gives the same fit, and bad input a clear error."""

import copy
import datetime
import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from adjnet import AdjNet, AdjNetCV

ROWS = 600
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "region": rng.choice(["north", "south", "east", "west"], ROWS),
        "garage": rng.random(ROWS) < 0.3,
        "zone": rng.integers(1, 6, ROWS),
        "age": rng.integers(18, 80, ROWS),
        "value": rng.integers(40, 4000, ROWS) / 4,
    }
)
YEARS = pd.Series(rng.uniform(0.2, 1, ROWS))
RATE = np.exp(0.5 * X["region"].eq("east") + 0.1 * X["zone"] - X["age"] / 60 + X["value"] / 1000)
Y = pd.Series(rng.poisson(RATE * YEARS), name="claims")
NUMBERS = X[["zone", "age", "value"]].to_numpy()


def fitted(table=X, y=Y, weight=None, exposure=None, offset=None, **settings):
    model = AdjNet(0.005, **{"family": "poisson", "tol": 1e-9} | settings)
    return model.fit(table, y, weight, exposure=exposure, offset=offset)


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def put(values, row, value):
    values = values.astype(object if isinstance(value, str) else float)
    values.iloc[row] = value
    return values


FORMS = {
    "object": lambda t: t.astype(object),
    "category": lambda t: t.astype(dict.fromkeys(["region", "garage", "zone", "age"], "category")),
    "float32": lambda t: t.astype(dict.fromkeys(["zone", "age", "value"], "float32")),
    "small": lambda t: t.astype({"zone": "UInt8", "age": "Int8"}),
    "nullable": lambda t: t.convert_dtypes(),
    "arrow-backed": lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
    "arrow": lambda t: pa.Table.from_pandas(t),
    "dictionary": lambda t: pa.table(FORMS["category"](t)).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "polars categorical": lambda t: pl.from_pandas(t).cast({"region": pl.Categorical}),
    "polars enum": lambda t: pl.from_pandas(t).cast(
        {"region": pl.Enum(["west", "unused", "east", "north", "south"])}
    ),
    "polars decimal": lambda t: pl.from_pandas(t).cast({"value": pl.Decimal(10, 2)}),
    "decimal": lambda t: t.assign(value=t["value"].map(Decimal)),
    "csv": lambda t: pd.read_csv(io.StringIO(t.to_csv(index=False))),
    "reordered": lambda t: t[t.columns[::-1]],
    "dict": lambda t: t.to_dict("list"),
    "records": lambda t: t.to_dict("records"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("gaps", [False, True])
def test_any_form_of_a_frame(form, gaps):
    table = X.copy()
    if gaps:
        for k, name in enumerate(["region", "garage", "zone", "age"]):
            table[name] = table[name].where(np.arange(ROWS) % 11 != k)
    settings = {"categorical": ["zone"], "ordinal": ["age"], "interactions": [("age", "value")]}
    other = FORMS[form](table)
    ours, plain = fitted(other, **settings), fitted(table, **settings)
    for model, new in (ours, other), (ours, table), (plain, other):
        same(model.predict(new), plain.predict(table))
    same(ours.predict(table[5:6]), plain.predict(table)[5:6])


def frozen(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def with_duplicates(array):
    half = sparse.csr_array(array / 2)
    parts = half.data.repeat(2), half.indices.repeat(2), half.indptr * 2
    return sparse.csr_array(parts, shape=array.shape)


@pytest.mark.parametrize("settings", [{}, {"categorical": [0], "interactions": [(0, 1), (1, 2)]}])
@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        frozen,
        lambda a: a.repeat(2, 1)[:, ::2],
        lambda a: a.astype("f4"),
        lambda a: a.astype(">f8"),
        lambda a: a.astype(object),
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csc_matrix,
        sparse.coo_array,
        with_duplicates,
    ],
)
def test_any_form_of_an_array(form, settings):
    array = NUMBERS - [1, 18, 0]
    ours, plain = fitted(form(array), **settings), fitted(array, **settings)
    same(ours.predict(form(array)), plain.predict(array))
    same(plain.predict(form(array)), plain.predict(array))
    same(ours.coef_, plain.coef_)


def test_rows_as_lists_keep_their_numbers():
    rows = X.to_numpy(object).tolist()
    same(fitted(rows).predict(rows), fitted().predict(X))
    text = X[["region"]].to_numpy(str)
    same(fitted(text).coef_, fitted(X[["region"]]).coef_)


@pytest.mark.parametrize(
    "form", [list, np.array, pl.Series, pa.array, lambda s: s.convert_dtypes()]
)
def test_any_form_of_a_target(form):
    same(fitted(y=form(Y), exposure=form(YEARS)).coef_, fitted(exposure=YEARS).coef_)


def test_named_columns_are_not_predictors():
    table = X.assign(n=Y, w=YEARS**2, e=YEARS, o=YEARS / 3)
    by_name, by_value = fitted(table, "n", "w", "e", "o"), fitted(X, Y, YEARS**2, YEARS, YEARS / 3)
    assert list(by_name.feature_names_in_) == list(X)
    same(
        by_name.predict(table, exposure="e", offset="o"),
        by_value.predict(X, offset=0) * YEARS * np.exp(YEARS / 3),
    )
    with pytest.raises(ValueError, match="fitted with an offset"):
        by_name.predict(table)
    with pytest.raises(ValueError, match="fitted with an exposure"):
        by_value.score(X, Y, offset=YEARS / 3)
    assert by_name.score(table, "n") == by_name.score(table, "n", exposure="e", offset="o")


def test_the_callers_data_is_never_changed():
    for table in X.copy(), NUMBERS.copy(), with_duplicates(NUMBERS):
        arguments = [table, Y.to_numpy(float, copy=True), *rng.random((3, ROWS))]
        before = copy.deepcopy(arguments)
        fitted(*arguments).predict(table, exposure=arguments[3], offset=arguments[4])
        for ours, theirs in zip(arguments, before):
            values = (a.data if sparse.issparse(a) else a for a in (ours, theirs))
            np.testing.assert_array_equal(*values)


def test_counts_with_exposure_are_rates_with_weights():
    same(fitted(exposure=YEARS).coef_, fitted(y=Y / YEARS, weight=YEARS).coef_)


def test_rows_without_exposure_or_weight_count_for_nothing():
    kept = (Y > 0) | (np.arange(ROWS) % 2 == 0)
    table = X.assign(garage=X["garage"].astype(str).where(kept, "odd"), still=np.where(kept, 3, 9))
    model = AdjNetCV(family="poisson", lams=10, ordinal={"value": 8}, tol=1e-9)
    expected = model.fit(table[kept], Y[kept], exposure=YEARS[kept]).predict(table[kept])
    same(model.fit(table, Y, exposure=YEARS * kept).predict(table[kept]), expected)
    assert not model.predict(table, exposure=YEARS * kept)[~kept].any()
    assert model.coef_[-1] == 0
    amounts, some = Y * X["value"], Y > 0
    same(
        fitted(X, amounts, exposure=Y, family="gamma").coef_,
        fitted(X[some], amounts[some], exposure=Y[some], family="gamma").coef_,
    )


def test_zero_exposure_in_real_data(data_folder):
    table = pd.read_parquet(data_folder / "dataOhlsson.parquet")[["zon", "antskad", "duration"]]
    with pytest.raises(ValueError, match=r"exposure is 0 but y is not in rows \d+, "):
        fitted(table, "antskad", exposure="duration")
    table = table[(table["duration"] > 0) | (table["antskad"] == 0)]
    model = fitted(table, "antskad", exposure="duration")
    same(model.predict(table, exposure="duration").sum(), table["antskad"].sum())


DAYS = pd.Series(pd.date_range("2020-01-01", periods=ROWS))
MONEY = (X["value"] * 10).map("{:,.2f}".format)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (X["value"] * np.nan, "missing .* every row"),
        (put(X["value"], 7, -np.inf), "infinite .* row 7"),
        (put(X["value"], 7, 1e200), "beyond .* row 7"),
        (X["value"] * 1e-200, "units"),
        (MONEY, "numbers as text.*thousands="),
        ("$" + MONEY, "numbers as text"),
        (X["zone"].astype(str) + ",5", "numbers as text.*decimal="),
        (X["zone"].astype(str) + "0%", "numbers as text"),
        (X["age"].astype(str), "numbers as text.*categorical="),
        (put(X["age"], 7, "n/a"), "numbers as text, such as 'n/a'"),
        (put(X["zone"].astype(str), 7, "?"), r"numbers as text, such as '\?'"),
        (put(X["zone"], 7, "#DIV/0!"), "numbers as text, such as '#DIV/0!'"),
        ([f"P{k}" for k in range(ROWS)], "identifier"),
        (DAYS, "dates"),
        (DAYS.dt.tz_localize("UTC"), "dates"),
        (DAYS.dt.date, "dates"),
        (DAYS - DAYS[0], "dates"),
        (DAYS.dt.to_period("M"), "dates"),
        (DAYS.astype(str), "dates"),
        (DAYS.dt.strftime("%d/%m/%Y %H:%M"), "dates"),
        (DAYS.dt.strftime("%d%b%Y"), "dates"),
        (DAYS[X["zone"]].dt.strftime("%b %d, %Y").to_numpy(), "dates"),
        (DAYS[X["zone"]].dt.strftime("%d %B %Y").to_numpy(), "dates"),
        (X["age"].astype(str) + " years", "numbers as text, such as '.. years'"),
        (X["age"].astype(str) + "00m²", "numbers as text"),
        ("EUR " + X["age"].astype(str) + ",50", "numbers as text"),
    ],
)
def test_a_column_that_was_misread(column, message):
    with pytest.raises(ValueError, match=f"Column 'odd'.*{message}"):
        fitted(X.assign(odd=column))


def test_a_misread_column_is_refused_as_a_categorical_too():
    numbers, y = pd.Series(np.arange(4000) % 2000), np.arange(4000) % 3
    with pytest.raises(ValueError, match="numbers as text"):
        fitted(pd.DataFrame({"odd": (numbers.astype(str) + ",5").astype("category")}), y)
    for postcodes in numbers.astype(str).astype("category"), numbers.map("{:05}".format):
        assert len(fitted(pd.DataFrame({"postcode": postcodes}), y).coef_) == 2000


def test_declared_codes_and_dates_are_factors():
    table = X.assign(age=X["age"].astype(str), start=DAYS[X["zone"]].to_numpy())
    model = fitted(table, categorical=["age", "start"])
    as_dates = table.assign(start=table["start"].dt.date)
    assert isinstance(as_dates["start"][0], datetime.date)
    same(model.predict(as_dates), model.predict(table))
    assert "zone[3]" in fitted(X.astype({"zone": str})).coef_names_


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": Y[:-1]}, "600 rows, but y has 599"),
        ({"y": Y[::-1]}, "index of y"),
        ({"weight": YEARS[::-1]}, "index of sample_weight"),
        ({"table": NUMBERS, "exposure": YEARS[::-1]}, "index of exposure is not that of y"),
        ({"y": put(Y, 3, np.nan)}, "y is missing .* row 3"),
        ({"y": np.ma.masked_equal(Y.to_numpy(), 2)}, "y is missing"),
        ({"y": put(Y, 3, -1)}, "row 3. The poisson family"),
        ({"y": put(Y.astype(str), 3, "none")}, "y must hold numbers, but holds 'none'"),
        ({"y": np.ones((ROWS, 2))}, "one value for each row"),
        ({"y": "claim"}, "y needs the column 'claim'"),
        ({"family": "gamma"}, "tweedie"),
        ({"family": "binomial"}, "trials as exposure"),
        ({"family": "binomial", "exposure": YEARS}, "number of trials"),
        ({"weight": put(YEARS, 3, -1)}, "sample_weight is negative in row 3"),
        ({"weight": 0 * YEARS}, "zero"),
        ({"exposure": put(YEARS, Y.argmax(), 0)}, f"y is not in row {Y.argmax()}"),
        ({"offset": put(YEARS, 3, -np.inf)}, "offset is infinite"),
        ({"table": X.assign(claims=Y)}, "target 'claims' is also among"),
        ({"table": X.assign(n=Y), "y": Y.to_numpy(), "exposure": YEARS}, "'n' equals y"),
        ({"exposure": pd.to_timedelta(365 * YEARS, "D")}, "exposure .* dates or times.*365"),
        ({"table": X.assign(**{"age:zone": 1}), "interactions": [("age", "zone")]}, "Rename it"),
        ({"table": X[["age", "age"]]}, "more than one column called 'age'"),
        ({"table": X["age"]}, "table of rows and columns"),
        ({"table": X[:0], "y": Y[:0]}, "no rows"),
        ({"table": X[[]]}, "no predictors"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        fitted(**arguments)


def test_twins_are_pointed_out():
    with pytest.warns(UserWarning, match="'region'.*'North '"):
        fitted(X.assign(region=put(X["region"], 0, "North ")))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (X.drop(columns="age"), "needs the column 'age'"),
        (X.rename(columns={"age": "Age "}), "Did you mean 'Age '"),
        (X.assign(region="nort"), "'region' has 'nort'.*Did you mean 'north'"),
        (X.assign(region=None), "'region' has missing values"),
        (X.assign(zone=9), "'zone' has 9.*nearest known is 5"),
        (X.assign(zone="3"), "'zone' has '3'.*Did you mean 3"),
        (X.assign(age=put(X["age"], 2, np.nan)), "'age' has missing values"),
        (X.assign(age=put(X["age"], 2, "old")), "'age' must hold numbers, but holds 'old'"),
        (X.assign(value=put(X["value"], 2, np.nan)), "'value' is missing .* row 2"),
        (X.assign(value=MONEY), "'value' must hold numbers"),
        (NUMBERS, "X has 3 features"),
    ],
)
def test_bad_tables_at_predict(new, message):
    model = fitted(categorical=["zone"], ordinal=["age"], penalty_factor={"value": 1e6})
    with pytest.raises(ValueError, match=message):
        model.predict(new)


def test_unseen_levels_can_take_the_base():
    settings = {"categorical": ["zone"], "ordinal": ["age"], "interactions": [("region", "age")]}
    model = fitted(unseen="base", base={"region": "west", "age": 30}, **settings)
    known = X.assign(region="west", zone=X["zone"].mode()[0], age=30)
    same(model.predict(X.assign(region="moon", zone=None, age=np.nan)), model.predict(known))
    for misspelt in {"region": "North"}, {"zone": "3"}, {"zone": "3.0"}, {"garage": "TRUE"}:
        with pytest.raises(ValueError, match="Spell it as in training"):
            model.predict(X.assign(**misspelt))


def test_codes_with_letters_are_factors():
    for codes in "zone " + X["age"].astype(str), X["age"].astype(str) + " " + X["region"].str[:2]:
        assert len(fitted(pd.DataFrame({"code": codes})).coef_) == codes.nunique()


def test_durations_are_the_same_levels_in_any_unit():
    table = X.assign(term=pd.to_timedelta(X["zone"], "D"))
    model = fitted(table, categorical=["term"])
    for unit in "s", "ns":
        same(model.predict(table.astype({"term": f"timedelta64[{unit}]"})), model.predict(table))


def test_one_policy_as_a_dict():
    same(fitted().predict(X.iloc[3].to_dict()), fitted().predict(X)[3])


def test_no_rows_give_no_predictions():
    assert fitted(ordinal=["age"]).predict(X[:0]).shape == (0,)
