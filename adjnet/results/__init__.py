"""The record of a fit, and the tables and files that are made from it."""
