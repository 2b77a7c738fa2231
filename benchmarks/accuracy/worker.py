"""Runs one peer on one job, in a process of its own: worker MODULE JOB OUTCOME CAP."""

import pickle
import resource
import signal
import sys
from importlib import import_module
from importlib.metadata import version
from math import ceil
from pathlib import Path
from subprocess import CalledProcessError

from benchmarks.accuracy.job import cpu_seconds


def main(module: str, job_file: str, outcome_file: str, cap: str) -> None:
    peer = import_module(f"benchmarks.accuracy.peers.{module}")
    job = pickle.loads(Path(job_file).read_bytes())
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    hard = resource.getrlimit(resource.RLIMIT_CPU)[1]
    resource.setrlimit(resource.RLIMIT_CPU, (ceil(cpu_seconds()) + int(cap), hard))
    try:
        outcome = peer.run(job)
    except CalledProcessError as error:  # a child that meets the cap ends this process likewise
        if error.returncode < 0:
            signal.raise_signal(-error.returncode)
        raise
    outcome.settings.update({package: version(package) for package in peer.PACKAGES})
    Path(outcome_file).write_bytes(pickle.dumps(outcome))


if __name__ == "__main__":
    main(*sys.argv[1:])
