"""The data of each job. `size` is the share of the full rows: 1, or less for a quick run."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from adjnet.datasets import load_fremtpl2, motor_portfolio
from benchmarks.case import Case
from benchmarks.task import THETA, Array

FRENCH_ORDERED = ("VehPower", "VehAge", "DrivAge", "BonusMalus")


def _sample(table: pd.DataFrame, size: float) -> pd.DataFrame:
    return table.sample(frac=size, random_state=0).sort_index().reset_index(drop=True)


def _factors(table: pd.DataFrame) -> pd.DataFrame:
    return table.astype("category").apply(lambda column: column.cat.remove_unused_categories())


@cache
def _french_policies() -> pd.DataFrame:
    return load_fremtpl2(os.environ.get("ADJNET_DATA") or None)


def french(size: float, family: str, ordinal: tuple[str, ...] = ()) -> Case:
    """freMTPL2 with eight factors and log density: 204 columns."""
    policies = _sample(_french_policies(), size)
    if family == "gamma":
        policies = policies[policies["PaidNb"] > 0].reset_index(drop=True)
    columns = policies[["Area", "VehPower", "VehBrand", "VehGas", "Region"]].assign(
        VehAge=policies["VehAge"].clip(upper=25),
        DrivAge=policies["DrivAge"].clip(upper=90),
        BonusMalus=policies["BonusMalus"].clip(upper=150) // 2 * 2,
    )
    X = _factors(columns).assign(
        **{name: columns[name] for name in ordinal}, LogDensity=np.log(policies["Density"])
    )
    claims, years = policies["ClaimNb"].to_numpy(float), policies["Exposure"].to_numpy()
    amount = policies["ClaimAmount"].clip(upper=200_000).to_numpy()
    y, exposure = {
        "poisson": (claims, years),
        "tweedie": (amount, years),
        "gamma": (amount, policies["PaidNb"].to_numpy(float)),
        "binomial": (np.minimum(claims, 1), None),
        "gaussian": (claims, None),
    }[family]
    return Case(X, y, family, exposure, ordinal)


def _read(name: str) -> pd.DataFrame:
    return pd.read_parquet(Path(os.environ.get("ADJNET_DATA", "")) / f"{name}.parquet")


def counts(size: float, small: bool) -> Case:
    """Negative binomial counts: freMTPL2's, or those of 2,182 cells of Swedish policies."""
    if small:
        cells = _sample(_read("swautoins"), size)
        X, y, years = _factors(cells.iloc[:, :4]), cells["Claims"].to_numpy(float), cells["Insured"]
    else:
        X, y, years = (case := french(size, "poisson")).X, case.y, case.exposure
    X = X.assign(LogExposure=np.log(years))
    return Case(X, y, "negative_binomial", options={"theta": THETA})


def amounts(size: float, small: bool) -> Case:
    """Inverse Gaussian claim sizes, of mean 1 to suit the peers' tolerances."""
    if small:
        claims = _sample(_read("AutoClaims"), size)
        X = _factors(claims[["STATE", "CLASS", "GENDER"]]).join(claims["AGE"])
        case = Case(X, claims["PAID"].to_numpy(), "gamma")
    else:
        case = french(size, "gamma")
    return replace(case, y=case.y / case.y.mean(), family="inverse_gaussian")


def french_glm(size: float) -> Case:
    """freMTPL2 with every level sure to have claims: five factors, banded ages and two numbers."""
    case = french(size, "poisson")
    X = case.X.astype(dict.fromkeys(["VehAge", "DrivAge", "BonusMalus"], float))
    bands = {name: pd.qcut(X[name], 10, False, duplicates="drop") for name in ("VehAge", "DrivAge")}
    return replace(case, X=X.assign(**_factors(pd.DataFrame(bands))))


def pg17(size: float) -> Case:
    """Claim counts of the 2017 pricing game, with its 17,794 communes and 1,023 models."""
    policies, claims = _sample(_read("pg17trainpol"), size), _read("pg17trainclaim")
    claimed = claims["id_client"].astype(str) + "-" + claims["id_vehicle"].astype(str)
    y = claimed.value_counts().reindex(policies["id_policy"].astype(str), fill_value=0)
    factors = ["pol_insee_code", "vh_model", "vh_make", "pol_coverage", "pol_usage", "vh_fuel"]
    X = _factors(policies[factors]).join(policies[["pol_bonus", "drv_age1", "vh_din"]])
    return Case(X, y.to_numpy(float), "poisson", lam_min_ratio=0.05)


