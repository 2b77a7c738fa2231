"""Frames, targets, settings and folds, checked once."""
