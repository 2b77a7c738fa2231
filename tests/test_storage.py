"""Saved models: round trips, files of earlier versions, and damaged files."""

import json
import os
import pickle
import re
from datetime import date
from functools import reduce
from operator import getitem
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plans import FAMILIES, PAIRS, SIZES, TERMS, fitted, portfolio, target
from scipy.sparse import csr_array
from sklearn import model_selection
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import adjnet
from adjnet import AdjNet, AdjNetCV
from adjnet.results.files import SPLITTERS

FORMAT_1 = Path(__file__).parent / "format1"
POLICIES = pd.DataFrame(
    {
        "fuel": ["diesel", None, "=1+1", "petrol", "diesel"],
        "age": [18, np.nan, 99, 26, 25],
        "power": [3.5, 5, 6.25, 4, 7],
        "code": [1, "A", 2.5, "A", 1],
        "garage": [True, False, True, False, True],
        "day": pd.to_datetime(["2020-01-01 00:00"] * 3 + ["2021-06-30 12:30"] * 2),
        "size": SIZES,
        "value": [-9, 0, 1.5, 9, 2],
        "density": [0, 1, 2, 3, 0.5],
    }
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


def round_trip(model, path, X, **extra):
    model.save(path)
    again, text = adjnet.load(path), path.read_bytes()
    assert type(again) is type(model) and again.terms_ == model.terms_
    assert set(vars(again)) == set(vars(model))
    assert again.predict(X, **extra).tobytes() == model.predict(X, **extra).tobytes()
    assert again.coef_.tobytes() == model.coef_.tobytes() and again.intercept_ == model.intercept_
    assert list(again.coef_names_) == list(model.coef_names_)
    assert again.base_levels_ == model.base_levels_ and str(again) == str(model)
    pd.testing.assert_frame_equal(again.rating_table(), model.rating_table(), check_exact=True)
    again.save(path)
    assert path.read_bytes() == text
    return again


@settings(max_examples=20)
@given(
    family=st.sampled_from(FAMILIES),
    lam=st.sampled_from([0.004, 10]),
    l1_ratio=st.sampled_from([0, 0.5, 1]),
    base=st.sampled_from(["auto", "last", {"fuel": None, "age": 19}]),
    interactions=st.lists(st.sampled_from(PAIRS + [pair[::-1] for pair in PAIRS]), max_size=4),
    fit_intercept=st.booleans(),
)
def test_round_trip(path, **options):
    model, X, _ = fitted(**options)
    assert round_trip(model, path, X).get_params() == model.get_params()


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_arrays_offset_and_exposure(path, form):
    X, eta = portfolio()
    X, y = form(X[["power", "density", "value"]].to_numpy()), target("poisson", eta)
    model = AdjNet(family="tweedie", power=1.2, penalty_factor={0: 0})
    again = round_trip(model.fit(X, y, exposure=1 + 0 * eta, offset=eta), path, X, offset=eta)
    assert again.get_params() == model.get_params() and not hasattr(again, "feature_names_in_")
    with pytest.raises(ValueError, match="fitted with an offset"):
        again.predict(X)
    with pytest.raises(ValueError, match="fitted with an exposure"):
        again.score(X, y, offset=eta)


def test_level_types_survive(path):
    levels = [1, "1", 2.5, np.inf, "inf", 2**70, "True", None, "None", 'é\n"😀', "\ud800", "$date"]
    levels += [date(2020, 1, 1), "2020-01-01", pd.Timestamp("2021-01-01 00:00:00.000000001")]
    zoned = pd.to_datetime(["2020-01-01", "2020-07-01", None]).tz_localize("Europe/Paris")
    X = pd.DataFrame(
        {
            "mixed": pd.Series(levels * 6, dtype=object),
            "zoned": zoned.repeat(30),
            "flag": pd.array([True, False, None] * 30),
            "cut": pd.cut(np.arange(90), 4),
        }
    )
    model = AdjNet(0.01, l1_ratio=0, categorical=["mixed", "zoned"]).fit(X, np.arange(90.0) % 17)
    model.save(path)
    again = adjnet.load(path)
    assert again.terms_ == model.terms_ and (again.predict(X) == model.predict(X)).all()
    for before, after in zip(model.terms_.members, again.terms_.members):
        assert [*map(type, before.position)] == [*map(type, after.position)]
        assert before.slot_names == after.slot_names
    assert again.terms_.members[0].size == len(levels) and str(again) == str(model)


def test_cross_validation_and_parameters_survive(path):
    X, eta = portfolio()
    model = AdjNetCV(
        lams=8,
        lam_min_ratio=0.05,
        cv=3,
        relax=True,
        select="1se",
        l1_ratio=[0.5, 1.0],
        categorical=TERMS["categorical"],
        ordinal={"age": [25, 40.5], "value": 5},
        interactions=PAIRS[:2],
        monotone={"value": 1},
        bounds={"power": (0, None), "density": (-np.inf, 1)},
        penalty_factor={PAIRS[0]: 2.0, "power": 0},
    ).fit(X, y := target("gaussian", eta))
    again = round_trip(model, path, X)
    assert again.get_params() == model.get_params()
    for name in "lam_ l1_ratio_ scaling_ gamma_ lam_min_ lam_1se_ lams_ penalty_scale_".split():
        assert np.array_equal(getattr(again, name), getattr(model, name))
    for name in "lams", "coefs", "intercepts", "coef_names":
        assert np.array_equal(getattr(again.path_, name), getattr(model.path_, name))
    pd.testing.assert_frame_equal(again.cv_results_, model.cv_results_, check_exact=True)
    assert np.array_equal(clone(again).fit(X, y).coef_, model.coef_)


def small(**options):
    X, eta = portfolio(200)
    X = X[["fuel", "power"]]
    return AdjNetCV(**{"lams": 3, "cv": 3} | options).fit(X, eta), X, eta


def test_parameters_in_other_containers_refit_alike(path):
    model, X, y = small(
        lams=np.array([0.1, 0.01], "f4"),
        cv=np.int64(3),
        categorical={"fuel"},
        ordinal={"power": range(3, 8)},
        penalty_factor=pd.Series({"fuel": 0.5}),
        fit_intercept=np.True_,
    )
    np.testing.assert_allclose(round_trip(model, path, X).fit(X, y).coef_, model.coef_, rtol=1e-5)


@pytest.mark.parametrize("name", SPLITTERS)
def test_splitters_are_rebuilt(path, name):
    splitter = getattr(model_selection, name)
    splitter = splitter() if "Leave" in name else splitter(n_splits=3)
    small()[0].set_params(cv=splitter).save(path)
    assert repr(adjnet.load(path).cv) == repr(splitter)


@pytest.mark.parametrize(
    "options",
    [
        {"cv": [(np.arange(100), np.arange(100, 200)), (np.arange(100, 200), np.arange(100))]},
        {"cv": model_selection.KFold(3).split(np.zeros(200))},
        {"cv": model_selection.PredefinedSplit(np.arange(200) % 3)},
        {"cv": model_selection.KFold(3, shuffle=True, random_state=np.random.RandomState(0))},
        {"random_state": np.random.default_rng(0)},
    ],
)
def test_what_is_not_saved_is_asked_for_at_a_refit(path, options):
    model, X, y = small(**options)
    again = round_trip(model, path, X)
    with pytest.raises(ValueError, match=f"{[*options][0]}=<.*not saved with the model>"):
        again.fit(X, y)


def test_pickle_and_joblib_and_no_rows(path):
    sizes = []
    for count in 2000, 40_000:
        X, eta = portfolio(count)
        model = AdjNetCV(lams=[0.1, 0.01], cv=3, ordinal=["age"], interactions=PAIRS[1:2])
        model.fit(X := X[["fuel", "age", "power"]], eta, exposure=np.ones(count))
        joblib.dump(model, path)
        for again in joblib.load(path), pickle.loads(pickle.dumps(model)):
            assert (again.predict(X) == model.predict(X)).all()
            assert again.rating_table().equals(model.rating_table())
        sizes.append(len(pickle.dumps(model)))
    assert sizes[1] < sizes[0] + 1000
    with pytest.raises(ValueError, match="looks like a pickle"):
        adjnet.load(path)


@pytest.mark.parametrize("name", ["every_term", "cross_validated", "sparse"])
def test_files_of_format_1_still_open(name):
    "These files are never written again: they stand for the ones that users hold."
    model, X, extra = adjnet.load(FORMAT_1 / f"{name}.json"), POLICIES, {}
    if name == "sparse":
        X, extra = csr_array(X[["power", "density"]].to_numpy()), {"offset": 0.25}
    expected = json.loads((FORMAT_1 / "expected.json").read_text("utf-8"))[name]
    np.testing.assert_allclose(model.predict(X, **extra), expected.pop("predictions"), rtol=1e-13)
    table = model.rating_table()
    assert [*map(str, table["level"])] == expected.pop("level")
    for column, values in expected.items():
        np.testing.assert_allclose(table[column], np.array(values, float), rtol=1e-12, atol=1e-15)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    model, path = small()[0], tmp_path / "model.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space.*model.json"):
        model.save(path)
    assert path.read_text() == "old" and [*tmp_path.iterdir()] == [path]


