"""Choosing penalties."""
