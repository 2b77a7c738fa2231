"""Lasso, ridge and elastic-net GLMs for tables full of categories."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adjnet.bases import compare_bases as compare_bases
    from adjnet.scaler import SEScaler as SEScaler
    from adjnet.estimators import AdjNet as AdjNet
    from adjnet.estimators import AdjNetCV as AdjNetCV
    from adjnet.loading import load as load

__version__ = "0.1.2"

# Each public name's module, which is imported when the name is first used.
_HOMES = {
    "SEScaler": "scaler",
    "compare_bases": "bases",
    "AdjNet": "estimators",
    "AdjNetCV": "estimators",
    "load": "loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("datasets", "diagnostics", "paper", "plots"):
        return import_module(f"adjnet.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'adjnet' has no attribute {name!r}")
    return getattr(import_module(f"adjnet.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
