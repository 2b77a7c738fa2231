"""How many AdjNetAuto fits of freMTPL2 a report takes.

Run as `python -m benchmarks.review [FOLDER]`. Without a folder the data comes from OpenML.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

from adjnet import AdjNet, AdjNetAuto, report
from adjnet.datasets import load_fremtpl2

RUNS = 3
CLAIMS: dict[str, Any] = {"y": "ClaimNb", "exposure": "Exposure"}


def seconds(job: Callable[[], Any]) -> tuple[float, float]:
    """On the clock, and of processor time."""
    clock, processor = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - clock, time.process_time() - processor


def main(folder: str | None = None) -> None:
    """Both on all policies, by turns. The report has every section, and the best run counts."""
    policies = load_fremtpl2(folder)
    X = policies.drop(columns=["IDpol", "ClaimAmount", "PaidNb"])
    tariff = AdjNet(0, family="poisson", ordinal={"DrivAge": [25, 35, 65]})
    tariff.fit(X[["DrivAge", "BonusMalus", "VehGas", *CLAIMS.values()]], **CLAIMS)
    model = AdjNetAuto(family="poisson", progress=False)
    jobs: dict[str, Callable[[], Any]] = {
        "fit": lambda: model.fit(X, **CLAIMS),
        "report": lambda: report(model, policies, against=tariff, over="IDpol", **CLAIMS),
    }
    runs = [[seconds(job) for job in jobs.values()] for _ in range(RUNS)]
    for at, measure in enumerate(["clock", "processor"]):
        fit, review = (min(run[job][at] for run in runs) for job in range(len(jobs)))
        print(f"{measure}: fit {fit:.1f} s, report {review:.1f} s, or {review / fit:.1f} fits")


if __name__ == "__main__":
    main(*sys.argv[1:])
