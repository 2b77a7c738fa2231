"""The objective in plain NumPy, on a matrix of dummy columns. It imports nothing from adjnet."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, xlogy

FAMILIES = ["gaussian", "poisson", "gamma", "tweedie", "binomial"]
SCALINGS = ["adjusted", "standardize", "none"]
POWERS = {"poisson": 1.0, "gamma": 2.0, "tweedie": 1.5}

# Predictors, a weight, an offset and one target for each family, made by reference/glmnet.R.
REFERENCE = Path(__file__).parent / "reference"
POLICIES = pd.read_csv(REFERENCE / "policies.csv")
PREDICTORS = POLICIES.drop(columns=[*FAMILIES, "weight", "offset"])


def dummy_columns(frame, weight, *, intercept=True, drop=(), ordered=()):
    """A column for each level of each text column, and for each step of those in `ordered`.

    The factors in `drop` lose their heaviest level. With an intercept, so do those of two levels.
    """
    columns = {}
    for name, values in frame.items():
        if name in ordered:
            columns |= {f"{name}[>={level}]": values >= level for level in np.unique(values)[1:]}
        elif pd.api.types.is_numeric_dtype(values):
            columns[name] = values
        else:
            codes, levels = pd.factorize(values, sort=True)
            loses_one = name in drop or (intercept and len(levels) == 2)
            base = np.bincount(codes, weight).argmax() if loses_one else None
            columns |= {f"{name}[{x}]": codes == k for k, x in enumerate(levels) if k != base}
    return pd.DataFrame(columns, index=frame.index, dtype=float)


def mean(family, eta):
    return eta if family == "gaussian" else expit(eta) if family == "binomial" else np.exp(eta)


def unit_deviance(family, y, mu):
    if family == "gaussian":
        return (y - mu) ** 2
    if family == "poisson":
        return 2 * (xlogy(y, y / mu) - y + mu)
    if family == "gamma":
        return 2 * (np.log(mu / y) + y / mu - 1)
    if family == "tweedie":
        return 4 * (np.sqrt(y) - np.sqrt(mu)) ** 2 / np.sqrt(mu)
    return 2 * (xlogy(y, y / mu) + xlogy(1 - y, (1 - y) / (1 - mu)))


def draw_target(family, eta, rng):
    "A random target with linear predictor `eta`."
    mu = mean(family, eta)
    if family == "gaussian":
        return rng.normal(mu)
    if family == "binomial":
        return rng.binomial(1, mu).astype(float)
    if family == "gamma":
        return rng.gamma(2, mu / 2)
    counts = rng.poisson(mu).astype(float)
    return counts if family == "poisson" else rng.gamma(2 * counts, 0.5)


def variance(values, weight):
    return np.average((values - np.average(values, 0, weight)) ** 2, 0, weight)


@dataclass(frozen=True)
class Objective:
    "One penalized GLM. `penalty_factor` and `bounds` are dicts by column of the user's frame."

    columns: pd.DataFrame
    y: np.ndarray
    weight: np.ndarray
    offset: np.ndarray
    family: str = "gaussian"
    l1_ratio: float = 1.0
    scaling: str = "adjusted"
    fit_intercept: bool = True
    penalty_factor: dict | None = None
    bounds: dict | None = None

    def on_rows(self, rows):
        parts = {name: getattr(self, name)[rows] for name in ("y", "weight", "offset")}
        return replace(self, columns=self.columns.iloc[rows], **parts)

    def by_column(self, settings, default):
        terms = [name.partition("[")[0] for name in self.columns]
        return np.array([(settings or {}).get(term, default) for term in terms], float)

    @cached_property
    def x(self):
        return self.columns.to_numpy()

    @cached_property
    def factors(self):
        return self.by_column(self.penalty_factor, 1)

    def aligned(self, coefs, names):
        "A model's coefficients in the order of `columns`. Any that has no column must be 0."
        table = pd.DataFrame(np.atleast_2d(coefs), columns=names)
        assert not table.drop(columns=self.columns.columns).to_numpy().any()
        return table[self.columns.columns].to_numpy().reshape(*np.shape(coefs)[:-1], -1)

    def eta(self, intercept, coef):
        return intercept + self.x @ coef + self.offset

    def deviance(self, eta):
        deviances = unit_deviance(self.family, self.y, mean(self.family, eta))
        return np.average(deviances, weights=self.weight)

    def working(self, eta):
        "The working residuals, and the working weights for weights that sum to 1."
        mu = mean(self.family, eta)
        if self.family == "gaussian":
            slope = spread = 1.0
        elif self.family == "binomial":
            slope = spread = mu * (1 - mu)
        else:
            slope, spread = mu, mu ** POWERS[self.family]
        return (self.y - mu) / slope, self.weight / self.weight.sum() * slope**2 / spread

    def unpenalized(self, chosen):
        "The intercept and coefficients of the ordinary GLM on the `chosen` columns."
        x = np.column_stack([np.ones(len(self.y)), self.x[:, chosen]])
        coef = np.zeros(x.shape[1])
        coef[0] = np.log(self.y.mean()) if self.family in POWERS else 0
        for _ in range(200):
            residual, weight = self.working(x @ coef + self.offset)
            step = np.linalg.lstsq(x * np.sqrt(weight)[:, None], residual * np.sqrt(weight), None)[
                0
            ]
            coef += step
            if np.abs(x @ step).max() < 1e-10:
                full = np.zeros(self.x.shape[1])
                full[chosen] = coef[1:]
                return coef[0], full
        raise AssertionError("The ordinary GLM has no finite solution.")

    @cached_property
    def null_eta(self):
        return self.eta(*self.unpenalized([]))

    @cached_property
    def units(self):
        low, high = self.x.min(0), self.x.max(0)
        two_valued = ((self.x == low) | (self.x == high)).all(0)
        return np.where(two_valued, high - low, 2 * np.sqrt(variance(self.x, self.weight)))

    @cached_property
    def standard_errors(self):
        "Of each column's slope in its own units, up to a common factor."
        residual, weight = self.working(self.null_eta)
        spread = variance(self.x, weight)
        covariance = (weight * (residual - np.average(residual, 0, weight))) @ self.x / weight.sum()
        r_squared = covariance**2 / spread / variance(residual, weight)
        return self.units * np.sqrt((1 - r_squared) / spread)

    @cached_property
    def scale(self):
        if self.scaling == "none":
            return np.ones(self.x.shape[1])
        if self.scaling == "standardize":
            return np.sqrt(variance(self.x, self.weight))
        return self.units * self.standard_errors / self.standard_errors[self.factors > 0].mean()

    def penalty_weights(self, lam):
        "The multipliers of |β| and of β²/2."
        rest = self.y - self.offset
        centre = np.average(rest, 0, self.weight) if self.fit_intercept else 0
        gaussian = self.family == "gaussian"
        c = np.sqrt(np.average((rest - centre) ** 2, 0, self.weight)) if gaussian else 1
        strength = lam * self.factors * self.scale
        return strength * self.l1_ratio, strength * self.scale * (1 - self.l1_ratio) / c

    def value(self, lam, intercept, coef):
        l1, l2 = self.penalty_weights(lam)
        return self.deviance(self.eta(intercept, coef)) / 2 + l1 @ np.abs(coef) + l2 @ coef**2 / 2

    def first_lam(self):
        "The least λ at which every penalized coefficient is 0, where there are no bounds."
        penalized = self.factors > 0
        residual, weight = self.working(self.eta(*self.unpenalized(~penalized)))
        slopes = np.abs((weight * residual) @ self.x)[penalized]
        return (slopes / (self.factors * self.scale)[penalized]).max() / max(self.l1_ratio, 1e-3)

    def kkt_violation(self, lam, intercept, coef):
        """How far the optimality conditions are from holding, free of all units.

        It is the most that a move of one coefficient alone could change the linear predictor, as
        a root mean square under the working weights and relative to the root of the null deviance.
        """
        lower, upper = self.by_column(self.bounds, (-np.inf, np.inf)).T
        assert np.all((lower <= coef) & (coef <= upper)), "A bound is broken."
        assert self.fit_intercept or intercept == 0
        residual, weight = self.working(self.eta(intercept, coef))
        x = self.x - np.average(self.x, 0, weight) if self.fit_intercept else self.x
        l1, l2 = self.penalty_weights(lam)
        pull = (weight * residual) @ x - l2 * coef
        up = np.where(coef < upper, pull - np.where(coef >= 0, l1, -l1), 0)
        down = np.where(coef > lower, -pull - np.where(coef <= 0, l1, -l1), 0)
        worst = (np.maximum(up, down) / np.sqrt(np.einsum("i,ij,ij->j", weight, x, x) + l2)).max()
        of_intercept = self.fit_intercept * abs(weight @ residual) / np.sqrt(weight.sum())
        return max(worst, of_intercept) / np.sqrt(self.deviance(self.null_eta))


def policy_objective(family, *, drop=(), **settings):
    "The objective for the reference frame, with its weights and offset."
    y, weight, offset = (POLICIES[name].to_numpy(float) for name in (family, "weight", "offset"))
    intercept = settings.get("fit_intercept", True)
    columns = dummy_columns(PREDICTORS, weight, intercept=intercept, drop=drop)
    return Objective(columns, y, weight, offset, family, **settings)
