"""How well a model predicts, and how stable it is."""

from adjnet.diagnostics.experience import actual_vs_expected, double_lift, indications, lift
from adjnet.diagnostics.influence import importance
from adjnet.diagnostics.measures import deviance, deviance_explained, gini, lorenz
from adjnet.diagnostics.moves import dislocation, movers
from adjnet.diagnostics.resampling import bootstrap
from adjnet.diagnostics.steadiness import misfit, stability
from adjnet.diagnostics.suggestions import suggest_interactions

__all__ = [
    "actual_vs_expected",
    "bootstrap",
    "deviance",
    "deviance_explained",
    "dislocation",
    "double_lift",
    "gini",
    "importance",
    "indications",
    "lift",
    "lorenz",
    "misfit",
    "movers",
    "stability",
    "suggest_interactions",
]
