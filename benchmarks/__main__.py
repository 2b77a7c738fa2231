"""Races adjnet against its peers, saves the results and writes the docs page."""

import argparse
import json
import os
import re
import signal
import sys
import time
from datetime import date
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

if sys.platform != "linux":
    sys.exit("The benchmark runs on Linux only: it reads each solver's peak memory from /proc.")

from benchmarks import install, page, verdict
from benchmarks.jobs import JOBS, prepare
from benchmarks.referee import ROOT, Referee
from benchmarks.startup import STARTS
from benchmarks.task import CORES

PUBLISHED = ROOT / "benchmarks/results.json"
NAMES = [*JOBS, *STARTS]
QUICK_SIZE = 1 / 20


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", help=f"names, or patterns such as 'wide-*': {', '.join(NAMES)}")
    add("--solvers", nargs="+", choices=verdict.SOLVERS, help="adjnet-1 is adjnet on one thread")
    add("--quick", action="store_true", help="a twentieth of the data, and one peer for each job")
    add(
        "--patience",
        type=float,
        help="seconds until a peer is stopped (60; quick 15)",
    )
    add("--results", type=Path, help="merge into this file instead, and leave the docs page alone")
    add("--page-only", action="store_true", help="only write the page from the saved results")
    options = parser.parse_args(arguments)
    for pattern in options.jobs:
        if not any(fnmatch(name, pattern) for name in NAMES):
            parser.error(f"no job matches {pattern!r}. The jobs are: {', '.join(NAMES)}")
    options.jobs = [n for n in NAMES if any(fnmatch(n, p) for p in options.jobs or ["*"])]
    options.results = options.results or (ROOT / "build/quick.json" if options.quick else PUBLISHED)
    return options


def machine() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{CORES} cores ({[*names, os.uname().machine][0]}), {memory:.0f} GiB of memory, Linux"


def load(path: Path, quick: bool) -> dict[str, Any]:
    """The saved run, if this one's times can be compared with it, or else an empty one."""
    setting = {"machine": machine(), "quick": quick}
    saved = json.loads(path.read_text()) if path.exists() else {}
    is_alike = setting.items() <= saved.items()
    return setting | {"date": str(date.today()), "jobs": saved["jobs"] if is_alike else {}}


def save(run: dict[str, Any], path: Path) -> None:
    text = json.dumps(run, indent=1)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(re.sub(r"\[[^]]*]", lambda found: "".join(found[0].split()), text) + "\n")


def entrants(name: str, options: argparse.Namespace) -> list[str]:
    if name in STARTS:
        return ["adjnet"] if "adjnet" in (options.solvers or ["adjnet"]) else []
    job = JOBS[name]
    left_out = job.peers.split()[1:] if options.quick else []
    wanted = options.solvers or [solver for solver in job.solvers if solver not in left_out]
    return [solver for solver in job.solvers if solver in wanted]


def run_jobs(options: argparse.Namespace) -> None:
    plan = {name: solvers for name in options.jobs if (solvers := entrants(name, options))}
    for peer, find in {"glmnet": install.rscript, "adelie": install.adelie_python}.items():
        if any(peer in solvers for solvers in plan.values()):
            find()
    run, began = load(options.results, options.quick), time.monotonic()
    referee = Referee(
        options.patience or (15 if options.quick else 60), 0.3 if options.quick else 1
    )
    for name, solvers in plan.items():
        print(f"{name} (at {time.monotonic() - began:.0f} s)", flush=True)
        if name in STARTS:
            facts, results = {}, iter(STARTS[name]().items())
        else:
            try:
                case, task = prepare(name, QUICK_SIZE if options.quick else 1)
            except OSError as error:
                print(f"  Skipped: {error}. Set ADJNET_DATA to the folder of insurance data.")
                continue
            facts = case.facts() | ({"columns": task.matrix.shape[1]} if task else {})
            earlier = run["jobs"].get(name, {}).get("solvers", {})
            results = referee.race(case, task, JOBS[name].target, solvers, earlier)
        entry = run["jobs"].setdefault(name, {"solvers": {}})
        entry |= facts
        for solver, result in results:
            entry["solvers"][solver] = result
            save(run, options.results)
            print(f"  {solver:13}{verdict.describe(result)}", flush=True)
        if name in JOBS and (found := verdict.judge(entry["solvers"], JOBS[name].target)):
            print(f"  {found}")
    print(f"Saved {options.results} after {time.monotonic() - began:.0f} s.")


def main() -> None:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the solver is stopped too
    if not options.page_only:
        run_jobs(options)
    if options.page_only or options.results == PUBLISHED:
        print(f"Wrote {page.write(json.loads(options.results.read_text()), ROOT / 'nbs/guide')}.")


if __name__ == "__main__":
    main()
