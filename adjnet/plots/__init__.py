"""Views of a fitted model."""

from adjnet.plots.views import (
    actual_vs_expected,
    base_comparison,
    coefficient_path,
    cv_curve,
    lift,
    lorenz,
    relativities,
)

__all__ = [
    "actual_vs_expected",
    "base_comparison",
    "coefficient_path",
    "cv_curve",
    "lift",
    "lorenz",
    "relativities",
]
