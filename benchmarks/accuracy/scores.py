"""From the held-out predictions in the cache to a row of results for each task and entrant."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adjnet.glm.registry import get_family
from benchmarks.accuracy.job import Floats, Ints
from benchmarks.accuracy.runs import CACHE, ENTRANTS, Run
from benchmarks.accuracy.tasks import SPLITS, Table

RESULTS = Path(__file__).with_name("results.csv")
MACHINE = Path(__file__).with_name("machine.txt")
LEADER = "AdjNetAuto"


def share(part: Floats, whole: Floats, unit: Ints) -> tuple[float, float]:
    "The ratio of two sums over rows, in percent, and its standard error over units."
    ratio = part.sum() / whole.sum()
    by_unit = np.bincount(unit, part - ratio * whole)
    return 100 * ratio, 100 * np.sqrt(by_unit @ by_unit) / whole.sum()


def losses(table: Table, rates: dict[int, Floats]) -> Floats:
    "Each row's deviance under the rates of the split that holds it out; 0 if that is not given."
    found, deviance = np.zeros(len(table.rate)), get_family(table.family).deviance
    for split, predicted in rates.items():
        rows = table.held_out(split)
        found[rows] = table.weight[rows] * deviance(table.rate[rows], predicted)
    return found


def _flat(table: Table, split: int) -> Floats:
    test = table.held_out(split)
    return np.full(test.sum(), np.average(table.rate[~test], weights=table.weight[~test]))


def scored(task: str, table: Table, cache: Path = CACHE) -> pd.DataFrame:
    """A row for each entrant that has run. `lead` is AdjNetAuto's lead over it.

    The first split decides who has a score. All are then scored on the same splits: those that
    each of them finished.
    """
    runs = {name: [Run(task, name, split, cache) for split in range(SPLITS)] for name in ENTRANTS}
    records = {name: [run.record() or {} for run in each] for name, each in runs.items()}
    done = {name: [r.get("status") == "done" for r in each] for name, each in records.items()}
    finished = [name for name in ENTRANTS if done[name][0]]
    splits = [split for split in range(SPLITS) if all(done[name][split] for name in finished)]
    null = losses(table, {split: _flat(table, split) for split in splits})
    loss = {name: losses(table, {s: runs[name][s].rates() for s in splits}) for name in finished}

    def row(name: str) -> dict[str, Any]:
        first = records[name][0]
        found = {"entrant": name, "status": first["status"], "seconds": first.get("seconds")}
        if name in finished:
            found["seconds"] = np.mean([records[name][split]["seconds"] for split in splits])
            found["explained"] = share(null - loss[name], null, table.unit)[0]
            found["lead"], found["se"] = share(loss[name] - loss[LEADER], null, table.unit)
        if name == "standardized lasso" and {name, "adjusted lasso"} <= {*finished}:
            gap = share(loss[name] - loss["adjusted lasso"], null, table.unit)
            found["adjusted_lead"], found["adjusted_se"] = gap
        return found | {"settings": json.dumps(first.get("settings", {}))}

    rows, columns = table.X.shape
    about = {"family": table.family, "rows": rows, "columns": columns, "splits": len(splits)}
    return pd.DataFrame({"task": task} | about | row(name) for name in ENTRANTS if records[name][0])


def publish(tables: dict[str, Table], cache: Path = CACHE, results: Path = RESULTS) -> None:
    "Replace a task's results, once the cache has all the entrants that they have."
    old = pd.read_csv(results) if results.exists() else pd.DataFrame({"task": [], "entrant": []})
    tasks = dict(list(old.groupby("task", sort=False)))
    for task, table in tables.items():
        if (Run(task, LEADER, 0, cache).record() or {}).get("status") != "done":
            continue
        new = scored(task, table, cache)
        if set(old.entrant[old.task == task]) <= set(new.entrant):
            tasks[task] = new
    if tasks:
        pd.concat(tasks.values()).to_csv(results, index=False, float_format="%.6g")
