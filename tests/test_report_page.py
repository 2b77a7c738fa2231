"""The report says what the diagnostics say, keeps text as text, stays small, and opens offline."""

import os
import shutil
from base64 import b64decode
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright
from scipy.sparse import random_array

from adjnet import AdjNet, AdjNetAuto, report
from adjnet import diagnostics as dg
from adjnet.datasets import motor_portfolio

MARKUP = '<script>document.title="x"</script>'
ODD = {"van": MARKUP, "suv": "$5_^$ & {{7*7}} {0}", "coupe": "東京\x07", "sedan": "x" * 500}
NAME = "<b>body</b> {}"


def portfolio(seed):
    policies = motor_portfolio(20_000, seed).rename(columns={"body": NAME})
    policies[NAME] = policies[NAME].cat.rename_categories(ODD)
    return policies.assign(year=2020 + policies.index % 3, old=policies["bonus_malus"] / 500)


TRAIN, TEST = portfolio(0), portfolio(1)
ROWS = {"X": TEST, "y": "claims", "exposure": "exposure"}


def fitted(columns, y="claims", **settings):
    model = AdjNet(**{"lam": 1e-4, "family": "poisson"} | settings)
    return model.fit(TRAIN[columns], TRAIN[y], exposure=TRAIN["exposure"])


@pytest.fixture(scope="module")
def plan():
    settings = {"ordinal": ["driver_age"], "interactions": [("driver_age", NAME)]}
    model = fitted(["driver_age", "bonus_malus", NAME], **settings)
    return model.plan().override({NAME: {MARKUP: 1.5}}).round(2)


@pytest.fixture(scope="module")
def full(plan):
    return report(plan, **ROWS, against="old", over="year", by=["fuel"], title=MARKUP)


def soup(made):
    return BeautifulSoup(made.html, "html.parser")


def listings(made, section):
    "A section's tables, as data frames of text."
    for table in soup(made).select(f"#{section} table"):
        rows = [[cell.text for cell in row("td")] for row in table.select("tbody tr")]
        yield pd.DataFrame(rows, columns=[cell.text for cell in table("th")] or None)


def numbers(texts):
    return [float(t.translate({ord("−"): "-"} | dict.fromkeys(map(ord, ",%★")))) for t in texts]


def test_its_figures_are_those_of_the_diagnostics(plan, full):
    scores = next(listings(full, "summary")).set_index("")
    for column, rated in ("This plan", plan), ("The other", "old"):
        explained = dg.deviance_explained(rated, **ROWS, family="poisson")
        assert scores.loc["Gini", column] == f"{dg.gini(rated, **ROWS):.3f}"
        assert np.isclose(
            *numbers([scores.loc["Deviance explained", column]]), 100 * explained, 0, 0.006
        )
    pairs = [
        ("fit", "A ÷ E", dg.lift(plan, **ROWS)["ratio"]),
        ("importance", "Importance", dg.importance(plan, **ROWS)["importance"]),
        ("against", "Policies", dg.dislocation(plan, "old", **ROWS, balance=True)["policies"]),
        ("stability", "Gini", dg.stability(plan, **ROWS, over="year")["gini"]),
    ]
    for section, column, expected in pairs:
        assert np.allclose(numbers(next(listings(full, section))[column]), expected, 0, 0.0051)
    [body] = (t for t in listings(full, "factors") if "Levels" in t)
    expected = dg.indications(plan, **ROWS).query("factor == @NAME")
    assert sorted(numbers(body["Relativity"])) == sorted(expected["relativity"].round(2))
    assert sorted(numbers(body["A ÷ E"])) == sorted(expected["ratio"].round(2))
    assert list(listings(full, "data"))[1][1].tolist() == plan.history


