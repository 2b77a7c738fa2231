"""Lasso, ridge and elastic-net GLMs for tables full of categories."""

__version__ = "0.1.0"

from adjnet.estimators import AdjNet, AdjNetCV

__all__ = ["AdjNet", "AdjNetCV"]
