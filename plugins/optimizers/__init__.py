"""Searches over a box, for tuning the options of other steps."""
