"""AdjNetAuto: against independent references, and against truths that are known."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from adjnet import AdjNet, AdjNetAuto
from adjnet.results.tabling import tabled
from adjnet.sources.arguments import Data
from adjnet.sources.coding import prepare_codes
from adjnet.tuning.dispersion import null_noise
from adjnet.tuning.marginal import fit_marginal

FAMILIES = "gaussian", "poisson", "gamma", "tweedie", "binomial"


def policies(count, seed=0):
    "Predictors, and a linear predictor with a curve, a jump, a factor and an interaction."
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({
        "age": rng.integers(18, 80, count),
        "power": rng.lognormal(4, 0.4, count),
        "region": rng.choice([*"abcdefghijkl"], count, p=np.arange(1, 13) / 78),
        "fuel": rng.choice(["diesel", "petrol"], count, p=[0.4, 0.6]),
        "noise": rng.normal(size=count),
    })  # fmt: skip
    regions = X["region"].map(dict(zip("abcdefghijkl", 0.3 * np.sin(np.arange(12) * 2.0))))
    young = np.exp(-(X["age"] - 18) / 15)
    eta = young * (0.2 + 1.3 * (X["fuel"] == "diesel")) + 0.4 * (X["power"] > 60) + regions - 0.5
    return X, eta.to_numpy(float)


def draw(family, eta, seed=1):
    rng, mu = np.random.default_rng(seed), np.exp(eta)
    match family:
        case "gaussian":
            return eta + rng.normal(size=len(eta))
        case "poisson":
            return rng.poisson(mu) * 1.0
        case "gamma":
            return rng.gamma(2, mu / 2)
        case "tweedie":
            return rng.gamma(rng.poisson(2 * np.sqrt(mu)), np.sqrt(mu) / 2)
    return (rng.random(len(eta)) < expit(eta)) * 1.0


def link(model, X, **given):
    return model.family_.link(model.predict(X, **given))


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def terms_of(model, kind):
    return {*model.importance().query("kind == @kind")["term"]}


X, ETA = policies(6000)
Y = draw("poisson", ETA)


@cache
def fitted():
    return AdjNetAuto(family="poisson").fit(X, Y)


@pytest.mark.parametrize("family", FAMILIES)
def test_it_finds_the_truth_and_its_totals_agree(family):
    X, eta = policies(20_000)
    y, weight = draw(family, eta), np.random.default_rng(2).uniform(0.5, 1.5, len(X))
    model = AdjNetAuto(family=family).fit(X, y, weight)
    assert terms_of(model, "interaction") == {"age:fuel"}
    assert (
        np.mean((link(model, X) - eta) ** 2) < (0.1 if family == "binomial" else 0.03) * eta.var()
    )
    assert weight @ model.predict(X) == pytest.approx(weight @ y, rel=1e-9)
    assert model.importance().set_index("term").loc["noise", "importance"] < 0.03


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma"])
def test_at_its_variances_it_is_the_penalized_fit_of_numpy(family):
    X, eta = policies(2500)
    X = X.assign(power=X["power"].round(-1), noise=np.arange(2500) % 90).astype({"noise": str})
    y, offset = draw(family, eta), np.random.default_rng(3).normal(0, 0.1, len(X))
    settings = {"family": family, "categorical": ["noise"], "interactions": [("age", "fuel")]}
    job = prepare_codes(AdjNetAuto(**settings).get_params(), Data(X, y, offset=offset))
    estimate = fit_marginal(job.baseline, job.brief).polished(1e-12)
    result = tabled(job.columns, job.brief, estimate, job.least, job.null)

    frame, blocks = job.columns.read(X), [np.ones((len(X), 1))]
    codes = [term.locate(frame)(slice(None)) for term in job.columns.members]
    for effect in estimate.model.effects[1:]:
        places = [side.bands[codes[side.column]] for side in effect.sides]
        cells = np.ravel_multi_index(places, [side.size for side in effect.sides])
        blocks.append(effect.design(np.arange(effect.count))[cells])
    design, posterior = np.hstack(blocks), estimate.posterior
    ridge, coef = np.diag(posterior.dispersion / posterior.prior), np.zeros(design.shape[1])
    for _ in range(40):
        mu = design @ coef + offset + job.baseline.origin
        mu = mu if family == "gaussian" else np.exp(mu)
        slope, h = (1 - y / mu, y / mu) if family == "gamma" else (mu - y, mu)
        hessian = design.T * (1 if family == "gaussian" else h) @ design + ridge
        coef -= np.linalg.solve(hessian, design.T @ slope + ridge @ coef)
    difference = result.terms.eta(frame, result.effects) - design @ coef - job.baseline.origin
    assert np.ptp(difference) < 1e-5
    assert abs(difference.mean()) < (0.02 if family == "gamma" else 1e-6)  # its totals are balanced


@pytest.mark.parametrize(("family", "tolerance"), [("gaussian", 0.003), ("poisson", 0.1)])
def test_a_lone_factor_is_the_random_effect_of_mgcv(family, tolerance):
    "Within a share of a standard error. For Poisson, mgcv holds the dispersion at 1."
    rows = pd.read_csv(Path(__file__).parent / "reference/random_effect.csv")
    model = AdjNetAuto(family=family, categorical=["level"]).fit(rows[["level"]], rows[family])
    errors = rows[f"{family}_se"]
    assert ((link(model, rows) - rows[f"{family}_eta"]).abs() < tolerance * errors).all()
    lower, upper = map(model.family_.link, model.predict_interval(rows))
    np.testing.assert_allclose((upper - lower) / 3.919928, errors, rtol=tolerance)


@pytest.mark.parametrize("family", ["gaussian", "poisson", "binomial"])
def test_intervals_cover_the_truth(family):
    rates, rows = [], []
    for seed in range(40):
        X, eta = policies(5000, seed)
        model = AdjNetAuto(family=family).fit(X, draw(family, eta, 100 + seed))
        lower, upper = map(model.family_.link, model.predict_interval(X[:1000]))
        rates.append(np.mean((lower < eta[:1000]) & (eta[:1000] < upper)))
        table = model.rating_table().query("factor == 'region'")
        share, truth = table["weight"] / len(X), 0.3 * np.sin(np.arange(12) * 2.0)
        truth += share @ (table["coefficient"] - truth)
        rows.append(np.mean((table["lower"] < truth) & (truth < table["upper"])))
    assert 0.92 < np.mean(rates) < 0.98 and 0.92 < np.mean(rows) < 0.98


@pytest.mark.parametrize("family", FAMILIES)
def test_it_stays_flat_on_a_shuffled_target(family):
    for seed in range(3):
        y = np.random.default_rng(seed).permutation(draw(family, ETA))
        model = AdjNetAuto(family=family).fit(X, y)
        assert not terms_of(model, "interaction")
        assert link(model, X).std() < 0.06 and model.importance()["edf"].sum() < 20


def test_many_columns_of_noise_are_shrunk_together():
    "Eighty slopes with no penalty would have a variance of 0.04."
    rng = np.random.default_rng(0)
    fits = [(rng.normal(size=(2000, 80)), rng.normal(size=2000)) for _ in range(3)]
    assert np.mean([AdjNetAuto().fit(x, y).predict(x).var() for x, y in fits]) < 0.04 / 2


def test_a_line_stays_straight_and_a_jump_stays_sharp():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(100, size=(20_000, 2)), columns=["line", "jump"])
    model = AdjNetAuto().fit(X, X["line"] / 50 + (X["jump"] >= 40) + rng.normal(size=len(X)))
    steps = np.arange(100)
    assert np.std(model.predict(pd.DataFrame({"line": steps, "jump": 0})) - steps / 50) < 0.015
    below, above = model.predict(pd.DataFrame({"line": 0, "jump": [39, 40]}))
    assert above - below > 0.85


def test_nine_rows_get_the_credibility_of_buhlmann():
    "The variance is 25 within colours and 50/3 between them, so Z is 2/3."
    cars = pd.DataFrame({"colour": [*"aaabbbccc"]})
    model = AdjNetAuto().fit(cars, [5, 10, 15, 10, 15, 20, 15, 20, 25])
    np.testing.assert_allclose(model.rating_table()["credibility"][1:], 2 / 3, rtol=1e-5)
    np.testing.assert_allclose(model.predict(cars[::3]), [35 / 3, 15, 55 / 3], rtol=1e-5)


def test_curves_are_flat_beyond_the_range_and_missing_values_get_an_effect():
    gaps = np.arange(len(X)) % 5 == 0
    y = draw("poisson", np.where(gaps, ETA - 0.4 * (X["power"] > 60) + 1, ETA))
    model = AdjNetAuto(family="poisson").fit(X.assign(power=X["power"].mask(gaps)), y)
    powers = [X["power"][~gaps].max(), 1e9, X["power"][~gaps].min(), -5, np.nan, 45]
    top, far, bottom, negative, missing, low = link(model, X.iloc[[0] * 6].assign(power=powers))
    assert top == far and bottom == negative and missing - low == pytest.approx(1, abs=0.12)


def test_a_triple_comes_in_and_max_order_keeps_it_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(6, size=(8000, 4)), columns=[*"abcd"])
    y = 2.0 * (X[[*"abc"]] > 2).all(axis=1) + rng.normal(size=len(X))
    pairs = {"a:b", "a:c", "b:c"}
    assert terms_of(AdjNetAuto().fit(X, y), "interaction") == pairs | {"a:b:c"}
    assert terms_of(AdjNetAuto(max_order=2).fit(X, y), "interaction") == pairs
    assert not terms_of(AdjNetAuto(interactions=None).fit(X, y), "interaction")
    assert terms_of(AdjNetAuto(interactions=[("d", "a")]).fit(X, y), "interaction") == {"d:a"}
    both = AdjNetAuto(interactions=["auto", ("d", "a")], max_order=2).fit(X, y)
    assert terms_of(both, "interaction") == pairs | {"d:a"}


def test_interactions_are_centred():
    table = fitted().rating_table().query("factor == 'age:fuel'")
    effects, weight = (table[name].to_numpy().reshape(-1, 2) for name in ("coefficient", "weight"))
    assert np.abs(effects).max() > 0.2
    np.testing.assert_allclose(effects @ weight.sum(0) / len(X), 0, atol=1e-12)
    np.testing.assert_allclose(weight.sum(1) @ effects / len(X), 0, atol=1e-12)


CHANGES = {
    "units": lambda X: X.assign(power=X["power"] * 1e6 + 5e8, age=X["age"] / 12),
    "level names": lambda X: X.assign(
        region=X["region"].map(lambda name: f"r{200 - ord(name)}"), fuel=X["fuel"] == "diesel"
    ),
    "column order": lambda X: X.iloc[:, ::-1],
    "a constant column": lambda X: X.assign(year=2020, country="here"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_model_is_the_same_whatever_the(change):
    changed = CHANGES[change](X)
    model = AdjNetAuto(family="poisson").fit(changed, Y)
    np.testing.assert_allclose(model.predict(changed), fitted().predict(X), rtol=1e-6)


def test_row_order_and_threads_change_nothing():
    X, eta = policies(60_000)
    y, order = draw("poisson", eta), np.random.default_rng(0).permutation(len(X))
    one, two = (AdjNetAuto(family="poisson", n_jobs=n).fit(X, y).predict(X) for n in (1, 2))
    assert np.array_equal(one, two)
    shuffled = AdjNetAuto(family="poisson").fit(X.iloc[order], y[order])
    np.testing.assert_allclose(shuffled.predict(X), one, rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
@pytest.mark.parametrize("family", ["gaussian", "gamma", "tweedie"])
def test_the_units_of_the_target_and_the_weights_change_nothing(family, scale):
    y, shift = draw(family, ETA), 1e3 * (family == "gaussian")
    plain = AdjNetAuto(family=family).fit(X, y).predict(X)
    scaled = AdjNetAuto(family=family).fit(X, (y + shift) * scale, np.full(len(X), scale))
    np.testing.assert_allclose(scaled.predict(X) / scale - shift, plain, rtol=1e-6, atol=1e-6)


def test_exposure_is_a_weight_on_the_rate_and_an_offset_on_the_count():
    years = np.random.default_rng(0).uniform(0.1, 1, len(X))
    claims = draw("poisson", ETA + np.log(years))
    exposed = AdjNetAuto(family="poisson").fit(X, claims, exposure=years).predict(X)
    weighted = AdjNetAuto(family="poisson").fit(X, claims / years, years).predict(X)
    offset = AdjNetAuto(family="poisson").fit(X, claims, offset=np.log(years))
    np.testing.assert_allclose(weighted, exposed, rtol=1e-6)
    assert rmse(link(offset, X, offset=0), np.log(exposed)) < 0.03  # the bins differ


def test_rows_of_one_group_are_one_piece_of_evidence():
    again = np.tile(np.arange(len(X)), 6)
    copies = X.iloc[again], Y[again]
    for groups in again, None:
        model = AdjNetAuto(family="poisson").fit(*copies, groups=groups)
        assert rmse(link(model, X), link(fitted(), X)) < 0.01

    years = X.iloc[again].assign(year=np.arange(6).repeat(len(X)))
    naive, grouped = (
        AdjNetAuto(family="poisson").fit(years, Y[again], groups=groups) for groups in (None, again)
    )
    errors = [rmse(link(model, X.assign(year=0)), ETA) for model in (naive, grouped)]
    assert errors[1] < 1.1 * rmse(link(fitted(), X), ETA) < errors[0] / 2


def test_a_thin_postcode_falls_back_on_its_district():
    rng = np.random.default_rng(0)
    postcode = rng.choice(20_000, 80_000, p=(share := rng.exponential(size=20_000)) / share.sum())
    districts, own = rng.normal(0, 0.5, 1000), rng.normal(0, 0.2, 20_000)
    X = pd.DataFrame({"postcode": postcode, "district": postcode // 20})
    eta = districts[X["district"]] + own[postcode]
    model = AdjNetAuto(categorical=[*X]).fit(X, draw("gaussian", eta))
    assert rmse(model.predict(X), eta) < 0.215

    table = model.rating_table().query("factor == 'postcode'")
    lone = table[table["weight"] == 1]
    assert lone["credibility"].median() == pytest.approx(0.04 / 1.04, rel=0.2)
    new = pd.DataFrame({"postcode": -1, "district": np.arange(1000)})
    assert rmse(model.predict(new), districts) < 0.14
    lower, upper = model.predict_interval(new)
    assert np.median(upper - lower) == pytest.approx(3.92 * np.hypot(0.2, 0.125), rel=0.15)


def test_a_table_of_500_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 500))
    eta = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 0] * X[:, 1] / 2
    model = AdjNetAuto().fit(X[:2000], draw("gaussian", eta)[:2000])
    assert {*model.importance()["term"][:3]} == {"x0", "x1", "x0:x1"}
    assert rmse(model.predict(X[2000:]), eta[2000:]) < 0.4


def test_a_location_borrows_from_its_neighbours():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"lat": rng.uniform(49, 52, 9000), "lon": rng.uniform(2, 7, 9000)})
    cities = rng.uniform([49, 2], [52, 7], (12, 2))
    eta = np.exp(-((((X.to_numpy()[:, None] - cities) / [0.2, 0.3]) ** 2).sum(2)) / 2).sum(1)
    model = AdjNetAuto(family="poisson", spatial=("lon", "lat")).fit(X, draw("poisson", eta - 1))
    assert model.importance()[["term", "kind"]].to_numpy().tolist() == [["lon:lat", "location"]]
    assert rmse(link(model, X), eta - 1) < eta.std() / 2


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_monotone_is_exact_within_interactions(family):
    diesel = (X["fuel"] == "diesel").to_numpy()
    eta = ETA + np.where(diesel, 0, X["age"] / 100) + np.sin(X["power"] / 8) * X["age"] / 150
    y, signs = draw(family, eta.to_numpy()), {"age": -1, "power": +1}
    settings = {"family": family, "interactions": ["auto", ("age", "power")]}
    model = AdjNetAuto(**settings, monotone=signs).fit(X, y)
    assert {"age:fuel", "age:power"} <= terms_of(model, "interaction")
    for name, sign in signs.items():
        values = np.unique(X[name].round())
        grid = X.iloc[np.arange(300).repeat(len(values))].assign(**{name: np.tile(values, 300)})
        assert (sign * np.diff(model.predict(grid).reshape(300, -1)) >= 0).all()
    young, old = (link(model, X[diesel].assign(age=age)).mean() for age in (18, 79))
    assert young - old > 0.9  # the rule has not flattened what agrees with it


def test_fixed_relativities_are_held_and_the_rest_is_fitted_around_them():
    fixed = {"region": {"b": 2.0, "k": 0.7}, "power": {30: 1.0, 90: 1.25}}
    model = AdjNetAuto(family="poisson", fixed=fixed).fit(X, Y)
    table = model.rating_table().query("factor == 'region'").set_index("level")
    for column in "relativity", "relativity_lower", "relativity_upper":
        np.testing.assert_allclose(table.loc[["b", "k"], column], [2.0, 0.7], rtol=1e-12)
    weak, strong = model.predict(X.iloc[[0, 0]].assign(power=[30, 90]))
    assert strong / weak == pytest.approx(1.25, rel=1e-12)
    gaps = table["fitted"] - table["observed"]
    assert gaps["b"] > 50 and abs(gaps[["b", "k", "l"]].sum()) < 10  # they move with the base


def test_a_target_without_noise_or_without_variation():
    tariff = np.exp(0.3 * (X["fuel"] == "diesel") + X["age"] // 10 / 10)
    model = AdjNetAuto(family="gamma").fit(X, tariff)
    np.testing.assert_allclose(model.predict(X), tariff, rtol=1e-3)
    for value in 0.0, 0.1, -3e12:
        flat = AdjNetAuto().fit(X, np.full(len(X), value))
        np.testing.assert_allclose(flat.predict(X), value, rtol=1e-12)


def test_a_long_column_is_binned_as_a_short_one_is():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(300_000) < 0.4, 0, rng.lognormal(size=300_000))
    x[:3000], weight = np.nan, rng.random(len(x))
    y = np.where(np.isnan(x), 2, (x > 0) + np.tanh(x)) + rng.normal(size=len(x))
    model = AdjNetAuto().fit(x[:, None], y, weight)
    found = model.predict([[np.nan], [0], [0.1], [1], [9]])
    np.testing.assert_allclose(found, [2, 0, 1.1, 1.76, 2], atol=0.05)
    table = model.rating_table()["weight"].to_numpy()
    np.testing.assert_allclose(table[[1, -1]], [weight[x == 0].sum(), weight[:3000].sum()])


@pytest.mark.parametrize("count", [5, 100, 3000])
def test_groups_of_unrelated_rows_do_little_harm(count):
    errors, groups = [], np.arange(len(X)) % count
    for y in (draw("gaussian", ETA, seed) for seed in range(8)):
        models = (AdjNetAuto().fit(X, y, groups=given) for given in (None, groups))
        errors.append([rmse(model.predict(X), ETA) for model in models])
    plain, grouped = np.mean(errors, 0)
    assert grouped < 1.15 * plain


@pytest.mark.parametrize(
    ("family", "sizes"), [("gamma", (7, 7, 5)), ("gamma", (8, 8)), ("poisson", (40,))]
)
def test_a_table_of_totals_with_very_unequal_weights(family, sizes):
    "With 100,000 claims in a few cells, the ordinary GLM is the mark to meet."
    errors, cells = [], np.indices(sizes).reshape(len(sizes), -1).T
    for rng in map(np.random.default_rng, range(8)):
        share, eta = (
            sum(rng.normal(0, sd, size)[own] for size, own in zip(sizes, cells.T))
            for sd in (1.3, 0.25)
        )
        weight = np.ceil(np.exp(share) / np.exp(share).sum() * 1e5)
        mean = weight * np.exp(eta)
        y = rng.poisson(mean) if family == "poisson" else rng.gamma(weight / 3, 3 * mean / weight)
        settings = {"family": family, "categorical": [*range(len(sizes))]}
        models = AdjNetAuto(**settings), AdjNet(1e-9, l1_ratio=0, **settings)
        fits = (link(model.fit(cells, y, exposure=weight), cells) for model in models)
        errors.append([weight @ (fit - eta) ** 2 for fit in fits])
    ours, plain = np.sum(errors, 0)
    assert ours < 1.15 * plain


def test_thin_cells_without_claims_do_not_pass_for_copies():
    "Most cells have a few rows and no claim, and most rows are in a few crowded cells."
    for seed in range(6):
        rng = np.random.default_rng(seed)
        crowded, thin = np.arange(4).repeat(20_000), np.arange(4, 200).repeat(3)
        codes = rng.permutation(200)[np.append(crowded, thin)]
        claims = np.append(rng.poisson(0.05 * 2.0**crowded), 0 * thin)
        X = pd.DataFrame({"use": codes // 10, "type": codes % 10})
        params = AdjNetAuto(family="poisson", categorical=[*X]).get_params()
        noise = null_noise(prepare_codes(params, Data(X, claims)).baseline, groups=0)[1]
        assert noise.units == len(X)


@pytest.mark.parametrize("family", ["poisson", "gamma"])
def test_a_rule_that_the_data_flatly_contradicts_gives_a_flat_curve(family):
    x = np.arange(2000) % 20
    y = draw(family, x * 0.6 - 4)
    model = AdjNetAuto(family=family, monotone={0: -1}).fit(x[:, None], y)
    np.testing.assert_allclose(model.predict(x[:, None]), y.mean(), rtol=1e-3)


def test_bands_that_are_empty_or_hold_everything():
    edges = {"power": [-2, -1, 1e6], "noise": [-90, -80, 0, 80]}
    settings = {"ordinal": edges, "interactions": [("power", "fuel")], "spatial": ("noise", "age")}
    model = AdjNetAuto(family="poisson", **settings).fit(X, Y)
    assert model.importance().set_index("term").loc["power:fuel", "importance"] == 0
    assert np.isfinite(model.predict_interval(X.assign(power=-5, noise=-100))).all()


def test_a_rare_flag_with_no_effect_is_shrunk_as_a_number_too():
    effects = []
    for rng in map(np.random.default_rng, range(8)):
        X = pd.DataFrame({"x": rng.normal(size=10_000), "flag": 1 * (np.arange(10_000) < 4)})
        y = rng.poisson(np.exp(0.3 * X["x"] - 1.5))
        model = AdjNetAuto(family="poisson", progress=False).fit(X, y)
        effects.append(np.diff(np.log(model.predict({"x": [0, 0], "flag": [0, 1]}))))
    assert np.abs(effects).max() < 0.5


def fleets(seed, effect=0.0, own_rates=True):
    "Totals with very unequal exposures, and their true log relativities."
    rng = np.random.default_rng(seed)
    codes, years = rng.integers(8, size=(1500, 4)), rng.lognormal(4, 2.5, 1500)
    eta = effect * np.cos(codes[:, 0])
    own = rng.gamma(6, 1 / 6, 1500) if own_rates else 1
    claims = rng.poisson(0.05 * years * np.exp(eta) * own)
    return pd.DataFrame(codes).astype("category"), claims, years, eta


@pytest.mark.parametrize("family", ["poisson", "tweedie", "gaussian"])
def test_a_heavy_rows_own_rate_is_not_taken_for_an_effect(family):
    "A level's plain mean is off by about 4%. Under the weights as given, the rates vary by 20%."
    spreads = []
    for X, claims, years, _ in map(fleets, range(6)):
        rates = AdjNetAuto(family=family).fit(X, claims, exposure=years).predict(X)
        assert rates @ years == pytest.approx(claims.sum())
        spreads.append(rates.std() / rates.mean())
    assert np.mean(spreads) < 0.05


def test_effects_are_found_among_fleets_in_any_unit_of_exposure():
    X, claims, years, eta = fleets(0, effect=0.3)
    by_year, by_day = (
        link(AdjNetAuto(family="poisson").fit(X, claims, exposure=exposure), X)
        for exposure in (years, 365 * years)
    )
    assert np.std(by_year - eta) < 0.06
    np.testing.assert_allclose(by_year, by_day + np.log(365), atol=1e-6)


def test_heavy_rows_keep_their_weight_where_they_have_no_rate_of_their_own():
    X, claims, years, eta = fleets(0, effect=0.3, own_rates=False)
    model = AdjNetAuto(family="poisson").fit(X, claims, exposure=years)
    assert np.std(link(model, X) - eta) < 0.02
