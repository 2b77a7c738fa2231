"""Array types, compiling, threads and memory limits."""

__version__ = "0.2.0"
