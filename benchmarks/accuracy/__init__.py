"""The race of accuracy and speed that `make evidence` runs."""
