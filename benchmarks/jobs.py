"""Every job of the benchmark.

To profile one, `case, _ = prepare("poisson-cv")` holds its data, and `case.call()()` runs adjnet.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import polars as pl
from sklearn.model_selection import TimeSeriesSplit

from benchmarks import tables
from benchmarks.case import Case, Kind
from benchmarks.task import Task

Maker = Callable[[float], Case]


@dataclass(frozen=True)
class Job:
    title: str
    make: Maker
    target: float | None = None  # the speed-up sought over the fastest peer; None: no race
    peers: str = ""  # all that can fit this objective, the likely fastest first
    threads: bool = False  # whether adjnet also runs on one thread, as the solver "adjnet-1"

    @property
    def solvers(self) -> list[str]:
        return ["adjnet", *["adjnet-1"] * self.threads, *self.peers.split()]


def _changed(make: Maker, **changes: Any) -> Maker:
    return lambda size: replace(make(size), **changes)


def _french(family: str, **changes: Any) -> Maker:
    return _changed(partial(tables.french, family=family), **changes)


def _correlated(n_rows: int, n_columns: int, family: str, kind: Kind) -> Job:
    def make(size: float) -> Case:
        case = tables.correlated(int(n_rows * size**0.5), int(n_columns * size**0.5), family)
        return replace(case, kind=kind)

    what = f"{family.capitalize()} {'CV' if kind == 'cv' else kind}"
    peers = _ALL if family == "binomial" and n_rows > n_columns else _PLAIN
    return Job(f"{n_rows:,} × {n_columns:,}, {what}", make, 2, peers, threads=kind == "cv")


def _mixed(n_rows: int, n_columns: int, family: str, l1_ratio: float) -> Job:
    lasso = _correlated(n_rows, n_columns, family, "cv")
    title = f"{lasso.title}, {f'l1_ratio {l1_ratio}' if l1_ratio else 'ridge'}"
    return Job(title, _changed(lasso.make, options={"l1_ratio": l1_ratio}), 2, "glmnet adelie")


def _crowded(family: str, kind: Kind = "path") -> Job:
    def make(size: float) -> Case:
        case = tables.crowded(int(6000 * size**0.5), int(3000 * size**0.5), family)
        return replace(case, kind=kind, lam_min_ratio=1e-2)

    what = f"{family.capitalize()} {'CV' if kind == 'cv' else kind}"
    return Job(f"6,000 × 3,000, all with an effect, {what}", make, 2, "adelie glmnet")


def _larger(n_rows: int, n_columns: int, family: str) -> Job:
    race = _correlated(n_rows, n_columns, family, "cv")

    def make(size: float) -> Case:
        case = race.make(size)
        options = {"lam_min_ratio": case.lam_min_ratio, "scaling": "standardize"}
        return replace(case, options=options)

    return Job(race.title, make, threads=True)


def _grouped(kind: Kind, share: float) -> Job:
    def make(size: float) -> Case:
        case = tables.french(size * share, "poisson")
        X = case.X.drop(columns="VehGas")  # to adjnet two levels are one column, and to adelie two
        return replace(case, X=X, kind=kind, options={"penalty": "group"})

    what = f"Poisson group lasso {'CV' if kind == 'cv' else kind}"
    title = what if share == 1 else f"{what}, {share:.0%} of the rows"
    return Job(title, make, 10 if kind == "cv" else 2, "adelie")


def _family(name: str, small: bool, kind: Kind) -> Job:
    table = tables.counts if name == "negative-binomial" else tables.amounts
    title = f"{name.replace('-', ' ').capitalize().replace('gauss', 'Gauss')} "
    title += ("CV" if kind == "cv" else kind) + ", a small table" * small
    make = _changed(partial(table, small=small), kind=kind)
    return Job(title, make, 10 if kind == "cv" else 2, "glum glmnet")


def _motor(title: str, **options: Any) -> Job:
    return Job(title, _changed(tables.motor, options=options))


def _motor_as(title: str, convert: Callable[[Any], Any]) -> Job:
    def make(size: float) -> Case:
        case = tables.motor(size)
        return replace(case, X=convert(case.X))

    return Job(title, make)


_ORDERED = partial(tables.french, family="poisson", ordinal=tables.FRENCH_ORDERED)
_POISSON = "glmnet adelie glum"
_ALL = "glmnet adelie glum skglm scikit-learn"
_PLAIN = "adelie glmnet scikit-learn skglm glum"
_GRAM = "scikit-learn glmnet adelie glum skglm"
_KINDS: tuple[Kind, ...] = ("path", "cv")

RACES = {
    "poisson-cv": Job("Poisson CV", _french("poisson"), 20, _POISSON, threads=True),
    "tweedie-cv": Job("Tweedie CV", _french("tweedie"), 20, "glum glmnet"),
    "gamma-cv": Job("Gamma CV", _french("gamma"), 20, "glum glmnet"),
    "binomial-cv": Job("Binomial CV", _french("binomial"), 20, _ALL),
    "ordered-cv": Job("Poisson CV, ordered factors", _ORDERED, 20, "adelie glmnet glum"),
    "gaussian-cv": Job("Gaussian CV", _french("gaussian"), 100, _GRAM, threads=True),
    "poisson-path": Job("Poisson path", _french("poisson", kind="path"), 5, _POISSON),
    "ordered-path": Job(
        "Poisson path, ordered factors",
        _changed(_ORDERED, kind="path"),
        5,
        "glmnet adelie glum",
    ),
    "poisson-fit": Job("Poisson, one λ", _french("poisson", kind="fit"), 3, "glum glmnet adelie"),
    "pg17-cv": Job("Poisson CV, 17,794 levels", tables.pg17, 10, _POISSON, threads=True),
    **{
        f"{name}-{family}-{kind}": _correlated(*shape, family, kind)
        for name, shape in {"dense": (10_000, 1000), "wide": (500, 20_000)}.items()
        for family in ("gaussian", "binomial")
        for kind in _KINDS
    },
    "sparse-path": Job(
        "Sparse 100,000 × 50,000, Gaussian path", _changed(tables.scattered, kind="path"), 2, _PLAIN
    ),
    "small-cv": Job(
        "200 × 6, Gaussian CV", lambda _: tables.correlated(200, 6, "gaussian"), 10, _PLAIN
    ),
    "predict-million": Job(
        "Predict a million rows", _french("poisson", kind="predict", new_rows=10**6), 3, "glum"
    ),
    "predict-one": Job(
        "Predict one row", _french("poisson", kind="predict", new_rows=1), 3, "glum"
    ),
    **{
        f"group-{name}{kind}": _grouped(kind, share)
        for name, share in {"": 1, "small-": 0.03}.items()
        for kind in _KINDS
    },
    **{
        f"{name}-{'small-' * small}{kind}": _family(name, small, kind)
        for name in ("negative-binomial", "inverse-gaussian")
        for small in (False, True)
        for kind in _KINDS
    },
    "inference-plain": Job(
        "Poisson GLM and its standard errors", _changed(tables.french_glm, kind="glm"), 2, "glum"
    ),
    "inference-robust": Job(
        "Robust errors, after the fit", _changed(tables.french_glm, kind="robust"), 2, "glum"
    ),
    "dense-ridge-cv": _mixed(10_000, 1000, "gaussian", 0),
    "squat-net-cv": _mixed(2000, 5000, "gaussian", 0.2),
    "wide-net-cv": _mixed(500, 20_000, "binomial", 0.1),
    "wide-ridge-cv": _mixed(500, 20_000, "gaussian", 0),
    "sparse-cv": Job(
        "Sparse 31,622 × 15,811, Binomial CV",
        lambda size: tables.scattered(size / 10, "binomial"),
        2,
        "glmnet adelie",
    ),
    "short-gaussian-path": replace(
        _correlated(300, 9000, "gaussian", "path"), peers="glmnet adelie"
    ),
    "crowded-gaussian-path": _crowded("gaussian"),
    "crowded-gaussian-cv": _crowded("gaussian", "cv"),
    "crowded-binomial-path": _crowded("binomial"),
}

SCALING = {
    "rows-1m": Job(
        "Poisson CV, 20 factors", lambda size: tables.twenty_factors(int(1e6 * size)), threads=True
    ),
    "rows-10m": Job(
        "Poisson CV, 20 factors, ten times the rows",
        lambda size: tables.twenty_factors(int(1e7 * size)),
    ),
}

LARGER = {
    "rows-gaussian-cv": Job(
        "Gaussian CV, 20 factors, ten million rows",
        _changed(SCALING["rows-10m"].make, family="gaussian"),
        threads=True,
    ),
    "postcodes-cv": Job(
        "Poisson CV, a million rows, 20,000 levels", tables.postcodes, threads=True
    ),
    "larger-dense-cv": _larger(100_000, 1000, "gaussian"),
    "larger-wide-gaussian-cv": _larger(2000, 50_000, "gaussian"),
    "larger-wide-binomial-cv": _larger(2000, 50_000, "binomial"),
}

VARIANTS = {
    "motor": _motor("The defaults"),
    "motor-5-folds": _motor("5 folds", cv=5),
    "motor-20-folds": _motor("20 folds", cv=20),
    "motor-time": _motor("5 time-ordered folds", cv=TimeSeriesSplit(5)),
    "motor-text": _motor_as(
        "Text columns", lambda X: X.astype(dict.fromkeys(X.select_dtypes("category"), str))
    ),
    "motor-polars": _motor_as("A Polars frame", pl.from_pandas),
    "motor-numbers": Job("50 more numeric columns", partial(tables.motor, n_numbers=50)),
    "motor-ridge": _motor("Ridge", l1_ratio=0),
    "motor-relaxed": _motor("Relaxed", relax=True),
    "motor-mixes": _motor("Three values of `l1_ratio`", l1_ratio=[0.1, 0.5, 1]),
    "motor-interactions": _motor(
        "Two interactions", interactions=[("region", "body"), ("driver_age", "fuel")]
    ),
    "motor-table": Job("The rating table, after the fit", _changed(tables.motor, kind="table")),
    "motor-bootstrap": Job(
        "200 bootstrap samples, after the fit", _changed(tables.motor, kind="bootstrap")
    ),
}

_TEN = partial(tables.many_columns, count=10, levels=12)
_PAIRS = [*combinations([f"x{at}" for at in range(10)], 2)][:30]
SHAPES = {
    "shape-ten": Job("Ten factors of 12 levels", _TEN),
    "shape-ordinal": Job(
        "30 ordinal columns of 60 values", partial(_TEN, count=30, levels=60, ordinal=True)
    ),
    "shape-pairs": Job(
        "Ten factors and 30 pairs", _changed(_TEN, options={"interactions": _PAIRS})
    ),
    "shape-hundred": Job("100 factors", partial(_TEN, count=100)),
}

JOBS = RACES | SCALING | LARGER | VARIANTS | SHAPES


def prepare(name: str, size: float = 1) -> tuple[Case, Task | None]:
    """A job for adjnet and, if it is a race, for the peers."""
    job = JOBS[name]
    case = job.make(size)
    return (case, None) if job.target is None else case.for_a_race()