@pytest.mark.skipif(os.name != "posix", reason="links and modes are those of POSIX")
def test_saving_keeps_links_and_permissions(tmp_path):
    model, path, link = small()[0], tmp_path / "model.json", tmp_path / "current.json"
    path.touch(0o600)
    link.symlink_to(path)
    model.save(str(link))
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert adjnet.load(path).lam_ == model.lam_
    with pytest.raises(FileNotFoundError, match="nowhere/model.json"):
        model.save(tmp_path / "nowhere" / "model.json")
    with pytest.raises(IsADirectoryError):
        model.save(tmp_path)
    with pytest.raises(NotFittedError):
        AdjNet().save(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_may_be_reformatted(path, encoding):
    document = json.loads((FORMAT_1 / "every_term.json").read_bytes())
    text = json.dumps(document, indent=4, sort_keys=True, ensure_ascii=False)
    path.write_text(text, encoding, newline="\r\n")
    assert (adjnet.load(path).coef_ == adjnet.load(FORMAT_1 / "every_term.json").coef_).all()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "not JSON"),
        (lambda text: text[:-50], "not JSON"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: '{"a": 1}', "not a saved adjnet model"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "format 3.*Upgrade adjnet"),
        (lambda text: text.replace("7", "8", 1), "changed since it was saved"),
    ],
)
def test_damage_is_named(path, damage, message):
    path.write_text(damage((FORMAT_1 / "every_term.json").read_text("utf-8")), "utf-8")
    with pytest.raises(ValueError, match=f"model.json.*{message}"):
        adjnet.load(path)


