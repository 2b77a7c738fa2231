"""CSV files as people save them, read by pandas: the clean table, or a message naming the cause."""

import io

import pandas as pd
import polars as pl
import pytest

from adjnet import AdjNet

CSV = """\
region,fuel,years,claims
north,diesel,120.5,9
north,petrol,310.25,14
south,diesel,80.0,11
south,petrol,1205.75,70
"""


def table(text, read=pd.read_csv):
    cells = read(io.BytesIO(text.encode()))
    return AdjNet(1e-4, family="poisson").fit(cells, "claims", exposure="years").rating_table()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CSV,
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\n\n"),
        CSV.replace("120.5", '"1.205E+02"').replace(",9", ",9.0"),
    ],
)
def test_the_same_table(text):
    pd.testing.assert_frame_equal(table(text), table(CSV))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (pd.read_csv(io.StringIO(CSV)).to_csv(), "'Unnamed: 0' .* row numbers.*index_col=0"),
        (CSV + "Total,,1716.5,104\n", "'region' has the level 'Total'.* row of totals"),
        (CSV.replace("\n", ",\n"), "'Unnamed: 4' is missing .* every row"),
        (CSV + ",,,\n", "y is missing .* row 4"),
        (CSV + CSV, "y must hold numbers, but holds 'claims'"),
        (CSV.replace("1205.75", '"1,205.75"'), "exposure must hold numbers, but holds '1,205.75'"),
        (CSV.replace(",", ";"), "needs the column 'claims'.*'region;fuel;years;claims'"),
        (CSV.replace(",", ", "), "Did you mean ' claims'"),
    ],
)
def test_the_cause_is_named(text, message):
    with pytest.raises(ValueError, match=message):
        table(text)


def test_row_numbers_read_by_polars():
    with pytest.raises(ValueError, match="row numbers"):
        table(pd.read_csv(io.StringIO(CSV)).to_csv(), pl.read_csv)


def test_a_level_may_be_called_total():
    assert "total" in table(CSV.replace("north", "total"))["level"].tolist()
