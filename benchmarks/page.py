"""Fills in page.md from a run's results."""

from collections.abc import Iterable, Iterator, Sequence
from math import isnan
from pathlib import Path
from string import Template
from typing import Any

from benchmarks import calls_page, chart
from benchmarks.jobs import JOBS, RACES, VARIANTS
from benchmarks.referee import Results
from benchmarks.startup import FIRST_FITS
from benchmarks.verdict import PEERS, Verdict, duration, excess, figures, judge

Jobs = dict[str, dict[str, Any]]
Row = Sequence[str]
NOT_RUN = {"status": "not run"}
HEADLINE = ("poisson-cv", "tweedie-cv", "gamma-cv", "binomial-cv", "gaussian-cv")
QUICK = """::: {.callout-warning}
## From a quick run
These figures come from `make bench ARGS=--quick`: a twentieth of the data, and one peer for each
job. They show that the benchmark works, not how fast adjnet is. The targets and the sizes named on
this page are those of the full run, `make bench`.
:::
"""


def _table(header: Row, align: str, rows: Iterable[Row]) -> str:
    rows = list(rows)
    widths = [max(len(cell) for cell in column) + 6 for column in zip(header, *rows)]
    rule = [":" + "-" * n if side == "l" else "-" * n + ":" for side, n in zip(align, widths)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _outcome(outcome: str) -> str:
    return outcome if outcome == "met" else f"**{outcome}**"


def _race(name: str, results: Results) -> Row:
    job = RACES[name]
    own, target = duration(results.get("adjnet", NOT_RUN)), f"{job.target}×"
    if not (verdict := judge(results, job.target)):
        return job.title, own, "", "", target, _outcome("no result")
    peer = f"{verdict.peer}, {duration(results[verdict.peer])}"
    return job.title, own, peer, verdict.speed_up, target, _outcome(verdict.outcome)


def _times(name: str, results: Results) -> Row:
    able = RACES[name].solvers
    times = (duration(results.get(s, NOT_RUN)) if s in able else "–" for s in ("adjnet", *PEERS))
    return RACES[name].title, *times


def _objectives(name: str, results: Results) -> Row:
    last = results.get("adjnet", {}).get("objectives", [None])[-1]
    gaps = (excess(results, solver) for solver in ("adjnet", *PEERS))
    cells = ("" if gap is None else f"{gap:+.0e}".replace("-", "−") for gap in gaps)
    return RACES[name].title, "" if last is None else f"{last:.8f}", *cells


def _adjnet(jobs: Jobs, name: str, key: str = "seconds", solver: str = "adjnet") -> float:
    """A figure of a run that finished, or else NaN."""
    result = jobs.get(name, {}).get("solvers", {}).get(solver, NOT_RUN)
    return float(result[key] if result["status"] == "finished" else "nan")


def _check(what: str, value: float, unit: str, limit: float, at_least: bool = False) -> Row:
    target = f"{'≥' if at_least else '≤'} {figures(limit)}{unit}"
    if isnan(value):
        return what, "", target, _outcome("no result")
    is_met = value >= limit if at_least else value <= limit
    shown = figures(value) if is_met or figures(value) != figures(limit) else f"{value:.4g}"
    return what, shown + unit, target, _outcome("met" if is_met else "missed")


def _checks(jobs: Jobs) -> Iterator[Row]:
    def pair(a: float, b: float) -> str:
        return "" if isnan(a + b) else f" ({figures(a)} s, {figures(b)} s)"

    large, small = _adjnet(jobs, "rows-10m"), _adjnet(jobs, "rows-1m")
    yield _check(
        f"Time for ten million rows over one million{pair(large, small)}", large / small, "×", 12
    )
    frame = jobs.get("rows-10m", {}).get("frame_bytes", float("nan"))
    added = _adjnet(jobs, "rows-10m", "added_bytes")
    yield _check(
        "Memory that the fit of ten million rows adds, over the frame's size", added / frame, "×", 2
    )
    for name in ("poisson-cv", "pg17-cv"):
        peak = _adjnet(jobs, name, "peak_bytes") / 1e6
        yield _check(f"Peak memory of the process: {JOBS[name].title}", peak, " MB", 1000)
    for name, job in JOBS.items():
        if job.threads:
            one, every = _adjnet(jobs, name, solver="adjnet-1"), _adjnet(jobs, name)
            yield _check(
                f"Speed-up from threads: {job.title}{pair(one, every)}", one / every, "×", 1.7, True
            )
    ten = _adjnet(jobs, "shape-ten")
    for name, limit in {"shape-ordinal": 8, "shape-pairs": 8, "shape-hundred": 12}.items():
        own = _adjnet(jobs, name)
        yield _check(f"{JOBS[name].title}, over ten factors{pair(own, ten)}", own / ten, "×", limit)
    for name, estimator in FIRST_FITS.items():
        what = f"The first `{estimator}` fit, with import and compiling"
        yield _check(what, _adjnet(jobs, name), " s", 20)
    own, peer = (_adjnet(jobs, "new-process", solver=s) for s in ("adjnet", "scikit-learn"))
    yield _check(
        f"A new process and a small fit, over scikit-learn's{pair(own, peer)}", own / peer, "×", 2
    )


def _variant(jobs: Jobs, name: str) -> Row:
    result = jobs.get(name, {}).get("solvers", {}).get("adjnet", NOT_RUN)
    if result["status"] != "finished":
        return VARIANTS[name].title, duration(result), "", ""
    ratio = result["seconds"] / _adjnet(jobs, "motor")
    relative = "" if isnan(ratio) else f"{figures(ratio)}×"
    return VARIANTS[name].title, duration(result), relative, f"{result['peak_bytes'] / 1e6:,.0f} MB"


def _judged(jobs: Jobs) -> tuple[dict[str, Results], dict[str, Verdict]]:
    """Each race's results by name, and its verdict, if it has one, by title."""
    races = {name: jobs.get(name, {}).get("solvers", {}) for name in RACES}
    judged = {job.title: judge(races[name], job.target) for name, job in RACES.items()}
    return races, {title: verdict for title, verdict in judged.items() if verdict}


def _losses(verdicts: dict[str, Verdict]) -> str:
    losses = [f"{t} ({v.speed_up})" for t, v in verdicts.items() if v.ratio < 1 and not v.is_bound]
    return f" It is **slower** than a peer on: {'; '.join(losses)}." if losses else ""


def _summary(verdicts: dict[str, Verdict], checks: list[Row]) -> str:
    met = sum(verdict.outcome == "met" for verdict in verdicts.values())
    text = (
        f"adjnet meets {met} of its {len(RACES)} targets against the fastest peer, and "
        f"{sum(row[-1] == 'met' for row in checks)} of its {len(checks)} for memory, threads, "
        "shapes and start-up. The others are in bold in the tables."
    )
    return text + _losses(verdicts)


def headline(run: dict[str, Any]) -> str:
    """The few figures that the home page quotes."""
    races, verdicts = _judged(run["jobs"])
    rows = (_race(name, races[name])[:4] for name in HEADLINE)
    ranked = sorted(verdicts.values(), key=lambda verdict: verdict.ratio)
    caution = "These are from a quick run on a twentieth of the data. " if run["quick"] else ""
    return (
        f"{caution}Each job is 10-fold cross-validation of 100 λ on the French motor data "
        f"(678,013 policies, 204 columns; gamma on those with a claim), "
        f"on {run['machine']}.\n\n"
        f"{_table(('Job', 'adjnet', 'Fastest peer', 'Speed-up'), 'lrrr', rows)}\n\n"
        f"Over all {len(ranked)} jobs of `make bench`, which include wide, sparse and tiny data, "
        f"the speed-up runs from {ranked[0].speed_up} to {ranked[-1].speed_up}.{_losses(verdicts)}"
    )


def write(run: dict[str, Any], folder: Path) -> Path:
    jobs: Jobs = run["jobs"]
    races, verdicts = _judged(jobs)
    fits = {
        name: results
        for name, results in races.items()
        if not name.startswith(("predict", "inference"))
    }
    checks = list(_checks(jobs))
    versions = {s: r["version"] for rs in races.values() for s, r in rs.items() if "version" in r}
    text = Template(Path(__file__).with_name("page.md").read_text()).substitute(
        quick=QUICK if run["quick"] else "",
        summary=_summary(verdicts, checks),
        machine=run["machine"],
        date=run["date"],
        versions=", ".join(f"{s} {versions[s]}" for s in ("adjnet", *PEERS) if s in versions),
        races=_table(
            ("Job", "adjnet", "Fastest peer", "Speed-up", "Target", "Result"),
            "lrrrrl",
            map(_race, races, races.values()),
        ),
        checks=_table(("Measure", "adjnet", "Target", "Result"), "lrrl", checks),
        variants=_table(
            ("Change", "Time", "Over the defaults", "Peak memory"),
            "lrrr",
            (_variant(jobs, name) for name in VARIANTS),
        ),
        calls=_table(("Call", *calls_page.TIMED), "lrrrrrr", calls_page.times()),
        growth=_table(
            ("Call", *(f"{a}: {b.lower()}" for a in ("Time", "Memory") for b in calls_page.GROWTH)),
            "lrrrrrr",
            calls_page.growth(),
        ),
        times=_table(("Job", "adjnet", *PEERS), "lrrrrrr", map(_times, races, races.values())),
        objectives=_table(
            ("Job", "Objective", "adjnet", *PEERS),
            "lrrrrrrr",
            map(_objectives, fits, fits.values()),
        ),
    )
    folder.mkdir(parents=True, exist_ok=True)
    title = (
        "A quick run on a twentieth of the data"
        if run["quick"]
        else "Speed-up over the fastest peer"
    )
    chart.draw(verdicts, title, folder / "80_benchmarks.png")
    (page := folder / "80_benchmarks.qmd").write_text(text)
    return page
