"""mgcv's bam(discrete=TRUE): a spline for each number and a random effect for each factor."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.accuracy.inputs import factors, for_splines, knots, overdispersed
from benchmarks.accuracy.job import Job, Outcome

PACKAGES = ()
MOST_LEVELS = 1000  # bam's work grows with the cube of the number of coefficients
PLACE_KNOTS = 60
FAMILIES = {
    "gaussian": "gaussian()",
    "binomial": "binomial()",
    "poisson": "poisson()",
    "gamma": "Gamma(link = 'log')",
    "tweedie": "Tweedie(1.5)",
}


def formula(X: pd.DataFrame, spatial: tuple[str, str] | None) -> str:
    terms = {name: name for name in X}
    terms |= {name: f"s({name}, bs = 'cr', k = {k})" for name, k in knots(X).items()}
    terms |= {name: f"s({name}, bs = 're')" for name in factors(X)}
    if spatial:
        terms[spatial[0]] = f"s({', '.join(spatial)}, k = {PLACE_KNOTS})"
        del terms[spatial[1]]
    return " + ".join(terms.values())


def run(job: Job) -> Outcome:
    job = for_splines(job)
    left_out = factors(job.X, MOST_LEVELS)
    X = job.X.drop(columns=left_out)
    rows = pd.concat([X.assign(RATE=job.rate, WEIGHT=job.weight), job.held_out[list(X)]])
    rows = rows.assign(**{name: "L" + rows[name].cat.codes.astype(str) for name in factors(X)})
    family = "quasipoisson()" if overdispersed(job) else FAMILIES[job.family]
    command = [os.environ["RSCRIPT"], str(Path(__file__).with_suffix(".R"))]
    with TemporaryDirectory() as folder:
        rows.to_csv(Path(folder, "rows.csv"), index=False)
        subprocess.run([*command, formula(X, job.spatial), family], cwd=folder, check=True)
        found = np.fromfile(Path(folder, "found"))
        version = Path(folder, "version").read_text().strip()
    return Outcome(found[1:], found[0], {"mgcv": version, "left out": left_out})
