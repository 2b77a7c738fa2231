"""The measured part of the Dask page, from a run's results."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.verdict import figures

HEADING = "## Time and memory"
TARGET = 2


def _size(count: float) -> str:
    unit, name = next(pair for pair in [(1e9, "GB"), (1e6, "MB"), (0, "kB")] if count >= pair[0])
    return f"{figures(count / (unit or 1e3))} {name}"


def _millions(fit: dict[str, Any]) -> str:
    return f"{figures(fit['rows'] / 1e6)} million rows"


def section(run: dict[str, Any]) -> str:
    large, small, memory, tasks = (
        run[key] for key in ("large", "compared", "in_memory", "hundred_tasks")
    )
    overhead = small["seconds"] / (memory["reading"] + memory["seconds"])
    share = 1e9 / 100 / (large["rows"] / run["workers"])  # a worker's rows there, over here
    work, waiting = large["seconds"] * share, large["passes"] * tasks["seconds"]
    rows: dict[str, Callable[[dict[str, Any]], Any]] = {
        "Time, from the files to the model": lambda fit: f"{figures(fit['seconds'])} s",
        "Passes over the encoded rows": lambda fit: fit["passes"],
        "Time in those passes": lambda fit: f"{figures(fit['seconds_in_passes'])} s",
        "Bytes moved in a pass, median": lambda fit: _size(fit["median_pass_bytes"]),
        "Bytes moved in a pass, most": lambda fit: _size(fit["largest_pass_bytes"]),
        "Sent between workers, in the whole fit": lambda fit: _size(fit["between_workers_bytes"]),
        "Encoded rows": lambda fit: _size(fit["encoded_bytes"]),
        "Peak memory, all workers": lambda fit: _size(fit["worker_peak_bytes"]),
        "Peak memory, client and scheduler": lambda fit: _size(fit["client_peak_bytes"]),
        "Spilled to disk": lambda fit: _size(fit["spilled_bytes"]),
        "Workers restarted": lambda fit: fit["restarts"],
    }
    fits = [small] if small == large else [small, large]
    lines = [["", *map(_millions, fits)], [":--", *["--:"] * len(fits)]]
    lines += [[name, *(str(cell(fit)) for fit in fits)] for name, cell in rows.items()]
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    arguments = "" if large["rows"] == 50e6 else f" ARGS=--rows={large['rows']}"
    below = "below" if run["cap_bytes"] < run["pandas_bytes"] else "**not** below"
    return f"""{HEADING}

<!-- `make bench-dask` writes this cell from benchmarks/cluster.json. -->

A Poisson `AdjNetCV` of 10 folds, 100 λ and {run["coefficients"]} coefficients, on `motor_portfolio` in Parquet
files. Measured by `make bench-dask{arguments}` on {run["date"]}, on {run["machine"]},
with {run["workers"]} workers of one thread. Together they may use {_size(run["cap_bytes"])}, which is {below} the
{_size(run["pandas_bytes"])} that {_millions(large)} take in pandas as read, with four columns of text.
As categoricals they would take {_size(run["categorical_bytes"])}.

{table}

Bytes moved in a pass are all the traffic on the loopback interface, the scheduler's included.

In memory, on as many threads, {_millions(small)} take {figures(memory["reading"])} s to read and {figures(memory["seconds"])} s to fit.
Dask takes **{overhead:.2f}×** as long as both, and {small["seconds"] / memory["seconds"]:.2f}× as long as the fit alone. The target of at most
{TARGET}× from the files is {"met" if overhead <= TARGET else "**missed**"}. No coefficient differs by more than {memory["difference"]:.0e}.

**An estimate, not a measurement:** a billion rows on 100 such workers would take about {figures(round(work + waiting, -1))} s.
Each worker would hold 10 million rows, or {_size(large["encoded_bytes"] / large["rows"] * 1e7)}, and work on them for {figures(work)} s at the rate
above. A pass cut into 100 nearly empty tasks takes {figures(tasks["seconds"] * 1e3)} ms here and moves {_size(tasks["bytes"])}, so {large["passes"]} passes
add {figures(waiting)} s. That assumes as many passes, evenly spread partitions, and storage and a network that
keep up. The slowest worker sets the pace of every pass.
"""  # noqa: E501


def write(text: str, page: Path) -> None:
    """Put `text` in place of the notebook's cell that has the same heading."""
    notebook = json.loads(page.read_text())
    [cell] = (cell for cell in notebook["cells"] if "".join(cell["source"]).startswith(HEADING))
    cell["source"] = text.strip().splitlines(keepends=True)
    page.write_text(json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n")
