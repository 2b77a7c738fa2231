"""Views of a model, a plan and their review."""

from adjnet.plots.effects import relativities
from adjnet.plots.reviews import (
    actual_vs_expected,
    dislocation,
    importance,
    lift,
    lorenz,
    stability,
)
from adjnet.plots.searches import base_comparison, coefficient_path, cv_curve

__all__ = [
    "actual_vs_expected",
    "base_comparison",
    "coefficient_path",
    "cv_curve",
    "dislocation",
    "importance",
    "lift",
    "lorenz",
    "relativities",
    "stability",
]
