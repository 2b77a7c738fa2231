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
from benchmarks.jobs import JOBS, LARGER, SCALING, prepare
from benchmarks.referee import ROOT, Referee
from benchmarks.startup import STARTS
from benchmarks.task import CORES

PUBLISHED = ROOT / "benchmarks/results.json"
NAMES = [*JOBS, *STARTS]
QUICK_SIZE = 1 / 20
SHORT = 10  # seconds: a race this short is run twice, since a busy spell can last as long


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", help=f"names, or patterns such as 'wide-*': {', '.join(NAMES)}")
    add("--solvers", nargs="+", choices=verdict.SOLVERS, help="adjnet-1 is adjnet on one thread")
    add("--peers", type=int, metavar="N", help="only each job's N peers that are likely fastest")
    add("--resume", action="store_true", help="skip the solvers that have a saved result")
    add("--again", action="store_true", help="only rerun the short jobs, and keep the best times")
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
    options.whole = not any((options.jobs, options.solvers, options.quick, options.again))
    options.jobs = [n for n in NAMES if any(fnmatch(n, p) for p in options.jobs or ["*"])]
    options.results = options.results or (ROOT / "build/quick.json" if options.quick else PUBLISHED)
    return options


def machine() -> str:
    fields = r"cpu family\s*: (.*)\nmodel\s*: (.*)\nmodel name\s*: (.*)"
    found = re.findall(fields, Path("/proc/cpuinfo").read_text())
    names = [f"{name}, family {family} model {model}" for family, model, name in found]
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


def entrants(name: str, options: argparse.Namespace, saved: dict[str, Any]) -> list[str]:
    """The solvers to run on a job, in order."""
    solvers = JOBS[name].solvers if name in JOBS else ["adjnet"]
    if options.again:
        if name in SCALING or name in LARGER:
            return solvers
        results = saved.get(name, {}).get("solvers", {})
        found = verdict.judge(results, JOBS[name].target) if name in JOBS else None
        if not found or results[found.peer]["seconds"] >= SHORT:
            return []
        return [s for s in solvers if s not in verdict.PEERS or s == found.peer]
    count = options.peers or (1 if options.quick and not options.solvers else len(solvers))
    left_out = [solver for solver in solvers if solver in verdict.PEERS][count:]
    if options.resume:
        left_out += saved.get(name, {}).get("solvers", {})
    return [s for s in solvers if s in (options.solvers or solvers) and s not in left_out]


def run_jobs(options: argparse.Namespace) -> None:
    run, began = load(options.results, options.quick), time.monotonic()
    plan = {name: some for name in options.jobs if (some := entrants(name, options, run["jobs"]))}
    for solver in {solver for solvers in plan.values() for solver in solvers}:
        install.rscript() if solver == "glmnet" else install.python_for(solver)
    referee = Referee(
        options.patience or (15 if options.quick else 60), 0.3 if options.quick else 3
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
            earlier = {} if options.again else run["jobs"].get(name, {}).get("solvers", {})
            results = referee.race(case, task, JOBS[name].target, solvers, earlier)
        entry = run["jobs"].setdefault(name, {"solvers": {}})
        entry |= facts
        for solver, result in results:
            both = [result, entry["solvers"].get(solver, result)] if options.again else [result]
            entry["solvers"][solver] = min(both, key=lambda one: one.get("seconds", float("inf")))
            save(run, options.results)
            print(f"  {solver:13}{verdict.describe(result)}", flush=True)
        if name in JOBS and (found := verdict.judge(entry["solvers"], JOBS[name].target)):
            print(f"  {found}")
    print(f"Saved {options.results} after {time.monotonic() - began:.0f} s.")


def main() -> None:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the solver is stopped too
    if not options.page_only:
        try:
            run_jobs(options)
            if options.whole:
                options.again = True
                run_jobs(options)
        except KeyboardInterrupt:
            sys.exit("Stopped. Results so far are saved: use --resume, or --page-only.")
    if options.page_only or options.results == PUBLISHED:
        print(f"Wrote {page.write(json.loads(options.results.read_text()), ROOT / 'nbs/guide')}.")


if __name__ == "__main__":
    main()
