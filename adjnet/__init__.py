__version__ = "0.0.1"
"""Lasso, ridge and elastic-net GLMs for tables full of categories."""

from adjnet.base import __version__ as __version__

lazy import adjnet.datasets as datasets
lazy import adjnet.diagnostics as diagnostics
lazy import adjnet.paper as paper
lazy import adjnet.plots as plots
lazy from adjnet.bases import compare_bases
lazy from adjnet.estimators.loading import load
lazy from adjnet.estimators.models import AdjNet, AdjNetCV
lazy from adjnet.scaler import SEScaler

__all__ = [
    "AdjNet",
    "AdjNetCV",
    "SEScaler",
    "compare_bases",
    "datasets",
    "diagnostics",
    "load",
    "paper",
    "plots",
]
