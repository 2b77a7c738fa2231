"""The summary and the workbook."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from plans import FAMILIES, PAIRS, fitted
from sklearn.pipeline import make_pipeline

from adjnet import AdjNet, AdjNetCV
from adjnet.results import excel

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # in openpyxl
OWN = "Levels", "Calculator", "Settings"
TEXTS = ["=1+1", "+1", "@A1", "{=A1}", "007", "<b>x</b>", "<r>a&b</r>", "mailto:a", "$a$", "#N/A"]


@pytest.mark.parametrize("family", FAMILIES)
def test_summary_figures(family):
    model, X, y = fitted(family, 0.01)
    facts = dict(model.summary().facts)
    assert facts["Fitted ÷ actual"] == f"{model.predict(X).sum() / y.sum():.4f}"
    assert facts["Deviance explained"].startswith(f"{model.score(X, y):.2%}")
    assert dict(model.summary(balance=True).facts)["Fitted ÷ actual"].startswith("1.0000")
    assert len(str(model).splitlines()) < 35 and max(map(len, str(model).splitlines())) < 100


def test_summary_stays_short_and_has_no_ratio_for_a_centred_target():
    X = np.random.default_rng(0).normal(size=(100, 500))
    model = AdjNet(0.001, l1_ratio=0).fit(X, X[:, 0] - X[:, 0].mean())
    assert len(str(model).splitlines()) < 35 and "475 more" in str(model)
    assert "the actual total is 0" in str(model)


def test_summary_tells_of_the_fit_and_not_of_later_parameters():
    model = fitted(lam=0.02)[0]
    assert str(model) == str(model.set_params(lam=5, l1_ratio=0, family="gamma"))


def test_users_text_stays_text_in_html():
    X = pd.DataFrame({"<i>f</i>": ["<b>x</b>", "<b>x</b>", "y"] * 9, "<u>": 1.0})
    model = AdjNet().fit(X, [1, 1, 2] * 9)
    assert model._repr_mimebundle_()["text/html"] == model._repr_html_()
    page = BeautifulSoup(model._repr_html_(), "html.parser")
    assert not page(["i", "u"]) and len(page("b")) == 1
    assert all(text in page.text for text in ("<i>f</i>", "<b>x</b>", "<u>"))
    assert "<i>f</i>" not in make_pipeline(model)._repr_html_()


def test_an_unfitted_model_shows_its_parameters():
    model = AdjNetCV(family="gamma")
    assert str(model) == model._repr_mimebundle_()["text/plain"] == "AdjNetCV(family='gamma')"
    assert "gamma" in model._repr_html_()


@pytest.mark.filterwarnings("ignore:These rates are balanced")
@pytest.mark.parametrize("family", ["gaussian", "tweedie", "binomial"])
def test_workbook_holds_the_table(tmp_path, family):
    model, X, _ = fitted(family)
    options = {"base": {"fuel": "diesel"}, "balance": True}
    model.to_excel(tmp_path / "plan.xlsx", **options)
    table, sheets = (
        model.plan(**options).table(),
        pd.read_excel(tmp_path / "plan.xlsx", None, engine="calamine"),
    )
    assert list(sheets) == ["Summary", *X, *map(" × ".join, PAIRS), *OWN]
    summary = sheets.pop("Summary")
    assert summary.iloc[1, 1] == pytest.approx(table[model.family_.link.effect][0], rel=1e-14)
    figures = table.iloc[1:, 2:].select_dtypes(float)
    numbers = pd.concat([sheets[name] for name in sheets if name not in OWN])[figures.columns]
    np.testing.assert_allclose(numbers.astype(float), figures, rtol=1e-14)
    assert sheets["fuel"]["fuel"].tolist() == ["=1+1", "diesel", "petrol", "(missing)"]
    assert list(sheets["age × fuel"])[:2] == ["age", "fuel"]


def test_levels_keep_their_types_and_names_are_made_safe(tmp_path):
    levels = [*TEXTS, 7, 2.5, True, 12345678901234567, pd.Timestamp("2020-02-29")]
    names = ["=cmd", "a/b", "A:B", "x" * 40, "x" * 41, "History", "summary", "'", "it's", "😀" * 20]
    X = pd.DataFrame(
        {name: pd.Categorical.from_codes(np.arange(60) % 15, levels) for name in names}
    )
    AdjNet().fit(X, np.arange(60.0)).to_excel(tmp_path / "plan.xlsx")
    book = openpyxl.load_workbook(tmp_path / "plan.xlsx")
    assert len({name.lower() for name in book.sheetnames} - {"history"}) == len(names) + 4
    levels[-2] = str(levels[-2])
    for name, sheet in zip(names, book.worksheets[1:]):
        assert [cell.value for cell in sheet["A"]] == [name, *levels]
        assert len(sheet.title.encode("utf-16-le")) <= 62
    formulas = [
        cell.value for sheet in book for row in sheet for cell in row if cell.data_type == "f"
    ]
    assert not any(
        text in formula for text in ("=1+1", "@A1", "{=A1}", "cmd(") for formula in formulas
    )
    assert {cell.data_type for sheet in book.worksheets[1:-2] for cell in sheet["A"]} == set("snbd")
    links = [cell.hyperlink.location for cell in book["Summary"]["D"] if cell.hyperlink]
    assert len(links) == len(names) and "'it''s'!A1" in links


def test_many_slopes_share_a_sheet(tmp_path):
    X = np.random.default_rng(0).normal(size=(100, 50))
    model = AdjNet().fit(X, X[:, 0])
    model.to_excel(tmp_path / "plan.xlsx")
    slopes = pd.read_excel(tmp_path / "plan.xlsx", "Numeric columns", engine="calamine")
    assert slopes["factor"].tolist() == list(model.coef_names_)
    np.testing.assert_allclose(slopes["coefficient"], model.coef_)


def test_what_excel_cannot_hold_is_refused(tmp_path, monkeypatch):
    model = AdjNet().fit(pd.DataFrame({"note": ["a" * 40_000, "b"] * 5}), [0, 1] * 5)
    with pytest.raises(ValueError, match="ends in .xlsx"):
        model.to_excel(tmp_path / "plan.csv")
    with pytest.raises(ValueError, match="too long for a cell"):
        model.to_excel(tmp_path / "plan.xlsx")
    monkeypatch.setattr(excel, "MOST_ROWS", 1)
    with pytest.raises(ValueError, match="'note' has 2 rows"):
        model.to_excel(tmp_path / "plan.xlsx")
    assert not [*tmp_path.iterdir()]


def test_an_infinite_relativity_is_text_and_no_formula(tmp_path):
    X = pd.DataFrame({"share": np.arange(40) * 1e-5, "cap": [np.inf, 1.0] * 20})
    model = AdjNet(0, family="gamma", categorical=["cap"]).fit(X, np.exp(np.arange(40) / 10))
    model.to_excel(tmp_path / "plan.xlsx", {"share": 1})
    book = openpyxl.load_workbook(tmp_path / "plan.xlsx")
    assert book["share"]["F2"].value == book["Summary"]["B3"].value == "inf"
    assert book["share"]["F2"].data_type == book["Summary"]["B3"].data_type == "s"
