"""Finds or installs the two peers that cannot share adjnet's environment."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

HOME = Path.home() / ".cache" / "adjnet-benchmarks"
R_PACKAGES = ("glmnet", "statmod", "doMC", "jsonlite")
_R_NAMES = ", ".join(f'"{name}"' for name in R_PACKAGES)


def _works(*command: str) -> bool:
    found = shutil.which(command[0])
    return bool(found) and subprocess.run(command, capture_output=True).returncode == 0


@cache
def adelie_python() -> str:
    """A Python that has adelie, which needs NumPy 1."""
    python = str(HOME / "adelie/bin/python")
    if not _works(python, "-c", "import adelie"):
        print(f"Installing adelie in {HOME}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", HOME / "adelie"], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "adelie", "numpy<2"], check=True)
    return python


@cache
def rscript() -> str:
    """An Rscript that has glmnet 5: the one on PATH, or else one from conda-forge."""
    check = (
        f'for (p in c({_R_NAMES})) loadNamespace(p); stopifnot(packageVersion("glmnet") >= "5.0")'
    )
    own = str(HOME / "r/bin/Rscript")
    for candidate in ("Rscript", own):
        if _works(candidate, "-e", check):
            return candidate
    if not shutil.which("micromamba"):
        sys.exit(
            "The race against glmnet needs R with glmnet 5. Do one of these:\n"
            f"- install R (https://cran.r-project.org) and run install.packages(c({_R_NAMES}))\n"
            "- put micromamba (https://mamba.readthedocs.io) on PATH, and R is installed for you\n"
            "- leave glmnet out of --solvers"
        )
    print(f"Installing R in {HOME}", file=sys.stderr)
    packages = ["r-glmnet>=5", *(f"r-{name.lower()}" for name in R_PACKAGES)]
    create = ["micromamba", "create", "-y", "-q", "--override-channels", "-c", "conda-forge"]
    subprocess.run([*create, "-p", str(HOME / "r"), *packages], check=True)
    return own
