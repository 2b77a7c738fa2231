"""How well a model predicts, and how stable it is."""

from adjnet.diagnostics.measures import (
    actual_vs_expected,
    deviance,
    deviance_explained,
    double_lift,
    gini,
    lift,
    lorenz,
)
from adjnet.diagnostics.resampling import bootstrap
from adjnet.diagnostics.suggestions import suggest_interactions

__all__ = [
    "actual_vs_expected",
    "bootstrap",
    "deviance",
    "deviance_explained",
    "double_lift",
    "gini",
    "lift",
    "lorenz",
    "suggest_interactions",
]
