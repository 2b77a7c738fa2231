"""The tables and sentences of the guide's accuracy page and of the README, as Markdown."""

import json
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.accuracy import simulations
from benchmarks.accuracy.runs import PEERS
from benchmarks.accuracy.scores import LEADER, MACHINE
from benchmarks.accuracy.summary import LARGE, SHOWN_ONLY, Summary
from benchmarks.accuracy.tasks import DESIGN, TASKS, UNSEEN

# The geometric mean of the speed-up that is aimed at, and the least on any task.
SPEED = {"LightGBM": (20, 5), "EBM": (10, 2), "t-boost": (10, 2), "bam or superglm": (5, 2)}
BLUE, ORANGE = "#1a66a8", "#b85400"
COLUMNS = [LEADER, "LightGBM", "EBM", "t-boost", "bam", "superglm"]


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    "A table whose first `left` columns are text. Pandoc sizes columns by their dashes."
    cells = [list(header), *([*map(str, row)] for row in rows)]
    widths = [min(40, max(6, *(len(c.split("]{")[0]) for c in column))) for column in zip(*cells)]
    rule = [":" + "-" * w if at < left else "-" * w + ":" for at, w in enumerate(widths)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], rule, *cells[1:]])


def _number(value: float) -> str:
    return f"{value:+z.2f}".replace("-", "−")


def _signed(value: float, error: float) -> str:
    return f"{_number(value)}±{error:.2f}"


def _lead(value: float, error: float) -> str:
    "In colour if it is clear."
    if not abs(value) > 2 * error:
        return _signed(value, error)
    return f'**[{_signed(value, error)}]{{style="color:{BLUE if value > 0 else ORANGE}"}}**'


def _times(ratio: float) -> str:
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def _listed(tasks: Iterable[str]) -> str:
    return ", ".join(tasks) or "none"


