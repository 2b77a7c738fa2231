"""The race between adjnet and its peers. `python -m benchmarks --help` lists the options."""
