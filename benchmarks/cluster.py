"""Times a Poisson CV on a Dask cluster, saves the results and writes them into the Dask page."""

import argparse
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster

from adjnet import AdjNetCV
from adjnet.datasets import motor_portfolio
from adjnet.sources import cluster
from benchmarks import cluster_page
from benchmarks.__main__ import machine
from benchmarks.referee import ROOT

PUBLISHED = ROOT / "benchmarks/cluster.json"
FILE_ROWS = 500_000
WORKERS, WORKER_MEMORY = 2, 4e9  # the bytes are for all workers together
TEXT = ["region", "body", "fuel", "color"]
Figures = dict[str, Any]


def write_file(path: Path, seed: int) -> tuple[int, int]:
    """Write some policies. Gives their bytes in pandas: as read, and with categorical text."""
    policies = motor_portfolio(FILE_ROWS, seed).drop(columns="amount")
    as_text = policies.astype(dict.fromkeys(TEXT, "str"))
    as_text.to_parquet(path)
    return int(as_text.memory_usage(deep=True).sum()), int(policies.memory_usage(deep=True).sum())


def fit(table: Any, **params: Any) -> tuple[Any, float]:
    ordinal = ["driver_age", "vehicle_age", "bonus_malus"]
    model = AdjNetCV(family="poisson", ordinal=ordinal, lam_min_ratio=1e-3, progress=False)
    began = time.perf_counter()
    model.set_params(**params).fit(table, "claims", exposure="exposure")
    return model, time.perf_counter() - began


@contextmanager
def workers() -> Iterator[Any]:
    """A cluster whose workers have compiled the kernels."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    limit = int(WORKER_MEMORY / WORKERS)
    with LocalCluster(n_workers=WORKERS, memory_limit=limit, **options) as local:
        with Client(local) as client:
            sample = motor_portfolio(50_000).drop(columns="amount")
            fit(sample, lams=5)
            fit(dd.from_pandas(sample, 4 * WORKERS), lams=5)
            yield client


@contextmanager
def watched() -> Iterator[list[Figures]]:
    """Lists each pass's seconds, its bytes on the loopback interface, and the encoded bytes."""
    passes, total = [], cluster.ClusterRows.total

    def sent() -> int:
        return int(psutil.net_io_counters(pernic=True)["lo"].bytes_sent)

    def timed(rows: Any, function: Any, jobs: Any) -> Any:
        before, began = sent(), time.perf_counter()
        sums = total(rows, function, jobs)
        seconds, held = time.perf_counter() - began, rows.piece_bytes * len(rows.blocks)
        passes.append({"seconds": seconds, "bytes": sent() - before, "held": held})
        return sums

    with patch.object(cluster.ClusterRows, "total", timed):
        yield passes


def peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def on_cluster(client: Any, files: list[Path]) -> tuple[Any, Figures]:
    pids = client.run(os.getpid)
    client.run(lambda dask_worker: dask_worker.transfer_incoming_log.clear())
    with watched() as passes:
        model, seconds = fit(dd.read_parquet(files))
    spilled = client.run(
        lambda dask_worker: dask_worker.data.cumulative_metrics.get(("disk-write", "bytes"), 0)
    )
    fetched = client.run(
        lambda dask_worker: sum(entry["total"] for entry in dask_worker.transfer_incoming_log)
    )
    moved = [one["bytes"] for one in passes]
    return model, {
        "rows": len(files) * FILE_ROWS,
        "seconds": seconds,
        "passes": len(passes),
        "seconds_in_passes": sum(one["seconds"] for one in passes),
        "median_pass_bytes": float(np.median(moved)),
        "largest_pass_bytes": max(moved),
        "between_workers_bytes": sum(fetched.values()),
        "encoded_bytes": passes[0]["held"],
        "worker_peak_bytes": sum(client.run(peak_bytes).values()),
        "client_peak_bytes": peak_bytes(),
        "spilled_bytes": sum(spilled.values()),
        "restarts": len(set(pids.values()) - set(client.run(os.getpid).values())),
    }


def hundred_tasks() -> Figures:
    """A pass that is cut into 100 tasks, with next to no rows in them."""
    table = dd.from_pandas(motor_portfolio(50_000).drop(columns="amount"), 100)
    with patch.object(cluster, "turns", lambda *_: 100), watched() as passes:
        fit(table, lams=3, lam_min_ratio=0.5)
    return {key: float(np.median([one[key] for one in passes])) for key in ("seconds", "bytes")}


def measure(rows: float, compared: float, folder: Path) -> Figures:
    files = [folder / f"{at:04}.parquet" for at in range(max(1, round(rows / FILE_ROWS)))]
    few = files[: max(1, round(compared / FILE_ROWS))]
    run: Figures = {"machine": machine(), "date": str(date.today()), "workers": WORKERS}
    with workers() as client:
        print(f"Writing {len(files)} Parquet files", flush=True)
        sizes = client.gather(client.map(write_file, files, range(len(files))))
        run["pandas_bytes"], run["categorical_bytes"] = map(sum, zip(*sizes))
        run["cap_bytes"], run["hundred_tasks"] = WORKER_MEMORY, hundred_tasks()
        print(f"Fitting {len(few)} of them", flush=True)
        found, run["compared"] = on_cluster(client, few)
        print(f"Fitting all {len(files)}", flush=True)
        run["large"] = on_cluster(client, files)[1] if files != few else run["compared"]
    print(f"Fitting {len(few)} in memory", flush=True)
    began = time.perf_counter()
    table = pd.read_parquet(few)
    reading, (expected, seconds) = time.perf_counter() - began, fit(table, n_jobs=WORKERS)
    difference = float(np.abs(found.coef_ - expected.coef_).max())
    run["in_memory"] = {"reading": reading, "seconds": seconds, "difference": difference}
    return run | {"coefficients": len(expected.coef_)}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.cluster", description=__doc__)
    add = parser.add_argument
    add("--rows", type=float, default=50e6, help="of the large fit (50e6)")
    add("--compared", type=float, default=10e6, help="rows to fit in memory as well (10e6)")
    add("--results", type=Path, default=PUBLISHED, help="save here, and leave the page alone")
    add("--page-only", action="store_true", help="only write the page from the saved results")
    options = parser.parse_args()
    if not options.page_only:
        (ROOT / "build").mkdir(exist_ok=True)
        with TemporaryDirectory(dir=ROOT / "build") as folder:
            run = measure(options.rows, options.compared, Path(folder))
        options.results.write_text(json.dumps(run, indent=1) + "\n")
    text = cluster_page.section(json.loads(options.results.read_text()))
    print(text)
    if options.results == PUBLISHED:
        cluster_page.write(text, ROOT / "nbs/guide/50_dask.ipynb")


if __name__ == "__main__":
    main()