def test_users_text_stays_text(full):
    page = soup(full)
    assert not page("script") and not page("b") and page.title.text == page.h1.text == MARKUP
    assert MARKUP in page.text and ODD["suv"] in page.text and ODD["sedan"] not in page.text
    pictures = [ElementTree.fromstring(b64decode(i["src"].split(",")[1])) for i in page("img")]
    drawn = {text for picture in pictures for text in picture.itertext()}
    assert {NAME, ODD["suv"], "東京"} <= drawn
    assert not [tag for picture in pictures for tag in picture.iter() if "script" in tag.tag]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    flags = "gpu quic background-networking component-update sync".split()
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=chromium,
            args=["--no-first-run", *(f"--disable-{flag}" for flag in flags)],
            chromium_sandbox=not (hasattr(os, "geteuid") and os.geteuid() == 0),
        )


DRAWN = "[...document.images].map(image => image.complete && image.naturalWidth > 0)"
SPILLS = "document.documentElement.scrollWidth > document.documentElement.clientWidth"


def test_it_opens_offline_fits_a_phone_and_prints(full, browser, tmp_path):
    full.save(path := tmp_path / "review.html")
    page, asked, complaints = browser.new_context(offline=True).new_page(), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
    assert page.title() == MARKUP and not complaints
    assert page.evaluate(DRAWN) == [True] * len(soup(full)("img")) != []
    page.click("nav a[href='#stability']")
    assert abs(page.locator("#stability").bounding_box()["y"]) < 1
    for media, width in ("screen", 1280), ("screen", 375), ("print", 688):  # A4, less the margins
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert not page.evaluate(SPILLS)
    assert 4 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 10


def test_a_notebook_shows_it_in_a_frame_that_keeps_its_styles_and_links(full, browser):
    page = browser.new_context(offline=True).new_page()
    page.set_content(f"<h2>A notebook</h2>{full._repr_html_()}")
    frame = page.frame_locator("iframe")
    assert frame.locator("h1").inner_text() == MARKUP
    assert (
        page.evaluate("getComputedStyle(document.querySelector('h2')).borderBottomWidth") == "0px"
    )
    frame.locator("nav a[href='#data']").click()
    assert frame.locator("#data h2").bounding_box()["y"] < 800 and page.url == "about:blank"


def test_it_neither_reads_nor_changes_the_users_plot_settings():
    model = fitted(["fuel"])
    with plt.style.context("dark_background"):
        before = dict(plt.rcParams), plt.get_fignums()
        dark = report(model, **ROWS)
        assert (dict(plt.rcParams), plt.get_fignums()) == before
    assert dark == report(model, **ROWS | {"X": pl.from_pandas(TEST)})


def test_it_finds_what_is_wrong():
    plan = fitted(["fuel"]).plan().scale(1.3)
    drifted = TEST["claims"] * (1 + 2 * ((TEST["year"] == 2022) & (TEST["fuel"] == "diesel")))
    earned = TEST["old"] * TEST["exposure"]
    found = str(
        report(plan, **ROWS | {"y": drifted}, over="year", by=["bonus_malus"], against=earned)
    )
    for words in "by bonus_malus departs", "fuel changes with year", "in 2022", "earned premiums":
        assert words in found
    found = str(report(plan, **ROWS | {"X": TRAIN}))
    assert "training rows" in found and "off balance" in found and "departs" not in found
    true = np.random.default_rng(2).poisson(plan.predict(TEST, "exposure"))
    assert report(plan, **ROWS | {"y": true}).findings == [
        "Actual and expected agree within chance, overall and by each column tested."
    ]


def test_it_stays_small_for_20000_levels_and_300_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(40_000, 300)), columns=[f"c{k}" for k in range(300)])
    X["town"] = pd.Categorical(np.arange(len(X)) % 20_000).rename_categories(str)
    y = rng.poisson(np.exp(X["town"].cat.codes % 2))
    made = report(
        AdjNet(1e-4, family="poisson", l1_ratio=0, scaling="none").fit(X, y), X, y, against=1.0
    )
    assert len(made.html) < 2e6 and len(soup(made)("tr")) < 200
    assert "20,000 levels" in made.html and "30 most important of 301" in made.html