def _target(rng: np.random.Generator, signal: Array, family: str) -> Array:
    """A target whose signal has three times the sd of its noise."""
    signal = 3 * signal / signal.std()
    if family == "binomial":
        return np.where(rng.random(len(signal)) < expit(signal), 1.0, 0.0)
    return np.asarray(rng.normal(signal))


def correlated(n_rows: int, n_columns: int, family: str) -> Case:
    """Normal columns, each pair correlated 0.5, with effects that alternate in sign and decay."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_columns)) + rng.standard_normal((n_rows, 1))
    y = _target(rng, X @ (-0.9) ** np.arange(n_columns), family)
    return Case(X, y, family, lam_min_ratio=1e-3 if n_rows > n_columns else 1e-2)


def scattered(size: float, family: str = "gaussian") -> Case:
    """A sparse matrix, 0.1% filled, in which one column in a hundred has an effect."""
    rng = np.random.default_rng(0)
    n_rows, n_columns = int(100_000 * size**0.5), int(50_000 * size**0.5)
    X = sparse.random(
        n_rows, n_columns, 0.001, "csc", random_state=rng, data_rvs=rng.standard_normal
    )
    y = _target(rng, X[:, ::100] @ rng.standard_normal(len(range(0, n_columns, 100))), family)
    return Case(X, y, family, lam_min_ratio=1e-2)


def motor(size: float, n_numbers: int = 0) -> Case:
    """Half a million synthetic policies: three ordered factors, four plain ones, and noise."""
    policies = motor_portfolio(int(500_000 * size))
    noise = np.random.default_rng(1).standard_normal((len(policies), n_numbers))
    X = policies.drop(columns=["exposure", "claims", "amount"])
    X = X.join(pd.DataFrame(noise).add_prefix("x"))
    ordinal = ("driver_age", "vehicle_age", "bonus_malus")
    return Case(
        X, policies["claims"].to_numpy(), "poisson", policies["exposure"].to_numpy(), ordinal
    )


def postcodes(size: float) -> Case:
    """A million synthetic policies in 20,000 postcodes of uneven size, each with its own effect."""
    case, rng = motor(2 * size), np.random.default_rng(2)
    shares = rng.lognormal(size=int(20_000 * size))
    code = rng.choice(len(shares), len(case.y), p=shares / shares.sum())
    assert case.exposure is not None
    y = case.y + rng.poisson(case.exposure * rng.lognormal(-3, 0.7, len(shares))[code])
    return replace(case, X=case.X.assign(postcode=pd.Categorical(code)), y=y)


def crowded(n_rows: int, n_columns: int, family: str) -> Case:
    """As `correlated`, but every column has an effect, so that most of them enter the model."""
    case, rng = correlated(n_rows, n_columns, family), np.random.default_rng(1)
    effects = rng.standard_normal(n_columns)
    return replace(case, y=_target(rng, case.X @ (effects - effects.mean()), family))


def many_columns(size: float, count: int, levels: int, ordinal: bool = False) -> Case:
    """Claim counts of 50,000 policies. Five of the columns have an effect, and the rest none."""
    rng = np.random.default_rng(3)
    codes = rng.integers(levels, size=(int(50_000 * size), count))
    effects = rng.normal(0, 0.2, (5, levels))
    effects = effects.cumsum(1) / levels**0.5 if ordinal else effects
    y = rng.poisson(0.2 * np.exp(effects[range(5), codes[:, :5]].sum(1)))
    X = pd.DataFrame(codes).add_prefix("x")
    return Case(X, y, "poisson", ordinal=(*X,)) if ordinal else Case(_factors(X), y, "poisson")


def twenty_factors(n_rows: int) -> Case:
    """Claim counts on twenty factors of 3 to 22 levels."""
    rng = np.random.default_rng(0)
    effects = [rng.normal(0, 0.1, n_levels) for n_levels in range(3, 23)]
    X, eta = pd.DataFrame(), np.full(n_rows, -2.3)
    for effect in effects:
        codes = rng.integers(len(effect), size=n_rows, dtype=np.int8)
        X[f"f{len(effect)}"] = pd.Categorical.from_codes(codes, range(len(effect)))
        eta += effect[codes]
    exposure = rng.uniform(0.1, 1, n_rows)
    claims = rng.poisson(exposure * np.exp(eta))
    return Case(X, claims, "poisson", exposure, options={"lam_min_ratio": 1e-3})
