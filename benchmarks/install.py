"""Finds or installs the peers that cannot share adjnet's environment."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

HOME = Path.home() / ".cache" / "adjnet-benchmarks"
R_PACKAGES = ("glmnet", "statmod", "MASS", "doMC", "jsonlite")
_R_NAMES = ", ".join(f'"{name}"' for name in R_PACKAGES)


def works(*command: str) -> bool:
    found = shutil.which(command[0])
    return bool(found) and subprocess.run(command, capture_output=True).returncode == 0


def _conda(folder: Path, *packages: str) -> None:
    create = ["micromamba", "create", "-y", "-q", "--override-channels", "-c", "conda-forge"]
    subprocess.run([*create, "-p", str(folder), *packages], check=True)


@cache
def environment(name: str, version: str, *packages: str) -> str:
    """A Python of an older `version` that has these `packages`, which have no newer build."""
    python, stamp = HOME / name / "bin/python", HOME / name / "packages.txt"
    if not (stamp.exists() and stamp.read_text().split() == [version, *packages]):
        if not shutil.which("micromamba"):
            sys.exit(f"Put micromamba on PATH: it installs Python {version} for {name}.")
        print(f"Installing {name} in {HOME}", file=sys.stderr)
        shutil.rmtree(HOME / name, ignore_errors=True)
        _conda(HOME / name, f"python={version}", "pip")
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        stamp.write_text(" ".join([version, *packages]))
    return str(python)


def python_for(solver: str) -> str:
    """The Python that runs a solver."""
    if solver == "adelie":
        return environment("adelie", "3.12", "adelie", "numpy<2")
    if solver in ("glum", "skglm"):
        return environment("glum", "3.14", "glum", "skglm", "pyarrow")
    return sys.executable


@cache
def rscript() -> str:
    """An Rscript that has glmnet 5: the one on PATH, or else one from conda-forge."""
    check = (
        f'for (p in c({_R_NAMES})) loadNamespace(p); stopifnot(packageVersion("glmnet") >= "5.0")'
    )
    own = str(HOME / "r/bin/Rscript")
    for candidate in ("Rscript", own):
        if works(candidate, "-e", check):
            return candidate
    if not shutil.which("micromamba"):
        sys.exit(
            "The race against glmnet needs R with glmnet 5. Do one of these:\n"
            f"- install R (https://cran.r-project.org) and run install.packages(c({_R_NAMES}))\n"
            "- put micromamba (https://mamba.readthedocs.io) on PATH, and R is installed for you\n"
            "- leave glmnet out of --solvers"
        )
    print(f"Installing R in {HOME}", file=sys.stderr)
    _conda(HOME / "r", "r-glmnet>=5", *(f"r-{name.lower()}" for name in R_PACKAGES))
    return own


@cache
def mgcv_rscript() -> str:
    """An Rscript that has mgcv: the one on PATH, or else one from conda-forge."""
    own = str(HOME / "mgcv/bin/Rscript")
    for candidate in ("Rscript", own):
        if works(candidate, "-e", "library(mgcv)"):
            return candidate
    if not shutil.which("micromamba"):
        sys.exit("bam needs R with mgcv, or micromamba, on PATH. Or leave it out of --entrants.")
    print(f"Installing R in {HOME}", file=sys.stderr)
    _conda(HOME / "mgcv", "r-mgcv")
    return own
