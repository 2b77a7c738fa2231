"""One module for each peer, with `run(job)` and the names of its `PACKAGES`."""
