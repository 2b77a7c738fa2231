"""Runs each solver in a process of its own, stops the slow ones, and scores the answers."""

import json
import os
import pickle
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks import install
from benchmarks.case import Case
from benchmarks.task import CORES, THETA, TWEEDIE_POWER, Task

ROOT = Path(__file__).parent.parent
# Ten folds and the final fit are ten paths' worth of rows, shared out among the cores. So a peer
# whose one path takes this share of its cap cannot cross-validate within the cap.
HEAT_SHARE = min(CORES, 10) / 10
OFF_THE_CLOCK = 120  # seconds in which to load the data, compile, and save the answer
Result = dict[str, Any]
Results = dict[str, Result]  # by solver


def peers_of(results: Results) -> Results:
    """The peers that have a time, or a lower bound on one."""
    return {s: r for s, r in results.items() if not s.startswith("adjnet") and "seconds" in r}


@dataclass(frozen=True)
class Referee:
    patience: float  # seconds that a peer gets, unless another was faster
    repeat_for: float  # a run is repeated until it has used this many seconds

    def cap(self, solver: str, known: Results, target: float | None) -> float:
        """Seconds until a solver is stopped: enough to settle the target, unless a peer has won."""
        if solver.startswith("adjnet"):
            return 3 * self.patience
        to_settle: float = 1.2 * (target or 0) * known.get("adjnet", {}).get("seconds", 0)
        rivals = peers_of(known).values()
        to_beat = [max(1.05 * r["seconds"], 1) for r in rivals if r["status"] == "finished"]
        return min([max(to_settle, self.patience), *to_beat])

    def race(
        self,
        case: Case,
        task: Task | None,
        target: float | None,
        solvers: list[str],
        earlier: Results,
    ) -> Iterator[tuple[str, Result]]:
        """Each solver's result. `earlier` holds those of a saved run of the same job."""
        known = {solver: result for solver, result in earlier.items() if solver not in solvers}
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "case.pickle").write_bytes(pickle.dumps(case))
            if case.kind == "predict" and task:  # a peer's Python cannot import adjnet
                fitted = case.X, task.y, task.weight, task.lams[0], case.family, case.to_predict()
                (folder / "predict.pickle").write_bytes(pickle.dumps(fitted))
            if case.kind in ("glm", "robust") and task:
                (folder / "glm.pickle").write_bytes(pickle.dumps((case.X, task.y, task.weight)))
            if task and not all(solver.startswith("adjnet") for solver in solvers):
                _write(task, folder)
            for solver in solvers:
                cap = self.cap(solver, known, target)
                # A later peer first fits one path, which may show that it cannot win.
                heat = case.kind == "cv" and bool(peers_of(known)) and cap > 4
                self._describe(case, task, heat, folder)
                known[solver] = result = _run(solver, case.kind, folder, cap)
                if task and (folder / "coefs").exists():
                    coefs = np.fromfile(folder / "coefs").reshape(len(task.lams), -1)
                    result["objectives"] = task.objectives(coefs)
                    (folder / "coefs").unlink()
                yield solver, result

    def _describe(self, case: Case, task: Task | None, heat: bool, folder: Path) -> None:
        settings: dict[str, Any] = {"kind": case.kind, "heat": heat, "repeat_for": self.repeat_for}
        if task:
            settings |= {
                "family": task.family,
                "power": TWEEDIE_POWER,
                "theta": THETA,
                "l1_ratio": task.l1_ratio,
                "shape": task.matrix.shape,
                "sparse": sparse.issparse(task.matrix),
                "tiny": task.is_tiny,
                "cores": CORES,
            }
        (folder / "task.json").write_text(json.dumps(settings))


def _run(solver: str, kind: str, folder: Path, cap: float) -> Result:
    if solver == "glmnet":
        command = [install.rscript(), str(ROOT / "benchmarks/glmnet.R"), str(folder)]
    else:
        command = [install.python_for(solver), "-m", "benchmarks.worker", str(folder), solver]
    # A peer's folds run side by side, each on one core.
    is_serial = solver == "adjnet-1" or (kind == "cv" and solver != "adjnet")
    threads = str(1 if is_serial else CORES)
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=os.environ | {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        stopped_in, output = _watch(process, {"heat": cap * HEAT_SHARE, "start": cap})
    if stopped_in in ("heat", "start"):
        return {"status": "capped", "seconds": cap, "in_heat": stopped_in == "heat"}
    if stopped_in:
        output = f"Stopped after {OFF_THE_CLOCK} s of work off the clock."
    if output and (process.returncode or solver.startswith("adjnet")):
        print(output.rstrip(), file=sys.stderr)
    if process.returncode:
        is_memory = re.search("MemoryError|bad_alloc|cannot allocate", output)
        return {"status": "out of memory" if is_memory else "failed"}
    return {"status": "finished", **json.loads((folder / "report.json").read_text())}


def _watch(process: subprocess.Popen[str], caps: dict[str, float]) -> tuple[str | None, str]:
    """The stage in which the worker ran out of time, if it did, and whatever else it printed."""
    stopped_in, output = None, []

    def stop(stage: str | None) -> None:
        nonlocal stopped_in
        stopped_in = stopped_in or stage
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def clock(stage: str) -> Timer:
        timer = Timer(caps.get(stage, OFF_THE_CLOCK), stop, [stage])
        timer.start()
        return timer

    timer = clock("done")
    try:
        for line in process.stdout or ():
            if line.strip() in (*caps, "done"):
                timer.cancel()
                timer = clock(line.strip())
            else:
                output.append(line)
        process.wait()
    finally:
        timer.cancel()
        stop(None)
    return stopped_in, "".join(output[-30:])


def _write(task: Task, folder: Path) -> None:
    """The task as a pickle for Python, and as files of doubles for R."""
    bare = replace(task)  # without its matrix
    (folder / "task.pickle").write_bytes(pickle.dumps(bare, protocol=4))  # which NumPy 1 can read
    X = task.matrix
    arrays = {"y": task.y, "weight": task.weight, "lams": task.lams, "fold": task.fold}
    if sparse.issparse(X):
        arrays |= {"x": X.data, "indices": X.indices, "indptr": X.indptr}
    else:
        arrays["x"] = X.T
    for name, values in arrays.items():
        if values is not None:
            values.astype(float, order="C").tofile(folder / name)