class Page(Summary):
    def __init__(self) -> None:
        super().__init__()
        self.known = json.loads(simulations.RESULTS.read_text())
        self.design = [task for task in self.counted if task in DESIGN]
        self.unseen = list(UNSEEN)

    def _missing(self, task: str, entrant: str) -> str:
        status = self.status.at[task, entrant]
        return "not run" if pd.isna(status) else str(status)

    def _accuracy_targets(self) -> list[tuple[str, str, bool]]:
        def nearest(tasks: list[str]) -> tuple[float, float, str]:
            leads = {peer: self.against(peer, tasks) for peer in PEERS}
            return min((lead["mean"], lead["se"], peer) for peer, lead in leads.items())

        seen, unseen, level = nearest(self.design), nearest(self.unseen), self.best_peer().level
        short = level.index[~level].intersection(self.counted)
        targets = [
            (
                "Ahead of every peer on average",
                f"The least lead is {_signed(*seen[:2])} on design tasks, over {seen[2]}, and "
                f"{_signed(*unseen[:2])} on unseen ones, over {unseen[2]}",
                min(seen[0], unseen[0]) > 0,
            ),
            (
                "On every task, 99% of the best peer's score, or within a standard error",
                f"{level[self.design].sum()} of {len(self.design)} design tasks and "
                f"{level[self.unseen].sum()} of {len(self.unseen)} unseen. Short: {_listed(short)}",
                short.empty,
            ),
        ]
        for entrant, name in ("AdjNetCV", "`AdjNetCV`"), ("main effects", "its own main effects"):
            worse = [t for t in self.counted if self.lead[entrant][t] < -2 * self.se[entrant][t]]
            reached = f"clearly worse on {_listed(worse)}"
            targets.append((f"Never clearly worse than {name}", reached, not worse))
        return targets

    def _speed_targets(self) -> list[tuple[str, str, bool]]:
        targets = []
        for peer, (mean, least) in SPEED.items():
            ratios = self.speed_ups()[peer].dropna()
            who = {"bam or superglm": "main effects against the faster of bam and superglm"}
            aim = f"{mean}× as fast, and {least}× on every task: {who.get(peer, f'against {peer}')}"
            reached = (
                f"{_times(gmean(ratios))} over {len(ratios)} tasks; "
                f"least {_times(ratios.min())}, on {ratios.idxmin()}"
            )
            targets.append((aim, reached, gmean(ratios) >= mean and ratios.min() >= least))
        return targets

    def _simulated_targets(self) -> list[tuple[str, str, bool]]:
        covered = pd.DataFrame(self.known["coverage"]).T.coverage
        noise = pd.DataFrame(self.known["shuffled"]).T
        lost = noise.explained[noise.explained < -1].sort_values()
        growth = pd.DataFrame(self.known["growth"]).T
        tenfold, memory = growth.seconds.iloc[-1] / growth.seconds.iloc[-2], growth.iloc[-1]
        return [
            (
                "95% intervals cover 92% to 98%",
                f"{covered.min():.1f}% to {covered.max():.1f}%, by family",
                covered.between(92, 98).all(),
            ),
            (
                "Flat on shuffled targets: under 1% of deviance lost",
                f"{len(noise) - len(lost)} of {len(noise)} tasks. Not flat: "
                + _listed(f"{task} ({-score:.0f}%)" for task, score in lost.items()),
                lost.empty,
            ),
            (
                "Time linear in rows",
                f"{tenfold:.1f} times as long for 10 million rows as for 1 million",
                tenfold < 11,
            ),
            (
                "Added memory at most twice the frame",
                f"{memory.added / memory.frame:.2f} of the frame, at 10 million rows",
                memory.added <= 2 * memory.frame,
            ),
        ]

    def targets(self) -> str:
        rows = self._accuracy_targets() + self._speed_targets() + self._simulated_targets()
        cells = [(aim, reached, "met" if met else "**missed**") for aim, reached, met in rows]
        return markdown(["Target", "Reached", ""], cells, left=3)

    def averages(self, entrants: Iterable[str]) -> str:
        def cells(entrant: str, tasks: list[str]) -> list[str]:
            found = self.against(entrant, tasks)
            counts = f"{found['clearly ahead']} : {found['clearly behind']} of {found['tasks']}"
            return [_lead(found["mean"], found["se"]), _number(found["median"]), counts]

        rows = [[e, *cells(e, self.design), *cells(e, self.unseen)] for e in entrants]
        rest = ["median", "clear wins : losses"]
        return markdown(["Lead over", "design: mean", *rest, "unseen: mean", *rest], rows)

    def scores(self, tasks: Iterable[str]) -> str:
        best = self.best_peer()

        def row(task: str) -> list[str]:
            scores = self.explained.loc[task, COLUMNS]
            cells = {e: f"{s:.2f}".replace("-", "−") for e, s in scores.dropna().items()}
            cells[scores.idxmax()] = f"**{cells[scores.idxmax()]}**"
            shown = [cells.get(entrant) or self._missing(task, entrant) for entrant in COLUMNS]
            lead = "" if task == SHOWN_ONLY else _lead(best.lead[task], best.se[task])
            return [task, self.tasks.splits[task], *shown, lead]

        return markdown(["Task", "splits", *COLUMNS, "lead over the best"], map(row, tasks))

    def leads(self, entrants: list[str]) -> str:
        def cell(task: str, entrant: str) -> str:
            lead, se = self.lead.at[task, entrant], self.se.at[task, entrant]
            return self._missing(task, entrant) if np.isnan(lead) else _lead(lead, se)

        rows = [[task, *(cell(task, entrant) for entrant in entrants)] for task in TASKS]
        return markdown(["Lead over", *entrants], rows)

    def times(self) -> str:
        def cell(task: str, entrant: str) -> str:
            seconds, status = self.seconds.at[task, entrant], self._missing(task, entrant)
            return {"done": f"{seconds:.3g}", "capped": f"> {seconds:.0f}"}.get(status, status)

        entrants = [*COLUMNS[:4], "main effects", *COLUMNS[4:]]
        rows = self.tasks.rows[self.tasks.rows >= LARGE].sort_values(ascending=False)
        cells = [[t, f"{n:,}", *(cell(t, e) for e in entrants)] for t, n in rows.items()]
        return markdown(["Task", "rows", *entrants], cells)

    def growth(self) -> str:
        rows = [
            (
                f"{int(rows):,}",
                f"{run['seconds']:.2f}",
                f"{1 - run['calling thread'] / run['seconds']:.0%}",
                *(f"{run[part] / 1e6:,.0f} MB" for part in ("frame", "added")),
            )
            for rows, run in self.known["growth"].items()
        ]
        header = ["Rows", "CPU seconds", "on other threads", "frame", "added at the peak"]
        return markdown(header, rows, left=0)

    def shuffled(self) -> str:
        noise = pd.DataFrame(self.known["shuffled"]).T
        return (
            f"On the {len(noise)} shuffled tasks, the score runs from "
            f"{noise.explained.min():.2f}% to {noise.explained.max():.2f}%, with a median of "
            f"{noise.explained.median():.2f}%. The median model spends {noise.edf.median():.0f} "
            "degrees of freedom, and an interaction comes in on "
            f"{(noise.interactions > 0).sum()} of the tasks."
        ).replace("-", "−")

    def recipes(self) -> str:
        "AdjNetCV's defaults against glmnet's recipe."
        gaps = self.results.query("entrant == 'standardized lasso'").set_index("task")
        gaps = gaps.loc[self.counted].dropna(subset="adjusted_lead")
        lead, se = gaps.adjusted_lead, gaps.adjusted_se
        return (
            f"On {len(gaps)} tasks the defaults' median lead is {lead.median():+.2f} points. "
            f"Clearly ahead: {_listed(lead.index[lead > 2 * se])}. "
            f"Clearly behind: {_listed(lead.index[lead < -2 * se])}."
        )

    def data(self) -> str:
        rows = [
            (name, task.target, about.family, task.source, f"{about.rows:,}", about["columns"])
            for name, task in TASKS.items()
            for about in [self.tasks.loc[name]]
        ]
        return markdown(["Task", "target", "family", "source", "rows", "columns"], rows, left=4)

    def setup(self) -> str:
        used = {k: v for text in self.results.settings for k, v in json.loads(text).items()}
        packages = "lightgbm", "interpret-core", "t-boost", "mgcv", "superglm"
        versions = ", ".join(f"{package} {used[package]}" for package in packages)
        return f"Measured on {MACHINE.read_text().strip()}, with {versions}."

    def headline(self) -> str:
        "For the README."
        ratios, level = self.speed_ups(), self.best_peer().level[self.counted]

        def row(peer: str) -> list[str]:
            found = self.against(peer, self.unseen)
            speed = _times(gmean(ratios[peer].dropna())) if peer in ratios else ""
            counts = f"{found['clearly ahead']} : {found['clearly behind']} of {found['tasks']}"
            median = _number(found["median"])
            return [peer, _signed(found["mean"], found["se"]), median, counts, speed]

        header = ["Against", "Mean lead", "Median", "Clear wins : losses", "Speed-up"]
        return (
            f"`AdjNetAuto` has 99% of the best peer's score, or is within a standard error of it, "
            f"on {level.sum()} of {len(level)} tasks. The table has its lead, in points of "
            f"held-out deviance explained, on the {len(self.unseen)} real tasks that its defaults "
            f"were not chosen on, and its speed-up on one thread for {LARGE:,} rows or more.\n\n"
            + markdown(header, map(row, COLUMNS[1:]))
        )