def test_a_flat_rate_has_a_report_with_no_segments():
    made = report(fitted(["fuel"]).plan().without("fuel"), **ROWS, against=0.1)
    assert "Dislocation" in made.html and "segments that move" not in made.html


def odd_cases():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 2))
    yield "array", AdjNet(0.01), x, x[:, 0] + rng.normal(size=300), {"against": 0.0, "over": 1}
    yield "no effect", AdjNet(100, family="binomial"), x, x[:, 0] > 0, {"against": 0.0}
    sparse = random_array((300, 3), density=0.1, rng=0, format="csr")
    yield "sparse", AdjNet(1e-3, family="gamma"), sparse, rng.gamma(2, size=300), {}
    counts, bands = rng.poisson(np.exp(x[:, 0] + rng.normal(size=300))), {"ordinal": {0: 5}}
    yield "overdispersed", AdjNet(0.01, family="negative_binomial", **bands), x, counts, {}
    yield "additive", AdjNet(0.01, family="poisson", link="identity"), x, counts, {"against": 1.0}
    yield (
        "skewed",
        AdjNet(0.01, family="inverse_gaussian", **bands),
        x,
        rng.wald(np.exp(x[:, 0] / 3), 4),
        {},
    )
    yield "probit", AdjNet(0.01, family="binomial", link="probit", **bands), x, counts > 0, {}
    few = pd.DataFrame({"a": [*"aab"], "b": [1.0, np.nan, 3]})
    yield "three rows", AdjNet(0.01, family="poisson"), few, [1, 0, 4], {"over": "a"}
    dates = pd.Series(pd.date_range("2020", periods=300))
    gaps = pd.DataFrame({"x": np.where(x[:, 0] > 1, np.nan, x[:, 0]), "z": x[:, 1] > 0})
    model = AdjNet(1e-3, ordinal={"x": 60}, interactions=[("x", "z")])
    yield "dates", model, gaps, x[:, 0] * x[:, 1], {"over": dates, "groups": dates.dt.month}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("_, model, X, y, options", [*odd_cases()], ids=[c[0] for c in odd_cases()])
def test_odd_models_and_data_get_a_report(_, model, X, y, options):
    made = report(model.fit(X, y), X, y, **options)
    scores = next(listings(made, "summary")).set_index("")
    assert scores.loc["Deviance explained", "This model"] == f"{model.score(X, y):z.2%}"
    assert "nan" not in soup(made).main.text.lower().split()


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_a_place_gets_a_map_and_new_levels_a_row():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"y": rng.uniform(49, 51, 3000), "x": rng.uniform(2, 6, 3000)}).round(1)
    X["use"], y = rng.choice(["own", "hire"], 3000), rng.poisson(np.exp(np.sin(X["x"].to_numpy())))
    y *= 1 + (X["use"] == "hire").to_numpy()
    model = AdjNetAuto(family="poisson", spatial=("x", "y"), progress=False).fit(X, y)
    made = report(model, X.assign(use=X["use"].where(X.index > 9, "taxi")), 0 * y)
    assert soup(made).find("img", alt="x:y: Map")
    assert next(listings(made, "factors")).iloc[-1][["Levels", "Weight"]].tolist() == [
        "(unseen)",
        "10",
    ]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda plan: report(0.1, **ROWS), "report needs a fitted"),
        (lambda plan: report(plan, TEST, "claims"), "fitted with an exposure"),
        (lambda plan: report(plan, **ROWS, against="olld"), "Did you mean 'old'"),
        (lambda plan: report(plan, **ROWS, over="yaer"), "Did you mean 'year'"),
        (lambda plan: report(plan, **ROWS, title=1), "^title=1"),
        (lambda plan: report(plan, **ROWS, intervals=TEST), "diagnostics.bootstrap returns"),
    ],
)
def test_bad_input_is_named(plan, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(plan)


def test_it_is_saved_as_html_only(full, tmp_path):
    with pytest.raises(ValueError, match="print that from a browser"):
        full.save(tmp_path / "review.pdf")
