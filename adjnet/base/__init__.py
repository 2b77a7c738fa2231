"""Array types, compiling, threads and memory limits."""
