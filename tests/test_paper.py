"""The paper's studies, against its R scripts and against the estimators."""

import numpy as np
import pandas as pd
import pytest
from oracle import REFERENCE

from adjnet import AdjNet, paper
from adjnet.replications import RStream

KEYS = ["method", "scaling", "term"]


def against(study, name, prefix):
    reference = pd.read_csv(REFERENCE / f"{name}.csv", comment="#")
    assert list(study) == [*KEYS, "mean", "sd"]
    assert study[KEYS].equals(reference[KEYS])
    expected = reference[[f"{prefix}_mean", f"{prefix}_sd"]].to_numpy()
    return np.abs(study[["mean", "sd"]].to_numpy() - expected)


def test_fixed_lambda_study_is_converged_glmnet():
    assert against(paper.fixed_lambda_study(), "fixed_lambda_study", "converged").max() < 0.01


def test_cv_study_is_well_within_monte_carlo_error():
    study = paper.cv_study()
    errors = np.outer(study.sd, [1000**-0.5, 2000**-0.5])
    assert (against(study, "cv_study", "corrected") < errors / 3).all()


def test_cv_draws_are_converged_glmnets():
    "To within glmnet's use of γ = 1e-5 for 0, which moves a coefficient by a few cents."
    keys = ["sim", "method", "scaling"]
    expected = pd.read_csv(REFERENCE / "cv_draws.csv", index_col=keys)
    found = paper.cv_draws(8).set_index(keys).loc[expected.index]
    np.testing.assert_allclose(found, expected, atol=0.2)


def test_a_negative_seed_is_as_in_r():
    assert RStream(-7).normals(2) == pytest.approx([-0.4496127, -0.6596594], abs=1e-7)


def test_a_long_shuffle_is_fair():
    shuffled = RStream(1).shuffled(np.arange(100_000))
    assert np.array_equal(np.sort(shuffled), np.arange(100_000))
    assert np.abs(shuffled.reshape(10, -1).mean(1) - 50_000).max() < 1200  # 4 standard errors


DESIGNS = [paper.PAPER, paper.Design(75, price=-5, suv=300, dealers=range(0, 600, 100), noise=900)]


@pytest.mark.parametrize("design", DESIGNS)
def test_a_draw_is_what_the_estimator_fits(design):
    cars, lams = paper.car_prices(7, design), {"standardize": 30, "adjusted": 12}
    for draw in paper.fixed_lambda_draws(1, 7, design, lams).itertuples():
        model = AdjNet(lams[draw.scaling], l1_ratio=paper.METHODS[draw.method], base="last")
        model.set_params(scaling=draw.scaling).fit(cars, "price")
        assert draw[4:] == pytest.approx((model.intercept_, *model.coef_), abs=1e-5)


@pytest.mark.parametrize("base", ["last", "auto"])
@pytest.mark.parametrize("design", DESIGNS)
def test_an_error_curve_is_the_estimators_error(design, base):
    cars = paper.car_prices(7, design)
    kinds = pd.MultiIndex.from_product([[0, 1], cars.dealer.cat.categories]).to_frame()
    kinds.columns = ["suv", "dealer"]
    truth = design.price + design.suv * kinds.suv + np.tile(design.dealers, 2)
    for row in paper.error_curves([0, 20, 300], 1, 7, design, base).itertuples():
        model = AdjNet(row.lam, l1_ratio=paper.METHODS[row.method], scaling=row.scaling, base=base)
        errors = model.fit(cars, "price").predict(kinds) - truth
        assert row.rmse == pytest.approx(np.sqrt(design.shares @ errors**2))


def test_the_design_draws_what_it_says():
    design = paper.Design(200_001, price=10, suv=5, dealers=(1, 2, 3, 4, 5, 6), noise=2)
    cells = paper.car_prices(design=design).groupby(["suv", "dealer"], observed=True).price
    assert np.allclose(cells.size() / design.rows, design.shares, atol=0.003)
    assert np.allclose(cells.mean(), [*range(11, 17), *range(16, 22)], atol=0.1)
    assert np.allclose(cells.std(), 2, atol=0.1)


@pytest.mark.parametrize("draws", [paper.fixed_lambda_draws, paper.cv_draws])
def test_fewer_replications_are_the_first_of_more(draws):
    pd.testing.assert_frame_equal(draws(3), draws(53).iloc[:18])
    assert not draws(3).equals(draws(3, seed=1))


@pytest.mark.parametrize("draws", [paper.fixed_lambda_draws, paper.cv_draws])
def test_dealers_with_no_cars_do_no_harm(draws):
    estimates = draws(200, design=paper.Design(rows=20))[list(paper.TERMS)]
    assert (estimates.abs() < 1e5).all(axis=None)


@pytest.mark.parametrize(
    "call, named",
    [
        (lambda: paper.Design(rows=5), "rows=5"),
        (lambda: paper.Design(noise=0), "noise=0"),
        (lambda: paper.Design(suv=np.nan), "suv=nan"),
        (lambda: paper.Design(dealers=(1, 2)), "six numbers"),
        (lambda: paper.cv_study(0), "n_sims=0"),
        (lambda: paper.fixed_lambda_study(seed=None), "seed=None"),
        (lambda: paper.fixed_lambda_study(lams=50), "lams=50"),
        (lambda: paper.error_curves([-1]), "lams="),
        (lambda: paper.error_curves([1], base="first"), "base='first'"),
    ],
)
def test_bad_settings_are_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()
