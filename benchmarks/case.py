"""A job as adjnet sees it: the raw table and the call that a user would make."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

import adjnet
from adjnet.diagnostics import bootstrap
from benchmarks.task import Array, Solution, Task, sample_rows, splits

Kind = Literal["cv", "path", "fit", "predict", "table", "bootstrap", "glm", "robust"]


@dataclass(frozen=True)
class Case:
    X: Any
    y: Array
    family: str
    exposure: Array | None = None
    ordinal: tuple[str, ...] = ()
    kind: Kind = "cv"
    lam_min_ratio: float = 1e-3
    lams: Array | None = None  # None leaves the grid, the folds and the scaling to adjnet
    fold: Array | None = None
    new_rows: int = 0  # how many rows to predict
    options: dict[str, Any] = field(default_factory=dict)

    def call(self) -> Callable[[], Any]:
        """What is timed."""
        options = {"family": self.family, "ordinal": list(self.ordinal) or None, **self.options}
        data = {"X": self.X, "y": self.y, "exposure": self.exposure}
        if self.kind in ("table", "bootstrap"):
            fitted = replace(self, kind="cv").call()()
            resample = partial(bootstrap, fitted, **data, progress=False)
            return resample if self.kind == "bootstrap" else partial(fitted.rating_table)
        if self.kind == "glm":
            return lambda: adjnet.AdjNet(0, **options).fit(**data).inference()
        if self.kind == "robust":
            return partial(adjnet.AdjNet(0, **options).fit(**data).inference, **data, robust=True)
        if self.lams is None:
            return lambda: adjnet.AdjNetCV(progress=False, **options).fit(**data)
        lams = self.lams
        options["scaling"] = "standardize"
        if self.fold is not None:
            cv = splits(self.fold)
            return lambda: adjnet.AdjNetCV(lams=lams, cv=cv, progress=False, **options).fit(**data)
        if self.kind == "path":
            return lambda: adjnet.AdjNet(**options).path(**data, lams=lams, progress=False)
        if self.kind == "fit":
            return lambda: adjnet.AdjNet(lams[0], **options).fit(**data)
        model, new = adjnet.AdjNet(lams[0], **options).fit(**data), self.to_predict()
        return lambda: model.predict(new)

    def facts(self) -> dict[str, int]:
        """The size of the input, for the report."""
        facts = {"rows": self.new_rows or len(self.y)}
        if isinstance(self.X, pd.DataFrame):
            facts["frame_bytes"] = int(self.X.memory_usage(deep=True).sum())
        return facts

    def to_predict(self) -> pd.DataFrame:
        return self.X.sample(self.new_rows, replace=True, random_state=0, ignore_index=True)

    def warm_up(self) -> Self:
        rows = sample_rows(len(self.y))
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            exposure=None if self.exposure is None else self.exposure[rows],
            lams=None if self.lams is None else self.lams[:3],
            fold=None if self.fold is None else self.fold[rows],
        )

    def for_a_race(self) -> tuple[Self, Task]:
        """The case with its λ values and folds fixed, and the same problem for the peers."""
        n_rows = len(self.y)
        codes, numbers = np.empty((n_rows, 0), np.int32), self.X
        levels: tuple[int, ...] = ()
        if isinstance(self.X, pd.DataFrame):
            factors, others = self._columns()
            codes = np.column_stack([codes, *(self.X[name].cat.codes for name in factors)])
            levels = tuple(len(self.X[name].cat.categories) for name in factors)
            numbers = self.X[others].to_numpy(float)
            if self.ordinal:
                steps = [_steps(self.X[name].to_numpy()) for name in self.ordinal]
                numbers = sparse.hstack([sparse.csc_matrix(numbers), *steps])
        numbers = (
            sparse.csc_matrix(numbers) if sparse.issparse(numbers) else np.asfortranarray(numbers)
        )
        weight = np.ones(n_rows) if self.exposure is None else self.exposure.astype(float)
        fold = np.random.default_rng(0).permutation(n_rows) % 10 if self.kind == "cv" else None
        task = Task(codes, levels, numbers, self.y / weight, weight, self.family, np.empty(0), fold)
        task = replace(task, l1_ratio=self.options.get("l1_ratio", 1.0))
        task = replace(task, grouped=self.options.get("penalty") == "group")
        whole_path = self.kind in ("cv", "path")
        ratios = np.geomspace(1, self.lam_min_ratio, 100) if whole_path else np.array([0.01])
        lams = task.largest_lam() * ratios
        return replace(self, lams=lams, fold=fold), replace(task, lams=lams)

    def _columns(self) -> tuple[list[str], list[str]]:
        """The plain factors, and the numeric columns that are not ordered factors."""
        factors = list(self.X.select_dtypes("category"))
        return factors, [name for name in self.X if name not in (*factors, *self.ordinal)]

    def solution(self, fitted: Any) -> Solution:
        """adjnet's answer, in the columns of the peers' task."""
        is_cv = self.kind == "cv"
        held_out = fitted.cv_results_["deviance"].to_numpy() if is_cv else None
        if self.kind == "fit":
            names, intercepts, coefs = fitted.coef_names_, [fitted.intercept_], fitted.coef_[None]
        else:
            path = fitted.path_ if is_cv else fitted
            names, intercepts, coefs = path.coef_names, path.intercepts, path.coefs
        if isinstance(self.X, pd.DataFrame):
            signs = self._signs()
            if unknown := set(names) - set(signs):
                raise ValueError(f"The peers have no columns for {sorted(unknown)}.")
            sign = np.array([*signs.values()])
            named = pd.DataFrame(coefs, columns=names).reindex(columns=[*signs], fill_value=0.0)
            intercepts, coefs = intercepts + named.to_numpy() @ (sign < 0), named.to_numpy() * sign
        return Solution(np.column_stack([intercepts, coefs]), held_out)

    def _signs(self) -> dict[str, int]:
        """adjnet's name for each of the peers' columns, with -1 if theirs is one minus adjnet's."""
        factors, others = self._columns()
        levels = [f"{name}[{level}]" for name in factors for level in self.X[name].cat.categories]
        return dict.fromkeys([*levels, *others], 1) | {
            f"{name}[>={edge}]": sign
            for name in self.ordinal
            for edge, sign in _edges(self.X[name].to_numpy()).items()
        }


def _edges(values: Array) -> dict[int, int]:
    """Where each step lies, with 1 if fewer rows are above it and -1 if fewer are below."""
    middle = np.median(values)
    return {edge: 1 if edge > middle else -1 for edge in np.unique(values)[1:]}


def _steps(values: Array) -> sparse.csc_matrix:
    """An indicator per step between neighbours, of the side with fewer rows."""
    sides = ((values >= edge) == (sign > 0) for edge, sign in _edges(values).items())
    return sparse.hstack([sparse.csc_matrix(side[:, None], dtype=float) for side in sides])
