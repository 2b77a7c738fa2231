"""Starts each run, and keeps what it found, so that the race can stop and resume."""

import hashlib
import json
import os
import pickle
import signal
import subprocess
import traceback
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import install
from benchmarks.accuracy import ours
from benchmarks.accuracy.job import Floats, Job, Outcome

OURS = ("AdjNetAuto", "main effects", "AdjNetCV", "adjusted lasso", "standardized lasso")
# Each peer's module.
PEERS = {
    "bam": "bam", "superglm": "superglm", "t-boost": "t_boost", "LightGBM": "lightgbm",
    "EBM": "ebm",
}  # fmt: skip
ENTRANTS = (*OURS, *PEERS)
ROOT = Path(__file__).parents[2]
CACHE = install.HOME / "runs"
POOLS = "OMP OPENBLAS MKL NUMBA RAYON".split()
ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in POOLS} | {"POLARS_MAX_THREADS": "1"}


def peers_python() -> str:
    "A Python that has the peers. superglm needs tabmat, which has no build for Python 3.15."
    packages = "lightgbm", "interpret-core", "t-boost", "superglm", "pyarrow"
    return install.environment("boosting", "3.14", *packages)


@cache
def _adjnet_digest() -> str:
    sources = sorted((ROOT / "adjnet").rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


@dataclass(frozen=True)
class Run:
    task: str
    entrant: str
    split: int
    cache: Path = CACHE

    def _file(self, suffix: str) -> Path:
        return self.cache / self.task / f"{self.entrant} {self.split}{suffix}"

    def _code(self) -> str | None:
        "A change to adjnet outdates its runs, and leaves the peers'."
        return _adjnet_digest() if self.entrant in OURS else None

    def record(self) -> dict[str, Any] | None:
        "The status (done, capped or failed), seconds and settings; None if it has not run."
        file = self._file(".json")
        record = json.loads(file.read_text()) if file.exists() else None
        return record if record and record.get("code") == self._code() else None

    def rates(self) -> Floats:
        return np.asarray(np.load(self._file(".npy")), float)

    def keep(self, record: dict[str, Any], rates: Floats | None = None) -> None:
        self._file("").parent.mkdir(parents=True, exist_ok=True)
        if rates is not None:
            np.save(self._file(".npy"), rates)
        self._file(".json").write_text(json.dumps(record | {"code": self._code()}))

    def start(self, job: Job, cap: int) -> None:
        "Fit on one thread. A peer gets a process of its own, and at most `cap` CPU seconds."
        try:
            outcome = self._here(job) if self.entrant in OURS else self._apart(job, cap)
        except subprocess.CalledProcessError as error:
            capped = error.returncode == -signal.SIGXCPU
            failed = {"status": "failed", "error": (error.stderr or "")[-3000:]}
            self.keep({"status": "capped", "seconds": cap} if capped else failed)
        except Exception:
            self.keep({"status": "failed", "error": traceback.format_exc()})
        else:
            record = {"status": "done", "seconds": outcome.seconds, "settings": outcome.settings}
            self.keep(record, outcome.rates)

    def _here(self, job: Job) -> Outcome:
        with threadpool_limits(1):
            return ours.run(job, self.entrant)

    def _apart(self, job: Job, cap: int) -> Outcome:
        environment = os.environ | ONE_THREAD
        if self.entrant == "bam":
            environment["RSCRIPT"] = install.mgcv_rscript()
        with TemporaryDirectory() as folder:
            given, found = Path(folder, "job"), Path(folder, "outcome")
            given.write_bytes(pickle.dumps(job))
            worker = ["-m", "benchmarks.accuracy.worker", PEERS[self.entrant]]
            subprocess.run(
                [peers_python(), *worker, given, found, str(cap)],
                cwd=ROOT, env=environment, capture_output=True, text=True, check=True,
            )  # fmt: skip
            outcome: Outcome = pickle.loads(found.read_bytes())
        return outcome