def test_edits_on_purpose(path):
    document = json.loads((FORMAT_1 / "every_term.json").read_bytes()) | {"sha256": None}
    document["intercept"]["effects"][0] += np.log(1.1)
    path.write_text(json.dumps(document))
    before = adjnet.load(FORMAT_1 / "every_term.json").predict(POLICIES)
    np.testing.assert_allclose(adjnet.load(path).predict(POLICIES), 1.1 * before)
    document["factors"][0]["effects"].pop()
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"factors\[0\].effects should be 4 long"):
        adjnet.load(path)


@settings(max_examples=300)
@given(st.randoms(use_true_random=True), st.integers(0, 40), st.binary(max_size=3))
def test_damaged_bytes_never_give_another_model(path, random, cut, junk):
    content = (original := FORMAT_1 / "cross_validated.json").read_bytes()
    at = random.randrange(len(content))
    path.write_bytes(content[:at] + junk + content[at + cut :])
    try:
        model = adjnet.load(path)
    except ValueError as error:
        assert str(path) in str(error)
    else:
        assert (model.predict(POLICIES) == adjnet.load(original).predict(POLICIES)).all()


def places(value, above=()):
    "The way to each field, and to the ends of each list of plain values."
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        if isinstance(value, dict) or isinstance(value[key], dict) or key in (0, len(value) - 1):
            yield (*above, key)
            yield from places(value[key], (*above, key))


