"""A job as the peers see it, and the referee's arithmetic. Nothing here uses adjnet."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import xlogy

Array = NDArray[Any]
Matrix = Any  # a Fortran-ordered array or a CSC matrix
TWEEDIE_POWER = 1.5
THETA = 1.0  # of the negative binomial, which no peer estimates along a path
CORES = len(os.sched_getaffinity(0))


def sample_rows(n_rows: int) -> slice:
    """A few thousand rows, evenly spread."""
    return slice(None, None, max(1, n_rows // 5000))


def unit_deviance(family: str, y: Array, eta: Array) -> Array:
    deviance: Array
    if family == "gaussian":
        deviance = (y - eta) ** 2
    elif family == "binomial":
        deviance = 2 * (np.logaddexp(0, eta) - y * eta)
    elif family == "poisson":
        deviance = 2 * (xlogy(y, y) - y - y * eta + np.exp(eta))
    elif family == "gamma":
        deviance = 2 * (eta - np.log(y) + y * np.exp(-eta) - 1)
    elif family == "inverse_gaussian":
        deviance = (y * np.exp(-eta) - 1) ** 2 / y
    elif family == "negative_binomial":
        ratio = (y + THETA) / (np.exp(eta) + THETA)
        deviance = 2 * (xlogy(y, y) - y * eta - (y + THETA) * np.log(ratio))
    else:
        a, b = 1 - TWEEDIE_POWER, 2 - TWEEDIE_POWER
        deviance = 2 * (y**b / (a * b) - y * np.exp(a * eta) / a + np.exp(b * eta) / b)
    return deviance


def moments(matrix: Matrix, weight: Array) -> tuple[Array, Array]:
    """Each column's weighted mean and population sd. A constant column's sd counts as 1."""
    share = weight / weight.sum()
    mean = share @ matrix
    if sparse.issparse(matrix):
        variance = share @ matrix.power(2) - mean**2
    else:
        variance = np.einsum("i,ij,ij->j", share, matrix, matrix) - mean**2
    return mean, np.sqrt(np.where(variance > 1e-13, variance, 1))


@dataclass(frozen=True)
class Solution:
    """A row for each λ of the task."""

    coefs: Array  # the intercept, then each column's coefficient in the column's own units
    held_out: Array | None = None  # the cross-validated mean deviance


@dataclass(frozen=True)
class Task:
    """An elastic net on standardized columns, with every level of every factor given a column."""

    codes: Array  # (rows, factors)
    levels: tuple[int, ...]
    numbers: Matrix  # all other columns, after the factors' indicators
    y: Array  # per unit of weight
    weight: Array
    family: str
    lams: Array
    fold: Array | None  # each row's fold, if the job is to cross-validate
    l1_ratio: float = 1.0
    grouped: bool = False  # whether the penalty is the group lasso, with a group for each factor

    @property
    def sizes(self) -> Array:
        """How many columns each group has."""
        levels = self.levels if self.grouped else ()
        return np.array([*levels, *[1] * (self.matrix.shape[1] - sum(levels))])

    def norms(self, values: Array) -> Array:
        norms: Array = np.sqrt(np.add.reduceat(values**2, np.cumsum(self.sizes) - self.sizes))
        return norms

    @cached_property
    def matrix(self) -> Matrix:
        if not self.levels:
            return self.numbers
        ones, starts = np.ones(len(self.y)), np.arange(len(self.y) + 1)
        indicators = [
            sparse.csr_matrix((ones, codes, starts), shape=(len(ones), n)).tocsc()
            for codes, n in zip(self.codes.T, self.levels)
        ]
        return sparse.hstack([*indicators, sparse.csc_matrix(self.numbers)], format="csc")

    @property
    def is_tiny(self) -> bool:
        """Whether starting processes for the folds would cost more than it saves."""
        return bool(self.matrix.size < 20_000)

    def warm_up(self) -> Self:
        """A corner of the task, for a run that only loads and compiles code."""
        rows = sample_rows(len(self.y))
        levels = tuple(min(n, 5) for n in self.levels)
        numbers = self.numbers[:, :20][rows]
        return replace(
            self,
            codes=self.codes[rows] % np.array(levels, self.codes.dtype),
            levels=levels,
            numbers=numbers if sparse.issparse(numbers) else np.asfortranarray(numbers),
            y=self.y[rows],
            weight=self.weight[rows],
            lams=self.lams[:3] / 10,
            fold=None,
        )

    def largest_lam(self) -> float:
        share = self.weight / self.weight.sum()
        mean = share @ self.y
        power = {"gamma": 2, "tweedie": TWEEDIE_POWER, "inverse_gaussian": 3}.get(self.family, 1)
        slopes = (share * (self.y - mean) * mean ** (1 - power)) @ self.matrix
        slopes /= 1 + mean / THETA if self.family == "negative_binomial" else 1
        scores = self.norms(slopes / moments(self.matrix, self.weight)[1])
        largest = (scores / np.sqrt(self.sizes)).max()
        return float(largest / max(self.l1_ratio, 1e-3))

    def ridge_share(self, rows: Array | slice = slice(None)) -> float:
        """What multiplies λβ²/2. As in glmnet, a Gaussian one is per unit of the target's sd."""
        sd = moments(self.y[rows, None], self.weight[rows])[1][0]
        return float((1 - self.l1_ratio) / (sd if self.family == "gaussian" else 1))

    def objectives(self, coefs: Array) -> list[float | None]:
        """Half the weighted mean deviance plus the penalty, at each λ that was reported."""
        scale, ridge = moments(self.matrix, self.weight)[1], self.ridge_share()

        def objective(lam: float, coef: Array) -> float:
            deviance = unit_deviance(self.family, self.y, coef[0] + self.matrix @ coef[1:])
            loss = np.average(deviance, weights=self.weight) / 2
            size = scale * np.abs(coef[1:])
            lasso = self.norms(size) @ np.sqrt(self.sizes)
            return float(loss + lam * (self.l1_ratio * lasso + ridge * size @ size / 2))

        return [
            objective(lam, coef) if np.isfinite(coef).all() else None
            for lam, coef in zip(self.lams, coefs, strict=True)
        ]


def splits(fold: Array) -> list[tuple[Array, Array]]:
    """Each fold's training and held-out rows."""
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
