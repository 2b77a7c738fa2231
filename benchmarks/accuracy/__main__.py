"""Races AdjNetAuto against its peers, and writes the results that the guide's page shows."""

import argparse
from itertools import product
from pathlib import Path

from benchmarks.__main__ import machine
from benchmarks.accuracy.job import cpu_seconds
from benchmarks.accuracy.runs import ENTRANTS, Run
from benchmarks.accuracy.scores import MACHINE, publish
from benchmarks.accuracy.tasks import SPLITS, TASKS


def main(
    folder: Path, tasks: list[str], entrants: list[str], splits: list[int], cap: int,
    minutes: float, again: bool,
) -> None:  # fmt: skip
    tables = {name: TASKS[name].read(folder) for name in tasks}
    small_first = sorted(tables, key=lambda name: tables[name].X.size)
    for split, task, entrant in product(splits, small_first, entrants):
        run = Run(task, entrant, split)
        pending = again or (run.record() or {}).get("status", "failed") == "failed"
        if pending and cpu_seconds() < 60 * minutes:
            run.start(tables[task].job(split), cap)
            record = run.record() or {}
            outcome = record.get("error") or f"{record['seconds']:.1f} s"
            print(f"{task}, split {split}, {entrant}: {record['status']}, {outcome}", flush=True)
    publish(tables)
    MACHINE.write_text(machine() + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.accuracy", description=__doc__)
    option = parser.add_argument
    option("folder", type=Path, help="holds beMTPL97.parquet and the others")
    option("--tasks", nargs="*", choices=TASKS, default=list(TASKS), metavar="TASK")
    option("--entrants", nargs="*", choices=ENTRANTS, default=list(ENTRANTS))
    option("--splits", nargs="*", type=int, choices=range(SPLITS), default=range(SPLITS))
    option("--cap", type=int, default=3600, help="CPU seconds for a peer's run")
    option("--minutes", type=float, default=float("inf"), help="start no run after this CPU time")
    option("--again", action="store_true", help="repeat runs that are in the cache")
    main(**vars(parser.parse_args()))
