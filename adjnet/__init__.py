"""Lasso, ridge and elastic-net GLMs for tables full of categories."""

lazy import adjnet.datasets as datasets
lazy import adjnet.diagnostics as diagnostics
lazy import adjnet.paper as paper
lazy import adjnet.plots as plots
lazy from adjnet.bases import compare_bases
lazy from adjnet.estimators.classifier import AdjNetClassifier
lazy from adjnet.estimators.loading import load
lazy from adjnet.estimators.marginal import AdjNetAuto
lazy from adjnet.estimators.models import AdjNet, AdjNetCV
lazy from adjnet.reports.page import report
lazy from adjnet.results.plan import RatingPlan
lazy from adjnet.scaler import SEScaler

__version__ = "0.2.0"
__all__ = [
    "AdjNet",
    "AdjNetAuto",
    "AdjNetCV",
    "AdjNetClassifier",
    "RatingPlan",
    "SEScaler",
    "compare_bases",
    "datasets",
    "diagnostics",
    "load",
    "paper",
    "plots",
    "report",
]
