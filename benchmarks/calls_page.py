"""The tables that `benchmarks.calls` runs on, and the rows that its results give the page."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.verdict import duration

RESULTS = Path(__file__).with_name("calls.json")
LEAST_BYTES = 1e6  # a peak below this counts as this


class Frame(NamedTuple):
    library: str = "pandas"
    rows: int = 100_000
    columns: int = 6
    levels: int = 20  # of the first factor


TIMED = {
    f"{library}, {name}": Frame(library, rows)
    for name, rows in {"1,000": 1000, "a million": 1_000_000}.items()
    for library in ("pandas", "Polars", "Dask")
}
FRAMES = TIMED | {"base": Frame(), "columns": Frame(columns=60), "levels": Frame(levels=200)}
GROWTH = {"Rows": "pandas, a million", "Columns": "columns", "Levels": "levels"}


def _results() -> dict[str, dict[str, dict[str, float]]]:
    return dict(json.loads(RESULTS.read_text()))


def times() -> Iterator[list[str]]:
    results = _results()
    for name in results["base"]:
        found = (results[title].get(name) for title in TIMED)
        cells = (duration({"status": "finished", **one}) if one else "–" for one in found)
        yield [f"`{name}`", *cells]


def _ratio(ratio: float) -> str:
    return f"{ratio:.1f}" if ratio <= 12 else f"**{ratio:.0f}**"


def growth() -> Iterator[list[str]]:
    results = _results()
    for name, base in results["base"].items():
        larger = [results[title][name] for title in GROWTH.values()]
        time = (one["seconds"] / base["seconds"] for one in larger)
        memory = (
            max(one["bytes"], LEAST_BYTES) / max(base["bytes"], LEAST_BYTES) for one in larger
        )
        yield [f"`{name}`", *map(_ratio, (*time, *memory))]
