"""The page's chart: each job's speed-up beside its target."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from benchmarks.verdict import Verdict

MET, NOT_MET = "#2a78b5", "#e08214"


def draw(verdicts: dict[str, Verdict], title: str, path: Path) -> None:
    """A bar per job, from 1× on a log scale, so that a loss points to the left."""
    figure = Figure((8, 1.3 + 0.3 * len(verdicts)), layout="constrained")
    axes = figure.subplots()
    for row, verdict in enumerate(verdicts.values()):
        colour = MET if verdict.outcome == "met" else NOT_MET
        axes.barh(row, verdict.ratio - 1, 0.62, left=1, color=colour)
    targets = [verdict.target for verdict in verdicts.values()]
    marks = axes.scatter(targets, range(len(targets)), 190, "black", marker="|", label="target")
    ends = [1, *targets, *(verdict.ratio for verdict in verdicts.values())]
    axes.set(xscale="log", xlim=(min(ends) / 1.3, 1.3 * max(ends)), ylim=(len(targets) - 0.4, -0.6))
    axes.set_yticks(range(len(targets)), list(verdicts))
    figures = axes.secondary_yaxis("right")
    figures.set_ticks(range(len(targets)), [verdict.speed_up for verdict in verdicts.values()])
    figures.tick_params(length=0)
    figures.spines["right"].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="0.92")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.tick_params(which="minor", labelbottom=False)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("The fastest peer's time over adjnet's")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.spines[["top", "right", "left"]].set_visible(False)
    keys = [Patch(color=MET, label="met"), Patch(color=NOT_MET, label="not met"), marks]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(title)
    figure.savefig(path, dpi=120)
