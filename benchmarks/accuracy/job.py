"""What an entrant is given and what it gives back. The peers' Python imports this too."""

import resource
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Job:
    "Training rows, and the columns of the held-out rows, without their target."

    X: pd.DataFrame
    rate: Floats
    weight: Floats
    held_out: pd.DataFrame
    family: str
    groups: Ints | None = None
    spatial: tuple[str, str] | None = None


@dataclass(frozen=True, eq=False)
class Outcome:
    "The held-out rows' rates, the CPU seconds of the fit, and any settings that vary by task."

    rates: Floats
    seconds: float
    settings: dict[str, Any] = field(default_factory=dict)


def cpu_seconds() -> float:
    "The CPU time of this process and of the children that it has waited for."
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed[T](fit: Callable[[], T]) -> tuple[T, float]:
    start = cpu_seconds()
    model = fit()
    return model, cpu_seconds() - start
