"""The Dask page's figures are those of the saved run."""

import json
import sys
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("the benchmark runs on Linux only", allow_module_level=True)

from benchmarks.cluster_page import section

ROOT = Path(__file__).parents[1]
RUN = json.loads((ROOT / "benchmarks/cluster.json").read_text())


def test_the_page_shows_the_saved_run():
    cells = json.loads((ROOT / "nbs/guide/50_dask.ipynb").read_text())["cells"]
    assert section(RUN).strip() in ["".join(cell["source"]) for cell in cells]


def test_the_overhead_and_the_estimate():
    large = RUN["large"] | {"rows": 50_000_000, "seconds": 100, "passes": 200}
    text = section(
        RUN
        | {"workers": 2, "large": large, "compared": RUN["compared"] | {"seconds": 25}}
        | {"in_memory": {"reading": 2, "seconds": 8, "difference": 0}}
        | {"hundred_tasks": {"seconds": 0.1, "bytes": 1e6}}
    )
    assert "**2.50×**" in text and "**missed**" in text
    assert "about 60 s" in text  # 100 s × 10 / 25 million rows a worker, and 200 × 0.1 s
