"""Tariffs that people have typed, and workbooks that they have edited."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from plans import fitted

from adjnet import RatingPlan

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # in openpyxl
TYPED = """factor,level,relativity
Base rate,,1240.5
age,18-24,1.8
age,25-64,1
age,65+,1.15
town,Zürich,1.125
town,Genève,1
zone,1,0.9
zone,10,1
"""
POLICIES = pd.DataFrame(
    {"age": [24.5, 25, 65], "town": ["Zürich", "Genève", "Genève"], "zone": [10, 1, 10]}
)
RATES = 1240.5 * np.array([1.8 * 1.125, 0.9, 1.15])
EUROPEAN = TYPED.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", /, **options):
        (tmp_path / "tariff.csv").write_bytes(text.encode(encoding))
        return RatingPlan.read(tmp_path / "tariff.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TYPED, "utf-8-sig"),
        ("sep=;\r\n" + EUROPEAN.replace("\n", "\r\n").replace("1240", "1.240"), "cp1252"),
        (TYPED.replace(",", "\t"), "utf-16"),
        (
            "Motor tariff,,\n,,\n"
            + TYPED.replace("factor,level", "Variable , Band")
            + ",,\nAgreed",
            "utf-8",
        ),
        (TYPED.replace("age,25", ",25").replace("1.15", "115%").replace(",1,", ", 1 ,"), "utf-8"),
        (TYPED.replace("18-24", "under 25").replace("25-64", '"[25, 65)"'), "utf-8"),
    ],
)
def test_a_table_as_people_save_it(read, text, encoding):
    np.testing.assert_allclose(read(text, encoding).predict(POLICIES), RATES)


def test_bands_that_include_their_upper_end(read):
    plan = read("factor,level,relativity\nbase,,1\nage,<=25,2\nage,over 25,3")
    for ages in np.array([25, 25.00001]), np.array([25, 25.00001], np.float32):
        assert plan.predict({"age": ages}) == pytest.approx([2, 3])
    assert plan.table()["level"].tolist()[1:] == ["≤25", ">25"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("25-64", "26-64", r"row 4: the bands '18-24' \(row 3\) and '26-64' of 'age' leave a gap"),
        ("25-64", "24-64", "row 4: .* overlap. Make each begin where"),
        ("25-64", "25-6O", "row 4: '25-6O' is not a band"),
        ("Genève", "zürich", "row 7: the level 'zürich' of 'town' is also in row 6"),
        ("zone,10", "zone,1", "row 9: the level '1' of 'zone' is also in row 8"),
        ("1.15", "n/a", "row 5: the relativity 'n/a' is not a number"),
        ("1.15", "+15%", "row 5: .* is not a number"),
        ("1.15", "1,15", "row 5: there are more fields than headings"),
        ("1.15", "", "row 5: the relativity is empty"),
        ("1.15", "0", "row 5: the relativity is 0"),
        ("age,65", "AGE,65", "row 5: 'AGE' is spelt 'age' in row 3"),
        ("Base rate,,1240.5\n", "", "has no base rate"),
        ("relativity", "price", "has no table"),
    ],
)
def test_a_fault_is_named_with_its_row(read, old, new, message):
    with pytest.raises(ValueError, match=f"tariff.csv.*{message}"):
        read(TYPED.replace(old, new))


def test_what_could_mean_two_things_takes_an_option(read):
    text = "factor;level;relativity\nbase;;1,250\nzone;1-2;1\nzone;3-4;2"
    with pytest.raises(ValueError, match="row 2: '1,250' could be in thousands or not"):
        read(text)
    assert read(text, decimal=".").predict({"zone": 3}) == pytest.approx(2500)
    assert read(text, decimal=",", text=["zone"]).predict({"zone": "3-4"}) == pytest.approx(2.5)


def test_a_typed_tariff_gets_its_weights_from_balance(read):
    with pytest.raises(ValueError, match="no weights for 'zone'"):
        read(TYPED).without("zone")
    plan = read(TYPED).balance(POLICIES, 2 * RATES)
    expected = 2 * RATES / [1, 0.9, 1] * 0.9 ** (1 / 3)
    np.testing.assert_allclose(plan.without("zone").predict(POLICIES), expected)


def test_a_plans_own_table_is_read_from_csv_and_excel(tmp_path):
    pairs = [("age", "fuel"), ("size", "power")]
    model, X, _ = fitted(interactions=pairs, unseen="average")
    plan = model.plan().without("code", "day").band({"fuel": 2, "size": 3})
    plan.table().to_csv(tmp_path / "plan.csv")
    plan.table().to_excel(tmp_path / "plan.xlsx", index=False)
    for name in "plan.csv", "plan.xlsx":
        found = RatingPlan.read(tmp_path / name).predict(X)
        np.testing.assert_allclose(found, plan.predict(X), rtol=1e-9)


def test_an_edited_workbook(tmp_path):
    (model, X, _), path = fitted(interactions=None), tmp_path / "plan.xlsx"
    plan = model.plan().band({"age": [25, 40]})

    def edited(sheet, **cells):
        plan.to_excel(path)
        book = openpyxl.load_workbook(path)
        column = {cell.value: cell.column for cell in book[sheet][1]}
        for heading, value in cells.items():
            book[sheet].cell(3, column[heading]).value = value
        if not cells:
            del book[sheet]
        book.save(path)
        return RatingPlan.read(path)

    expected = plan.override({"fuel": {"diesel": 1.5}}).predict(X)
    np.testing.assert_allclose(edited("fuel", relativity=1.5).predict(X), expected, rtol=1e-12)
    for sheet, cells, message in [
        ("fuel", {"relativity": "high"}, "sheet 'fuel', row 3: the relativity 'high' is not"),
        ("fuel", {"coefficient": 0.4}, "row 3: the coefficient does not agree"),
        ("fuel", {"fuel": "petrol"}, "row 4: the level 'petrol' of 'fuel' is also in row 3"),
        ("age", {"age": "[26, 40)"}, "sheet 'age', row 3: .* leave a gap"),
        ("age", {"lower_edge": 26}, "row 3: lower_edge is 26, but the band is"),
        ("age", {}, "sheet 'Summary', row .*: the sheet 'age' is gone"),
    ]:
        with pytest.raises(ValueError, match=message):
            edited(sheet, **cells)
