"""The figures that the guide's page and the README draw from the results."""

import numpy as np
import pandas as pd

from benchmarks.accuracy.runs import PEERS
from benchmarks.accuracy.scores import LEADER, RESULTS
from benchmarks.accuracy.tasks import TASKS

SHOWN_ONLY = "freMTPL2 random"  # its split rewards remembering drivers, so no average has it
LARGE = 20_000  # rows, for a task to count towards speed


class Summary:
    "The results, as tables with a row for each task and a column for each entrant."

    def __init__(self, results: pd.DataFrame | None = None) -> None:
        self.results = pd.read_csv(RESULTS) if results is None else results
        order = [task for task in TASKS if task in set(self.results.task)]
        self.tasks = self.results.drop_duplicates("task").set_index("task").loc[order]
        self.counted = [task for task in order if task != SHOWN_ONLY]
        self.explained, self.lead, self.se, self.seconds, self.status = (
            self.results.pivot(index="task", columns="entrant", values=value).loc[order]
            for value in ("explained", "lead", "se", "seconds", "status")
        )

    def against(self, entrant: str, tasks: list[str]) -> dict[str, float]:
        "AdjNetAuto's lead over the tasks on which `entrant` has a score. Clear is 2 errors."
        lead, se = self.lead[entrant][tasks].dropna(), self.se[entrant][tasks].dropna()
        return {
            "tasks": len(lead),
            "mean": lead.mean(),
            "se": np.sqrt((se**2).sum()) / len(se),
            "median": lead.median(),
            "clearly ahead": (lead > 2 * se).sum(),
            "clearly behind": (lead < -2 * se).sum(),
        }

    def best_peer(self) -> pd.DataFrame:
        "Each task's best peer, and whether AdjNetAuto has 99% of its score or is within an error."
        scores = self.explained.filter(list(PEERS))
        best = scores.idxmax(axis=1)
        found = pd.DataFrame({"peer": best, "explained": scores.max(axis=1)})
        found["lead"] = [self.lead.at[cell] for cell in best.items()]
        found["se"] = [self.se.at[cell] for cell in best.items()]
        return found.assign(level=-found.lead <= np.maximum(0.01 * found.explained, found.se))

    def speed_ups(self) -> pd.DataFrame:
        "A peer's time over ours, on the large tasks. A capped run gives a lower bound."
        seconds = self.seconds.loc[[t for t in self.counted if self.tasks.rows[t] >= LARGE]]
        boosters = seconds[["LightGBM", "EBM", "t-boost"]].div(seconds[LEADER], axis=0)
        additive = seconds[["bam", "superglm"]].min(axis=1) / seconds["main effects"]
        return boosters.assign(**{"bam or superglm": additive})
