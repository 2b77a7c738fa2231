"""The loops over rows: codes in, sums out."""
