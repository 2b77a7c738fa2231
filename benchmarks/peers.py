"""The Python peers. Each puts a task in its best format, and returns its solver for the path.

A peer is imported only by its own process, since adelie lives in an environment apart.
"""

import multiprocessing
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.task import (
    CORES,
    THETA,
    TWEEDIE_POWER,
    Array,
    Matrix,
    Solution,
    Task,
    moments,
    splits,
    unit_deviance,
)

Call = Callable[[], Solution]
Rows = Array | slice
Path = Callable[[Rows], Array]  # some rows to a row of coefficients for each λ
_inherited: list[Callable[[int], Array]] = []  # filled before forking, so no data is pickled


def _run_fold(k: int) -> Array:
    return _inherited[0](k)


def whole_job(task: Task, path: Path, keep: Callable[[Array], None] = lambda coefs: None) -> Call:
    """The path on all rows and, if the task has folds, on each of them, a process to a core.

    `keep` gets the first as soon as it is known, so that a stopped peer still has an answer.
    """
    if task.fold is None:
        return lambda: Solution(path(slice(None)))
    pairs = splits(task.fold)
    by_row = task.matrix.tocsr() if sparse.issparse(task.matrix) else task.matrix

    def fit_fold(k: int) -> Array:
        if k < 0:
            return path(slice(None))
        train, test = pairs[k]
        coefs = path(train)
        eta = by_row[test] @ coefs[:, 1:].T + coefs[:, 0]
        deviance: Array = task.weight[test] @ unit_deviance(task.family, task.y[test, None], eta)
        return deviance

    def call() -> Solution:
        _inherited[:] = [fit_fold]
        if task.is_tiny:
            coefs, *deviances = map(fit_fold, range(-1, len(pairs)))
        else:
            with multiprocessing.get_context("fork").Pool(CORES) as pool:
                results = pool.imap(_run_fold, range(-1, len(pairs)))
                keep(coefs := next(results))
                deviances = list(results)
        return Solution(coefs, np.sum(deviances, axis=0) / task.weight.sum())

    return call


def _standardized(matrix: Matrix, rows: Rows, weight: Array) -> tuple[Matrix, Array, Array]:
    """A scaled copy of some rows, centred if dense, with what was taken off and divided by."""
    X = matrix[rows]
    mean, sd = moments(X, weight[rows])
    if sparse.issparse(X):
        return (X @ sparse.diags(1 / sd)).tocsc(), np.zeros_like(mean), sd
    X = np.subtract(X, mean, order="F")
    X /= sd
    return X, mean, sd


def _unscaled(intercepts: Any, coefs: Array, mean: Array, sd: Array) -> Array:
    return np.column_stack([intercepts - coefs @ (mean / sd), coefs / sd])


def adelie(task: Task) -> Path:
    import adelie as ad

    threads = int(os.environ["OMP_NUM_THREADS"])

    def path(rows: Rows) -> Array:
        X, mean, sd = _standardized(task.matrix, rows, task.weight)
        weight = task.weight[rows] / task.weight[rows].sum()
        both = task.l1_ratio + task.ridge_share(rows)
        state = ad.grpnet(
            ad.matrix.sparse(X, n_threads=threads) if sparse.issparse(X) else X,
            getattr(ad.glm, task.family)(task.y[rows], weights=weight),
            groups=np.cumsum(task.sizes) - task.sizes if task.grouped else None,
            alpha=task.l1_ratio / both,
            lmda_path=task.lams * both,
            early_exit=False,
            progress_bar=False,
            n_threads=threads,
        )
        return _unscaled(state.intercepts, state.betas.toarray(), mean, sd)

    return path