EDITED = ["format1/every_term", "format1/cross_validated", "format2/cross_validated"]
JUNK = [
    None,
    True,
    0,
    1,
    -1,
    3,
    10**400,
    0.5,
    1e308,
    np.nan,
    "",
    "age",
    "inf",
    "bands",
    [],
    [[]],
    {},
]
JUNK += [
    [1],
    {"$date": "x"},
    {"$dict": [1]},
    {"$splitter": ["KFold", {"a": 1}]},
    {"$call": "print"},
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:X has no column names")
@settings(max_examples=500)
@given(st.sampled_from(EDITED), st.randoms(use_true_random=True))
def test_edited_files_work_or_are_refused(path, name, random):
    document = json.loads((FORMAT_1.parent / f"{name}.json").read_bytes()) | {"sha256": None}
    *above, key = random.choice([*places(document)])
    holder = reduce(getitem, above, document)
    if random.random() < 0.2:
        del holder[key]
    else:
        holder[key] = random.choice(JUNK)
    path.write_text(json.dumps(document))
    try:
        model = adjnet.load(path)
    except ValueError as error:
        assert str(path) in str(error)
        return
    assert len(model.rating_table()) > 1 and "Fitted ÷ actual" in str(model)
    try:
        assert model.predict(POLICIES).shape == (5,)
    except ValueError as error:
        assert "did not see in training" in str(error) or "fitted with an offset" in str(error)


def rewritten(text):
    "JSON as JavaScript writes it: every number a double, and whole ones with no decimal point."

    def number(digits):
        return int(value) if (value := float(digits)).is_integer() else value

    return json.dumps(json.loads(text, parse_float=number, parse_int=number)).replace(
        "1e-06", "0.000001"
    )


FORMAT_2 = FORMAT_1.with_name("format2")
FILES = [
    path for path in [*FORMAT_1.iterdir(), *FORMAT_2.glob("*.json")] if path.stem != "expected"
]


@pytest.mark.parametrize("original", sorted(FILES), ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_a_json_tool_may_rewrite_the_numbers_but_not_alter_one(path, original):
    path.write_text(text := rewritten(original.read_text("utf-8")))
    assert adjnet.load(path).rating_table().equals(adjnet.load(original).rating_table())
    for field in '"effects": [', '"tol": ':
        at = text.index(field) + len(field)
        at = re.compile("[1-8]").search(text, at).start()
        path.write_text(f"{text[:at]}9{text[at + 1 :]}")
        with pytest.raises(ValueError, match="changed since it was saved"):
            adjnet.load(path)


def test_large_numbers_survive_a_json_tool(path):
    X = pd.DataFrame({"id": 2**60 + np.arange(60) % 3, "sum": 1e20 * (np.arange(60) % 4)})
    model = AdjNet(0.001, categorical=["id"], ordinal=["sum"], base={"id": 2**60 + 1})
    model.fit(X, np.arange(60.0) % 12).save(path)
    path.write_text(rewritten(path.read_text("utf-8")))
    again = adjnet.load(path)
    assert (again.predict(X) == model.predict(X)).all() and again.base == model.base


@pytest.mark.parametrize("name", ["every_term", "cross_validated", "sparse"])
def test_format_1_is_saved_again_as_format_2_with_nothing_lost(path, name):
    model, X, extra = adjnet.load(FORMAT_1 / f"{name}.json"), POLICIES, {}
    if name == "sparse":
        X, extra = csr_array(X[["power", "density"]].to_numpy()), {"offset": 0.25}
    round_trip(model, path, X, **extra)
    assert json.loads(path.read_bytes())["version"] == 2


@pytest.mark.parametrize("name", ["every_term", "cross_validated"])
def test_files_of_format_2_still_open(name):
    "These files are never written again: they stand for the ones that users hold."
    model, X = adjnet.load(FORMAT_2 / f"{name}.json"), POLICIES.assign(power=[3.5, None, 6, 4, 7])
    expected = json.loads((FORMAT_2 / "expected.json").read_text("utf-8"))[name]
    found = model.predict(X.assign(id=2**60 + 1))
    np.testing.assert_allclose(found, expected.pop("predictions"), rtol=1e-13)
    table = model.rating_table()
    assert [*map(str, table["level"])] == expected.pop("level")
    for column, values in expected.items():
        np.testing.assert_allclose(table[column], np.array(values, float), rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize(
    ("way", "value", "message"),
    [
        (("terms", 0, "base"), "a", r"terms\[0\].base: Expected `int`"),
        (("terms", 0, "kind"), "spline", r"terms\[0\].kind should be 'bands' or"),
        (("terms", 1, "edges"), [40, 26], r"terms\[1\].edges should be finite and rising"),
        (("terms", 1, "training", "weight"), [1], r"terms\[1\].training.weight should be 4 long"),
        (("penalty", "lam"), -1, "penalty.lam"),
    ],
)
def test_errors_name_the_field(path, way, value, message):
    document = json.loads((FORMAT_2 / "cross_validated.json").read_bytes()) | {"sha256": None}
    reduce(getitem, way[:-1], document)[way[-1]] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        adjnet.load(path)
