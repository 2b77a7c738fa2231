"""Times one Python solver on the job in a folder: `python -m benchmarks.worker FOLDER SOLVER`.

The words "heat", "start" and "done" tell the referee when to start and stop its clock. The
coefficients go to the file `coefs`, and all else to `report.json`.
"""

import json
import os
import pickle
import re
import resource
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.peers import PEERS, glum_errors, glum_options, whole_job
from benchmarks.task import CORES, Array, Solution

Report = dict[str, Any]


def resident(field: str) -> int:
    """Bytes resident now (VmRSS) or at the peak (VmHWM), as Linux counts them."""
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _keep(folder: Path, coefs: Array) -> None:
    """Saves the answer in one step, since the process may be stopped at any moment."""
    coefs.tofile(folder / "draft")
    (folder / "draft").replace(folder / "coefs")


def _timed(call: Callable[[], Any], repeat_for: float) -> tuple[Any, Report]:
    Path("/proc/self/clear_refs").write_text("5")  # forgets this process's peak so far
    before = resident("VmRSS")
    print("start", flush=True)
    seconds: list[float] = []
    while not seconds or sum(seconds) < repeat_for:
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
        if len(seconds) == 1:
            print("done", flush=True)
            peak = resident("VmHWM")
    return result, {"seconds": min(seconds), "peak_bytes": peak, "added_bytes": peak - before}


def _adjnet(folder: Path, one_thread: bool, repeat_for: float) -> tuple[Solution | None, Report]:
    from numba.core.event import install_recorder

    case = pickle.loads((folder / "case.pickle").read_bytes())
    if one_thread:
        case = replace(case, options=case.options | {"n_jobs": 1})
        repeat_for *= CORES  # so that it gets as many tries as on all cores
    is_path = case.kind not in ("predict", "glm", "robust")
    if is_path:
        case.warm_up().call()()
    call = case.call()
    with install_recorder("numba:compile") as compiled:
        fitted, report = _timed(call, repeat_for)
    if compiled.buffer:  # the full job needed a kernel that the warm-up did not
        fitted, report = _timed(call, repeat_for)
    is_compared = case.lams is not None and is_path
    return case.solution(fitted) if is_compared else None, report


def _glum_predicts(folder: Path, repeat_for: float) -> tuple[None, Report]:
    from glum import GeneralizedLinearRegressor

    X, y, weight, lam, family, new = pickle.loads((folder / "predict.pickle").read_bytes())
    model = GeneralizedLinearRegressor(alpha=lam, **glum_options(family)).fit(X, y, weight)
    return None, _timed(lambda: model.predict(new), repeat_for)[1]


def _peer(folder: Path, solver: str, heat: bool, repeat_for: float) -> tuple[Solution, Report]:
    task = pickle.loads((folder / "task.pickle").read_bytes())
    peer = PEERS[solver]
    peer(task.warm_up())(slice(None))
    path = peer(task)
    if heat:
        print("heat", flush=True)
        coefs = path(slice(None))
        print("done", flush=True)
        _keep(folder, coefs)
    return _timed(whole_job(task, path, partial(_keep, folder)), repeat_for)


def main(folder: Path, solver: str) -> None:
    settings = json.loads((folder / "task.json").read_text())
    is_adjnet = solver.startswith("adjnet")
    if is_adjnet:
        solution, report = _adjnet(folder, solver == "adjnet-1", settings["repeat_for"])
    else:
        warnings.simplefilter("ignore")  # the objective shows how well a peer converged
        limit = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // (CORES + 1)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        if settings["kind"] == "predict":
            solution, report = _glum_predicts(folder, settings["repeat_for"])
        elif settings["kind"] in ("glm", "robust"):
            X, y, weight = pickle.loads((folder / "glm.pickle").read_bytes())
            call = glum_errors(X, y, weight, settings["kind"] == "robust")
            solution, report = None, _timed(call, settings["repeat_for"])[1]
        else:
            solution, report = _peer(folder, solver, settings["heat"], settings["repeat_for"])
    if solution is not None:
        _keep(folder, solution.coefs)
        if solution.held_out is not None:
            report["held_out"] = float(np.min(solution.held_out))
    report["version"] = sys.modules["adjnet"].__version__ if is_adjnet else version(solver)
    (folder / "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