def skglm(task: Task) -> Path:
    from skglm import datafits, penalties, solvers

    def path(rows: Rows) -> Array:
        X, mean, sd = _standardized(task.matrix, rows, task.weight)
        y = task.y[rows]
        if task.family == "gaussian":
            datafit, solver = datafits.Quadratic(), solvers.AndersonCD()
        else:
            datafit, solver, y = datafits.Logistic(), solvers.ProxNewton(), 2 * y - 1
        coefs, eta = np.zeros((len(task.lams) + 1, X.shape[1] + 1)), np.zeros(len(y))
        for k, lam in enumerate(task.lams):  # the solver keeps eta up to date
            coefs[k + 1] = solver.solve(X, y, datafit, penalties.L1(lam), coefs[k].copy(), eta)[0]
        return _unscaled(coefs[1:, -1], coefs[1:, :-1], mean, sd)

    return path


def scikit_learn(task: Task) -> Path:
    from sklearn.linear_model import LogisticRegression, lasso_path

    matrix = task.matrix
    if task.family == "gaussian" and task.levels:  # only dense input gets its Gram solver
        matrix = matrix.toarray(order="C")

    def gaussian(rows: Rows) -> Array:
        X, mean, sd = _standardized(matrix, rows, task.weight)
        y = task.y[rows]
        left, centring = np.zeros_like(mean), {}
        if sparse.issparse(X):
            left = np.asarray(X.mean(axis=0)).ravel()
            centring = {"X_offset": left, "X_scale": np.ones_like(left)}
        coefs = lasso_path(X, y - y.mean(), alphas=task.lams, copy_X=False, **centring)[1].T
        return _unscaled(y.mean() - coefs @ left, coefs, mean, sd)

    def binomial(rows: Rows) -> Array:
        X, mean, sd = _standardized(matrix, rows, task.weight)
        X = X.tocsr() if sparse.issparse(X) else np.ascontiguousarray(X)
        # saga is its only lasso solver that leaves the intercept unpenalized
        model = LogisticRegression(l1_ratio=1, solver="saga", warm_start=True)
        coefs = np.empty((len(task.lams), 1 + X.shape[1]))
        for coef, lam in zip(coefs, task.lams):
            model.set_params(C=1 / (lam * X.shape[0])).fit(X, task.y[rows])
            coef[:] = np.append(model.intercept_, model.coef_)
        return _unscaled(coefs[:, 0], coefs[:, 1:], mean, sd)

    return gaussian if task.family == "gaussian" else binomial


def glum_options(family: str) -> dict[str, Any]:
    from glum import NegativeBinomialDistribution, TweedieDistribution

    own: dict[str, dict[str, Any]] = {
        "tweedie": {"family": TweedieDistribution(TWEEDIE_POWER)},
        "negative_binomial": {"family": NegativeBinomialDistribution(1 / THETA)},
        "inverse_gaussian": {"family": "inverse.gaussian", "link": "log"},
    }
    return {"family": family, "l1_ratio": 1, "scale_predictors": True} | own.get(family, {})


def glum_errors(X: Any, y: Array, weight: Array, robust: bool) -> Callable[[], Array]:
    """A Poisson GLM and its plain standard errors or, off a fit made now, its robust ones."""
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(family="poisson", alpha=0, drop_first=True, robust=robust)
    if robust:
        model.fit(X, y, weight)
        return lambda: model.std_errors(X, y, sample_weight=weight)
    return lambda: model.fit(X, y, weight, store_covariance_matrix=True).std_errors()


def glum(task: Task) -> Path:
    import tabmat
    from glum import GeneralizedLinearRegressor

    X = (tabmat.SparseMatrix if sparse.issparse(task.numbers) else tabmat.DenseMatrix)(task.numbers)
    if task.levels:
        factors = [
            tabmat.CategoricalMatrix(codes, categories=np.arange(n))
            for codes, n in zip(task.codes.T, task.levels)
        ]
        X = tabmat.SplitMatrix([*factors, X])
    options = {"alpha": list(task.lams), "alpha_search": True, **glum_options(task.family)}

    def path(rows: Rows) -> Array:
        model = GeneralizedLinearRegressor(**options)
        model.fit(X if isinstance(rows, slice) else X[rows, :], task.y[rows], task.weight[rows])
        return np.column_stack([model.intercept_path_, model.coef_path_])

    return path


PEERS = {"adelie": adelie, "glum": glum, "skglm": skglm, "scikit-learn": scikit_learn}
