"""What the results of one job say: the speed-up, and whether adjnet's answer is as good."""

from dataclasses import dataclass

import numpy as np

from benchmarks.referee import Result, Results, peers_of

PEERS = ("glmnet", "glum", "adelie", "skglm", "scikit-learn")
SOLVERS = ("adjnet", "adjnet-1", *PEERS)
TOLERANCE = 1e-6


def figures(number: float) -> str:
    """Three significant figures, with no exponent."""
    return f"{float(f'{number:.3g}'):,g}"


def duration(result: Result) -> str:
    if "seconds" not in result:
        return str(result["status"])
    seconds = result["seconds"]
    text = f"{figures(seconds)} s" if seconds >= 0.1 else f"{figures(1000 * seconds)} ms"
    return text if result["status"] == "finished" else f"> {text}"


def describe(result: Result) -> str:
    """A solver's line in the terminal."""
    text = f"{duration(result):>10}"
    if (last := result.get("objectives", [None])[-1]) is not None:
        text += f"  objective at the last λ {last:.10g}"
    if "held_out" in result:
        text += f"  least held-out deviance {result['held_out']:.8g}"
    return text + (f"  peak {result['peak_bytes'] / 1e6:,.0f} MB" if "peak_bytes" in result else "")


def excess(results: Results, solver: str) -> float | None:
    """How far a solver's objective is above the lowest of the others', relative, at the worst λ."""
    paths = {s: np.array(r["objectives"], float) for s, r in results.items() if "objectives" in r}
    others = [path for name, path in paths.items() if name not in (solver, "adjnet-1")]
    if solver not in paths or not others:
        return None
    own = np.nan_to_num(paths[solver], nan=np.inf)  # it gave no answer at that λ
    return float(np.nanmax(own / np.fmin.reduce(others) - 1))


@dataclass(frozen=True)
class Verdict:
    ratio: float  # the fastest peer's time over adjnet's
    is_bound: bool  # that peer was stopped, so the true ratio is larger
    peer: str
    target: float
    excess: float | None

    @property
    def outcome(self) -> str:
        if self.excess is not None and self.excess > TOLERANCE:
            return "missed: objective"
        return "met" if self.ratio >= self.target else "not settled" if self.is_bound else "missed"

    @property
    def speed_up(self) -> str:
        return f"{'more than ' * self.is_bound}{figures(self.ratio)}×"

    def __str__(self) -> str:
        gap = "not compared" if self.excess is None else f"{self.excess:+.1e}"
        race = f"{self.speed_up} against {self.peer}, target {self.target}×"
        return f"{race}, objective {gap}: {self.outcome}"


def judge(results: Results, target: float | None) -> Verdict | None:
    """None unless adjnet finished, and there is a peer's time to set it against."""
    peers = peers_of(results)
    if target is None or not peers or results.get("adjnet", {}).get("status") != "finished":
        return None
    peer = min(peers, key=lambda name: peers[name]["seconds"])
    ratio = peers[peer]["seconds"] / results["adjnet"]["seconds"]
    return Verdict(
        ratio, peers[peer]["status"] == "capped", peer, target, excess(results, "adjnet")
    )
