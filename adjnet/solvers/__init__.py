"""Sums in, coefficients out."""
