"""Families, links and penalties: the mathematics, with no data and no solver."""
